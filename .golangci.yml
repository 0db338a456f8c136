version: "2"

linters:
  enable:
    - copyloopvar
    - errorlint
    - exhaustive
    - gocritic
    - gocyclo
    - lll
    - misspell
    - modernize
    - nilerr
    - noctx
    - nolintlint
    - predeclared
    - revive
    - testifylint
    - unparam
    - usetesting
  settings:
    errcheck:
      exclude-functions:
        # Where it matters, as for a file that was written, the error is checked.
        - (*os.File).Close
        - os.RemoveAll
    exhaustive:
      default-signifies-exhaustive: true
    gocyclo:
      min-complexity: 20
    lll:
      line-length: 120
      tab-width: 4
    testifylint:
      disable:
        - encoded-compare # stored JSON is compared byte for byte
  exclusions:
    rules:
      # A row of a table, or a script, reads best on one line.
      - linters: [lll]
        path: _test\.go$

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
