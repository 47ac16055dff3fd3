{{- /* What the schema cannot say: values that contradict each other. All are reported at once. */}}
{{- $v := .Values }}
{{- $kafka := $v.kafka }}
{{- $store := $v.store }}
{{- $ownKafka := eq $kafka.mode "external" }}
{{- $ownStore := eq $store.mode "external" }}
{{- $exposed := ne $v.capture.service.type "ClusterIP" }}
{{- $faults := dict
  "Set kafka.brokers, or kafka.mode to strimzi or trial. To try linewatch out, use examples/trial.yaml."
    (and $ownKafka (not $kafka.brokers))
  "kafka.brokers, kafka.tls and kafka.sasl describe your own Kafka, so they need kafka.mode: external."
    (and (not $ownKafka) (or $kafka.brokers $kafka.tls.caSecret $kafka.tls.clientSecret $kafka.sasl.username))
  "Set both kafka.sasl.username and kafka.sasl.passwordSecret, or neither."
    (ne (empty $kafka.sasl.username) (empty $kafka.sasl.passwordSecret))
  "kafka.tls names a Secret, but kafka.tls.enabled is false."
    (and (not $kafka.tls.enabled) (or $kafka.tls.caSecret $kafka.tls.clientSecret))
  "Strimzi's pod names would be too long. Set a fullnameOverride of up to 23 characters."
    (and (eq $kafka.mode "strimzi") (gt (len (include "linewatch.fullname" .)) 23))
  "Set store.url, or store.mode to trial."
    (and $ownStore (not $store.url))
  "Set either store.keysSecret or store.identity."
    (and $ownStore (eq (empty $store.keysSecret) (not $store.identity)))
  "store.url, keysSecret, identity and caSecret describe your own store, so they need store.mode: external."
    (and (not $ownStore) (or $store.url $store.keysSecret $store.identity $store.caSecret))
  "store.caSecret needs a store.url that starts with https."
    (and $ownStore $store.caSecret (not (hasPrefix "https" $store.url)))
  "retention.evidenceDays must be at least retention.frameDays."
    (lt (int $v.retention.evidenceDays) (int $v.retention.frameDays))
  "capture.tls.mutual needs capture.tls.secret."
    (and $v.capture.tls.mutual (not $v.capture.tls.secret))
  "Set both capture.tls.mutual and test.clientSecret, or neither, or turn test.enabled off."
    (and $v.test.enabled (eq $v.capture.tls.mutual (empty $v.test.clientSecret)))
  "Outside the cluster, capture's token would travel in the clear. Set capture.tls.secret."
    (and $exposed (not $v.capture.tls.secret))
  "capture.service.type exposes capture, but no sender could reach it. Set networkPolicy.camerasFrom."
    (and $exposed $v.networkPolicy.enabled (not $v.networkPolicy.camerasFrom))
  "autoscaling.prometheusUrl is for scaling Triton, so it needs autoscaling.mode: keda and inference: triton."
    (and $v.autoscaling.prometheusUrl (or (ne $v.autoscaling.mode "keda") (ne $v.inference "triton")))
  "autoscaling.prometheusUrl needs monitoring.enabled, or Prometheus has no queue time to give."
    (and $v.autoscaling.prometheusUrl (not $v.monitoring.enabled))
}}
{{- range $name, $stage := $v.stages }}
{{- $_ := set $faults (printf "stages.%s has more replicas than the %d kafka.partitions, so some would sit idle." $name (int $kafka.partitions))
  (gt (max $stage.replicas $stage.maxReplicas) (int64 $kafka.partitions)) }}
{{- end }}
{{- range $name, $w := include "linewatch.workloads" . | fromYaml }}
{{- $_ := set $faults (printf "The replicas of %s are more than its maxReplicas." $name)
  (and (or $w.scaler (eq $w.kind "InferenceService")) (gt (int $w.replicas) (int $w.maxReplicas))) }}
{{- $_ = set $faults (printf "An HPA scales %s on its CPU request, so its resources need one." $name)
  (and (eq ($w.scaler | default "") "hpa") (not (dig "resources" "requests" "cpu" "" $w))) }}
{{- end }}
{{- range $name, $station := $v.stations.custom }}
{{- $_ := set $faults (printf "The station %s is in both stations.shipped and stations.custom." $name) (has $name $v.stations.shipped) }}
{{- $_ = set $faults (printf "stations.custom.%s has another name inside. Its key is its name." $name) (ne $name (toString ($station.name | default $name))) }}
{{- end }}
{{- $found := list }}
{{- range $sentence, $holds := $faults }}{{ if $holds }}{{ $found = append $found $sentence }}{{ end }}{{ end }}
{{- with $found }}{{ fail (printf "\n%s" (join "\n" .)) }}{{ end }}
