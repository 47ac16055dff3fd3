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
{{- $callers := or ($v.console).enabled ($v.bridge).gates }}
{{- $_ := set $faults "Set both capture.tls.mutual and capture.tls.clientSecret, or neither: the console and the bridge call capture."
  (and $callers (eq $v.capture.tls.mutual (empty $v.capture.tls.clientSecret))) }}
{{- $names := list }}
{{- $sources := list }}
{{- range $key, $camera := $v.cameras }}
{{- $name := $camera.name | default $key }}
{{- $source := pick $camera "source" "volume" | toJson }}
{{- $stream := regexMatch "^(?i)(rtsp|http)s?://" $camera.source }}
{{- $_ := merge $faults (dict
  (printf "cameras.%s has the name or the source of another camera, and each must have one owner." $key)
    (or (has $name $names) (has $source $sources))
  (printf "cameras.%s has a password in its source. Write only the user there, and set passwordSecret." $key)
    (regexMatch "^[A-Za-z]+://[^/:@]*:.*@" $camera.source)
  (printf "cameras.%s has a passwordSecret, so its source needs a user, as in rtsp://admin@HOST/." $key)
    (and $camera.passwordSecret (not (regexMatch "^[A-Za-z]+://[^/]+@" $camera.source)))
  (printf "The source of cameras.%s must be a URL, or be under /mnt/camera with a volume. For USB and GenICam, run capture on a PC at the line." $key)
    (not (or $stream (and $camera.volume (regexMatch "^(watch:)?/mnt/camera(/|$)" $camera.source))))
  (printf "The pod's name for cameras.%s would be too long. Shorten that key, or set a fullnameOverride." $key)
    (gt (len (include "linewatch.name" (list $ (printf "camera-%s" $key)))) 52)) }}
{{- $names = append $names $name }}
{{- $sources = append $sources $source }}
{{- end }}
{{- with $console := and ($v.console).enabled $v.console }}
{{- $exposed := ne $console.service.type "ClusterIP" }}
{{- $_ := merge $faults (dict
  "Outside the cluster, the console's password would travel in the clear. Set console.tlsSecret, or use console.ingress."
    (and $exposed (not $console.tlsSecret))
  "The console is exposed, but no browser or ingress controller could reach it. Set networkPolicy.consoleFrom."
    (and (or $exposed $console.ingress.host) $v.networkPolicy.enabled (not $v.networkPolicy.consoleFrom))) }}
{{- end }}
{{- with $bridge := and ($v.bridge).gates $v.bridge }}
{{- $_ := merge $faults (dict
  "bridge.gates needs bridge.modbus.enabled or bridge.mqtt.broker."
    (not (or $bridge.modbus.enabled $bridge.mqtt.broker))
  "Modbus has no login, so say who may call it in networkPolicy.plcFrom."
    (and $bridge.modbus.enabled $v.networkPolicy.enabled (not $v.networkPolicy.plcFrom))
  "bridge.mqtt.passwordSecret needs bridge.mqtt.username."
    (and $bridge.mqtt.passwordSecret (not $bridge.mqtt.username))
  "bridge.mqtt.tls names a Secret, but bridge.mqtt.tls.enabled is false."
    (and (not $bridge.mqtt.tls.enabled) (or $bridge.mqtt.tls.caSecret $bridge.mqtt.tls.clientSecret))) }}
{{- range $bridge.gates }}
{{- $_ := set $faults (printf "bridge.gates names the camera %s, which is not in cameras, and capture.atTheLine is empty." .camera)
  (not (or $v.capture.atTheLine (has .camera $names))) }}
{{- end }}
{{- end }}
{{- $found := list }}
{{- range $sentence, $holds := $faults }}{{ if $holds }}{{ $found = append $found $sentence }}{{ end }}{{ end }}
{{- with $found }}{{ fail (printf "\n%s" (join "\n" .)) }}{{ end }}
