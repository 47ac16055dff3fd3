{{- range $name, $_ := include "linewatch.workloads" . | fromYaml }}
{{- $w := include "linewatch.workload" (list $ $name) | fromYaml }}
{{- if eq $w.kind "Deployment" }}
---
apiVersion: apps/v1
kind: Deployment
metadata: {{- include "linewatch.metadata" (list $ $name) | nindent 2 }}
spec:
  {{- if not $w.scaler }}
  replicas: {{ $w.replicas }}
  {{- end }}
  revisionHistoryLimit: 3
  {{- if $w.storage }}
  strategy: {type: Recreate}
  {{- else }}
  strategy:
    type: RollingUpdate
    rollingUpdate: {{ ternary "{maxSurge: 0, maxUnavailable: 1}" "{maxSurge: 25%, maxUnavailable: 0}" (not (not $w.stopFirst)) }}
  {{- end }}
  selector:
    matchLabels: {{- include "linewatch.selector" (list $ $name) | nindent 6 }}
  template:
    metadata: {{- include "linewatch.podMetadata" (list $ $w) | nindent 6 }}
    spec: {{- include "linewatch.podSpec" (list $ $w) | nindent 6 }}
{{- end }}
{{- end }}
