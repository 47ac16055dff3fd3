{{- range $name, $w := include "linewatch.workloads" . | fromYaml }}
{{- range $portName, $port := omit $w.ports "metrics" "http" }}
---
apiVersion: v1
kind: Service
metadata: {{- include "linewatch.metadata" (list $ $name) | nindent 2 }}
  {{- with $w.service }}
  annotations: {{ toJson .annotations }}
  {{- end }}
spec:
  {{- if $w.service }}
  {{- $port = int $w.service.port }}
  type: {{ $w.service.type }}
  {{- if ne $w.service.type "ClusterIP" }}
  # Keeps the caller's address, which the NetworkPolicy goes by.
  externalTrafficPolicy: Local
  {{- end }}
  {{- else if eq $name "inference" }}
  # Detect looks up each pod's address every 2 s, so a new pod takes traffic at once.
  clusterIP: None
  {{- else if hasPrefix "camera-" $name }}
  # A camera takes triggers, and spools, before Kafka and the store are there.
  publishNotReadyAddresses: true
  {{- end }}
  selector: {{- include "linewatch.selector" (list $ $name) | nindent 4 }}
    {{- if eq $w.kind "StatefulSet" }}
    statefulset.kubernetes.io/pod-name: {{ include "linewatch.name" (list $ $name) }}-0
    {{- end }}
  ports:
    - {name: {{ $portName }}, port: {{ $port }}, targetPort: {{ $portName }}, protocol: TCP}
{{- end }}
{{- end }}
---
apiVersion: v1
kind: Service
metadata: {{- include "linewatch.metadata" (list . "metrics") | nindent 2 }}
spec:
  clusterIP: None
  selector:
    {{- include "linewatch.releaseLabels" . | nindent 4 }}
    linewatch/metrics: "true"
  ports:
    - {name: metrics, port: 9464, targetPort: metrics, protocol: TCP}
