# The alerts, by name. Each has an entry in docs/runbook.md. <label> stands for that label's value.
{{- $s := include "linewatch.series" . }}
{{- $limits := .Values.monitoring.alerts }}
LinewatchNoFrames:
  expr: >-
    sum(increase(linewatch_frames_total{ {{- $s }},service="capture"}[{{ int $limits.silentMinutes }}m])) == 0
  for: 1m
  severity: critical
  summary: No frame has arrived for {{ int $limits.silentMinutes }} minutes.

LinewatchCameraSilent:
  expr: max by (camera) (linewatch_camera_fault{ {{- $s }},cause="silent"}) == 1
  for: 30s
  severity: critical
  summary: The camera <camera> sends no pictures.

LinewatchCameraImpaired:
  expr: max by (camera, cause) (linewatch_camera_fault{ {{- $s }},cause!="silent"}) == 1
  for: 30s
  severity: critical
  summary: The camera <camera> is <cause>.

LinewatchSpoolFilling:
  expr: >-
    max by (app_kubernetes_io_component)
    (linewatch_spool_bytes{ {{- $s -}} } / (linewatch_spool_limit_bytes{ {{- $s -}} } > 0)) > 0.5
  for: 0m
  severity: warning
  summary: The spool of <app_kubernetes_io_component> is over half full.

LinewatchPartsUnjudged:
  expr: >-
    sum by (camera, reason)
    (increase(linewatch_gate_parts_total{ {{- $s }},reason!~"pass|fail|unreadable"}[5m])) > 2.5
  for: 0m
  severity: warning
  summary: Parts at <camera> are rejected unjudged, as <reason>.

# A stage that is down reports no lag, so no other alert would notice.
LinewatchServiceDown:
  expr: >-
    {{- $or := "" }}
    {{- range $name, $w := include "linewatch.workloads" . | fromYaml }}
    {{- if $w.ports.metrics }}
    {{ $or }}label_replace(absent(up{ {{- $s }},app_kubernetes_io_component="{{ $name }}"} == 1), "service", "{{ $name }}", "", "")
    {{- $or = "or " }}
    {{- end }}
    {{- end }}
  for: 3m
  severity: critical
  summary: No pod of <service> answers.

# Capture's push-back caps the lag, so one that stays level counts too.
LinewatchLagGrowing:
  expr: >-
    sum by (service) (linewatch_lag_frames{ {{- $s -}} }) > {{ int $limits.lagFrames }}
    unless sum by (service) (linewatch_lag_frames{ {{- $s -}} })
    < 0.9 * sum by (service) (linewatch_lag_frames{ {{- $s -}} } offset 2m)
  for: 5m
  severity: warning
  summary: Frames wait for <service>, which is not catching up.

LinewatchDeadLetters:
  expr: sum by (service) (increase(linewatch_dead_letters_total{ {{- $s -}} }[15m])) > 0
  for: 0m
  severity: warning
  summary: The <service> stage has given up on a frame.

LinewatchUnreadableFrames:
  expr: >-
    100 * sum by (station) (rate(linewatch_verdicts_total{ {{- $s }},verdict="unreadable"}[5m]))
    / sum by (station) (rate(linewatch_verdicts_total{ {{- $s -}} }[5m])) > {{ $limits.unreadablePercent }}
  for: 2m
  severity: critical
  summary: Over {{ $limits.unreadablePercent }}% of the frames of <station> cannot be judged.

LinewatchSlowVerdicts:
  expr: >-
    histogram_quantile(0.99, sum by (station, le) (rate(linewatch_verdict_age_seconds_bucket{ {{- $s -}} }[5m])))
    > {{ $limits.verdictS }}
  for: 10m
  severity: warning
  summary: Over 1% of the verdicts of <station> take more than {{ $limits.verdictS }} s.

LinewatchDependencyDown:
  expr: sum by (dependency) (rate(linewatch_outages_total{ {{- $s -}} }[2m])) > 0
  for: 3m
  severity: critical
  summary: Frames are waiting for <dependency>.
