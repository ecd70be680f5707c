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
  # Whether a queue that is to be deleted still runs pods. Only the pods' metadata is read, and RBAC has no narrower permission.
  - apiGroups: [""]
    resources: [pods]
    verbs: [list]
  - apiGroups: [scheduling.volcano.sh]
    resources: [podgroups]
    verbs: [list]
  # Whether a job could ever fit.
  - apiGroups: [""]
    resources: [nodes]
    verbs: [list, watch]
  - apiGroups: [merapi.io]
    resources: [gpukinds]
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
    resourceNames: [merapi-admission]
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
