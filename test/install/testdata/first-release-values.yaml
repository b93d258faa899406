# The defaults of the first release's chart.
image: ""
imagePullPolicy: IfNotPresent
imagePullSecrets: []
minSize: null
maxSize: null
cloudstack:
  secretName: cloudstack-secret
  secretKey: cloud-config
  apiURL: ""
  caBundle: ""
  clusterID: ""
provider:
  replaceDeadWorkers: false
  extraArgs: {}
  extraEnv: []
  resources:
    requests:
      cpu: 20m
      memory: 64Mi
    limits:
      memory: 256Mi
clusterAutoscaler:
  repository: registry.k8s.io/autoscaling/cluster-autoscaler
  tag: ""
  extraArgs: {}
  resources:
    requests:
      cpu: 100m
      memory: 300Mi
    limits:
      memory: 1Gi
priorityClassName: system-cluster-critical
nodeSelector: {}
tolerations:
  - key: node-role.kubernetes.io/control-plane
    operator: Exists
    effect: NoSchedule
affinity:
  nodeAffinity:
    preferredDuringSchedulingIgnoredDuringExecution:
      - weight: 100
        preference:
          matchExpressions:
            - key: node-role.kubernetes.io/control-plane
              operator: Exists
split:
  enabled: false
  certManager: false
  serverSecret: ""
  clientSecret: ""
monitoring:
  podMonitor: false
  prometheusRule: false
  dashboard: false
  labels: {}
dropIn: false
