# The scheduler reads from a running pod's annotations which queue it is charged to, and which vGPU cards it has. Whoever may edit the
# pod must not be able to change that. The API server evaluates the policy itself, so it calls no webhook and holds while Merapi is down.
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
    # The vGPU device plugin only empties the parts of devices-to-allocate, and ends the phase allocating.
    - expression: >-
        ['volcano.sh/vgpu-ids-new', 'volcano.sh/vgpu-node'].all(key,
        object.metadata.?annotations[?key].orValue('') == oldObject.metadata.?annotations[?key].orValue('')) &&
        object.metadata.?annotations[?'volcano.sh/devices-to-allocate'].orValue('').split(';').all(part,
        part == '' || part in oldObject.metadata.?annotations[?'volcano.sh/devices-to-allocate'].orValue('').split(';')) &&
        (object.metadata.?annotations[?'volcano.sh/bind-phase'].orValue('') != 'allocating' ||
        oldObject.metadata.?annotations[?'volcano.sh/bind-phase'].orValue('') == 'allocating')
      message: the annotations that give the pod its vGPU cards cannot be changed once it has a node
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: merapi-bound-pods
spec:
  policyName: merapi-bound-pods
  validationActions: [Deny]
