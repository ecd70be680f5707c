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
  # patch: the job-forwarding annotation and the names of PVCs. create and delete: CronJobs, JobFlows and the time to live.
  - apiGroups: [batch.volcano.sh]
    resources: [jobs]
    verbs: [get, list, watch, create, patch, delete]
  - apiGroups: [batch.volcano.sh]
    resources: [cronjobs]
    verbs: [list, watch]
  - apiGroups: [flow.volcano.sh]
    resources: [jobflows, jobtemplates]
    verbs: [list, watch]
  # To remove the annotation merapi.io/retry once the retry is carried out.
  - apiGroups: [flow.volcano.sh]
    resources: [jobflows]
    verbs: [patch]
  - apiGroups: [batch.volcano.sh]
    resources: [jobs/status, cronjobs/status]
    verbs: [patch]
  - apiGroups: [flow.volcano.sh]
    resources: [jobflows/status, jobtemplates/status]
    verbs: [patch]
  # Some clusters require this permission before an owner reference may set blockOwnerDeletion.
  - apiGroups: [batch.volcano.sh]
    resources: [jobs/finalizers, cronjobs/finalizers]
    verbs: [update]
  - apiGroups: [flow.volcano.sh]
    resources: [jobflows/finalizers]
    verbs: [update]
  - apiGroups: [bus.volcano.sh]
    resources: [commands]
    verbs: [list, watch, delete]
  # create, patch and delete: discovery from the nodes' labels.
  - apiGroups: [topology.volcano.sh]
    resources: [hypernodes]
    verbs: [list, watch, create, patch, delete]
  - apiGroups: [topology.volcano.sh]
    resources: [hypernodes/status]
    verbs: [patch]
  # Whether a node is unreachable, and the labels for discovery.
  - apiGroups: [""]
    resources: [nodes]
    verbs: [list, watch]
  # The objects of plugins and volumes. Except for the controller's ConfigMap, only their metadata is read, and RBAC has
  # no narrower permission.
  - apiGroups: [""]
    resources: [configmaps, secrets]
    verbs: [list, watch, create, patch, delete]
  - apiGroups: [""]
    resources: [services]
    verbs: [list, watch, create, delete]
  - apiGroups: [networking.k8s.io]
    resources: [networkpolicies]
    verbs: [list, watch, create, delete]
  - apiGroups: [""]
    resources: [persistentvolumeclaims]
    verbs: [list, watch, create]
  - apiGroups: [scheduling.volcano.sh]
    resources: [podgroups]
    verbs: [list, watch, create, patch, delete]
  # create: the queues of the chart's values.
  - apiGroups: [scheduling.volcano.sh]
    resources: [queues]
    verbs: [get, list, watch, create, patch]
  - apiGroups: [scheduling.volcano.sh]
    resources: [queues/status]
    verbs: [patch]
  # create and patch: the GpuKinds and QueuePolicies of the chart's values.
  - apiGroups: [merapi.io]
    resources: [gpukinds, queuepolicies]
    verbs: [list, watch, create, patch]
  # patch: the annotations that join a pod to its automatic group, or say why that is refused.
  - apiGroups: [""]
    resources: [pods]
    verbs: [list, watch, create, patch, delete]
  - apiGroups: [""]
    resources: [events]
    verbs: [create]
  - apiGroups: [scheduling.k8s.io]
    resources: [priorityclasses]
    verbs: [list, watch]
  # The PodGroups of coscheduling and kube-batch, where their CRDs exist.
  - apiGroups: [scheduling.x-k8s.io, scheduling.incubator.k8s.io, scheduling.sigs.dev]
    resources: [podgroups]
    verbs: [list, watch]
  # The workloads whose annotations size an automatic group, or choose its queue.
  - apiGroups: [apps]
    resources: [replicasets, statefulsets, daemonsets]
    verbs: [list, watch]
  - apiGroups: [batch]
    resources: [jobs, cronjobs]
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
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: merapi-controller
  namespace: merapi-system
rules:
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [merapi-controller]
    verbs: [get, list, watch, patch]
  # RBAC cannot limit a creation to one name.
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [create]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: merapi-controller
  namespace: merapi-system
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: merapi-controller
subjects:
  - kind: ServiceAccount
    name: merapi-controller
    namespace: merapi-system
