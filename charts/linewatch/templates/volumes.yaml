{{- range $name, $w := include "linewatch.workloads" . | fromYaml }}
{{- with $w.storage }}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {{- include "linewatch.metadata" (list $ $name) | nindent 2 }}
  {{- if eq $w.kind "StatefulSet" }}
  # It holds frames that have yet to be sent, or the history.
  annotations: {helm.sh/resource-policy: keep}
  {{- end }}
spec:
  accessModes: [ReadWriteOnce]
  {{- with $w.storageClass }}
  storageClassName: {{ quote . }}
  {{- end }}
  resources:
    requests: {storage: {{ quote . }}}
{{- end }}
{{- end }}
