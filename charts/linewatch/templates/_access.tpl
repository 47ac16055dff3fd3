{{/* How a workload reaches what it calls. Each secret is a file, named by its variable. */}}

{{/* Takes a client's name. Each credential is [Secret, key]. */}}
{{- define "linewatch.kafkaAccess" -}}
{{- $ := first . -}}
{{- $kafka := $.Values.kafka -}}
{{- if eq $kafka.mode "strimzi" -}}
{{- $user := include "linewatch.name" (list $ (ternary "plant" (last .) (eq (last .) "test"))) -}}
tls: true
username: {{ $user }}
mechanism: SCRAM-SHA-512
credentials:
  KAFKA_PASSWORD: [{{ $user }}, password]
  KAFKA_CA: [{{ include "linewatch.name" (list $ "kafka-cluster-ca-cert") }}, ca.crt]
{{- else if eq $kafka.mode "external" -}}
tls: {{ $kafka.tls.enabled }}
username: {{ $kafka.sasl.username | quote }}
mechanism: {{ $kafka.sasl.mechanism }}
credentials:
  {{- with $kafka.sasl.passwordSecret }}
  KAFKA_PASSWORD: [{{ quote . }}, password]
  {{- end }}
  {{- with $kafka.tls.caSecret }}
  KAFKA_CA: [{{ quote . }}, ca.crt]
  {{- end }}
  {{- with $kafka.tls.clientSecret }}
  KAFKA_CERT: [{{ quote . }}, tls.crt]
  KAFKA_KEY: [{{ quote . }}, tls.key]
  {{- end }}
{{- else -}}
tls: false
{{- end -}}
{{- end }}

{{- define "linewatch.tokenSecret" -}}
{{ .Values.capture.tokenSecret | default (include "linewatch.name" (list . "token")) }}
{{- end }}

{{- define "linewatch.consoleSecret" -}}
{{ .Values.console.passwordSecret | default (include "linewatch.name" (list . "console")) }}
{{- end }}

{{/* Takes (list $ WORKLOAD). LINEWATCH_NAME_FILE is the key of a Secret, for each NAME here. */}}
{{- define "linewatch.credentials" -}}
{{- $ := first . -}}
{{- $w := last . -}}
{{- $v := $.Values -}}
{{- if has "kafka" $w.calls }}
{{- with (include "linewatch.kafkaAccess" (list $ $w.role) | fromYaml).credentials }}
{{ toYaml . }}
{{- end }}
{{- end }}
{{- if has "store" $w.calls }}
{{- with ternary (include "linewatch.name" (list $ "store-keys")) $v.store.keysSecret (eq $v.store.mode "trial") }}
S3_ACCESS_KEY: [{{ quote . }}, accessKey]
S3_SECRET_KEY: [{{ quote . }}, secretKey]
{{- end }}
{{- with $v.store.caSecret }}
S3_CA: [{{ quote . }}, ca.crt]
{{- end }}
{{- end }}
{{- if and (eq $v.inference "kserve") (has $w.name (list "detect" "inference")) }}
{{- $secret := $v.kserve.tokenSecret | default (include "linewatch.name" (list $ "inference-token")) }}
{{ ternary "INFERENCE_TOKEN" "TOKEN" (eq $w.name "detect") }}: [{{ quote $secret }}, token]
{{- end }}
{{- if eq $w.name "console" }}
CONSOLE_PASSWORD: [{{ include "linewatch.consoleSecret" $ | quote }}, password]
{{- with $v.console.tlsSecret }}
CONSOLE_CERT: [{{ quote . }}, tls.crt]
CONSOLE_KEY: [{{ quote . }}, tls.key]
{{- end }}
{{- end }}
{{- if has $w.role (list "capture" "test" "console" "bridge") }}
{{- $tls := $v.capture.tls }}
{{- $serving := eq $w.role "capture" }}
TOKEN: [{{ include "linewatch.tokenSecret" $ | quote }}, token]
{{- with ternary $tls.secret (ternary $v.test.clientSecret $tls.clientSecret (eq $w.name "test")) $serving }}
TLS_CERT: [{{ quote . }}, tls.crt]
TLS_KEY: [{{ quote . }}, tls.key]
{{- end }}
{{- if and $tls.secret (or $tls.mutual (not $serving)) }}
TLS_CA: [{{ quote $tls.secret }}, ca.crt]
{{- end }}
{{- end }}
{{- end }}

{{/* What every container of our image is told. */}}
{{- define "linewatch.settings" -}}
{{- $v := .Values -}}
LINEWATCH_PREFIX: {{ quote $v.prefix }}
LINEWATCH_KAFKA: {{ include "linewatch.brokers" . | quote }}
LINEWATCH_PARTITIONS: {{ int $v.kafka.partitions | quote }}
{{- if eq $v.store.mode "trial" }}
LINEWATCH_S3_URL: http://{{ include "linewatch.host" (list . "store") }}:9000
{{- else }}
LINEWATCH_S3_URL: {{ quote $v.store.url }}
{{- end }}
LINEWATCH_S3_BUCKET: {{ quote $v.store.bucket }}
LINEWATCH_S3_IDENTITY: {{ quote $v.store.identity }}
{{- range $key, $value := merge (dict "s3Region" $v.store.region) $v.settings $v.retention }}
{{- if $value }}
LINEWATCH_{{ regexReplaceAll "([A-Z])" $key "_${1}" | upper }}: {{ ternary $value (int $value) (kindIs "string" $value) | quote }}
{{- end }}
{{- end }}
{{- end }}
