# The match conditions keep two kinds of write from waiting for the service, or failing with it:
# updates that leave the spec alone (status, labels, finalizers), and the controller's writes of a job's own PodGroup
# and of discovered HyperNodes.
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata:
  name: merapi-admission
webhooks:
  # Called only if a client gives, changes or drops an annotation that records a user. It must come before the webhooks that
  # write them, and has no namespaceSelector, so that they cannot be forged in a namespace that those skip.
  - name: protectuser.merapi.io
    clientConfig:
      service: {name: merapi-admission, namespace: merapi-system, path: /users/protect}
    rules:
      - apiGroups: [batch.volcano.sh]
        apiVersions: [v1alpha1]
        resources: [jobs, cronjobs]
        operations: [CREATE, UPDATE]
      - apiGroups: [flow.volcano.sh]
        apiVersions: [v1alpha1]
        resources: [jobflows, jobtemplates]
        operations: [CREATE, UPDATE]
      - apiGroups: [scheduling.volcano.sh]
        apiVersions: [v1beta1]
        resources: [podgroups]
        operations: [CREATE, UPDATE]
    matchConditions:
      - name: user-is-given-or-changes
        expression: >-
          request.operation == 'UPDATE'
          ? ['merapi.io/user', 'merapi.io/edited-by', 'merapi.io/edited-at'].exists(key,
          object.metadata.?annotations[?key] != oldObject.metadata.?annotations[?key])
          : request.userInfo.username != 'system:serviceaccount:merapi-system:merapi-controller'
          && ['merapi.io/user', 'merapi.io/edited-by', 'merapi.io/edited-at'].exists(key,
          object.metadata.?annotations[?key].hasValue())
    admissionReviewVersions: [v1]
    sideEffects: None
    failurePolicy: Fail
    timeoutSeconds: 10
  # A job gets its user from mutatejob. The PodGroups of Merapi's controller and of other operators need no call.
  - name: recorduser.merapi.io
    clientConfig:
      service: {name: merapi-admission, namespace: merapi-system, path: /users/record}
    rules:
      - apiGroups: [batch.volcano.sh]
        apiVersions: [v1alpha1]
        resources: [cronjobs]
        operations: [CREATE, UPDATE]
      - apiGroups: [flow.volcano.sh]
        apiVersions: [v1alpha1]
        resources: [jobflows, jobtemplates]
        operations: [CREATE, UPDATE]
      - apiGroups: [scheduling.volcano.sh]
        apiVersions: [v1beta1]
        resources: [podgroups]
        operations: [CREATE]
    namespaceSelector:
      matchExpressions:
        - {key: kubernetes.io/metadata.name, operator: NotIn, values: [kube-system, merapi-system]}
    matchConditions:
      - name: spec-changes
        expression: >-
          request.operation != 'UPDATE' || has(object.spec) != has(oldObject.spec)
          || (has(object.spec) && object.spec != oldObject.spec)
      - name: not-the-group-of-an-operator
        expression: >-
          request.kind.kind != 'PodGroup' || !request.userInfo.username.startsWith('system:serviceaccount:')
          || request.userInfo.username.startsWith('system:serviceaccount:' + request.namespace + ':')
    admissionReviewVersions: [v1]
    sideEffects: None
    failurePolicy: Fail
    timeoutSeconds: 10
  - name: mutatejob.volcano.sh
    clientConfig:
      service: {name: merapi-admission, namespace: merapi-system, path: /jobs/mutate}
    rules:
      - apiGroups: [batch.volcano.sh]
        apiVersions: [v1alpha1]
        resources: [jobs]
        operations: [CREATE, UPDATE]
    namespaceSelector:
      matchExpressions:
        - {key: kubernetes.io/metadata.name, operator: NotIn, values: [kube-system, merapi-system]}
    matchConditions:
      - name: spec-changes
        expression: >-
          request.operation != 'UPDATE' || has(object.spec) != has(oldObject.spec)
          || (has(object.spec) && object.spec != oldObject.spec)
    admissionReviewVersions: [v1]
    sideEffects: None
    failurePolicy: Fail
    timeoutSeconds: 10
  # For the pods of the namespaces that opt in. If it fails, the pod is admitted unchanged.
  - name: routepod.merapi.io
    clientConfig:
      service: {name: merapi-admission, namespace: merapi-system, path: /pods/mutate}
    rules:
      - apiGroups: [""]
        apiVersions: [v1]
        resources: [pods]
        operations: [CREATE]
    namespaceSelector:
      matchExpressions:
        - {key: kubernetes.io/metadata.name, operator: NotIn, values: [kube-system, merapi-system]}
        - {key: merapi.io/route-pods, operator: In, values: ["true"]}
    objectSelector:
      matchExpressions:
        - {key: merapi.io/route-pods, operator: NotIn, values: ["false"]}
    matchConditions:
      - name: names-no-scheduler
        expression: object.spec.?schedulerName.orValue('') in ['', 'default-scheduler']
    admissionReviewVersions: [v1]
    sideEffects: None
    failurePolicy: Ignore
    timeoutSeconds: 3
  - name: mutatequeuepolicy.merapi.io
    clientConfig:
      service: {name: merapi-admission, namespace: merapi-system, path: /queuepolicies/mutate}
    rules:
      - apiGroups: [merapi.io]
        apiVersions: [v1alpha1]
        resources: [queuepolicies]
        operations: [UPDATE]
    matchConditions:
      - name: within-share-begins-or-its-time-changes
        expression: >-
          object.?spec.?nonPreemptable.orValue('') == 'WithinShare'
          && (oldObject.?spec.?nonPreemptable.orValue('') != 'WithinShare'
          || object.metadata.?annotations[?'merapi.io/within-share-since']
          != oldObject.metadata.?annotations[?'merapi.io/within-share-since'])
    admissionReviewVersions: [v1]
    sideEffects: None
    failurePolicy: Fail
    timeoutSeconds: 10
  - name: mutatequeue.volcano.sh
    clientConfig:
      service: {name: merapi-admission, namespace: merapi-system, path: /queues/mutate}
    rules:
      - apiGroups: [scheduling.volcano.sh]
        apiVersions: [v1beta1]
        resources: [queues]
        operations: [CREATE, UPDATE]
    matchConditions:
      - name: spec-or-hierarchy-changes
        expression: >-
          request.operation != 'UPDATE' || has(object.spec) != has(oldObject.spec)
          || (has(object.spec) && object.spec != oldObject.spec)
          || ['volcano.sh/hierarchy', 'volcano.sh/hierarchy-weights'].exists(key,
          object.metadata.?annotations[?key].orValue('') != oldObject.metadata.?annotations[?key].orValue(''))
    admissionReviewVersions: [v1]
    sideEffects: None
    failurePolicy: Fail
    timeoutSeconds: 10
  - name: mutatepodgroup.volcano.sh
    clientConfig:
      service: {name: merapi-admission, namespace: merapi-system, path: /podgroups/mutate}
    rules:
      - apiGroups: [scheduling.volcano.sh]
        apiVersions: [v1beta1]
        resources: [podgroups]
        operations: [CREATE, UPDATE]
    namespaceSelector:
      matchExpressions:
        - {key: kubernetes.io/metadata.name, operator: NotIn, values: [kube-system, merapi-system]}
    matchConditions:
      - name: spec-changes
        expression: >-
          request.operation != 'UPDATE' || has(object.spec) != has(oldObject.spec)
          || (has(object.spec) && object.spec != oldObject.spec)
      - name: not-the-group-of-an-admitted-job
        expression: >-
          request.userInfo.username != 'system:serviceaccount:merapi-system:merapi-controller'
          || !has(object.metadata.ownerReferences)
          || !object.metadata.ownerReferences.exists(owner,
          owner.kind == 'Job' && owner.apiVersion.startsWith('batch.volcano.sh/'))
      - name: queue-is-default
        expression: object.?spec.?queue.orValue('') in ['', 'default']
    admissionReviewVersions: [v1]
    sideEffects: None
    failurePolicy: Fail
    timeoutSeconds: 10
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: merapi-admission
webhooks:
  - name: validatejob.volcano.sh
    clientConfig:
      service: {name: merapi-admission, namespace: merapi-system, path: /jobs/validate}
    rules:
      - apiGroups: [batch.volcano.sh]
        apiVersions: [v1alpha1]
        resources: [jobs]
        operations: [CREATE, UPDATE]
    namespaceSelector:
      matchExpressions:
        - {key: kubernetes.io/metadata.name, operator: NotIn, values: [kube-system, merapi-system]}
    matchConditions:
      - name: spec-or-our-annotations-change
        expression: >-
          request.operation != 'UPDATE' || has(object.spec) != has(oldObject.spec)
          || (has(object.spec) && object.spec != oldObject.spec)
          || ['merapi.io/suspend', 'merapi.io/active-deadline', 'merapi.io/running-estimate', 'merapi.io/single-node',
          'merapi.io/mix-gpu-kinds', 'merapi.io/mix-gpu-vendors', 'merapi.io/architectures', 'merapi.io/single-architecture',
          'merapi.io/force-delete-lost-pods', 'volcano.sh/sla-waiting-time', 'sla-waiting-time', 'volcano.sh/task-topology-affinity',
          'volcano.sh/task-topology-anti-affinity', 'volcano.sh/task-topology-task-order', 'merapi.io/retry'].exists(key,
          object.metadata.?annotations[?key] != oldObject.metadata.?annotations[?key])
    admissionReviewVersions: [v1]
    sideEffects: None
    failurePolicy: Fail
    timeoutSeconds: 10
  - name: validatequeue.volcano.sh
    clientConfig:
      service: {name: merapi-admission, namespace: merapi-system, path: /queues/validate}
    rules:
      - apiGroups: [scheduling.volcano.sh]
        apiVersions: [v1beta1]
        resources: [queues]
        operations: [CREATE, UPDATE, DELETE]
    matchConditions:
      - name: spec-or-our-annotations-change
        expression: >-
          request.operation != 'UPDATE' || has(object.spec) != has(oldObject.spec)
          || (has(object.spec) && object.spec != oldObject.spec)
          || ['volcano.sh/hierarchy', 'volcano.sh/hierarchy-weights', 'merapi.io/max-running-jobs',
          'merapi.io/architectures', 'merapi.io/single-architecture'].exists(key,
          object.metadata.?annotations[?key] != oldObject.metadata.?annotations[?key])
    admissionReviewVersions: [v1]
    sideEffects: None
    failurePolicy: Fail
    timeoutSeconds: 10
  - name: validatepodgroup.volcano.sh
    clientConfig:
      service: {name: merapi-admission, namespace: merapi-system, path: /podgroups/validate}
    rules:
      - apiGroups: [scheduling.volcano.sh]
        apiVersions: [v1beta1]
        resources: [podgroups]
        operations: [CREATE, UPDATE]
    namespaceSelector:
      matchExpressions:
        - {key: kubernetes.io/metadata.name, operator: NotIn, values: [kube-system, merapi-system]}
    matchConditions:
      - name: spec-or-our-annotations-change
        expression: >-
          request.operation != 'UPDATE' || has(object.spec) != has(oldObject.spec)
          || (has(object.spec) && object.spec != oldObject.spec)
          || ['merapi.io/active-deadline', 'merapi.io/running-estimate', 'merapi.io/single-node', 'volcano.sh/sla-waiting-time',
          'sla-waiting-time', 'merapi.io/architectures', 'merapi.io/single-architecture'].exists(key,
          object.metadata.?annotations[?key] != oldObject.metadata.?annotations[?key])
      - name: not-the-group-of-an-admitted-job
        expression: >-
          request.userInfo.username != 'system:serviceaccount:merapi-system:merapi-controller'
          || !has(object.metadata.ownerReferences)
          || !object.metadata.ownerReferences.exists(owner,
          owner.kind == 'Job' && owner.apiVersion.startsWith('batch.volcano.sh/'))
    admissionReviewVersions: [v1]
    sideEffects: None
    failurePolicy: Fail
    timeoutSeconds: 10
  - name: validatecronjob.volcano.sh
    clientConfig:
      service: {name: merapi-admission, namespace: merapi-system, path: /cronjobs/validate}
    rules:
      - apiGroups: [batch.volcano.sh]
        apiVersions: [v1alpha1]
        resources: [cronjobs]
        operations: [CREATE, UPDATE]
    namespaceSelector:
      matchExpressions:
        - {key: kubernetes.io/metadata.name, operator: NotIn, values: [kube-system, merapi-system]}
    matchConditions:
      - name: spec-changes
        expression: >-
          request.operation != 'UPDATE' || has(object.spec) != has(oldObject.spec)
          || (has(object.spec) && object.spec != oldObject.spec)
    admissionReviewVersions: [v1]
    sideEffects: None
    failurePolicy: Fail
    timeoutSeconds: 10
  - name: validatejobflow.volcano.sh
    clientConfig:
      service: {name: merapi-admission, namespace: merapi-system, path: /jobflows/validate}
    rules:
      - apiGroups: [flow.volcano.sh]
        apiVersions: [v1alpha1]
        resources: [jobflows]
        operations: [CREATE, UPDATE]
    namespaceSelector:
      matchExpressions:
        - {key: kubernetes.io/metadata.name, operator: NotIn, values: [kube-system, merapi-system]}
    matchConditions:
      - name: spec-changes
        expression: >-
          request.operation != 'UPDATE' || has(object.spec) != has(oldObject.spec)
          || (has(object.spec) && object.spec != oldObject.spec)
    admissionReviewVersions: [v1]
    sideEffects: None
    failurePolicy: Fail
    timeoutSeconds: 10
  - name: validatejobtemplate.volcano.sh
    clientConfig:
      service: {name: merapi-admission, namespace: merapi-system, path: /jobtemplates/validate}
    rules:
      - apiGroups: [flow.volcano.sh]
        apiVersions: [v1alpha1]
        resources: [jobtemplates]
        operations: [CREATE, UPDATE]
    namespaceSelector:
      matchExpressions:
        - {key: kubernetes.io/metadata.name, operator: NotIn, values: [kube-system, merapi-system]}
    matchConditions:
      - name: spec-changes
        expression: >-
          request.operation != 'UPDATE' || has(object.spec) != has(oldObject.spec)
          || (has(object.spec) && object.spec != oldObject.spec)
    admissionReviewVersions: [v1]
    sideEffects: None
    failurePolicy: Fail
    timeoutSeconds: 10
  - name: validatequeuepolicy.merapi.io
    clientConfig:
      service: {name: merapi-admission, namespace: merapi-system, path: /queuepolicies/validate}
    rules:
      - apiGroups: [merapi.io]
        apiVersions: [v1alpha1]
        resources: [queuepolicies]
        operations: [CREATE, UPDATE]
    matchConditions:
      - name: spec-changes
        expression: request.operation != 'UPDATE' || object.?spec != oldObject.?spec
    admissionReviewVersions: [v1]
    sideEffects: None
    failurePolicy: Fail
    timeoutSeconds: 10
  - name: validatenodereservation.merapi.io
    clientConfig:
      service: {name: merapi-admission, namespace: merapi-system, path: /nodereservations/validate}
    rules:
      - apiGroups: [merapi.io]
        apiVersions: [v1alpha1]
        resources: [nodereservations]
        operations: [CREATE, UPDATE]
    matchConditions:
      - name: spec-changes
        expression: request.operation != 'UPDATE' || object.?spec != oldObject.?spec
    admissionReviewVersions: [v1]
    sideEffects: None
    failurePolicy: Fail
    timeoutSeconds: 10
  # In every namespace: a Command in any of them can name any queue.
  - name: validatecommand.volcano.sh
    clientConfig:
      service: {name: merapi-admission, namespace: merapi-system, path: /commands/validate}
    rules:
      - apiGroups: [bus.volcano.sh]
        apiVersions: [v1alpha1]
        resources: [commands]
        operations: [CREATE, UPDATE]
    matchConditions:
      - name: action-or-target-changes
        expression: >-
          request.operation != 'UPDATE' || object.?action != oldObject.?action || object.?target != oldObject.?target
    admissionReviewVersions: [v1]
    sideEffects: None
    failurePolicy: Fail
    timeoutSeconds: 10
  - name: validatehypernodes.volcano.sh
    clientConfig:
      service: {name: merapi-admission, namespace: merapi-system, path: /hypernodes/validate}
    rules:
      - apiGroups: [topology.volcano.sh]
        apiVersions: [v1alpha1]
        resources: [hypernodes]
        operations: [CREATE, UPDATE]
    matchConditions:
      - name: spec-changes
        expression: >-
          request.operation != 'UPDATE' || has(object.spec) != has(oldObject.spec)
          || (has(object.spec) && object.spec != oldObject.spec)
      - name: not-discovered
        expression: request.userInfo.username != 'system:serviceaccount:merapi-system:merapi-controller'
    admissionReviewVersions: [v1]
    sideEffects: None
    failurePolicy: Fail
    timeoutSeconds: 10
---
# The API server calls configurations in the order of their names, and never returns to a webhook that did not match at
# its turn. This one sorts last, so that it sees a schedulerName or a GPU that another webhook sets, as the Spark
# operator's does.
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata:
  name: zz-merapi-gpu-pods
webhooks:
  - name: gpupod.merapi.io
    clientConfig:
      service: {name: merapi-admission, namespace: merapi-system, path: /gpupods/mutate}
    rules:
      - apiGroups: [""]
        apiVersions: [v1]
        resources: [pods]
        operations: [CREATE]
    namespaceSelector:
      matchExpressions:
        - {key: kubernetes.io/metadata.name, operator: NotIn, values: [kube-system, merapi-system]}
    # The pods of a vcjob already have their kind. This spares the API server the conditions below.
    objectSelector:
      matchExpressions:
        - {key: volcano.sh/job-name, operator: DoesNotExist}
    matchConditions:
      # The chart puts its schedulerNames in this list.
      - name: names-our-scheduler
        expression: object.spec.?schedulerName.orValue('') in ["volcano"]
      - name: asks-for-any-gpu
        expression: >-
          (object.spec.?containers.orValue([]) + object.spec.?initContainers.orValue([])).exists(container,
          ['merapi.io/gpu', 'merapi.io/gpu-memory'].exists(name,
          container.?resources.?limits[?name].hasValue() || container.?resources.?requests[?name].hasValue()))
    admissionReviewVersions: [v1]
    # A webhook that is called a second time may put the request back.
    reinvocationPolicy: IfNeeded
    sideEffects: NoneOnDryRun
    failurePolicy: Fail
    timeoutSeconds: 10
