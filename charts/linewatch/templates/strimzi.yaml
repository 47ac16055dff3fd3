{{- if eq .Values.kafka.mode "strimzi" }}
{{- $v := .Values }}
{{- $cluster := include "linewatch.name" (list . "kafka") }}
{{- $copies := min 3 $v.strimzi.replicas }}
{{- $inSync := max 1 (sub $copies 1) }}
{{- /* An uninstall leaves the brokers and topics, and so the alarms. */}}
{{- $keep := "annotations: {helm.sh/resource-policy: keep}" }}
apiVersion: kafka.strimzi.io/v1
kind: Kafka
metadata: {{- include "linewatch.metadata" (list . "kafka") | nindent 2 }}
  {{ $keep }}
spec:
  kafka:
    listeners:
      - name: tls
        port: {{ include "linewatch.port" (include "linewatch.brokers" .) }}
        type: internal
        tls: true
        authentication: {type: scram-sha-512}
        {{- if $v.networkPolicy.enabled }}
        networkPolicyPeers: {{- include "linewatch.callers" (list . "kafka") | nindent 10 }}
        {{- end }}
    authorization: {type: simple}
    config:
      auto.create.topics.enable: false
      default.replication.factor: {{ $copies }}
      offsets.topic.replication.factor: {{ $copies }}
      transaction.state.log.replication.factor: {{ $copies }}
      min.insync.replicas: {{ $inSync }}
      transaction.state.log.min.isr: {{ $inSync }}
      # Kafka would forget an idle group's place after 7 days, and it would read old alarms again.
      offsets.retention.minutes: {{ mul $v.retention.evidenceDays 1440 | quote }}
  entityOperator:
    topicOperator: {}
    userOperator: {}
---
apiVersion: kafka.strimzi.io/v1
kind: KafkaNodePool
metadata: {{- include "linewatch.metadata" (list . "nodes") | nindent 2 }}
    strimzi.io/cluster: {{ $cluster }}
  {{ $keep }}
spec:
  replicas: {{ int $v.strimzi.replicas }}
  roles: [broker, controller]
  resources: {{ toJson $v.strimzi.resources }}
  storage:
    type: persistent-claim
    size: {{ quote $v.strimzi.storage }}
    deleteClaim: false
    {{- with $v.strimzi.storageClass }}
    class: {{ quote . }}
    {{- end }}
  template:
    pod:
      topologySpreadConstraints:
        {{- range $v.pods.spreadOver | default (list "kubernetes.io/hostname") }}
        - topologyKey: {{ . }}
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {strimzi.io/name: {{ $cluster }}-kafka}
        {{- end }}

{{- $days := dict "results" $v.retention.resultDays "alarms" $v.retention.evidenceDays "incidents" $v.retention.evidenceDays "dead-letters" $v.retention.evidenceDays }}
{{- range $stage, $_ := $v.stages }}{{ $_ := set $days $stage $v.retention.frameDays }}{{ end }}
{{- range $topic, $count := $days }}
---
apiVersion: kafka.strimzi.io/v1
kind: KafkaTopic
metadata: {{- include "linewatch.metadata" (list $ $topic) | nindent 2 }}
    strimzi.io/cluster: {{ $cluster }}
  {{ $keep }}
spec:
  topicName: {{ $v.prefix }}.{{ $topic }}
  partitions: {{ int $v.kafka.partitions }}
  replicas: {{ $copies }}
  config:
    retention.ms: {{ mul $count 86400000 | quote }}
    min.insync.replicas: {{ quote $inSync }}
{{- end }}

{{- /*
Any stage may give up on a frame, which takes a dead letter, an alarm and a result.
`linewatch doctor` is run in capture's and detect's pods, and `alarms` and `replay` in capture's.
The cameras' pods are capture's user.
*/}}
{{- $ends := list "results" "alarms" "dead-letters" }}
{{- $users := dict
  "capture" (dict "reads" $ends "writes" (list "preprocess" "alarms") "group" "replay" "watches" true)
  "preprocess" (dict "reads" (list "preprocess") "writes" (concat $ends (list "detect" "measure" "quality")) "group" "preprocess")
  "detect" (dict "reads" (list "detect") "writes" (concat $ends (list "measure" "quality")) "group" "detect" "watches" true)
  "measure" (dict "reads" (list "measure") "writes" $ends "group" "measure")
  "quality" (dict "reads" (list "quality") "writes" $ends "group" "quality")
  "plant" (dict "reads" (list "results" "alarms" "incidents")) }}
{{- if ($v.console).enabled }}{{ $_ := set $users "console" (dict "reads" (list "results" "alarms") "writes" (list "incidents")) }}{{ end }}
{{- if ($v.bridge).gates }}{{ $_ := set $users "bridge" (dict "reads" (list "results")) }}{{ end }}
{{- if eq $v.autoscaling.mode "keda" }}{{ $_ := set $users "keda" (dict "watches" true) }}{{ end }}
{{- range $name, $user := $users }}
---
apiVersion: kafka.strimzi.io/v1
kind: KafkaUser
metadata: {{- include "linewatch.metadata" (list $ $name) | nindent 2 }}
    strimzi.io/cluster: {{ $cluster }}
spec:
  authentication: {type: scram-sha-512}
  authorization:
    type: simple
    acls:
      {{- if eq $name "plant" }}
      - {operations: [Read], resource: {type: group, patternType: prefix, name: {{ quote $v.strimzi.plantGroupPrefix }}}}
      {{- else }}
      - {operations: [Describe], resource: {type: topic, patternType: prefix, name: {{ $v.prefix }}.}}
      {{- end }}
      {{- if $user.watches }}
      - {operations: [Describe], resource: {type: group, patternType: prefix, name: {{ $v.prefix }}.}}
      {{- end }}
      {{- with $user.group }}
      - {operations: [Read], resource: {type: group, patternType: literal, name: {{ $v.prefix }}.{{ . }}}}
      {{- end }}
      {{- range $user.reads }}
      - {operations: [Read], resource: {type: topic, patternType: literal, name: {{ $v.prefix }}.{{ . }}}}
      {{- end }}
      {{- range $user.writes }}
      - {operations: [Write], resource: {type: topic, patternType: literal, name: {{ $v.prefix }}.{{ . }}}}
      {{- end }}
{{- end }}
{{- end }}
