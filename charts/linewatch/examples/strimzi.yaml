# Strimzi makes Kafka, its topics, and a user for each service. A station comes from these values.
kafka: {mode: strimzi, partitions: 6}
strimzi:
  replicas: 5
  storage: 200Gi
  storageClass: fast
  resources: {requests: {memory: 4Gi}, limits: {memory: 4Gi}}
  plantGroupPrefix: mes
store: {url: "http://s3.example.com:9000", keysSecret: store-keys}
stations:
  shipped: [hulls, books]
  custom:
    pellets:
      detect:
        model: /opt/linewatch/stations/rods/detector.onnx
        classes: [rod]
      measure:
        mm_per_px: 0.2
        counts: [{max: 5}]
capture:
  tls: {secret: capture-tls, mutual: true, clientSecret: sender-tls}
test: {clientSecret: sender-tls}
cameras:
  drop-box:
    source: watch:/mnt/camera
    station: hulls
    volume: {persistentVolumeClaim: {claimName: smart-camera}}
console: {enabled: true}
bridge:
  gates: [{camera: drop-box, deadline_ms: 2000}]
  modbus: {enabled: true}
autoscaling:
  mode: keda
  prometheusUrl: http://prometheus-operated.monitoring.svc:9090
networkPolicy:
  plantFrom: [{namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: mes}}}]
  plcFrom: [{namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: mes}}}]
  kedaFrom: [{namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: autoscaling}}}]
monitoring:
  enabled: true
  dashboard: {enabled: true}
