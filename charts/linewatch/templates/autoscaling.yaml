{{- $scaling := .Values.autoscaling }}
{{- $kafka := include "linewatch.kafkaAccess" (list . "keda") | fromYaml }}
{{- /* Each pod that comes or goes pauses its group for a moment, so they go one at a time. */}}
{{- $behavior := dict "scaleDown" (dict
  "stabilizationWindowSeconds" (int $scaling.scaleDownAfterS)
  "policies" (list (dict "type" "Pods" "value" 1 "periodSeconds" 60))) }}
{{- range $name, $w := include "linewatch.workloads" . | fromYaml }}
{{- $target := dict "apiVersion" "apps/v1" "kind" "Deployment" "name" (include "linewatch.name" (list $ $name)) }}
{{- if eq ($w.scaler | default "") "hpa" }}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {{- include "linewatch.metadata" (list $ $name) | nindent 2 }}
spec:
  scaleTargetRef: {{ toJson $target }}
  minReplicas: {{ $w.replicas }}
  maxReplicas: {{ $w.maxReplicas }}
  behavior: {{ toJson $behavior }}
  metrics:
    - type: ContainerResource
      containerResource:
        name: cpu
        container: {{ $name }}
        target: {type: Utilization, averageUtilization: {{ int $scaling.cpuPercent }}}
{{- else if $w.scaler }}
---
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata: {{- include "linewatch.metadata" (list $ $name) | nindent 2 }}
spec:
  scaleTargetRef: {{ toJson $target }}
  minReplicaCount: {{ $w.replicas }}
  maxReplicaCount: {{ $w.maxReplicas }}
  advanced:
    horizontalPodAutoscalerConfig:
      behavior: {{ toJson $behavior }}
  triggers:
    {{- if eq $name "inference" }}
    {{- $series := include "linewatch.series" $ }}
    - type: prometheus
      metricType: Value
      metadata:
        serverAddress: {{ quote $scaling.prometheusUrl }}
        threshold: {{ int $scaling.queueMs | quote }}
        query: >-
          sum(rate(nv_inference_queue_duration_us{ {{- $series -}} }[1m])) / 1000
          / clamp_min(sum(rate(nv_inference_request_success{ {{- $series -}} }[1m])), 0.001)
    {{- else }}
    - type: kafka
      metadata:
        bootstrapServers: {{ include "linewatch.brokers" $ | quote }}
        topic: {{ $.Values.prefix }}.{{ $name }}
        consumerGroup: {{ $.Values.prefix }}.{{ $name }}
        lagThreshold: {{ int $scaling.lagFrames | quote }}
        offsetResetPolicy: earliest
        # The oldest protocol that Kafka 4 takes. KEDA's default is older.
        version: 2.1.0
        tls: {{ ternary "enable" "disable" $kafka.tls }}
        {{- if $kafka.username }}
        sasl: {{ get (dict "SCRAM-SHA-512" "scram_sha512" "SCRAM-SHA-256" "scram_sha256" "PLAIN" "plaintext") $kafka.mechanism }}
        {{- end }}
      {{- if $kafka.credentials }}
      authenticationRef: {name: {{ include "linewatch.name" (list $ "keda") }}}
      {{- end }}
    {{- end }}
{{- end }}
{{- end }}
{{- if and (eq $scaling.mode "keda") $kafka.credentials }}
---
apiVersion: keda.sh/v1alpha1
kind: TriggerAuthentication
metadata: {{- include "linewatch.metadata" (list . "keda") | nindent 2 }}
spec:
  secretTargetRef:
    {{- range $name, $from := $kafka.credentials }}
    - {parameter: {{ trimPrefix "KAFKA_" $name | lower }}, name: {{ first $from | quote }}, key: {{ last $from }}}
    {{- end }}
  {{- with $kafka.username }}
  configMapTargetRef:
    - {parameter: username, name: {{ include "linewatch.name" (list $ "keda") }}, key: username}
---
apiVersion: v1
kind: ConfigMap
metadata: {{- include "linewatch.metadata" (list $ "keda") | nindent 2 }}
data:
  username: {{ quote . }}
  {{- end }}
{{- end }}
