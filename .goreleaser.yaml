version: 2
project_name: mcpry

before:
  hooks:
    - go run ./internal/cli/manual .cache/manual

builds:
  - env: [CGO_ENABLED=0]
    goos: [linux, darwin, windows]
    goarch: [amd64, arm64]
    flags: [-trimpath]
    ldflags: ["-s -w -X mcpry/internal/sys/version.release={{ .Version }}"]
    mod_timestamp: "{{ .CommitTimestamp }}"

archives:
  - format_overrides:
      - goos: windows
        formats: [zip]
    files:
      - README.md
      - LICENSE
      - CHANGELOG.md
      - docs/*
      - { src: .cache/manual/man/*, dst: man, strip_parent: true }
      - { src: .cache/manual/completions/*, dst: completions, strip_parent: true }

nfpms:
  - formats: [deb]
    description: A client for the Model Context Protocol
    maintainer: The mcpry authors
    license: MIT
    section: devel
    contents:
      - { src: .cache/manual/man/*, dst: /usr/share/man/man1/ }
      - { src: .cache/manual/completions/mcpry.bash, dst: /usr/share/bash-completion/completions/mcpry }
      - { src: .cache/manual/completions/_mcpry, dst: /usr/share/zsh/vendor-completions/_mcpry }
      - { src: .cache/manual/completions/mcpry.fish, dst: /usr/share/fish/vendor_completions.d/mcpry.fish }
      - { src: LICENSE, dst: /usr/share/doc/mcpry/copyright }

changelog:
  disable: true
