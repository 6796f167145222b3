version: "2"
run:
  build-tags: [interop, benchmark]
linters:
  default: standard
  enable: [bodyclose, depguard, errorlint, gocritic, lll, misspell, nilerr, revive, unconvert, unparam, usestdlibvars]
  settings:
    errcheck:
      exclude-functions: [fmt.Fprint, fmt.Fprintf, fmt.Fprintln]
    misspell:
      mode: restricted
    lll:
      line-length: 120
      tab-width: 4
    depguard:
      rules:
        only-cli-and-term-touch-the-terminal-or-flags:
          list-mode: lax
          files: ["**/internal/**", "!**/internal/cli/**", "!**/internal/term/**", "!**/internal/testkit/**"]
          deny:
            - {pkg: mcpry/internal/cli, desc: "return a value, and let cli show it"}
            - {pkg: mcpry/internal/term, desc: "ask through a Prompter, and warn on the tap"}
            - {pkg: golang.org/x/term, desc: the terminal belongs to term}
            - {pkg: github.com/spf13, desc: flags belong to cli}
  exclusions:
    presets: [std-error-handling]
    rules:
      # A string of 80 characters or more stays whole, so that a search finds it.
      - linters: [lll]
        source: "\"([^\"\\\\]|\\\\.){80,}\"[,)]*( \\+|\\.)?$|`[^`]{80,}`[,)]*$|^[^`]*`[^`]{80,}$"
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
