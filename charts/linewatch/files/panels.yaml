# The dashboard's panels, three to a row. `only` names a kind of inference.
{{- $s := include "linewatch.series" . }}
- title: Verdicts a second
  expr: sum by (station, verdict) (rate(linewatch_verdicts_total{ {{- $s -}} }[$__rate_interval]))
  legend: <station> <verdict>
  unit: short
- title: Alarms a minute
  expr: 60 * sum by (station, kind) (rate(linewatch_alarms_total{ {{- $s -}} }[$__rate_interval]))
  legend: <station> <kind>
  unit: short
- title: Capture to verdict, 99th percentile
  expr: histogram_quantile(0.99, sum by (station, le) (rate(linewatch_verdict_age_seconds_bucket{ {{- $s -}} }[$__rate_interval])))
  legend: <station>
  unit: s
- title: Frames a second
  expr: sum by (service) (rate(linewatch_frames_total{ {{- $s -}} }[$__rate_interval]))
  legend: <service>
  unit: short
- title: Unfinished frames
  expr: sum by (service) (linewatch_lag_frames{ {{- $s -}} })
  legend: <service>
  unit: short
- title: Time on a frame, 99th percentile
  expr: histogram_quantile(0.99, sum by (service, le) (rate(linewatch_stage_seconds_bucket{ {{- $s -}} }[$__rate_interval])))
  legend: <service>
  unit: s
- title: Dead letters
  expr: sum by (service) (increase(linewatch_dead_letters_total{ {{- $s -}} }[$__rate_interval]))
  legend: <service>
  unit: short
- title: Attempts a second that a dependency failed
  expr: sum by (dependency) (rate(linewatch_outages_total{ {{- $s -}} }[$__rate_interval]))
  legend: <dependency>
  unit: short
- title: Calls refused a second
  expr: sum by (code) (rate(linewatch_refusals_total{ {{- $s -}} }[$__rate_interval]))
  legend: <code>
  unit: short
- title: Frames a second, by camera
  expr: sum by (camera) (rate(linewatch_camera_frames_total{ {{- $s -}} }[$__rate_interval]))
  legend: <camera>
  unit: short
- title: Spooled
  expr: sum by (app_kubernetes_io_component) (linewatch_spool_bytes{ {{- $s -}} })
  legend: <app_kubernetes_io_component>
  unit: bytes
- title: Verdicts a second to the PLC
  expr: sum by (camera, reason) (rate(linewatch_gate_parts_total{ {{- $s -}} }[$__rate_interval]))
  legend: <camera> <reason>
  unit: short
- title: Pods that answer
  expr: sum by (app_kubernetes_io_component) (up{ {{- $s -}} })
  legend: <app_kubernetes_io_component>
  unit: short
- title: Cores in use
  expr: sum by (app_kubernetes_io_component) (rate(process_cpu_seconds_total{ {{- $s -}} }[$__rate_interval]))
  legend: <app_kubernetes_io_component>
  unit: short
- title: Memory of the largest pod
  expr: max by (app_kubernetes_io_component) (process_resident_memory_bytes{ {{- $s -}} })
  legend: <app_kubernetes_io_component>
  unit: bytes
- title: Triton's requests a second
  only: triton
  expr: sum by (pod) (rate(nv_inference_request_success{ {{- $s -}} }[$__rate_interval]))
  legend: <pod>
  unit: short
- title: Triton's mean queue time
  only: triton
  expr: >-
    sum by (model) (rate(nv_inference_queue_duration_us{ {{- $s -}} }[$__rate_interval]))
    / sum by (model) (rate(nv_inference_request_success{ {{- $s -}} }[$__rate_interval]))
  legend: <model>
  unit: µs
- title: Triton's mean batch
  only: triton
  expr: >-
    sum by (model) (rate(nv_inference_count{ {{- $s -}} }[$__rate_interval]))
    / sum by (model) (rate(nv_inference_exec_count{ {{- $s -}} }[$__rate_interval]))
  legend: <model>
  unit: short
