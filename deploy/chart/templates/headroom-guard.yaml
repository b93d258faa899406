{{- if and (include "cks.headroom" .) (semverCompare ">=1.30-0" .Capabilities.KubeVersion.Version) -}}
{{- /* Any tag or digest, so that the provider's own may change without this file. */ -}}
{{- $repository := regexReplaceAll "(:[^/@]*)?(@.*)?$" .Values.image "" -}}
# Needs Kubernetes 1.30. Whoever may write a Deployment in kube-system can run a pod
# with any ServiceAccount there. This leaves the provider only a pod with no rights.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  {{- include "cks.clusterMetadata" "cks-autoscaler-headroom" | nindent 2 }}
spec:
  matchConstraints:
    resourceRules:
      - apiGroups: [apps]
        apiVersions: [v1]
        operations: [CREATE, UPDATE]
        resources: [deployments]
  matchConditions:
    - name: by-the-provider
      expression: request.userInfo.username == 'system:serviceaccount:kube-system:cks-autoscaler'
  variables:
    - name: pod
      expression: object.spec.template.spec
  validations:
    - message: cks-autoscaler may only write Deployment cks-autoscaler-headroom, with its own label and priority
      expression: >-
        object.metadata.name == 'cks-autoscaler-headroom' &&
        object.spec.template.metadata.labels == {'cks-autoscaler/headroom': 'true'} &&
        has(variables.pod.priorityClassName) && variables.pod.priorityClassName == 'cks-autoscaler-headroom'
    - message: a headroom pod may only run {{ $repository }} with the argument sleep
      expression: >-
        !has(variables.pod.initContainers) &&
        variables.pod.containers.all(c, c.image.matches(r'^{{ regexQuoteMeta $repository }}([:@][^/]*)?$') &&
        !has(c.command) && has(c.args) && c.args == ['sleep'] &&
        !has(c.lifecycle) && !has(c.startupProbe) && !has(c.livenessProbe) && !has(c.readinessProbe))
    - message: a headroom pod may have no ServiceAccount, token, volume or Secret
      expression: >-
        !has(variables.pod.serviceAccountName) && !has(variables.pod.volumes) &&
        has(variables.pod.automountServiceAccountToken) && !variables.pod.automountServiceAccountToken &&
        variables.pod.containers.all(c, !has(c.env) && !has(c.envFrom))
    - message: a headroom pod may have no access to its Node
      expression: >-
        !has(variables.pod.hostNetwork) && !has(variables.pod.hostPID) && !has(variables.pod.hostIPC) &&
        variables.pod.containers.all(c, !has(c.ports) &&
        c.?securityContext.?allowPrivilegeEscalation == optional.of(false) &&
        !c.?securityContext.?capabilities.?add.hasValue())
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  {{- include "cks.clusterMetadata" "cks-autoscaler-headroom" | nindent 2 }}
spec:
  policyName: cks-autoscaler-headroom
  validationActions: [Deny]
{{- end }}
