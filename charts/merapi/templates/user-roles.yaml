{{- /* For people who submit jobs. The editor and the viewer have the names of Volcano's roles, so that bindings to those go on working. */ -}}
{{- $editor := dict }}
{{- $viewer := dict }}
{{- if .Values.userRoles.aggregate }}
{{- $editor = dict "rbac.authorization.k8s.io/aggregate-to-edit" "true" }}
{{- $viewer = dict "rbac.authorization.k8s.io/aggregate-to-view" "true" }}
{{- end }}
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: vcjob-editor-role
  labels:
    {{- include "merapi.labels" (list $ $editor .Values.userRoles.labels) | nindent 4 }}
rules:
  - apiGroups: [batch.volcano.sh]
    resources: [jobs, cronjobs]
    verbs: [get, list, watch, create, update, patch, delete]
  - apiGroups: [flow.volcano.sh]
    resources: [jobflows, jobtemplates]
    verbs: [get, list, watch, create, update, patch, delete]
  - apiGroups: [bus.volcano.sh]
    resources: [commands]
    verbs: [get, list, watch, create]
  # Never write: the scheduler keeps its own records on PodGroups.
  - apiGroups: [scheduling.volcano.sh]
    resources: [podgroups]
    verbs: [get, list, watch]
  # For kubectl merapi logs, jobs and why.
  - apiGroups: [""]
    resources: [pods, pods/log, resourcequotas]
    verbs: [get, list, watch]
  - apiGroups: [resource.k8s.io]
    resources: [resourceclaims, resourceclaimtemplates]
    verbs: [get, list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: vcjob-viewer-role
  labels:
    {{- include "merapi.labels" (list $ $viewer .Values.userRoles.labels) | nindent 4 }}
rules:
  - apiGroups: [batch.volcano.sh]
    resources: [jobs, cronjobs]
    verbs: [get, list, watch]
  - apiGroups: [flow.volcano.sh]
    resources: [jobflows, jobtemplates]
    verbs: [get, list, watch]
  - apiGroups: [bus.volcano.sh]
    resources: [commands]
    verbs: [get, list, watch]
  - apiGroups: [scheduling.volcano.sh]
    resources: [podgroups]
    verbs: [get, list, watch]
---
# What kubectl merapi queues, usage and why read beyond the user's own namespace. It has no right on pods or vcjobs.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: merapi-cluster-viewer
  labels:
    {{- include "merapi.labels" (list $) | nindent 4 }}
rules:
  # The PodGroups of all namespaces are the line in which jobs wait.
  - apiGroups: [scheduling.volcano.sh]
    resources: [queues, podgroups]
    verbs: [get, list, watch]
  - apiGroups: [merapi.io]
    resources: [gpukinds, nodereservations, queuepolicies, usagerecords]
    verbs: [get, list, watch]
  - apiGroups: [topology.volcano.sh]
    resources: [hypernodes]
    verbs: [get, list, watch]
  # A QueuePolicy selects namespaces by their labels.
  - apiGroups: [""]
    resources: [namespaces, nodes]
    verbs: [get, list, watch]
  - apiGroups: [scheduling.k8s.io]
    resources: [priorityclasses]
    verbs: [get, list, watch]
  - apiGroups: [resource.k8s.io]
    resources: [deviceclasses, resourceslices]
    verbs: [get, list, watch]
  # The scheduler's configuration without its credentials. The Lease tells the real ConfigMap from a tenant's of that name.
  - apiGroups: [""]
    resources: [configmaps]
    resourceNames: [merapi-scheduler-public, volcano-vgpu-device-config]
    verbs: [get, list]
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [merapi-scheduler]
    verbs: [list]
{{- with .Values.userRoles.clusterViewerGroups }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: merapi-cluster-viewer
  labels:
    {{- include "merapi.labels" (list $) | nindent 4 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: merapi-cluster-viewer
subjects:
  {{- range . }}
  - apiGroup: rbac.authorization.k8s.io
    kind: Group
    name: {{ toJson . }}
  {{- end }}
{{- end }}
