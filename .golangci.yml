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
        # The node group knows neither gRPC nor client-go, and the packages around it import it, not the reverse.
        provider:
          files: ["${base-path}/provider/*.go", "!$test"]
          list-mode: strict
          allow: [$gostd, github.com/google/uuid, github.com/cks-autoscaler/cks-autoscaler/provider/cloudstack]
        cloudstack:
          files: ["${base-path}/provider/cloudstack/**", "!$test"]
          list-mode: strict
          allow: [$gostd]
        nodes:
          files: ["${base-path}/provider/nodes/**", "!$test"]
          list-mode: strict
          allow: [$gostd, k8s.io/, github.com/cks-autoscaler/cks-autoscaler/provider$, github.com/cks-autoscaler/cks-autoscaler/internal/kubeapi]
        # It only translates calls, and so reaches neither CloudStack nor the Kubernetes API.
        externalgrpc:
          files: ["${base-path}/externalgrpc/**", "!$test"]
          list-mode: strict
          allow:
            - $gostd
            - google.golang.org/
            - k8s.io/api/
            - k8s.io/apimachinery/
            - github.com/cks-autoscaler/cks-autoscaler/externalgrpc/protos
            - github.com/cks-autoscaler/cks-autoscaler/provider$
        internal:
          files: ["${base-path}/internal/**", "!$test"]
          deny:
            - {pkg: github.com/cks-autoscaler/cks-autoscaler/externalgrpc, desc: only cmd joins the server to the rest}
        shipped:
          files: ["$all", "!${base-path}/test/**", "!$test"]
          deny:
            - {pkg: github.com/cks-autoscaler/cks-autoscaler/test, desc: nothing under test/ is shipped}
            - {pkg: k8s.io/client-go/kubernetes, desc: it links every API group; use internal/kubeapi}
            - {pkg: k8s.io/client-go/discovery, desc: it links every API group; use internal/kubeapi}
        # A simulator that shared the client's code would share its mistakes.
        simulator:
          files: ["${base-path}/test/internal/sim/**", "!$test"]
          list-mode: strict
          allow: [$gostd, github.com/google/uuid, github.com/cks-autoscaler/cks-autoscaler/test/internal/sim]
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
