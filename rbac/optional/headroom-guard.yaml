# Rendered from deploy/chart by deploy/render.sh. Do not edit.
# Needs Kubernetes 1.30. Whoever may write a Deployment in kube-system can run a pod
# with any ServiceAccount there. This leaves the provider only a pod with no rights.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: cks-autoscaler-headroom
  labels:
    app.kubernetes.io/name: cks-autoscaler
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
        variables.pod.priorityClassName == 'cks-autoscaler-headroom'
    - message: a headroom pod may have no token, volume, Secret or access to its Node
      expression: >-
        variables.pod.automountServiceAccountToken == false &&
        !has(variables.pod.volumes) && !has(variables.pod.initContainers) &&
        !has(variables.pod.hostNetwork) && !has(variables.pod.hostPID) && !has(variables.pod.hostIPC) &&
        variables.pod.containers.all(c, !has(c.env) && !has(c.envFrom) && !has(c.ports) &&
        c.securityContext.allowPrivilegeEscalation == false && !has(c.securityContext.capabilities.add))
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: cks-autoscaler-headroom
  labels:
    app.kubernetes.io/name: cks-autoscaler
spec:
  policyName: cks-autoscaler-headroom
  validationActions: [Deny]
