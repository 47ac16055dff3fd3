apiVersion: v1
kind: ConfigMap
metadata: {{- include "linewatch.metadata" (list . "settings") | nindent 2 }}
data: {{- include "linewatch.settings" . | nindent 2 }}
