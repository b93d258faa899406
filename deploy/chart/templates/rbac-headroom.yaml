{{- if include "cks.headroom" . -}}
# For the pods that hold a policy's headroom. Any ordinary pod displaces them,
# and cluster-autoscaler buys no worker for a priority below this one.
apiVersion: scheduling.k8s.io/v1
kind: PriorityClass
metadata:
  {{- include "cks.clusterMetadata" "cks-autoscaler-headroom" | nindent 2 }}
value: -10
preemptionPolicy: Never
description: Holds spare workers for cks-autoscaler.
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  {{- include "cks.metadata" "cks-autoscaler-headroom" | nindent 2 }}
rules:
  # Kubernetes cannot narrow a create by name, but admission can: see optional/headroom-guard.yaml.
  - apiGroups: [apps]
    resources: [deployments]
    verbs: [create]
  - apiGroups: [apps]
    resources: [deployments]
    resourceNames: [cks-autoscaler-headroom]
    verbs: [update]
  # The provider's own Deployment owns that one, and gives it its image.
  - apiGroups: [apps]
    resources: [deployments]
    resourceNames: [cks-autoscaler, cks-autoscaler-provider, cluster-autoscaler]
    verbs: [get]
---
{{ include "cks.binding" (list "Role" "cks-autoscaler-headroom") }}
{{- end }}
