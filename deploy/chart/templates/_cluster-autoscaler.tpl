{{/* A cluster-autoscaler embeds the scheduler of its own minor, and from 1.35 hangs on a Kubernetes before 1.34. */}}
{{- define "cks.autoscalerTag" -}}
{{- $tags := dict
  "1.28" "v1.28.7" "1.29" "v1.29.5" "1.30" "v1.30.7" "1.31" "v1.31.5" "1.32" "v1.32.7"
  "1.33" "v1.33.6" "1.34" "v1.34.5" "1.35" "v1.35.2" "1.36" "v1.36.1" "1.37" "v1.37.0" }}
{{- $minor := regexFind `\d+\.\d+` .Capabilities.KubeVersion.Version }}
{{- .Values.clusterAutoscaler.tag | default (get $tags $minor)
  | required (printf "no cluster-autoscaler is known for Kubernetes %s, only for 1.28 to 1.37: set clusterAutoscaler.tag to a release of that minor" $minor) }}
{{- end }}

{{- define "cks.autoscalerContainer" -}}
{{- /*
Every supported minor must know all of these flags: an unknown one stops the binary.
- Up to CloudStack 4.20 a cordoned Node blocks a growth job that is running.
- A raised minimum, and so a schedule, grows the cluster only if it is enforced.
- Without sight of the quota a job adds one VM. An hour fits eight such jobs in
  a row, and a failed job is reported at once in any case.
- Its loop fails while CloudStack is away, and a restart by the liveness probe
  would only lose its backoff and open scale-ups. In split mode that restart
  stays, as the only way in which it takes up a renewed certificate by itself.
*/}}
{{- $flags := dict
  "cloud-provider" "externalgrpc"
  "cloud-config" "/etc/cluster-autoscaler/externalgrpc.yaml"
  "cordon-node-before-terminating" false
  "enforce-node-group-min-size" true
  "max-node-provision-time" "1h"
  "skip-nodes-with-local-storage" false }}
{{- if not .Values.split.enabled }}{{ $_ := set $flags "max-failing-time" "24h" }}{{ end }}
{{- range $flag, $value := .Values.clusterAutoscaler.extraArgs }}{{ $_ := set $flags $flag $value }}{{ end -}}
- name: cluster-autoscaler
  image: {{ .Values.clusterAutoscaler.repository }}:{{ include "cks.autoscalerTag" . }}
  imagePullPolicy: {{ .Values.imagePullPolicy }}
  command: [/cluster-autoscaler]
  args:
    {{- include "cks.args" $flags | nindent 4 }}
  ports:
    - name: autoscaler
      containerPort: 8085
  livenessProbe:
    httpGet:
      path: /health-check
      port: autoscaler
    periodSeconds: 20
    timeoutSeconds: 5
  {{- with .Values.clusterAutoscaler.resources }}
  resources:
    {{- toYaml . | nindent 4 }}
  {{- end }}
  {{- include "cks.containerSecurity" . | nindent 2 }}
  volumeMounts:
    - name: externalgrpc
      mountPath: /etc/cluster-autoscaler
      readOnly: true
    {{- if .Values.split.enabled }}
    - name: client-tls
      mountPath: /etc/client-tls
      readOnly: true
    {{- end }}
{{- end }}

{{- define "cks.autoscalerVolumes" -}}
- name: externalgrpc
  configMap:
    name: cks-autoscaler-externalgrpc
{{- if .Values.split.enabled }}
- name: client-tls
  secret:
    secretName: {{ .Values.split.clientSecret | default "cks-autoscaler-client-tls" | quote }}
{{- end }}
{{- end }}
