apiVersion: v1
kind: ServiceAccount
metadata:
  name: merapi-admission
  namespace: merapi-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: merapi-admission
rules:
  - apiGroups: [scheduling.volcano.sh]
    resources: [queues]
    verbs: [list, watch]
  - apiGroups: [""]
    resources: [namespaces]
    verbs: [get, list, watch]
  # list: whether a queue that is to be deleted still runs pods, and whether an edited job has started.
  # watch: which kind of GPU has room for a new pod.
  - apiGroups: [""]
    resources: [pods]
    verbs: [list, watch]
  # get, and the three rules below: the group and the limits of a pod that asks for merapi.io/gpu.
  - apiGroups: [scheduling.volcano.sh]
    resources: [podgroups]
    verbs: [get, list]
  - apiGroups: [apps]
    resources: [replicasets, statefulsets]
    verbs: [get]
  - apiGroups: [batch]
    resources: [jobs]
    verbs: [get]
  - apiGroups: [""]
    resources: [resourcequotas]
    verbs: [list]
  # Whether a job could ever fit.
  - apiGroups: [""]
    resources: [nodes]
    verbs: [list, watch]
  - apiGroups: [merapi.io]
    resources: [gpukinds, nodereservations, queuepolicies]
    verbs: [list, watch]
  # Whether a job's class exists, and the default class, which every QueuePolicy allows.
  - apiGroups: [scheduling.k8s.io]
    resources: [priorityclasses]
    verbs: [list, watch]
  - apiGroups: [flow.volcano.sh]
    resources: [jobtemplates]
    verbs: [list]
  # Whether the author of a Command may update its target.
  - apiGroups: [authorization.k8s.io]
    resources: [subjectaccessreviews]
    verbs: [create]
  # patch: the caBundle.
  - apiGroups: [admissionregistration.k8s.io]
    resources: [mutatingwebhookconfigurations, validatingwebhookconfigurations]
    resourceNames: [merapi-admission, zz-merapi-gpu-pods]
    verbs: [get, list, watch, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: merapi-admission
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: merapi-admission
subjects:
  - kind: ServiceAccount
    name: merapi-admission
    namespace: merapi-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: merapi-admission
  namespace: merapi-system
rules:
  # Pod templates are validated by dry runs. RBAC cannot tell those from real writes, so they stay in our own namespace.
  - apiGroups: [""]
    resources: [podtemplates]
    verbs: [create]
  - apiGroups: [""]
    resources: [secrets]
    resourceNames: [merapi-admission-tls]
    verbs: [get, list, watch, patch]
  # The replicas agree through this Lease on the GPU vendor of a new group.
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [merapi-admission]
    verbs: [get, patch]
  # RBAC cannot limit a creation to one name.
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [create]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: merapi-admission
  namespace: merapi-system
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: merapi-admission
subjects:
  - kind: ServiceAccount
    name: merapi-admission
    namespace: merapi-system
