{{/* The workloads that face the line: a pod for each camera, the console and the PLC bridge. */}}

{{/* Each is one StatefulSet of one pod, which Kubernetes never replaces until it has gone. */}}
{{- define "linewatch.lineWorkloads" -}}
{{- $v := .Values -}}
{{- $own := list -}}
{{- $gated := list -}}
{{- range $key, $camera := $v.cameras }}
{{- $name := printf "camera-%s" $key }}
{{- $own = append $own $name }}
{{- range ($v.bridge).gates }}
{{- if eq .camera ($camera.name | default $key) }}{{ $gated = append $gated $name }}{{ end }}
{{- end }}
{{ $name }}:
  kind: StatefulSet
  containers: service
  role: capture
  ports: {grpc: 50051, metrics: 9464}
  calls: [kafka, store, collector, cameras]
  addresses: {cameras: [{{ include "linewatch.cameraAddress" $camera.source | quote }}]}
  env:
    STATE_DIR: /var/lib/linewatch
    SPOOL_MB: {{ int $v.cameraPods.spoolMb | quote }}
    CAMERAS_FILE: /etc/linewatch/cameras/cameras.yaml
  mounts:
    cameras: {path: /etc/linewatch/cameras, from: {secret: {secretName: {{ include "linewatch.name" (list $ $name) }}}}}
    {{- with $camera.passwordSecret }}
    login: {path: /etc/linewatch/login, from: {secret: {secretName: {{ quote . }}, items: [{key: password, path: password}]}}}
    {{- end }}
    {{- with deepCopy ($camera.volume | default dict) }}
    {{- /* Or the kubelet would give all of the share's files to our group. */}}
    {{- with .persistentVolumeClaim }}{{ $_ := set . "readOnly" true }}{{ end }}
    folder: {path: /mnt/camera, from: {{ toJson . }}}
    {{- end }}
  file: {{ include "linewatch.camerasFile" (list $key $camera) | quote }}
  storage: {{ add (div (mul $v.cameraPods.spoolMb 5) 4) 512 }}Mi
  {{- $shared := pick $v.cameraPods "storageClass" "resources" "pod" | deepCopy }}
  {{- mergeOverwrite $shared (pick $camera "resources" "pod") | toYaml | nindent 2 }}
{{- end }}
{{- $pcs := $v.capture.atTheLine | default list }}
{{- $called := ternary $own (list "capture") (not (empty (concat $own $pcs))) }}
{{- with $console := and ($v.console).enabled $v.console }}
console:
  kind: StatefulSet
  containers: service
  ports: {pages: 8080, metrics: 9464}
  calls: {{ concat (list "kafka" "store" "collector" "captures") $called | toJson }}
  addresses: {captures: {{ toJson $pcs }}}
  env:
    STATE_DIR: /var/lib/linewatch
    CONSOLE_LISTEN: 0.0.0.0:8080
    CONSOLE_MAX_MB: {{ int $console.historyMb | quote }}
    CAPTURES: {{ include "linewatch.captures" (list $ $called) | quote }}
  storage: {{ add (div (mul $console.historyMb 5) 4) 512 }}Mi
  {{- pick $console "storageClass" "resources" "pod" "service" | toYaml | nindent 2 }}
{{- end }}
{{- with $bridge := and ($v.bridge).gates $v.bridge }}
bridge:
  kind: StatefulSet
  containers: bridge
  ports: {metrics: 9464{{ if $bridge.modbus.enabled }}, modbus: 5020{{ end }}}
  calls: {{ concat (list "kafka" "mqtt" "captures") $gated | toJson }}
  addresses: {captures: {{ toJson $pcs }}, mqtt: [{{ quote $bridge.mqtt.broker }}]}
  mounts:
    bridge: {path: /etc/linewatch/bridge, from: {configMap: {name: {{ include "linewatch.name" (list $ "bridge") }}}}}
    {{- with $bridge.mqtt.passwordSecret }}
    mqtt-login: {path: /etc/linewatch/mqtt-login, from: {secret: {secretName: {{ quote . }}, items: [{key: password, path: password}]}}}
    {{- end }}
    {{- with $bridge.mqtt.tls.caSecret }}
    mqtt-ca: {path: /etc/linewatch/mqtt-ca, from: {secret: {secretName: {{ quote . }}, items: [{key: ca.crt, path: ca.crt}]}}}
    {{- end }}
    {{- with $bridge.mqtt.tls.clientSecret }}
    mqtt-client: {path: /etc/linewatch/mqtt-client, from: {secret: {secretName: {{ quote . }}}}}
    {{- end }}
  {{- /* Only its own cameras, so that adding another does not restart it. */}}
  file: {{ include "linewatch.bridgeFile" (list $bridge (include "linewatch.captures" (list $ $gated) | splitList ",")) | quote }}
  service: {{ toJson $bridge.modbus.service }}
  {{- pick $bridge "resources" "pod" | toYaml | nindent 2 }}
{{- end }}
{{- end }}

{{/* Takes (list $ WORKLOADS). Their addresses, and those of the PCs at the line. */}}
{{- define "linewatch.captures" -}}
{{- $ := first . -}}
{{- $found := $.Values.capture.atTheLine | default list -}}
{{- range last . -}}
{{- $port := ternary (int $.Values.capture.service.port) 50051 (eq . "capture") -}}
{{- $found = append $found (printf "%s:%d" (include "linewatch.host" (list $ .)) $port) -}}
{{- end -}}
{{- join "," $found -}}
{{- end }}

{{/* A stream's URL, down to its scheme, host and port. Nothing for another source. */}}
{{- define "linewatch.cameraAddress" -}}
{{ regexReplaceAll "//.*@" (regexFind "^[a-z]+://[^/?#]+" (lower .)) "//" }}
{{- end }}

{{/* Takes (list KEY CAMERA). */}}
{{- define "linewatch.camerasFile" -}}
{{- $camera := omit (last .) "passwordSecret" "volume" "resources" "pod" -}}
{{- $_ := set $camera "name" ($camera.name | default (first .)) -}}
{{- if (last .).passwordSecret }}{{ $_ = set $camera "password_file" "/etc/linewatch/login/password" }}{{ end -}}
{{- dict "format_version" 1 "cameras" (list $camera) | toPrettyJson -}}
{{- end }}

{{/* Takes (list BRIDGE CAPTURES). */}}
{{- define "linewatch.bridgeFile" -}}
{{- $bridge := first . -}}
{{- $file := dict "format_version" 1 "gates" $bridge.gates "captures" (last .) "http_listen" "0.0.0.0:9464" -}}
{{- if $bridge.modbus.enabled -}}
{{- $_ := set $file "modbus" (dict "listen" "0.0.0.0:5020" "allow_unauthenticated" true) -}}
{{- end -}}
{{- with $given := and $bridge.mqtt.broker $bridge.mqtt -}}
{{- $mqtt := dict "broker" $given.broker "tls" $given.tls.enabled -}}
{{- with $given.username }}{{ $_ := set $mqtt "username" . }}{{ end -}}
{{- if $given.passwordSecret }}{{ $_ := set $mqtt "password_file" "/etc/linewatch/mqtt-login/password" }}{{ end -}}
{{- if $given.tls.caSecret }}{{ $_ := set $mqtt "ca_file" "/etc/linewatch/mqtt-ca/ca.crt" }}{{ end -}}
{{- if $given.tls.clientSecret -}}
{{- $_ := merge $mqtt (dict "cert_file" "/etc/linewatch/mqtt-client/tls.crt" "key_file" "/etc/linewatch/mqtt-client/tls.key") -}}
{{- end -}}
{{- $_ := set $file "mqtt" $mqtt -}}
{{- end -}}
{{- toPrettyJson $file -}}
{{- end }}
