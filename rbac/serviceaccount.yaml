# Rendered from deploy/chart by deploy/render.sh. Do not edit.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: cks-autoscaler
  namespace: kube-system
  labels:
    app.kubernetes.io/name: cks-autoscaler
