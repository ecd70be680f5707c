# The scheduler reads from these two annotations which queue a running pod is charged to. Whoever may edit the pod must not be able
# to move that charge. The API server evaluates the policy itself, so it calls no webhook and holds while Merapi is down.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: merapi-bound-pods
spec:
  matchConstraints:
    resourceRules:
      - apiGroups: [""]
        apiVersions: [v1]
        operations: [UPDATE]
        resources: [pods]
  matchConditions:
    - name: bound
      expression: oldObject.spec.?nodeName.orValue('') != ''
  validations:
    - expression: >-
        ['merapi.io/bound-queue', 'merapi.io/bound-group'].all(key,
        object.metadata.?annotations[?key].orValue('') == oldObject.metadata.?annotations[?key].orValue(''))
      message: >-
        the annotations merapi.io/bound-queue and merapi.io/bound-group say which queue the pod is charged to,
        and cannot be changed once it has a node
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: merapi-bound-pods
spec:
  policyName: merapi-bound-pods
  validationActions: [Deny]
