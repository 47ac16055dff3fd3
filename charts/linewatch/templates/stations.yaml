{{- with .Values.stations.custom }}
apiVersion: v1
kind: ConfigMap
metadata: {{- include "linewatch.metadata" (list $ "stations") | nindent 2 }}
data:
  {{- range $name, $station := . }}
  {{ $name }}.yaml: {{ merge (dict "name" $name) $station | toYaml | quote }}
  {{- end }}
{{- end }}
{{- if hasKey (include "linewatch.workloads" . | fromYaml) "publish" }}
{{- $w := include "linewatch.workload" (list . "publish") | fromYaml }}
{{- $metadata := include "linewatch.podMetadata" (list . $w) }}
{{- $spec := include "linewatch.podSpec" (list . $w) }}
{{- /* A Job cannot change. Named by its content, it runs on each change and rollback, with no hook. */}}
{{- $digest := print $metadata $spec (toJson .Values.stations) | sha256sum | trunc 8 }}
---
apiVersion: batch/v1
kind: Job
metadata: {{- include "linewatch.metadata" (list . "publish" (printf "publish-%s" $digest)) | nindent 2 }}
spec:
  # The store may still be starting.
  backoffLimit: 10
  template:
    metadata: {{- $metadata | nindent 6 }}
    spec:
      restartPolicy: Never
      {{- $spec | nindent 6 }}
{{- end }}
