{{/*
Everything that runs, by name. The Deployments, Services, scalers and policies all follow from it.
  kind        what makes its pods
  containers  the template of its containers and volumes, in _containers.tpl
  ports       what it listens on, beyond its own loopback
  calls       what it connects to: another workload, or something outside
  addresses   where those outside are, unless they are Kafka, the store or the collector
  role        the service that it runs, and whose rights it has. Default: its name
  service     the type, port and annotations of its Service
  storage     the size of its volume
  mounts      other volumes, which it only reads
  file        the text of its own settings file
*/}}
{{- define "linewatch.workloads" -}}
{{- $v := .Values -}}
{{- $scaler := ternary "" $v.autoscaling.mode (eq $v.autoscaling.mode "none") -}}
capture:
  kind: Deployment
  containers: service
  ports: {grpc: 50051, metrics: 9464}
  calls: [kafka, store, collector]
  {{- pick $v.capture "replicas" "resources" "pod" "service" | toYaml | nindent 2 }}
{{ include "linewatch.lineWorkloads" . }}
{{- range $name, $stage := $v.stages }}
{{ $name }}:
  kind: Deployment
  containers: service
  ports: {metrics: 9464}
  calls: [kafka, store, collector{{ if and (eq $name "detect") (ne $v.inference "cpu") }}, inference{{ end }}]
  scaler: {{ $scaler | quote }}
  maxReplicas: {{ $stage.maxReplicas | default $v.kafka.partitions | int }}
  {{- omit $stage "maxReplicas" | toYaml | nindent 2 }}
{{- end }}
{{- if eq $v.inference "triton" }}
inference:
  kind: Deployment
  containers: triton
  ports: {grpc: 8001, http: 8000, metrics: 8002}
  calls: [store]
  scaler: {{ ternary "hpa" $scaler (and (eq $scaler "keda") (not $v.autoscaling.prometheusUrl)) | quote }}
  stopFirst: {{ not $v.triton.surge }}
  {{- if ne $v.triton.target "cpu" }}
  gpu: {{ $v.triton.gpuResource }}
  {{- end }}
  {{- pick $v.triton "replicas" "maxReplicas" "resources" "pod" "runtimeClassName" | toYaml | nindent 2 }}
{{- else if eq $v.inference "kserve" }}
inference:
  kind: InferenceService
  containers: service
  ports: {grpc: 8081, metrics: 9464}
  calls: [store, collector]
  {{- pick $v.kserve "replicas" "maxReplicas" "resources" "pod" | toYaml | nindent 2 }}
{{- end }}
{{- if eq $v.kafka.mode "trial" }}
kafka:
  kind: Deployment
  containers: kafka
  ports: {kafka: 9092}
  calls: []
  replicas: 1
  storageClass: {{ quote $v.trial.storageClass }}
  {{- toYaml $v.trial.kafka | nindent 2 }}
{{- end }}
{{- if eq $v.store.mode "trial" }}
store:
  kind: Deployment
  containers: minio
  ports: {s3: 9000}
  calls: []
  replicas: 1
  storageClass: {{ quote $v.trial.storageClass }}
  {{- toYaml $v.trial.minio | nindent 2 }}
{{- end }}
{{- $brief := "{requests: {cpu: 100m, memory: 192Mi}, limits: {memory: 512Mi}}" }}
{{- if or $v.stations.shipped $v.stations.custom }}
publish: {kind: Job, containers: publish, ports: {}, calls: [store], resources: {{ $brief }}}
{{- end }}
{{- if $v.test.enabled }}
test: {kind: Pod, containers: test, ports: {}, calls: [kafka, capture], resources: {{ $brief }}}
{{- end }}
{{- end }}

{{/* Puts them in `$.workloads`. To list them anew for each camera would take minutes. */}}
{{- define "linewatch.remember" -}}
{{- if not .workloads }}{{ $_ := set . "workloads" (include "linewatch.workloads" . | fromYaml) }}{{ end -}}
{{- end }}

{{/* One workload, with its `name` and `role`, and its `pod` laid over `pods`. */}}
{{- define "linewatch.workload" -}}
{{- $ := first . -}}
{{- include "linewatch.remember" $ -}}
{{- $w := merge (deepCopy (get $.workloads (last .))) (dict "name" (last .) "role" (last .)) -}}
{{- set $w "pod" (mergeOverwrite (deepCopy $.Values.pods) ($w.pod | default dict)) | toYaml -}}
{{- end }}
