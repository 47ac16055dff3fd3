{{- $monitoring := .Values.monitoring }}
{{- if $monitoring.enabled }}
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata: {{- include "linewatch.metadata" (list . "metrics") | nindent 2 }}
    {{- with $monitoring.labels }}{{ toYaml . | nindent 4 }}{{ end }}
spec:
  selector:
    matchLabels: {{- include "linewatch.selector" (list . "metrics") | nindent 6 }}
  podTargetLabels: [app.kubernetes.io/component]
  endpoints:
    - port: metrics
      path: /metrics
      interval: {{ int $monitoring.intervalS }}s
      # The operator has a `service` label of its own, which would displace ours.
      honorLabels: true
{{- $alerts := tpl (.Files.Get "files/alerts.yaml") . | fromYaml }}
{{- range $monitoring.alerts.disabled }}
{{- if not (hasKey $alerts .) }}
{{- fail (printf "monitoring.alerts.disabled names %s, but the alerts are %s." . (keys $alerts | sortAlpha | join ", ")) }}
{{- end }}
{{- end }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata: {{- include "linewatch.metadata" (list . "alerts") | nindent 2 }}
    {{- with $monitoring.labels }}{{ toYaml . | nindent 4 }}{{ end }}
spec:
  groups:
    - name: linewatch
      rules:
        {{- range $name, $alert := $alerts }}
        {{- if not (has $name $monitoring.alerts.disabled) }}
        - alert: {{ $name }}
          expr: {{ quote $alert.expr }}
          for: {{ $alert.for }}
          labels:
            severity: {{ $alert.severity }}
            namespace: {{ quote $.Release.Namespace }}
            release: {{ quote $.Release.Name }}
          annotations:
            summary: {{ regexReplaceAll "<([a-z_]+)>" $alert.summary "{{ $$labels.${1} }}" | quote }}
            runbook_url: {{ printf "%s#%s" $monitoring.alerts.runbookUrl (lower $name) | quote }}
        {{- end }}
        {{- end }}
{{- end }}
