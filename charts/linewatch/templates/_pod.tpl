{{/* What all pods share. Each template takes (list $ WORKLOAD). */}}

{{- define "linewatch.podMetadata" -}}
{{- $ := first . -}}
{{- $w := last . -}}
{{- $labels := include "linewatch.selector" (list $ $w.name) | fromYaml -}}
{{- if $w.ports.metrics }}{{ $_ := set $labels "linewatch/metrics" "true" }}{{ end -}}
{{- $annotations := deepCopy $w.pod.annotations -}}
{{- if $w.calls }}{{ $_ := set $annotations "checksum/settings" (include "linewatch.settings" $ | sha256sum) }}{{ end -}}
{{- with $w.file }}{{ $_ := set $annotations "checksum/file" (sha256sum .) }}{{ end -}}
{{- dict "labels" (merge $labels $w.pod.labels) "annotations" $annotations | toYaml -}}
{{- end }}

{{/* A pod's spec, but for its containers and volumes. */}}
{{- define "linewatch.placement" -}}
{{- $ := first . -}}
{{- $w := last . -}}
serviceAccountName: {{ include "linewatch.name" (list $ "services") }}
automountServiceAccountToken: false
enableServiceLinks: false
{{- /* 5 s for callers to move away, the drain, and 5 s to commit and leave the group. */}}
terminationGracePeriodSeconds: {{ add $.Values.settings.drainS 10 }}
securityContext:
  runAsNonRoot: true
  seccompProfile: {type: RuntimeDefault}
  {{- with int $w.pod.user }}
  runAsUser: {{ . }}
  runAsGroup: {{ . }}
  fsGroup: {{ . }}
  {{- if eq $w.kind "StatefulSet" }}
  fsGroupChangePolicy: OnRootMismatch
  {{- end }}
  {{- end }}
{{- with $.Values.image.pullSecrets }}
imagePullSecrets:
  {{- range . }}
  - name: {{ quote . }}
  {{- end }}
{{- end }}
{{- $tolerations := $w.pod.tolerations }}
{{- with $w.gpu }}
{{- $tolerations = append $tolerations (dict "key" . "operator" "Exists" "effect" "NoSchedule") }}
{{- end }}
{{- $optional := pick $w.pod "nodeSelector" "affinity" "priorityClassName" }}
{{- range $key, $value := merge $optional (pick $w "runtimeClassName") (dict "tolerations" $tolerations) }}
{{- if $value }}
{{ $key }}: {{ toJson $value }}
{{- end }}
{{- end }}
{{- if and $w.ports.metrics $w.pod.spreadOver }}
topologySpreadConstraints:
  {{- range $w.pod.spreadOver }}
  - topologyKey: {{ . }}
    maxSkew: 1
    whenUnsatisfiable: ScheduleAnyway
    labelSelector:
      matchLabels: {{- include "linewatch.selector" (list $ $w.name) | nindent 8 }}
  {{- end }}
{{- end }}
{{- end }}

{{- define "linewatch.podSpec" -}}
{{ include "linewatch.placement" . }}
{{ include (printf "linewatch.containers.%s" (last .).containers) . }}
{{- end }}

{{/* What every container has. Takes (list $ IMAGE RESOURCES). */}}
{{- define "linewatch.container" -}}
image: {{ index . 1 | quote }}
imagePullPolicy: {{ (first .).Values.image.pullPolicy }}
resources: {{ last . | toJson }}
terminationMessagePolicy: FallbackToLogsOnError
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: {drop: [ALL]}
{{- end }}

{{/* Takes (list WORKLOAD LIVE READY), where the last two are a probe's action. */}}
{{- define "linewatch.listening" -}}
ports:
  {{- range $name, $port := (first .).ports }}
  - {name: {{ $name }}, containerPort: {{ $port }}, protocol: TCP}
  {{- end }}
startupProbe: { {{ index . 1 }}, periodSeconds: 2, timeoutSeconds: 5, failureThreshold: 300 }
livenessProbe: { {{ index . 1 }}, periodSeconds: 10, timeoutSeconds: 5, failureThreshold: 3 }
readinessProbe: { {{ last . }}, periodSeconds: 2, timeoutSeconds: 5, failureThreshold: 3 }
{{- if (first .).ports.grpc }}
lifecycle:
  preStop:
    sleep: {seconds: 5}
{{- end }}
{{- end }}

{{/* A container of our image. It ends inside `volumeMounts`, so that a caller can add more. */}}
{{- define "linewatch.ours" -}}
{{- $ := first . -}}
{{- $w := last . -}}
{{- $env := $w.env | default dict -}}
{{- if has "kafka" $w.calls -}}
{{- $kafka := include "linewatch.kafkaAccess" (list $ $w.role) | fromYaml -}}
{{- $env = merge (dict "KAFKA_TLS" (toString $kafka.tls)) $env -}}
{{- with $kafka.username }}{{ $env = merge (dict "KAFKA_USERNAME" . "KAFKA_MECHANISM" $kafka.mechanism) $env }}{{ end -}}
{{- end -}}
{{- $credentials := include "linewatch.credentials" . | fromYaml -}}
{{- range $name, $_ := $credentials -}}
{{- $_ := set $env (printf "%s_FILE" $name) (printf "/etc/linewatch/credentials/%s" (lower $name)) -}}
{{- end -}}
{{- $variables := list -}}
{{- range $name, $value := $env -}}
{{- $variables = append $variables (dict "name" (printf "LINEWATCH_%s" $name) "value" $value) -}}
{{- end -}}
{{ include "linewatch.container" (list $ (include "linewatch.image" $) $w.resources) }}
envFrom:
  - configMapRef: {name: {{ include "linewatch.name" (list $ "settings") }}}
{{- with concat $variables $w.pod.env }}
env: {{- toYaml . | nindent 2 }}
{{- end }}
volumeMounts:
  - {name: tmp, mountPath: /tmp}
  {{- if $credentials }}
  - {name: credentials, mountPath: /etc/linewatch/credentials, readOnly: true}
  {{- end }}
  {{- if $w.storage }}
  - {name: data, mountPath: /var/lib/linewatch}
  {{- end }}
  {{- range $name, $mount := $w.mounts }}
  - {name: {{ $name }}, mountPath: {{ $mount.path }}, readOnly: true}
  {{- end }}
{{- end }}

{{/* It ends inside `volumes`. */}}
{{- define "linewatch.volumes" -}}
volumes:
  - name: tmp
    emptyDir: {sizeLimit: 1Gi}
  {{- with include "linewatch.credentials" . | fromYaml }}
  - name: credentials
    projected:
      defaultMode: 288 {{- /* 0440 */}}
      sources:
        {{- range $name, $from := . }}
        - secret:
            name: {{ first $from | quote }}
            items: [{key: {{ last $from }}, path: {{ lower $name }}}]
        {{- end }}
  {{- end }}
  {{- range $name, $mount := (last .).mounts }}
  - {{ merge (dict "name" $name) $mount.from | toJson }}
  {{- end }}
  {{- if (last .).storage }}
  - name: data
    persistentVolumeClaim: {claimName: {{ include "linewatch.name" (list (first .) (last .).name) }}}
  {{- end }}
{{- end }}
