# Every value that shapes the pod, set to something other than its default.
imagePullPolicy: Always
imagePullSecrets: [{name: pull}]
cloudstack:
  secretName: keys
  secretKey: cloud.conf
  apiURL: https://localhost:8443/client/api
  clusterID: 0b9c5c0e-7d53-4c1e-9d0a-3f6a1f2b8c44
  caBundle: |
    -----BEGIN CERTIFICATE-----
    AAAA
    -----END CERTIFICATE-----
provider:
  replaceDeadWorkers: true
  extraArgs: {max-grow-step: 1}
  extraEnv: [{name: NO_PROXY, value: localhost}]
  resources: {limits: {memory: 128Mi}}
clusterAutoscaler:
  extraArgs:
    enforce-node-group-min-size: false
    max-nodes-total: 1000000
    scale-down-utilization-threshold: 0.4
    startup-taint: [a, b]
  resources: {requests: {cpu: 1}}
podAnnotations: {team: platform}
podLabels: {team: platform}
policy: {headroom: 1}
priorityClassName: system-node-critical
nodeSelector: {pool: system}
tolerations: [{key: dedicated, operator: Exists}]
affinity: null
