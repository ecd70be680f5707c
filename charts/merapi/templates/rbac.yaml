{{- /* The scheduler may read the vGPU device plugin's ConfigMap under the name that its configuration gives. */}}
{{- $vgpuConfigMap := regexFind `KnownGeometriesCMName["']?:\s*["']?[a-z0-9][a-z0-9.-]*` .Values.scheduler.config | regexFind `[a-z0-9][a-z0-9.-]*$` }}
{{- range include "merapi.manifests" (list $ "files/rbac/*") | fromJsonArray }}
{{- range .rules }}
{{- if and $vgpuConfigMap (has "volcano-vgpu-device-config" (.resourceNames | default list)) }}
{{- $_ := set . "resourceNames" (append .resourceNames $vgpuConfigMap | uniq) }}
{{- end }}
{{- end }}
---
{{ toYaml . }}
{{- end }}
