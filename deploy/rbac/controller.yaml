apiVersion: v1
kind: ServiceAccount
metadata:
  name: merapi-controller
  namespace: merapi-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: merapi-controller
rules:
  # patch: the job-forwarding annotation.
  - apiGroups: [batch.volcano.sh]
    resources: [jobs]
    verbs: [get, list, watch, patch]
  - apiGroups: [batch.volcano.sh]
    resources: [jobs/status]
    verbs: [patch]
  # Some clusters ask for this right before an owner reference may set blockOwnerDeletion.
  - apiGroups: [batch.volcano.sh]
    resources: [jobs/finalizers]
    verbs: [update]
  - apiGroups: [scheduling.volcano.sh]
    resources: [podgroups]
    verbs: [list, watch, create, patch, delete]
  - apiGroups: [scheduling.volcano.sh]
    resources: [queues]
    verbs: [list, watch, patch]
  - apiGroups: [scheduling.volcano.sh]
    resources: [queues/status]
    verbs: [patch]
  # patch: the annotation that joins a pod to its automatic group.
  - apiGroups: [""]
    resources: [pods]
    verbs: [list, watch, create, patch, delete]
  - apiGroups: [""]
    resources: [events]
    verbs: [create]
  - apiGroups: [scheduling.k8s.io]
    resources: [priorityclasses]
    verbs: [list, watch]
  # The workloads whose annotations size an automatic group.
  - apiGroups: [apps]
    resources: [replicasets, statefulsets, daemonsets]
    verbs: [list, watch]
  - apiGroups: [batch]
    resources: [jobs]
    verbs: [list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: merapi-controller
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: merapi-controller
subjects:
  - kind: ServiceAccount
    name: merapi-controller
    namespace: merapi-system
