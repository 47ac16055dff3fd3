{{- range $name, $w := include "linewatch.workloads" . | fromYaml }}
{{- range $portName, $port := omit $w.ports "metrics" "http" }}
---
apiVersion: v1
kind: Service
metadata: {{- include "linewatch.metadata" (list $ $name) | nindent 2 }}
  {{- if eq $name "capture" }}
  annotations: {{ toJson $.Values.capture.service.annotations }}
  {{- end }}
spec:
  {{- if eq $name "capture" }}
  {{- $port = int $.Values.capture.service.port }}
  type: {{ $.Values.capture.service.type }}
  {{- if ne $.Values.capture.service.type "ClusterIP" }}
  # Keeps the sender's address, which the NetworkPolicy goes by.
  externalTrafficPolicy: Local
  {{- end }}
  {{- else if eq $name "inference" }}
  # Detect looks up each pod's address every 2 s, so a new pod takes traffic at once.
  clusterIP: None
  {{- end }}
  selector: {{- include "linewatch.selector" (list $ $name) | nindent 4 }}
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
