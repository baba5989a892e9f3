# make dist runs this as a snapshot, with VERSION, IMAGE and URL in the environment, and copies the files into DIST.
version: 2
project_name: kubetend
dist: bin/goreleaser

snapshot:
  version_template: '{{ trimprefix .Env.VERSION "v" }}'

before:
  hooks:
  - go run ./tools/release extras -version v{{ .Version }} -out bin/extras

builds:
- &build
  id: kubetend
  main: ./cmd/kubetend
  binary: kubetend
  targets: [linux_amd64, linux_arm64, darwin_amd64, darwin_arm64, windows_amd64, windows_arm64]
  env: [CGO_ENABLED=0]
  ldflags: ['-s -w -X github.com/kubetend/kubetend/internal/program/version.release=v{{ .Version }}']
  mod_timestamp: '{{ .CommitTimestamp }}'
  hooks:
    post:
    - >-
      {{ if eq .Os "linux" }}go run ./tools/release image -program "{{ .Path }}" -version v{{ .Version }} -name "{{ envOrDefault "IMAGE" "" }}"
      -platform linux/{{ .Arch }} -out bin/extras/kubetend_v{{ .Version }}_linux_{{ .Arch }}_image.tar{{ end }}
- <<: *build
  id: provider
  main: ./cmd/terraform-provider-kubetend
  binary: terraform-provider-kubetend_v{{ .Version }}
  hooks: {}

archives:
- &archive
  id: kubetend
  ids: [kubetend]
  name_template: kubetend_v{{ .Version }}_{{ .Os }}_{{ .Arch }}
  format_overrides: [{goos: windows, formats: [zip]}]
  # Fixed owners and times make the same commit give the same archive.
  builds_info: &info {owner: root, group: root, mtime: '{{ .CommitDate }}'}
  files: [{src: LICENSE, info: *info}, {src: README.md, info: *info}]
- <<: *archive
  id: provider
  ids: [provider]
  name_template: terraform-provider-kubetend_{{ .Version }}_{{ .Os }}_{{ .Arch }}
  formats: [zip]

sboms:
- artifacts: archive
  env: [SYFT_FILE_METADATA_CATALOGER_ENABLED=true, SYFT_CHECK_FOR_APP_UPDATE=false]

checksum:
  name_template: checksums.txt
  extra_files: &extras [{glob: bin/extras/*}]

release:
  github: {owner: kubetend, name: kubetend}
  extra_files: *extras

krews:
- name: tend
  ids: [kubetend]
  homepage: https://github.com/kubetend/kubetend
  short_description: Change kube-proxy and CoreDNS safely
  description: |
    Finds where a setting of a pre-installed add-on really lives, changes only that,
    proves it from the running processes, and undoes it if that fails.
  url_template: '{{ envOrDefault "URL" (print "https://github.com/kubetend/kubetend/releases/download/v" .Version) }}/{{ .ArtifactName }}'
  repository: {owner: kubernetes-sigs, name: krew-index}
  skip_upload: true
