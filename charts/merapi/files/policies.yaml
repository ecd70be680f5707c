# The scheduler reads from a running pod's annotations which queue it is charged to, and which vGPU cards it has. Whoever may edit the
# pod must not be able to change that. The API server evaluates the policy itself, so it calls no webhook and holds while Merapi is down.
# Each policy that matches a request slows it, so pods have one policy for updates and one for creation.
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
    # This list must have every annotation that a validation protects.
    - name: edits-a-protected-annotation
      expression: >-
        ['merapi.io/bound-queue', 'merapi.io/bound-group', 'merapi.io/bound-user', 'merapi.io/run-time', 'volcano.sh/vgpu-ids-new',
        'volcano.sh/vgpu-node', 'volcano.sh/devices-to-allocate', 'volcano.sh/bind-phase'].exists(key,
        object.metadata.?annotations[?key].orValue('') != oldObject.metadata.?annotations[?key].orValue(''))
  variables:
    - name: bound
      expression: oldObject.spec.?nodeName.orValue('') != ''
  validations:
    - expression: >-
        !variables.bound || ['merapi.io/bound-queue', 'merapi.io/bound-group', 'merapi.io/bound-user'].all(key,
        object.metadata.?annotations[?key].orValue('') == oldObject.metadata.?annotations[?key].orValue(''))
      message: >-
        the annotations merapi.io/bound-queue, merapi.io/bound-group and merapi.io/bound-user say which queue and user
        the pod is charged to, and cannot be changed once it has a node
    - expression: >-
        !variables.bound || object.metadata.?annotations[?'merapi.io/run-time'].orValue('') ==
        oldObject.metadata.?annotations[?'merapi.io/run-time'].orValue('')
      message: the annotation merapi.io/run-time says how long the pod's job may run, and cannot be changed once it has a node
    # The vGPU device plugin only empties the parts of devices-to-allocate, and ends the phase allocating.
    - expression: >-
        !variables.bound || (['volcano.sh/vgpu-ids-new', 'volcano.sh/vgpu-node'].all(key,
        object.metadata.?annotations[?key].orValue('') == oldObject.metadata.?annotations[?key].orValue('')) &&
        object.metadata.?annotations[?'volcano.sh/devices-to-allocate'].orValue('').split(';').all(part,
        part == '' || part in oldObject.metadata.?annotations[?'volcano.sh/devices-to-allocate'].orValue('').split(';')) &&
        (object.metadata.?annotations[?'volcano.sh/bind-phase'].orValue('') != 'allocating' ||
        oldObject.metadata.?annotations[?'volcano.sh/bind-phase'].orValue('') == 'allocating'))
      message: the annotations that give the pod its vGPU cards cannot be changed once it has a node
    # A pod without a node cannot be edited to wait for cards, just as merapi-new-pods does not let it be created so.
    - expression: >-
        variables.bound ||
        (!object.metadata.?annotations[?'volcano.sh/devices-to-allocate'].orValue('').contains(',') &&
        object.metadata.?annotations[?'volcano.sh/bind-phase'].orValue('') != 'allocating') ||
        ['volcano.sh/devices-to-allocate', 'volcano.sh/bind-phase', 'volcano.sh/vgpu-node'].all(key,
        object.metadata.?annotations[?key].orValue('') == oldObject.metadata.?annotations[?key].orValue('')) ||
        authorizer.group('').resource('pods').subresource('binding').namespace(request.namespace).check('create').allowed()
      message: only a scheduler may give a pod the annotations volcano.sh/devices-to-allocate and volcano.sh/bind-phase
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: merapi-bound-pods
spec:
  policyName: merapi-bound-pods
  validationActions: [Deny]
---
# A tenant must not create a pod that already has the annotations that a scheduler writes when it binds one.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: merapi-new-pods
spec:
  matchConstraints:
    resourceRules:
      - apiGroups: [""]
        apiVersions: [v1]
        operations: [CREATE]
        resources: [pods]
  matchConditions:
    # This list must have every annotation that a validation protects.
    - name: has-a-protected-annotation
      expression: >-
        has(object.metadata.annotations) && ['merapi.io/bound-queue', 'merapi.io/bound-user', 'merapi.io/run-time',
        'volcano.sh/devices-to-allocate', 'volcano.sh/bind-phase'].exists(key, key in object.metadata.annotations)
  variables:
    # Such a pod gets no Binding, which would overwrite the annotations.
    - name: onANode
      expression: object.spec.?nodeName.orValue('') != ''
    - name: byAScheduler
      expression: authorizer.group('').resource('pods').subresource('binding').namespace(request.namespace).check('create').allowed()
  validations:
    # The annotations could name any queue or user.
    - expression: >-
        !variables.onANode || !['merapi.io/bound-queue', 'merapi.io/bound-user'].exists(key, key in object.metadata.annotations) ||
        variables.byAScheduler
      message: only a scheduler may give a pod on a node the annotations merapi.io/bound-queue and merapi.io/bound-user
    # The vGPU device plugin believes any pod that says it waits for cards, and would give another tenant's container the cards that it names.
    - expression: >-
        (!object.metadata.annotations[?'volcano.sh/devices-to-allocate'].orValue('').contains(',') &&
        object.metadata.annotations[?'volcano.sh/bind-phase'].orValue('') != 'allocating') || variables.byAScheduler
      message: only a scheduler may give a pod the annotations volcano.sh/devices-to-allocate and volcano.sh/bind-phase
    # This is the right that merapi-run-time requires for a PodGroup.
    - expression: >-
        !variables.onANode || object.metadata.annotations[?'merapi.io/run-time'].orValue('') == '' ||
        authorizer.group('scheduling.volcano.sh').resource('queues').subresource('status').check('patch').allowed()
      message: only Merapi may write the annotation merapi.io/run-time; to ask for more time, set merapi.io/active-deadline
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: merapi-new-pods
spec:
  policyName: merapi-new-pods
  validationActions: [Deny]
---
# A new scheduler reads from this annotation how long a job has run, and may run. Removing it is allowed, since an operator may replace
# a group's annotations: the scheduler writes it again, and the running pods have a copy.
# The policy also protects the annotation by which the PodGroup of an edited job keeps its age, and so its place in the queue.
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
  matchConditions:
    - name: sets-a-protected-annotation
      expression: >-
        ['merapi.io/run-time', 'merapi.io/queued-at'].exists(key, object.metadata.?annotations[?key].orValue('') != '' &&
        (oldObject == null || object.metadata.?annotations[?key] != oldObject.metadata.?annotations[?key]))
  validations:
    # The scheduler and the controller have this right, and no role for a namespace can give it.
    - expression: authorizer.group('scheduling.volcano.sh').resource('queues').subresource('status').check('patch').allowed()
      message: >-
        only Merapi may write the annotation merapi.io/run-time or merapi.io/queued-at; to ask for more time, set
        merapi.io/active-deadline
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: merapi-run-time
spec:
  policyName: merapi-run-time
  validationActions: [Deny]
