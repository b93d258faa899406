version: "2"

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - durationcheck
    - errname
    - errorlint
    - gocheckcompilerdirectives
    - gocritic
    - intrange
    - makezero
    - misspell
    - nilnesserr
    - nolintlint
    - reassign
    - revive
    - sloglint
    - unconvert
    - usestdlibvars
    - wastedassign
  settings:
    depguard:
      rules:
        provider:
          files: ["${base-path}/provider/*.go", "!$test"]
          deny:
            - {pkg: google.golang.org/, desc: gRPC belongs in externalgrpc}
            - {pkg: k8s.io/, desc: Kubernetes clients belong in provider/nodes}
            - {pkg: sigs.k8s.io/, desc: Kubernetes clients belong in provider/nodes}
            - {pkg: github.com/cks-autoscaler/cks-autoscaler/provider/nodes, desc: "provider/nodes imports provider, not the reverse"}
            - {pkg: github.com/cks-autoscaler/cks-autoscaler/externalgrpc, desc: "externalgrpc imports provider, not the reverse"}
            - {pkg: github.com/cks-autoscaler/cks-autoscaler/internal, desc: "internal packages import provider, not the reverse"}
        cloudstack:
          files: ["${base-path}/provider/cloudstack/**", "!$test"]
          list-mode: strict
          allow: [$gostd]
        shipped:
          files: ["$all", "!${base-path}/test/**", "!$test"]
          deny:
            - {pkg: github.com/cks-autoscaler/cks-autoscaler/test, desc: nothing under test/ is shipped}
        # A simulator that shared the client's code would share its mistakes.
        simulator:
          files: ["${base-path}/test/sim/**", "!$test"]
          list-mode: strict
          allow: [$gostd, github.com/cks-autoscaler/cks-autoscaler/test/sim]
    gocritic:
      disabled-checks: [ifElseChain]
    revive:
      rules:
        - name: context-keys-type
        - name: error-return
        - name: errorf
        - name: exported
        - name: indent-error-flow
        - name: package-comments
        - name: receiver-naming
        - name: superfluous-else
        - name: unreachable-code
        - name: var-declaration
    staticcheck:
      # ST1005: errors begin with proper names, such as Node and CloudStack.
      checks: [all, -ST1000, -ST1003, -ST1005, -ST1020, -ST1021, -ST1022, -QF1001, -QF1008]
  exclusions:
    presets: [std-error-handling]
    rules:
      # These methods implement interfaces that are documented where they are declared.
      - linters: [revive]
        text: "exported method .* should have comment"
      - linters: [revive]
        text: "exported const .* should have comment"

formatters:
  enable: [gofmt, goimports]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0

run:
  allow-serial-runners: true
  relative-path-mode: gomod
