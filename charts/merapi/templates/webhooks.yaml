{{- /* There is no caBundle here, not even an empty one: admission or cert-manager writes it, and an upgrade leaves alone
       only what the chart never mentions. */ -}}
{{- $admission := .Values.admission }}
{{- range include "merapi.manifests" (list $ "files/webhooks.yaml") | fromJsonArray }}
{{- if $admission.certManager.enabled }}
{{- $_ := set .metadata "annotations" (dict "cert-manager.io/inject-ca-from" (printf "%s/merapi-admission" $.Release.Namespace)) }}
{{- end }}
{{- range .webhooks }}
{{- range .matchConditions }}
{{- if eq .name "names-our-scheduler" }}
{{- $_ := set . "expression" (replace (toJson (list "volcano")) (toJson $.Values.schedulerNames) .expression) }}
{{- end }}
{{- end }}
{{- with .namespaceSelector }}
{{- $_ := set . "matchExpressions" (concat .matchExpressions ($admission.namespaceExpressions | default list)) }}
{{- end }}
{{- end }}
---
{{ toYaml . }}
{{- end }}
