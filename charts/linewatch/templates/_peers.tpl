{{/* The NetworkPolicy peers that may call a workload. */}}
{{- define "linewatch.callers" -}}
{{- $ := first . -}}
{{- $callee := last . -}}
{{- $policy := $.Values.networkPolicy -}}
{{- $peers := list -}}
{{- include "linewatch.remember" $ -}}
{{- range $name, $w := $.workloads -}}
{{- if has $callee $w.calls -}}
{{- $labels := include "linewatch.selector" (list $ $name) | fromYaml -}}
{{- $peers = append $peers (dict "podSelector" (dict "matchLabels" $labels)) -}}
{{- end -}}
{{- end -}}
{{- $neighbours := list (dict "podSelector" dict) -}}
{{- if or (eq $callee "capture") (hasPrefix "camera-" $callee) -}}
{{- $peers = concat $peers ($policy.camerasFrom | default $neighbours) -}}
{{- else if eq $callee "console" -}}
{{- $peers = $policy.consoleFrom | default $neighbours -}}
{{- else if eq $callee "bridge" -}}
{{- $peers = $policy.plcFrom -}}
{{- else if eq $callee "kafka" -}}
{{- $peers = concat $peers $policy.plantFrom (ternary $policy.kedaFrom list (eq $.Values.autoscaling.mode "keda")) -}}
{{- end -}}
{{- toYaml $peers -}}
{{- end }}

{{/* The port of a URL or of HOST:PORT. */}}
{{- define "linewatch.port" -}}
{{ regexFind ":[0-9]+/?$" . | trimAll ":/" | default (get (dict "http" "80" "https" "443" "rtsp" "554" "rtsps" "322") (regexFind "^[a-z]+" .)) }}
{{- end }}

{{/* The egress rules for one of a workload's `calls`. Takes (list $ WORKLOAD CALLEE). */}}
{{- define "linewatch.egress" -}}
{{- $ := first . -}}
{{- $callee := last . -}}
{{- $v := $.Values -}}
{{- $outside := (index . 1).addresses | default dict -}}
{{- include "linewatch.remember" $ -}}
{{- with get $.workloads $callee -}}
- to:
    - podSelector:
        matchLabels: {{- include "linewatch.selector" (list $ $callee) | nindent 10 }}
  ports: [{port: {{ omit .ports "metrics" "http" | values | first }}, protocol: TCP}]
{{- else -}}
{{- if and (eq $callee "kafka") (eq $v.kafka.mode "strimzi") -}}
- to:
    - podSelector:
        matchLabels: {strimzi.io/cluster: {{ include "linewatch.name" (list $ "kafka") }}}
  ports: [{port: {{ include "linewatch.port" (include "linewatch.brokers" $) }}, protocol: TCP}]
{{- else -}}
{{- $addresses := get (merge (dict "kafka" $v.kafka.brokers "store" (list $v.store.url) "collector" (list $v.settings.otlpUrl)) $outside) $callee | default list -}}
{{- $ports := list -}}
{{- range compact $addresses }}{{ $ports = append $ports (dict "port" (include "linewatch.port" . | int) "protocol" "TCP") }}{{ end -}}
{{- if $ports -}}
- ports: {{ uniq $ports | toJson }}
  {{- with get $v.networkPolicy (printf "%sTo" $callee) }}
  to: {{ toJson . }}
  {{- end }}
{{- end }}
{{- if and (eq $callee "store") $v.store.identity }}
# AWS STS, for IRSA.
- ports: [{port: 443, protocol: TCP}]
# The node's EKS Pod Identity agent.
- to: [{ipBlock: {cidr: 169.254.170.23/32}}]
  ports: [{port: 80, protocol: TCP}]
{{- end }}
{{- end -}}
{{- end -}}
{{- end }}
