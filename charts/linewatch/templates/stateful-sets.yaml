{{- range $name, $_ := include "linewatch.workloads" . | fromYaml }}
{{- $w := include "linewatch.workload" (list $ $name) | fromYaml }}
{{- if eq $w.kind "StatefulSet" }}
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {{- include "linewatch.metadata" (list $ $name) | nindent 2 }}
spec:
  # A pod that is added by hand gets no calls, and no volume of its own: it ends on the lock.
  replicas: 1
  serviceName: {{ include "linewatch.name" (list $ "metrics") }}
  # Otherwise a pod that never became ready would hold up the upgrade that mends it.
  podManagementPolicy: Parallel
  revisionHistoryLimit: 3
  selector:
    matchLabels: {{- include "linewatch.selector" (list $ $name) | nindent 6 }}
  template:
    metadata: {{- include "linewatch.podMetadata" (list $ $w) | nindent 6 }}
    spec: {{- include "linewatch.podSpec" (list $ $w) | nindent 6 }}
{{- if ($w.mounts).cameras }}
---
# A Secret, since some cameras take a token in their URL.
apiVersion: v1
kind: Secret
metadata: {{- include "linewatch.metadata" (list $ $name) | nindent 2 }}
type: Opaque
data:
  cameras.yaml: {{ b64enc $w.file }}
{{- else if $w.file }}
---
apiVersion: v1
kind: ConfigMap
metadata: {{- include "linewatch.metadata" (list $ $name) | nindent 2 }}
data:
  bridge.yaml: {{ quote $w.file }}
{{- end }}
{{- end }}
{{- end }}
