{{- /* Both services follow their ConfigMap, so no checksum restarts them. Texts are quoted, and never run as templates. */ -}}
{{- range $list := list "queues" "queuePolicies" "gpuKinds" }}
{{- $seen := dict }}
{{- range index $.Values $list }}
{{- if hasKey $seen .name }}{{ fail (printf "%s: %q is listed twice" $list .name) }}{{ end }}
{{- $_ := set $seen .name true }}
{{- end }}
{{- end }}
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "merapi.metadata" (list $ "merapi-controller-configmap" (include "merapi.selector" "controller" | fromYaml)) | nindent 2 }}
data:
  queues.yaml: {{ .Values.queues | default list | toYaml | toJson }}
  queue-policies.yaml: {{ .Values.queuePolicies | default list | toYaml | toJson }}
  gpu-kinds.yaml: {{ .Values.gpuKinds | default list | toYaml | toJson }}
  {{- with .Values.controller.config }}
  volcano-controller.conf: {{ toJson . }}
  {{- end }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "merapi.metadata" (list $ "merapi-scheduler-configmap" (include "merapi.selector" "scheduler" | fromYaml)) | nindent 2 }}
data:
  volcano-scheduler.conf: {{ toJson .Values.scheduler.config }}
  # For kubectl merapi, which runs the scheduler's core as this one is set up.
  scheduler-names: {{ join "," .Values.schedulerNames | quote }}
---
# For kubectl merapi under the role merapi-cluster-viewer. The section metrics may hold credentials, and is left out.
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "merapi.metadata" (list $ "merapi-scheduler-public" (include "merapi.selector" "scheduler" | fromYaml)) | nindent 2 }}
data:
  volcano-scheduler.conf: {{ pick (fromYaml .Values.scheduler.config) "actions" "tiers" "configurations" | toJson | toJson }}
  scheduler-names: {{ join "," .Values.schedulerNames | quote }}
