{{/* The NetworkPolicy peers that may call a workload. */}}
{{- define "linewatch.callers" -}}
{{- $ := first . -}}
{{- $callee := last . -}}
{{- $policy := $.Values.networkPolicy -}}
{{- $peers := list -}}
{{- range $name, $w := include "linewatch.workloads" $ | fromYaml -}}
{{- if has $callee $w.calls -}}
{{- $labels := include "linewatch.selector" (list $ $name) | fromYaml -}}
{{- $peers = append $peers (dict "podSelector" (dict "matchLabels" $labels)) -}}
{{- end -}}
{{- end -}}
{{- if eq $callee "capture" -}}
{{- $peers = concat $peers ($policy.camerasFrom | default (list (dict "podSelector" dict))) -}}
{{- else if eq $callee "kafka" -}}
{{- $peers = concat $peers $policy.plantFrom (ternary $policy.kedaFrom list (eq $.Values.autoscaling.mode "keda")) -}}
{{- end -}}
{{- toYaml $peers -}}
{{- end }}

{{/* The port of a URL or of HOST:PORT. */}}
{{- define "linewatch.port" -}}
{{ regexFind ":[0-9]+/?$" . | trimAll ":/" | default (ternary "443" "80" (hasPrefix "https:" .)) }}
{{- end }}

{{/* The egress rules for one of a workload's `calls`. */}}
{{- define "linewatch.egress" -}}
{{- $ := first . -}}
{{- $callee := last . -}}
{{- $v := $.Values -}}
{{- with get (include "linewatch.workloads" $ | fromYaml) $callee -}}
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
{{- $addresses := get (dict "kafka" $v.kafka.brokers "store" (list $v.store.url) "collector" (list $v.settings.otlpUrl)) $callee -}}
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
