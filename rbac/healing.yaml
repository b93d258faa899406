# Rendered from deploy/chart by deploy/render.sh. Do not edit.
# For a provider that runs with --heal=own, the default, or --heal=all.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: cks-autoscaler-healing
  labels:
    app.kubernetes.io/name: cks-autoscaler
rules:
  # CKS ends a job, and removes a VM, only once that has a Node. So the provider
  # makes a stand-in for a VM that never joined, and deletes it again.
  - apiGroups: [""]
    resources: [nodes]
    verbs: [create, delete]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: cks-autoscaler-healing
  labels:
    app.kubernetes.io/name: cks-autoscaler
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: cks-autoscaler-healing
subjects:
  - kind: ServiceAccount
    name: cks-autoscaler
    namespace: kube-system
