{{/* Each kind of pod's containers and volumes. Each template takes (list $ WORKLOAD). */}}

{{- define "linewatch.containers.service" -}}
{{- $ := first . -}}
{{- $w := last . -}}
{{- $kserve := eq $w.kind "InferenceService" -}}
{{- /* Nothing calls a stage's own gRPC, so it stays on the pod's loopback. */ -}}
{{- $env := dict "LISTEN" "127.0.0.1:50051" "HTTP_LISTEN" (printf "0.0.0.0:%v" $w.ports.metrics) -}}
{{- with $w.ports.grpc }}{{ $_ := set $env "LISTEN" (printf "0.0.0.0:%v" .) }}{{ end -}}
{{- with $w.workers }}{{ $_ := set $env "WORKERS" (toString .) }}{{ end -}}
{{- if has "inference" $w.calls -}}
{{- $port := (include "linewatch.workloads" $ | fromYaml).inference.ports.grpc -}}
{{- $_ := set $env "INFERENCE" (printf "%s:%v" (include "linewatch.host" (list $ "inference")) $port) -}}
{{- end -}}
{{- /* KServe's agent would take an HTTP probe over as its own, and never pass it. It leaves gRPC's. */ -}}
{{- $ready := ternary (printf "grpc: {port: %v}" $w.ports.grpc) "httpGet: {path: /readyz, port: metrics}" $kserve -}}
containers:
  - name: {{ ternary "kserve-container" $w.role $kserve }}
    command: [linewatch, serve, {{ ternary "model" $w.role $kserve }}]
    {{- include "linewatch.listening" (list $w "httpGet: {path: /livez, port: metrics}" $ready) | nindent 4 }}
    {{- include "linewatch.ours" (list $ (merge (dict "env" $env) $w)) | nindent 4 }}
{{ include "linewatch.volumes" . }}
{{- end }}

{{- define "linewatch.containers.bridge" -}}
containers:
  - name: bridge
    command: [linewatch, bridge, /etc/linewatch/bridge/bridge.yaml]
    {{- include "linewatch.listening" (list (last .) "httpGet: {path: /livez, port: metrics}" "httpGet: {path: /readyz, port: metrics}") | nindent 4 }}
    {{- include "linewatch.ours" . | nindent 4 }}
{{ include "linewatch.volumes" . }}
{{- end }}

{{/* A pod has every published model before Triton starts, and gets later ones as they come. */}}
{{- define "linewatch.containers.triton" -}}
{{- $ := first . -}}
{{- $w := last . -}}
{{- $triton := $.Values.triton -}}
{{- $copier := include "linewatch.ours" (list $ (set (deepCopy $w) "resources" $triton.repositoryResources)) -}}
{{- $resources := deepCopy $w.resources -}}
{{- with $w.gpu }}{{ $resources = merge $resources (dict "limits" (dict . 1)) }}{{ end -}}
initContainers:
  - name: fetch-models
    command: [linewatch, repository, /var/lib/models, --target, {{ $triton.target }}]
    {{- $copier | nindent 4 }}
      - {name: models, mountPath: /var/lib/models}
containers:
  - name: inference
    args:
      - tritonserver
      - --model-repository=/var/lib/models
      - --model-control-mode=poll
      - --repository-poll-secs=2
      {{- /* One station's broken model must not stop the others. */}}
      - --exit-on-error=false
      - --strict-readiness=false
      - --exit-timeout-secs={{ int $.Values.settings.drainS }}
      {{- range $name, $port := $w.ports }}
      - --{{ $name }}-address=0.0.0.0
      - --{{ $name }}-port={{ $port }}
      {{- end }}
    env:
      - {name: HOME, value: /tmp}
    {{- include "linewatch.container" (list $ $triton.image $resources) | nindent 4 }}
    {{- include "linewatch.listening" (list $w "httpGet: {path: /v2/health/live, port: http}" "httpGet: {path: /v2/health/ready, port: http}") | nindent 4 }}
    volumeMounts:
      - {name: tmp, mountPath: /tmp}
      - {name: shm, mountPath: /dev/shm}
      - {name: models, mountPath: /var/lib/models, readOnly: true}
  - name: follow-models
    command: [linewatch, repository, /var/lib/models, --target, {{ $triton.target }}, --follow]
    {{- $copier | nindent 4 }}
      - {name: models, mountPath: /var/lib/models}
{{ include "linewatch.volumes" . }}
  - name: models
    emptyDir: {}
  - name: shm
    emptyDir: {medium: Memory, sizeLimit: 1Gi}
{{- end }}

{{- define "linewatch.containers.publish" -}}
{{- $ := first . -}}
{{- $stations := $.Values.stations -}}
containers:
  - name: publish
    command:
      - linewatch
      - publish
      {{- range $stations.shipped }}
      - {{ . }}
      {{- end }}
      {{- range $name, $_ := $stations.custom }}
      - /etc/linewatch/stations/{{ $name }}.yaml
      {{- end }}
    {{- include "linewatch.ours" . | nindent 4 }}
      {{- if $stations.custom }}
      - {name: stations, mountPath: /etc/linewatch/stations, readOnly: true}
      {{- end }}
{{ include "linewatch.volumes" . }}
  {{- if $stations.custom }}
  - name: stations
    configMap: {name: {{ include "linewatch.name" (list $ "stations") }}}
  {{- end }}
{{- end }}

{{- define "linewatch.containers.test" -}}
{{- $ := first . -}}
containers:
  - name: test
    command: [python, -c, {{ $.Files.Get "files/await_alarm.py" | toJson }}]
    args:
      - {{ quote $.Values.test.frame }}
      - {{ quote $.Values.test.station }}
      - {{ include "linewatch.host" (list $ "capture") }}:{{ int $.Values.capture.service.port }}
      - {{ int $.Values.test.timeoutS | quote }}
    {{- include "linewatch.ours" . | nindent 4 }}
{{ include "linewatch.volumes" . }}
{{- end }}

{{/* Java is called directly, as the image's own scripts write to its root. */}}
{{- define "linewatch.containers.kafka" -}}
{{- $ := first . -}}
{{- $w := last . -}}
{{- $java := include "linewatch.container" (list $ $w.image $w.resources) | fromYaml -}}
{{- $_ := set $java "command" (list "java" "-XX:MaxRAMPercentage=50" "-XX:+UseSerialGC" "-Dlog4j2.level=WARN" "-cp" "/opt/kafka/libs/*") -}}
{{- $_ = set $java "volumeMounts" (list
  (dict "name" "tmp" "mountPath" "/tmp")
  (dict "name" "data" "mountPath" "/var/lib/trial")
  (dict "name" "properties" "mountPath" "/etc/trial" "readOnly" true)) -}}
initContainers:
  - name: format
    args: [kafka.tools.StorageTool, format, --ignore-formatted, --cluster-id=bGluZXdhdGNoLXRyaWFsIQ, --config=/etc/trial/server.properties]
    {{- toYaml $java | nindent 4 }}
containers:
  - name: kafka
    args: [kafka.Kafka, /etc/trial/server.properties]
    {{- toYaml $java | nindent 4 }}
    {{- include "linewatch.listening" (list $w "tcpSocket: {port: kafka}" "tcpSocket: {port: kafka}") | nindent 4 }}
{{ include "linewatch.volumes" . }}
  - name: properties
    configMap: {name: {{ include "linewatch.name" (list $ "kafka") }}}
{{- end }}

{{- define "linewatch.containers.minio" -}}
{{- $ := first . -}}
{{- $w := last . -}}
{{- $keys := include "linewatch.name" (list $ "store-keys") -}}
containers:
  - name: minio
    command: [minio, server, /var/lib/trial/minio, "--address=0.0.0.0:{{ $w.ports.s3 }}", --certs-dir=/tmp/certs, --quiet]
    env:
      - {name: HOME, value: /tmp}
      - {name: MINIO_BROWSER, value: "off"}
      - {name: MINIO_UPDATE, value: "off"}
      - {name: MINIO_ROOT_USER, valueFrom: {secretKeyRef: {name: {{ $keys }}, key: accessKey}}}
      - {name: MINIO_ROOT_PASSWORD, valueFrom: {secretKeyRef: {name: {{ $keys }}, key: secretKey}}}
    {{- include "linewatch.container" (list $ $w.image $w.resources) | nindent 4 }}
    {{- include "linewatch.listening" (list $w "httpGet: {path: /minio/health/live, port: s3}" "httpGet: {path: /minio/health/cluster, port: s3}") | nindent 4 }}
    volumeMounts:
      - {name: tmp, mountPath: /tmp}
      - {name: data, mountPath: /var/lib/trial}
{{ include "linewatch.volumes" . }}
{{- end }}
