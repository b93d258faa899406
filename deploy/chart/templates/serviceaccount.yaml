apiVersion: v1
kind: ServiceAccount
metadata:
  {{- include "cks.metadata" "cks-autoscaler" | nindent 2 }}
