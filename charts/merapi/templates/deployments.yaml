{{- range $service := list "admission" "controller" "scheduler" }}
{{- $selector := include "merapi.selector" $service | fromYaml }}
{{- $image := $.Values.image }}
{{- $tag := $image.tag | default (print $.Chart.AppVersion (eq $image.flavor "jvm" | ternary "-jvm" "")) }}
{{- $admission := eq $service "admission" }}
{{- $certManager := and $admission $.Values.admission.certManager.enabled }}
{{- with include "merapi.settings" (list $ $service) | fromJson }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "merapi.metadata" (list $ (print "merapi-" $service) $selector .deploymentLabels) | nindent 2 }}
spec:
  replicas: {{ int .replicas }}
  # An old replica goes only when a new one is ready.
  strategy:
    type: RollingUpdate
    rollingUpdate: {maxUnavailable: 0, maxSurge: 1}
  selector:
    matchLabels: {{ toJson $selector }}
  template:
    metadata:
      labels:
        {{- include "merapi.labels" (list $ $selector .podLabels) | nindent 8 }}
      {{- with .podAnnotations }}
      annotations: {{ toJson . }}
      {{- end }}
    spec:
      serviceAccountName: merapi-{{ $service }}
      priorityClassName: {{ .priorityClassName | default "merapi" | quote }}
      # Their variables, such as MERAPI_ADMISSION_PORT, would be read as settings.
      enableServiceLinks: false
      terminationGracePeriodSeconds: {{ $admission | ternary 40 30 }}
      {{- with $image.pullSecrets }}
      imagePullSecrets:
        {{- range . }}
        - name: {{ quote . }}
        {{- end }}
      {{- end }}
      {{- with .podSecurityContext }}
      securityContext: {{ toJson . }}
      {{- end }}
      {{- with .nodeSelector }}
      nodeSelector: {{ toJson . }}
      {{- end }}
      {{- with .tolerations }}
      tolerations: {{ toJson . }}
      {{- end }}
      {{- with .affinity }}
      affinity: {{ toJson . }}
      {{- else }}
      # A spread constraint over zones would switch off the one over nodes wherever nodes have no zone.
      affinity:
        podAntiAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
            - weight: 50
              podAffinityTerm:
                topologyKey: topology.kubernetes.io/zone
                labelSelector:
                  matchLabels: {{ toJson $selector }}
      {{- end }}
      topologySpreadConstraints:
        {{- range .topologySpreadConstraints }}
        - {{ hasKey . "labelSelector" | ternary . (merge (dict "labelSelector" (dict "matchLabels" $selector)) .) | toJson }}
        {{- else }}
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {{ toJson $selector }}
          matchLabelKeys: [pod-template-hash]
        {{- end }}
      containers:
        - name: {{ $service }}
          image: {{ printf "%s/merapi-%s:%s" $image.repository $service $tag | quote }}
          imagePullPolicy: {{ $image.pullPolicy }}
          ports:
            - {name: http, containerPort: 8080, protocol: TCP}
            {{- if $admission }}
            - {name: webhooks, containerPort: 8443, protocol: TCP}
            {{- end }}
          env:
            - {name: QUARKUS_HTTP_PORT, value: "8080"}
            - {name: QUARKUS_LOG_LEVEL, value: {{ quote .logLevel }}}
            {{- if eq (.logFormat | default "text") "json" }}
            - {name: QUARKUS_LOG_CONSOLE_JSON_ENABLED, value: "true"}
            {{- end }}
            - {name: MERAPI_NAMESPACE, value: {{ quote $.Release.Namespace }}}
            - {name: MERAPI_SCHEDULER_NAME, value: {{ join "," $.Values.schedulerNames | quote }}}
            - name: MERAPI_MEMORY_LIMIT
              valueFrom:
                resourceFieldRef: {resource: limits.memory, divisor: "1"}
            {{- if $admission }}
            - {name: MERAPI_MAX_QUEUE_DEPTH, value: {{ int .maxQueueDepth | quote }}}
            {{- else }}
            - {name: MERAPI_LEASE_DURATION, value: {{ quote $.Values.leaseDuration }}}
            - name: MERAPI_REPLICA
              valueFrom:
                fieldRef: {fieldPath: metadata.name}
            {{- end }}
            {{- if $certManager }}
            - {name: MERAPI_TLS_CERT_FILE, value: /etc/merapi/tls.crt}
            - {name: MERAPI_TLS_KEY_FILE, value: /etc/merapi/tls.key}
            {{- end }}
            {{- if eq $service "scheduler" }}
            - {name: MERAPI_SCHEDULER_CONF, value: /etc/merapi/volcano-scheduler.conf}
            {{- end }}
            {{- range .env }}
            - {{ toJson . }}
            {{- end }}
          startupProbe:
            httpGet: {path: /q/health/live, port: http}
            periodSeconds: 2
            timeoutSeconds: 5
            failureThreshold: 150
          livenessProbe:
            httpGet: {path: /q/health/live, port: http}
            periodSeconds: 10
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: {path: /q/health/ready, port: http}
            periodSeconds: 3
            timeoutSeconds: 5
            failureThreshold: 3
          {{- if $admission }}
          # It goes on answering until every API server has learnt that it is leaving.
          lifecycle:
            preStop:
              sleep: {seconds: 10}
          {{- end }}
          {{- with .resources }}
          resources: {{ toJson . }}
          {{- end }}
          {{- with .securityContext }}
          securityContext: {{ toJson . }}
          {{- end }}
          terminationMessagePolicy: FallbackToLogsOnError
          volumeMounts:
            - {name: tmp, mountPath: /tmp}
            {{- if or $certManager (eq $service "scheduler") }}
            # The whole folder, because the kubelet never updates a subPath.
            - {name: config, mountPath: /etc/merapi, readOnly: true}
            {{- end }}
            {{- range .volumeMounts }}
            - {{ toJson . }}
            {{- end }}
      volumes:
        - {name: tmp, emptyDir: {}}
        {{- if $certManager }}
        - {name: config, secret: {secretName: merapi-admission-issued}}
        {{- else if eq $service "scheduler" }}
        - {name: config, configMap: {name: merapi-scheduler-configmap}}
        {{- end }}
        {{- range .volumes }}
        - {{ toJson . }}
        {{- end }}
{{- end }}
{{- end }}
