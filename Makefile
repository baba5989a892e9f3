export CGO_ENABLED = 0

.PHONY: build install image dist generate lint demo test-quick test test-full test-peers test-charts bench

build: ## bin/kubetend
	go build -o bin/kubetend ./cmd/kubetend

install: ## kubetend, into go install's folder
	go install ./cmd/kubetend

image: ## bin/image.tar, for docker load or ctr images import; takes IMAGE, VERSION and PLATFORM
	go run ./tools/release image -version "$(VERSION)" -name "$(IMAGE)" -platform "$(PLATFORM)" -out bin/image.tar

dist: ## a release, in DIST; takes VERSION, PLATFORMS, IMAGE and URL
	@test/lab/lab release
	PATH="$$PATH:$${LAB_CACHE:-$$HOME/.cache/kube-lab}/release/bin" go run ./tools/release dist -version "$(VERSION)" \
		-platforms "$(PLATFORMS)" -name "$(IMAGE)" -url "$(URL)" -out "$(or $(DIST),dist)"

generate: ## what follows from the types and the flags
	go run sigs.k8s.io/controller-tools/cmd/controller-gen@v0.23.0 crd paths=./api/... output:stdout >internal/manifest/install/crd.yaml.new
	mv internal/manifest/install/crd.yaml.new internal/manifest/install/crd.yaml
	cp internal/manifest/install/*.yaml charts/kubetend/templates/
	go run ./tools/reference

lint: ## go vet and golangci-lint, tests included
	@test/lab/lint

demo: ## a good change and a harmful one, on a throwaway cluster
	@test/lab/lab check
	@$(MAKE) --no-print-directory build
	@test/lab/demo

test-quick: ## what needs no cluster; RACE=1 adds the race detector, which needs a C compiler
	@test/lab/tiers quick

test: ## also the tests against an API server and on the lab, where this machine can run them; takes RACE
	@test/lab/tiers programs quick api e2e

test-full: ## also the long matrices, IPVS, and other versions of Kubernetes; PARTS picks some
	@KUBETEND_FULL=1 test/lab/tiers programs $(or $(PARTS),quick api addons eks metrics traffic losses crash generated versions ipvs next)

test-peers: ## our files with the real Flux, Cluster API, Argo CD, eksctl, krew and Helm 3
	@test/lab/tiers peers

bench: ## speed, requests and memory against kubectl; BENCH=regexp picks some
	@test/lab/lab check
	go test -tags e2e -run '^$$' -bench '$(or $(BENCH),.)' -benchtime 1x -timeout 2h ./test/bench

test-charts: ## adoption into the official coredns and aws-vpc-cni charts, found in the folder CHARTS
	@test -d "$(CHARTS)/coredns" -a -d "$(CHARTS)/aws-vpc-cni" || { echo "usage: make test-charts CHARTS=FOLDER, with the charts coredns and aws-vpc-cni in it" >&2; exit 2; }
	@test/lab/lab check && test/lab/lab install
	KUBETEND_CHARTS="$(abspath $(CHARTS))" KUBETEND_FULL=1 go test -tags e2e,charts -v -count 1 -timeout 30m -run '^TestAdopt' ./test/e2e
