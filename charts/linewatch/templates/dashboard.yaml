{{- if .Values.monitoring.dashboard.enabled }}
{{- $source := dict "type" "prometheus" "uid" "${datasource}" }}
{{- $panels := list }}
{{- range $index, $panel := tpl (.Files.Get "files/panels.yaml") . | fromYamlArray }}
{{- if or (not $panel.only) (eq $panel.only $.Values.inference) }}
{{- $place := len $panels }}
{{- $legend := regexReplaceAll "<([a-z_]+)>" $panel.legend "{{${1}}}" }}
{{- $panels = append $panels (dict
  "id" (add1 $index) "type" "timeseries" "title" $panel.title "datasource" $source
  "gridPos" (dict "w" 8 "h" 8 "x" (mul 8 (mod $place 3)) "y" (mul 8 (div $place 3)))
  "fieldConfig" (dict "defaults" (dict "unit" $panel.unit "min" 0) "overrides" list)
  "targets" (list (dict "refId" "A" "datasource" $source "expr" $panel.expr "legendFormat" $legend))) }}
{{- end }}
{{- end }}
{{- $title := printf "linewatch: %s/%s" .Release.Namespace .Release.Name }}
{{- $dashboard := dict
  "uid" (sha256sum $title | trunc 16) "title" $title "tags" (list "linewatch") "schemaVersion" 39
  "refresh" "30s" "time" (dict "from" "now-1h" "to" "now") "panels" $panels
  "templating" (dict "list" (list (dict "name" "datasource" "type" "datasource" "query" "prometheus"))) }}
apiVersion: v1
kind: ConfigMap
metadata: {{- include "linewatch.metadata" (list . "dashboard") | nindent 2 }}
    {{- with .Values.monitoring.dashboard.labels }}{{ toYaml . | nindent 4 }}{{ end }}
data:
  {{ .Release.Namespace }}-{{ include "linewatch.fullname" . }}.json: |
    {{- toPrettyJson $dashboard | nindent 4 }}
{{- end }}
