{{/* Names, labels and addresses. A template with two arguments takes (list $ NAME). */}}

{{- define "linewatch.fullname" -}}
{{- $own := ternary .Release.Name (printf "%s-linewatch" .Release.Name) (contains "linewatch" .Release.Name) -}}
{{- .Values.fullnameOverride | default $own | trunc 40 | trimSuffix "-" -}}
{{- end }}

{{- define "linewatch.name" -}}
{{ include "linewatch.fullname" (first .) }}-{{ last . }}
{{- end }}

{{/* A Service's name, as any namespace resolves it. */}}
{{- define "linewatch.host" -}}
{{ include "linewatch.name" . }}.{{ (first .).Release.Namespace }}.svc
{{- end }}

{{- define "linewatch.releaseLabels" -}}
app.kubernetes.io/name: linewatch
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- define "linewatch.selector" -}}
{{ include "linewatch.releaseLabels" (first .) }}
app.kubernetes.io/component: {{ last . }}
{{- end }}

{{/*
Takes (list $ COMPONENT), and then a name if that is another.
It ends inside `labels`, so that a caller can add more.
*/}}
{{- define "linewatch.metadata" -}}
{{- $ := first . -}}
name: {{ include "linewatch.name" . }}
namespace: {{ $.Release.Namespace | quote }}
labels:
  {{- include "linewatch.selector" (slice . 0 2) | nindent 2 }}
  app.kubernetes.io/version: {{ $.Chart.AppVersion | quote }}
  app.kubernetes.io/managed-by: {{ $.Release.Service }}
  helm.sh/chart: {{ printf "%s-%s" $.Chart.Name $.Chart.Version | replace "+" "_" }}
{{- end }}

{{- define "linewatch.image" -}}
{{ .Values.image.repository }}:{{ .Values.image.tag | default .Chart.AppVersion }}{{ with .Values.image.digest }}@{{ . }}{{ end }}
{{- end }}

{{- define "linewatch.brokers" -}}
{{- if eq .Values.kafka.mode "strimzi" -}}
{{ include "linewatch.host" (list . "kafka-kafka-bootstrap") }}:9093
{{- else if eq .Values.kafka.mode "trial" -}}
{{ include "linewatch.host" (list . "kafka") }}:9092
{{- else -}}
{{ join "," .Values.kafka.brokers }}
{{- end -}}
{{- end }}

{{/* The labels that Prometheus gives this release's series. */}}
{{- define "linewatch.series" -}}
namespace="{{ .Release.Namespace }}",job="{{ include "linewatch.name" (list . "metrics") }}"
{{- end }}
