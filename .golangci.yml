version: "2"

run:
  timeout: 15m
  allow-parallel-runners: true

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - durationcheck
    - errname
    - errorlint
    - gocognit
    - gocritic
    - intrange
    - lll
    - misspell
    - nilerr
    - nolintlint
    - predeclared
    - revive
    - rowserrcheck
    - unconvert
    - unparam
    - usestdlibvars
    - wastedassign
  settings:
    # Imports follow the flow in docs/architecture.md.
    depguard:
      rules:
        sql:
          list-mode: lax
          files: ["**/internal/sql/**", "**/internal/diag/**", "**/internal/schedule/**", "${base-path}/dialect/**", "!$test"]
          allow:
            - github.com/xform/xform/internal/diag
            - github.com/xform/xform/internal/lazy
            - github.com/xform/xform/internal/schedule
            - github.com/xform/xform/internal/sql/
          deny:
            - pkg: github.com/xform/xform/
              desc: SQL and its dialects know no node and no connection
        project:
          list-mode: lax
          files: ["**/internal/project/**", "!$test"]
          allow:
            - github.com/xform/xform/activity_stream
            - github.com/xform/xform/internal/diag
            - github.com/xform/xform/internal/lazy
            - github.com/xform/xform/internal/project/
            - github.com/xform/xform/internal/schedule
            - github.com/xform/xform/internal/sql/
          deny:
            - pkg: github.com/xform/xform/
              desc: what the user declared depends on no warehouse
        stream:
          list-mode: lax
          # question.go only keeps released names callable.
          files: ["${base-path}/activity_stream/**", "!${base-path}/activity_stream/question.go", "!$test"]
          allow:
            - github.com/xform/xform/internal/diag
            - github.com/xform/xform/internal/lazy
            - github.com/xform/xform/internal/project/model
            - github.com/xform/xform/internal/sql/
          deny:
            - pkg: github.com/xform/xform/
              desc: a stream's columns and SQL come before any plan for them
        compiler:
          list-mode: lax
          files: ["${base-path}/compiler/**", "!$test"]
          allow:
            - github.com/xform/xform/activity_stream
            - github.com/xform/xform/internal/diag
            - github.com/xform/xform/internal/lazy
            - github.com/xform/xform/internal/project/
            - github.com/xform/xform/internal/schedule
            - github.com/xform/xform/internal/sql/
            - github.com/xform/xform/internal/warehouse/erased
            - github.com/xform/xform/internal/warehouse/ledger
            - github.com/xform/xform/internal/warehouse/target
          deny:
            - pkg: github.com/xform/xform/
              desc: the compiler needs no warehouse
        warehouse:
          files: ["**/internal/warehouse/**", "!$test"]
          deny:
            - pkg: github.com/xform/xform/compiler
              desc: the warehouse knows no strategy and no command
            - pkg: github.com/xform/xform/internal/app
              desc: the warehouse knows no strategy and no command
            - pkg: github.com/xform/xform/internal/planning
              desc: the warehouse knows no strategy and no command
            - pkg: github.com/xform/xform/planner
              desc: the warehouse knows no strategy and no command
        runner:
          list-mode: lax
          files: ["**/internal/warehouse/runner/**", "!$test"]
          allow:
            - github.com/xform/xform/internal/diag
            - github.com/xform/xform/internal/lazy
            - github.com/xform/xform/internal/sql/
            - github.com/xform/xform/internal/warehouse/engine$
          deny:
            - pkg: github.com/xform/xform/
              desc: the runner knows only plans
        planning:
          list-mode: lax
          files: ["**/internal/planning/**", "!$test"]
          allow:
            - github.com/xform/xform/activity_stream
            - github.com/xform/xform/internal/diag
            - github.com/xform/xform/internal/lazy
            - github.com/xform/xform/internal/planning
            - github.com/xform/xform/internal/project/
            - github.com/xform/xform/internal/sql/
            - github.com/xform/xform/internal/warehouse/engine$
            - github.com/xform/xform/internal/warehouse/erased
            - github.com/xform/xform/internal/warehouse/ledger
            - github.com/xform/xform/internal/warehouse/state
          deny:
            - pkg: github.com/xform/xform/
              desc: planning opens no connection and knows no particular engine
        engines:
          files: ["$all", "!**/internal/warehouse/target/**", "!**/internal/warehouse/engine/*/**", "!$test"]
          deny:
            - pkg: github.com/xform/xform/dialect/
              desc: only target picks a dialect or an engine
            - pkg: github.com/xform/xform/internal/warehouse/engine/
              desc: only target picks a dialect or an engine
        product:
          files: ["$all", "!**/internal/testing/**", "!$test"]
          deny:
            - pkg: github.com/xform/xform/internal/testing
              desc: only tests use it
    gocognit:
      min-complexity: 25
    # Lines are wrapped at about 120 columns. This leaves room for those that a break would not improve.
    lll:
      line-length: 130
      tab-width: 1
    nolintlint:
      require-explanation: true
      require-specific: true
  exclusions:
    # Closing, and printing to a terminal, have no error worth handling.
    presets: [std-error-handling]
    rules:
      # A struct tag cannot be wrapped.
      - linters: [lll]
        source: '`[a-z]+:".*"`'
      # A test's line may be one case of SQL or YAML.
      - linters: [lll]
        path: _test\.go$

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/xform/xform]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
