apiVersion: v1
kind: ServiceAccount
metadata:
  name: merapi-scheduler
  namespace: merapi-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: merapi-scheduler
rules:
  # get: to learn whether a bind took effect. delete: to evict.
  - apiGroups: [""]
    resources: [pods]
    verbs: [get, list, watch, delete]
  - apiGroups: [""]
    resources: [pods/binding, events]
    verbs: [create]
  - apiGroups: [""]
    resources: [pods/status]
    verbs: [patch]
  - apiGroups: [""]
    resources: [nodes, namespaces, resourcequotas]
    verbs: [list, watch]
  # The vGPU device plugin's settings. The chart adds another name if the configuration has one.
  - apiGroups: [""]
    resources: [configmaps]
    resourceNames: [volcano-vgpu-device-config]
    verbs: [list, watch]
  # The annotation that locks a node. The chart leaves this out unless the configuration has deviceshare.NodeLockEnable.
  - apiGroups: [""]
    resources: [nodes/status]
    verbs: [get, patch]
  - apiGroups: [policy]
    resources: [poddisruptionbudgets]
    verbs: [list, watch]
  - apiGroups: [topology.volcano.sh]
    resources: [hypernodes]
    verbs: [list, watch]
  - apiGroups: [merapi.io]
    resources: [gpukinds, nodereservations, queuepolicies]
    verbs: [list, watch]
  - apiGroups: [merapi.io]
    resources: [gpukinds/status, nodereservations/status]
    verbs: [patch]
  # delete: the days that are no longer kept.
  - apiGroups: [merapi.io]
    resources: [usagerecords]
    verbs: [list, watch, create, patch, delete]
  # patch: to bind a volume to a claim, or to name the node for its provisioner.
  - apiGroups: [""]
    resources: [persistentvolumes, persistentvolumeclaims]
    verbs: [list, watch, patch]
  - apiGroups: [storage.k8s.io]
    resources: [storageclasses, csinodes, csidrivers, csistoragecapacities, volumeattachments]
    verbs: [list, watch]
  - apiGroups: [resource.k8s.io]
    resources: [deviceclasses, resourceclaimtemplates, resourceslices, devicetaintrules]
    verbs: [list, watch]
  # patch: the finalizer, then the allocation.
  - apiGroups: [resource.k8s.io]
    resources: [resourceclaims]
    verbs: [list, watch, patch]
  - apiGroups: [resource.k8s.io]
    resources: [resourceclaims/status]
    verbs: [patch]
  # Later versions of Kubernetes ask for this before a claim's allocation may change.
  - apiGroups: [resource.k8s.io]
    resources: [resourceclaims/binding]
    verbs: [update, patch]
  # Node load, when the configuration names prometheus_adaptor.
  - apiGroups: [custom.metrics.k8s.io]
    resources: [nodes/node_cpu_usage_avg, nodes/node_memory_usage_avg]
    verbs: [get]
  - apiGroups: [scheduling.k8s.io]
    resources: [priorityclasses]
    verbs: [list, watch]
  # get: to be sure of a running gang's minimum before it grows.
  - apiGroups: [scheduling.volcano.sh]
    resources: [podgroups]
    verbs: [get, list, watch, patch]
  # get, create: the queues root and default.
  - apiGroups: [scheduling.volcano.sh]
    resources: [queues]
    verbs: [get, list, watch, create]
  - apiGroups: [scheduling.volcano.sh]
    resources: [queues/status]
    verbs: [patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: merapi-scheduler
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: merapi-scheduler
subjects:
  - kind: ServiceAccount
    name: merapi-scheduler
    namespace: merapi-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: merapi-scheduler
  namespace: merapi-system
rules:
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [merapi-scheduler]
    verbs: [get, list, watch, patch]
  # RBAC cannot limit a creation to one name.
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [create]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: merapi-scheduler
  namespace: merapi-system
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: merapi-scheduler
subjects:
  - kind: ServiceAccount
    name: merapi-scheduler
    namespace: merapi-system
