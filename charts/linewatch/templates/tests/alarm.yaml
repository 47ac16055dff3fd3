{{- if .Values.test.enabled }}
{{- $w := include "linewatch.workload" (list . "test") | fromYaml }}
{{- $hook := dict "annotations" (dict "helm.sh/hook" "test" "helm.sh/hook-delete-policy" "before-hook-creation") }}
{{- $metadata := include "linewatch.metadata" (list . "test") | fromYaml }}
apiVersion: v1
kind: Pod
metadata: {{- merge $hook $metadata (include "linewatch.podMetadata" (list . $w) | fromYaml) | toYaml | nindent 2 }}
spec:
  restartPolicy: Never
  {{- include "linewatch.podSpec" (list . $w) | nindent 2 }}
{{- end }}
