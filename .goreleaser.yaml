# docs/development.md says how to build a release.
version: 2
project_name: runtrail

before:
  hooks:
    - go run ./packaging/library bin/clickhouse

builds:
  - &build
    id: server
    main: ./cmd/runtrail
    binary: runtrail
    targets: [linux_amd64]
    env: [CGO_ENABLED=0]
    flags: [-trimpath]
    ldflags: ['-s -w -X github.com/runtrail/runtrail/internal/cli/config.version={{ .Version }}']
    mod_timestamp: '{{ .CommitTimestamp }}'
  - <<: *build
    id: shipper
    main: ./cmd/runtrail-shipper
    binary: runtrail-shipper
    targets: [linux_amd64, linux_arm64, windows_amd64, darwin_amd64, darwin_arm64, freebsd_amd64, openbsd_amd64]

archives:
  - id: server
    ids: [server]
    wrap_in_directory: true
    files:
      - {src: bin/clickhouse/*, strip_parent: true}
      - {src: packaging/server/runtrail.*, strip_parent: true}
      - {src: compose/prometheus/runtrail.rules.yml, strip_parent: true}
      - {src: compose/grafana/runtrail.json, strip_parent: true}
      - README.md
      - docs/*.md
      - docs/*.png
      - docs/*.yaml
  - id: shipper
    ids: [shipper]
    name_template: 'runtrail-shipper_{{ .Version }}_{{ .Os }}_{{ .Arch }}'
    wrap_in_directory: true
    format_overrides: [{goos: windows, formats: [zip]}]
    files:
      - {src: packaging/shipper/shipper.yaml, strip_parent: true}
      - {src: packaging/shipper/*.service, strip_parent: true}
  - id: module
    meta: true
    name_template: 'runtrail-puppet-module_{{ .Version }}'
    files: [{src: puppet/runtrail, dst: runtrail}]

nfpms:
  - id: server
    ids: [server]
    package_name: runtrail
    description: Shows the Puppet and OpenVox runs that look fine and are not
    maintainer: The Runtrail project
    section: admin
    formats: [deb, rpm]
    contents:
      - {src: bin/clickhouse/libchdb.so, dst: /usr/lib/runtrail/libchdb.so, file_info: {mode: 0644}}
      - {src: bin/clickhouse/NOTICE-ClickHouse.txt, dst: /usr/lib/runtrail/NOTICE-ClickHouse.txt}
      - {src: packaging/server/runtrail.yaml, dst: /etc/runtrail/runtrail.yaml, type: config|noreplace, file_info: {mode: 0640, group: runtrail}}
      - {src: packaging/server/runtrail.service, dst: /usr/lib/systemd/system/runtrail.service}
      - {src: packaging/completion/runtrail.bash, dst: /usr/share/bash-completion/completions/runtrail}
      - {src: packaging/completion/runtrail.fish, dst: /usr/share/fish/vendor_completions.d/runtrail.fish}
      - {src: compose/prometheus/runtrail.rules.yml, dst: /usr/share/runtrail/runtrail.rules.yml}
      - {src: compose/grafana/runtrail.json, dst: /usr/share/runtrail/runtrail.json}
      - {src: docs/*.md, dst: /usr/share/doc/runtrail/}
      - {src: docs/openapi.yaml, dst: /usr/share/doc/runtrail/openapi.yaml}
    overrides:
      deb: {dependencies: [libc6, passwd]}
      rpm: {dependencies: [glibc, shadow-utils]}
    scripts:
      preinstall: packaging/server/preinstall
      postinstall: packaging/server/postinstall
      preremove: packaging/server/preremove
      postremove: packaging/server/postremove
  - id: shipper
    ids: [shipper]
    package_name: runtrail-shipper
    description: Sends Puppet's reports to Runtrail, from a node or a server
    maintainer: The Runtrail project
    section: admin
    formats: [deb, rpm]
    contents:
      - {src: packaging/shipper/shipper.yaml, dst: /etc/runtrail/shipper.yaml, type: config|noreplace, file_info: {mode: 0640}}
      - {src: packaging/shipper/runtrail-shipper.service, dst: /usr/lib/systemd/system/runtrail-shipper.service}
      - {src: packaging/completion/runtrail-shipper.bash, dst: /usr/share/bash-completion/completions/runtrail-shipper}
      - {src: packaging/completion/runtrail-shipper.fish, dst: /usr/share/fish/vendor_completions.d/runtrail-shipper.fish}
    scripts:
      postinstall: packaging/shipper/postinstall
      preremove: packaging/shipper/preremove
      postremove: packaging/shipper/postremove

checksum:
  name_template: SHA256SUMS

snapshot:
  version_template: '{{ incpatch .Version }}-dev{{ .CommitTimestamp }}'

# Nothing is published from here.
changelog: {disable: true}
release: {disable: true}
