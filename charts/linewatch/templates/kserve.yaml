{{- if eq .Values.inference "kserve" }}
{{- $w := include "linewatch.workload" (list . "inference") | fromYaml }}
apiVersion: serving.kserve.io/v1alpha1
kind: ServingRuntime
metadata: {{- include "linewatch.metadata" (list . "runtime") | nindent 2 }}
spec:
  supportedModelFormats:
    - {name: linewatch, autoSelect: false}
  protocolVersions: [grpc-v2]
  {{- include "linewatch.containers.service" (list . $w) | nindent 2 }}
---
apiVersion: serving.kserve.io/v1beta1
kind: InferenceService
metadata: {{- include "linewatch.metadata" (list . "inference" "model") | nindent 2 }}
    networking.kserve.io/visibility: cluster-local
  annotations:
    # Detect calls the pods directly, which Knative would not see.
    serving.kserve.io/deploymentMode: Standard
    serving.kserve.io/autoscalerClass: hpa
spec:
  predictor:
    minReplicas: {{ $w.replicas }}
    maxReplicas: {{ ternary $w.replicas $w.maxReplicas (eq .Values.autoscaling.mode "none") }}
    scaleMetric: cpu
    scaleTarget: {{ min 100 .Values.autoscaling.cpuPercent }}
    model:
      modelFormat: {name: linewatch}
      runtime: {{ include "linewatch.name" (list . "runtime") }}
      protocolVersion: grpc-v2
    {{- include "linewatch.podMetadata" (list . $w) | nindent 4 }}
    {{- include "linewatch.placement" (list . $w) | nindent 4 }}
{{- end }}
