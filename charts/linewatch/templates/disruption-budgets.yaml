{{- /* One at a time, so that a lone replica never blocks a node's drain. */}}
{{- range $name, $w := include "linewatch.workloads" . | fromYaml }}
{{- if $w.ports.metrics }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {{- include "linewatch.metadata" (list $ $name) | nindent 2 }}
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {{- include "linewatch.selector" (list $ $name) | nindent 6 }}
{{- end }}
{{- end }}
