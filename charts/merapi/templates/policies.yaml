{{- range include "merapi.manifests" (list $ "files/policies.yaml") | fromJsonArray }}
---
{{ toYaml . }}
{{- end }}
