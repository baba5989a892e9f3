version: "2"
run:
  build-tags: [e2e, charts, peers]
linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - errorlint
    - gochecknoinits
    - gocritic
    - misspell
    - nilerr
    - nolintlint
    - revive
    - unconvert
    - unparam
    - usestdlibvars
  settings:
    depguard:
      rules:
        planning:
          files: ["**/internal/planner/**", "**/internal/plan/**", "**/internal/setting/**", "!$test"]
          deny:
            - {pkg: k8s.io/client-go, desc: "planning reads only the snapshot; ask for more with an addon.Extra"}
            - {pkg: sigs.k8s.io/controller-runtime, desc: "planning reads only the snapshot"}
            - {pkg: github.com/aws, desc: "planning reads only the snapshot"}
            - {pkg: net/http, desc: "planning reads only the snapshot"}
            - {pkg: os, desc: "planning reads no file and runs no program"}
            - {pkg: github.com/kubetend/kubetend/internal/kube$, desc: "planning reads only the snapshot"}
            - {pkg: github.com/kubetend/kubetend/internal/cluster/observe, desc: "the engine observes, and passes the snapshot in"}
            - {pkg: github.com/kubetend/kubetend/internal/addon/builtin, desc: "the add-ons come in planner.Input"}
            - {pkg: github.com/kubetend/kubetend/internal/owner/eks, desc: "owners come in planner.Input"}
            - {pkg: github.com/kubetend/kubetend/internal/owner/helm, desc: "owners come in planner.Input"}
            - {pkg: github.com/kubetend/kubetend/internal/owner/kubeadm, desc: "owners come in planner.Input"}
        executing:
          files: ["**/internal/executor/**", "**/internal/step/**", "**/internal/journal/**", "!$test"]
          deny:
            - {pkg: github.com/kubetend/kubetend/internal/addon, desc: "an add-on's own step goes in its folder"}
            - {pkg: github.com/kubetend/kubetend/internal/owner, desc: "an owner's own step goes in its folder"}
            - {pkg: github.com/kubetend/kubetend/internal/planner, desc: "nothing plans while steps run"}
        one-add-on:
          files: ["**/internal/cli/**", "**/internal/controller/**", "**/internal/terraform/**", "**/internal/engine/**", "**/internal/planner/**", "**/internal/cluster/**", "**/internal/traffic/**", "**/internal/owner/eks/**", "**/internal/owner/helm/**", "**/internal/owner/kubeadm/**", "!$test"]
          deny:
            - {pkg: github.com/kubetend/kubetend/internal/addon/awsauth, desc: "reach an add-on through its addon.Addon"}
            - {pkg: github.com/kubetend/kubetend/internal/addon/coredns, desc: "reach an add-on through its addon.Addon"}
            - {pkg: github.com/kubetend/kubetend/internal/addon/kubelet, desc: "reach an add-on through its addon.Addon"}
            - {pkg: github.com/kubetend/kubetend/internal/addon/kubeproxy, desc: "reach an add-on through its addon.Addon"}
            - {pkg: github.com/kubetend/kubetend/internal/addon/monitoring, desc: "reach an add-on through its addon.Addon"}
            - {pkg: github.com/kubetend/kubetend/internal/addon/nodecache, desc: "reach an add-on through its addon.Addon"}
            - {pkg: github.com/kubetend/kubetend/internal/addon/vpccni, desc: "reach an add-on through its addon.Addon"}
        provider:
          files: ["$all", "!**/internal/terraform/**", "!**/cmd/terraform-provider-kubetend/**"]
          deny:
            - {pkg: github.com/hashicorp, desc: "only the provider's binary links Terraform's framework"}
            - {pkg: github.com/kubetend/kubetend/internal/terraform, desc: "only the provider's binary links Terraform's framework"}
        below-the-engine:
          files: ["**/internal/**", "!**/internal/cli/**", "!**/internal/controller/**", "!**/internal/terraform/**", "!$test"]
          deny:
            - {pkg: github.com/kubetend/kubetend/internal/cli, desc: "only commands print"}
            - {pkg: github.com/kubetend/kubetend/internal/controller, desc: "imports point from the commands and the controller down"}
            - {pkg: github.com/kubetend/kubetend/internal/engine, desc: "nothing calls back up into the engine"}
  exclusions:
    # Closing something that was only read cannot lose anything.
    presets: [std-error-handling]
formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/kubetend/kubetend]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
