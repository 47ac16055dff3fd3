# A large plant on AWS with cameras outside the cluster. It shows most of the remaining values.
fullnameOverride: hall-2
prefix: hall-2
image:
  repository: registry.example.com/linewatch
  tag: 0.1.0
  digest: sha256:0000000000000000000000000000000000000000000000000000000000000000
  pullPolicy: Always
  pullSecrets: [registry]
stations: {shipped: [rods, books]}
kafka:
  brokers: [kafka.example.com:9094]
  partitions: 48
  tls: {clientSecret: kafka-client}
store: {url: "https://s3.eu-west-1.amazonaws.com", region: eu-west-1, bucket: frames, identity: true}
serviceAccount:
  annotations: {eks.amazonaws.com/role-arn: "arn:aws:iam::111122223333:role/linewatch"}
retention: {frameDays: 1, resultDays: 30, evidenceDays: 365}
settings:
  logLevel: warning
  drainS: 50
  sessionTimeoutS: 30
  stuckAfterS: 600
  inferenceTimeoutS: 20
  maxFrameMb: 16
  maxBacklog: 1000000
  otlpUrl: http://collector.monitoring.svc:4317
capture:
  replicas: 3
  resources: {requests: {cpu: "1"}}
  pod: {priorityClassName: line-critical}
  tls: {secret: capture-tls}
  atTheLine: [line-pc.example.com:50051]
  service:
    type: LoadBalancer
    port: 443
    annotations: {service.beta.kubernetes.io/aws-load-balancer-scheme: internal}
cameras:
  belt:
    source: https://belt.example.com/stream
    station: rods
    resources: {requests: {cpu: "1"}}
cameraPods:
  spoolMb: 20000
  storageClass: fast
  resources: {limits: {memory: 2Gi}}
  pod: {priorityClassName: line-critical}
console:
  enabled: true
  passwordSecret: console-password
  historyMb: 40000
  storageClass: fast
  resources: {limits: {memory: 2Gi}}
  pod: {labels: {tier: front}}
  tlsSecret: console-tls
  service: {type: LoadBalancer, port: 443}
bridge:
  gates: [{camera: on-the-line-pc, deadline_ms: 250, window_ms: 60}]
  mqtt:
    broker: mqtt.example.com:8883
    tls: {caSecret: mqtt-ca, clientSecret: mqtt-client}
  resources: {requests: {cpu: 500m}}
  pod: {priorityClassName: line-critical}
stages:
  detect: {replicas: 4, maxReplicas: 24, workers: 8, pod: {labels: {tier: hot}}}
triton:
  image: registry.example.com/tritonserver:26.10-py3
  target: tensorrt
  replicas: 2
  maxReplicas: 8
  gpuResource: nvidia.com/gpu.shared
  surge: true
  resources: {requests: {cpu: "4"}}
  repositoryResources: {limits: {memory: 1Gi}}
  runtimeClassName: nvidia
  pod:
    nodeSelector: {nvidia.com/gpu.present: "true"}
autoscaling:
  mode: keda
  cpuPercent: 60
  lagFrames: 16
  prometheusUrl: http://prometheus-operated.observability.svc:9090
  queueMs: 10
  scaleDownAfterS: 900
pods:
  labels: {team: quality}
  annotations: {example.com/owner: quality}
  nodeSelector: {kubernetes.io/os: linux}
  tolerations: [{key: line, operator: Exists}]
  affinity:
    nodeAffinity:
      requiredDuringSchedulingIgnoredDuringExecution:
        nodeSelectorTerms: [{matchExpressions: [{key: hall, operator: In, values: ["2"]}]}]
  priorityClassName: line
  spreadOver: [kubernetes.io/hostname]
  user: 20002
  env: [{name: OTEL_TRACES_SAMPLER, value: parentbased_always_off}]
networkPolicy:
  camerasFrom: [{ipBlock: {cidr: 192.0.2.0/24}}]
  metricsFrom: [{namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: observability}}}]
  kafkaTo: [{ipBlock: {cidr: 198.51.100.0/24}}]
  storeTo: [{ipBlock: {cidr: 203.0.113.0/24}}]
  consoleFrom: [{ipBlock: {cidr: 192.0.2.0/24}}]
  camerasTo: [{ipBlock: {cidr: 203.0.113.0/24}}]
  capturesTo: [{ipBlock: {cidr: 203.0.113.0/24}}]
  mqttTo: [{ipBlock: {cidr: 203.0.113.0/24}}]
  extraEgress: [{ports: [{port: 9095, endPort: 9099, protocol: TCP}]}]
monitoring:
  enabled: true
  intervalS: 10
  alerts:
    disabled: [LinewatchDeadLetters]
    silentMinutes: 60
    lagFrames: 1000
    unreadablePercent: 0.5
    verdictS: 0.25
    runbookUrl: https://wiki.example.com/linewatch/runbook
  dashboard: {enabled: true, labels: {dashboards: plant}}
test:
  station: books
  frame: /opt/linewatch/stations/books/demo/2-missing.jpg
  timeoutS: 60
