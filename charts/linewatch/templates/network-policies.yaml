{{- if .Values.networkPolicy.enabled }}
{{- range $name, $w := include "linewatch.workloads" . | fromYaml }}
{{- $ingress := list }}
{{- range $portName, $port := omit $w.ports "http" }}
{{- $from := ternary $.Values.networkPolicy.metricsFrom (include "linewatch.callers" (list $ $name) | fromYamlArray) (eq $portName "metrics") }}
{{- /* A rule with no peers would let everyone in. */}}
{{- with $from }}{{ $ingress = append $ingress (dict "from" . "ports" (list (dict "port" $port "protocol" "TCP"))) }}{{ end }}
{{- end }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {{- include "linewatch.metadata" (list $ $name) | nindent 2 }}
spec:
  podSelector:
    matchLabels: {{- include "linewatch.selector" (list $ $name) | nindent 6 }}
  policyTypes: [Ingress, Egress]
  {{- with $ingress }}
  ingress: {{- toYaml . | nindent 4 }}
  {{- end }}
  egress:
    - ports: [{port: 53, protocol: UDP}, {port: 53, protocol: TCP}]
    {{- range $w.calls }}
    {{- with include "linewatch.egress" (list $ $w .) }}{{ nindent 4 . }}{{ end }}
    {{- end }}
    {{- with and $w.calls $.Values.networkPolicy.extraEgress }}
    {{- toYaml . | nindent 4 }}
    {{- end }}
{{- end }}
{{- end }}
