# Stands for the template in a stock CKS ISO. It has what the drop-in meets
# when it is applied on top: the names, the selector, the default strategy, a
# CPU limit and the mount of the keys. Its pod is never run, so its image is
# local and its roles are cut to one rule.
kind: ServiceAccount
apiVersion: v1
metadata: {name: cluster-autoscaler, namespace: kube-system}
---
kind: ClusterRole
apiVersion: rbac.authorization.k8s.io/v1
metadata: {name: cluster-autoscaler}
rules: [{apiGroups: [""], resources: [nodes], verbs: [list]}]
---
kind: ClusterRoleBinding
apiVersion: rbac.authorization.k8s.io/v1
metadata: {name: cluster-autoscaler}
subjects: [{kind: ServiceAccount, name: cluster-autoscaler, namespace: kube-system}]
roleRef: {kind: ClusterRole, name: cluster-autoscaler, apiGroup: rbac.authorization.k8s.io}
---
kind: Deployment
apiVersion: apps/v1
metadata: {name: cluster-autoscaler, namespace: kube-system, labels: {app: cluster-autoscaler}}
spec:
  replicas: 1
  selector: {matchLabels: {app: cluster-autoscaler}}
  template:
    metadata:
      labels: {app: cluster-autoscaler}
      annotations: {prometheus.io/port: "8085", prometheus.io/scrape: "true"}
    spec:
      serviceAccountName: cluster-autoscaler
      volumes: [{name: cloud-config, secret: {secretName: cloudstack-secret}}]
      containers:
        - name: cluster-autoscaler
          image: localhost/old-autoscaler:latest
          command: [./cluster-autoscaler, --cloud-provider=cloudstack, "--nodes=<min>:<max>:<cluster-id>"]
          volumeMounts: [{name: cloud-config, mountPath: /config, readOnly: true}]
          resources:
            requests: {cpu: 100m, memory: 300Mi}
            limits: {cpu: 100m, memory: 300Mi}
