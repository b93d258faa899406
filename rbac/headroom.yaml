# Rendered from deploy/chart by deploy/render.sh. Do not edit.
# For the pods that hold a policy's headroom. Any ordinary pod displaces them,
# and cluster-autoscaler buys no worker for a priority below this one.
apiVersion: scheduling.k8s.io/v1
kind: PriorityClass
metadata:
  name: cks-autoscaler-headroom
  labels:
    app.kubernetes.io/name: cks-autoscaler
value: -10
preemptionPolicy: Never
description: Holds spare workers for cks-autoscaler.
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: cks-autoscaler-headroom
  namespace: kube-system
  labels:
    app.kubernetes.io/name: cks-autoscaler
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
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: cks-autoscaler-headroom
  namespace: kube-system
  labels:
    app.kubernetes.io/name: cks-autoscaler
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: cks-autoscaler-headroom
subjects:
  - kind: ServiceAccount
    name: cks-autoscaler
    namespace: kube-system
