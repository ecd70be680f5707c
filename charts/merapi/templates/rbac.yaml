{{- /* The scheduler's rights for vGPUs follow its configuration: the name of the device plugin's ConfigMap, and the node lock. */}}
{{- $vgpuConfigMap := regexFind `KnownGeometriesCMName["']?:\s*["']?[a-z0-9][a-z0-9.-]*` .Values.scheduler.config | regexFind `[a-z0-9][a-z0-9.-]*$` }}
{{- $locksNodes := regexMatch `NodeLockEnable["']?:\s*["']?[^fF\s"']` .Values.scheduler.config }}
{{- range include "merapi.manifests" (list $ "files/rbac/*") | fromJsonArray }}
{{- $rules := list }}
{{- range .rules }}
{{- if and $vgpuConfigMap (has "volcano-vgpu-device-config" (.resourceNames | default list)) }}
{{- $_ := set . "resourceNames" (append .resourceNames $vgpuConfigMap | uniq) }}
{{- end }}
{{- if or $locksNodes (not (has "nodes/status" (.resources | default list))) }}
{{- $rules = append $rules . }}
{{- end }}
{{- end }}
{{- if $rules }}
{{- $_ := set . "rules" $rules }}
{{- end }}
---
{{ toYaml . }}
{{- end }}
