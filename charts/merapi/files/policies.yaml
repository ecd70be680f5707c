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
        ['merapi.io/bound-queue', 'merapi.io/bound-group', 'merapi.io/bound-user'].all(key,
        object.metadata.?annotations[?key].orValue('') == oldObject.metadata.?annotations[?key].orValue(''))
      message: >-
        the annotations merapi.io/bound-queue, merapi.io/bound-group and merapi.io/bound-user say which queue and user
        the pod is charged to, and cannot be changed once it has a node
    - expression: >-
        object.metadata.?annotations[?'merapi.io/run-time'].orValue('') ==
        oldObject.metadata.?annotations[?'merapi.io/run-time'].orValue('')
      message: the annotation merapi.io/run-time says how long the pod's job may run, and cannot be changed once it has a node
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
---
# A pod that is created on a node gets no Binding, which would overwrite the annotations. They could name any queue or user.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: merapi-pod-charges
spec:
  matchConstraints:
    resourceRules:
      - apiGroups: [""]
        apiVersions: [v1]
        operations: [CREATE]
        resources: [pods]
  matchConditions:
    - name: on-a-node-and-charged
      expression: >-
        object.spec.?nodeName.orValue('') != '' &&
        ['merapi.io/bound-queue', 'merapi.io/bound-user'].exists(key, object.metadata.?annotations[?key].hasValue())
  validations:
    - expression: authorizer.group('').resource('pods').subresource('binding').namespace(request.namespace).check('create').allowed()
      message: only a scheduler may give a pod on a node the annotations merapi.io/bound-queue and merapi.io/bound-user
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: merapi-pod-charges
spec:
  policyName: merapi-pod-charges
  validationActions: [Deny]
---
# The vGPU device plugin believes any pod that says it waits for cards, and would give another tenant's container the cards that it names.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: merapi-vgpu-pods
spec:
  matchConstraints:
    resourceRules:
      - apiGroups: [""]
        apiVersions: [v1]
        operations: [CREATE, UPDATE]
        resources: [pods]
  matchConditions:
    - name: waits-for-cards
      expression: >-
        object.metadata.?annotations[?'volcano.sh/devices-to-allocate'].orValue('').contains(',') ||
        object.metadata.?annotations[?'volcano.sh/bind-phase'].orValue('') == 'allocating'
    - name: new-or-edited-while-unbound
      expression: >-
        oldObject == null || (oldObject.spec.?nodeName.orValue('') == '' &&
        ['volcano.sh/devices-to-allocate', 'volcano.sh/bind-phase', 'volcano.sh/vgpu-node'].exists(key,
        object.metadata.?annotations[?key].orValue('') != oldObject.metadata.?annotations[?key].orValue('')))
  validations:
    - expression: authorizer.group('').resource('pods').subresource('binding').namespace(request.namespace).check('create').allowed()
      message: only a scheduler may give a pod the annotations volcano.sh/devices-to-allocate and volcano.sh/bind-phase
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: merapi-vgpu-pods
spec:
  policyName: merapi-vgpu-pods
  validationActions: [Deny]
---
# A new scheduler reads from this annotation how long a job has run, and may run. Removing it is allowed, since an operator may replace
# a group's annotations: the scheduler writes it again, and the running pods have a copy.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: merapi-run-time
spec:
  matchConstraints:
    resourceRules:
      - apiGroups: [scheduling.volcano.sh]
        apiVersions: [v1beta1]
        operations: [CREATE, UPDATE]
        resources: [podgroups]
      - apiGroups: [""]
        apiVersions: [v1]
        operations: [CREATE]
        resources: [pods]
  matchConditions:
    - name: sets-the-record
      expression: >-
        object.metadata.?annotations[?'merapi.io/run-time'].orValue('') != '' && (oldObject == null ||
        object.metadata.?annotations[?'merapi.io/run-time'] != oldObject.metadata.?annotations[?'merapi.io/run-time'])
    # The Binding overwrites the annotation of any other pod.
    - name: group-or-pod-on-a-node
      expression: request.resource.resource == 'podgroups' || object.spec.?nodeName.orValue('') != ''
  validations:
    # The scheduler and the controller have this right, and no role for a namespace can give it.
    - expression: authorizer.group('scheduling.volcano.sh').resource('queues').subresource('status').check('patch').allowed()
      message: only Merapi may write the annotation merapi.io/run-time; to ask for more time, set merapi.io/active-deadline
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: merapi-run-time
spec:
  policyName: merapi-run-time
  validationActions: [Deny]
