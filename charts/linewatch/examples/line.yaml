# A whole line on your own Kafka and S3: two cameras, the console, and the PLC's reject gate.
kafka:
  brokers: [kafka.example.com:9093]
  sasl: {username: linewatch, passwordSecret: kafka-user}
store: {url: https://s3.example.com, keysSecret: store-keys}
inference: cpu
cameras:
  gatherer:
    source: rtsp://admin@gatherer.example.com/live
    passwordSecret: gatherer-login
    station: books
    trigger: signal
    tags: {line: "2"}
  table:
    source: watch:/mnt/camera
    station: hulls
    volume: {persistentVolumeClaim: {claimName: smart-camera}}
console:
  enabled: true
  ingress:
    host: console.example.com
    className: traefik
    tlsSecret: console-tls
    annotations: {traefik.ingress.kubernetes.io/router.entrypoints: websecure}
bridge:
  gates: [{camera: gatherer, deadline_ms: 400}]
  modbus: {enabled: true, service: {type: LoadBalancer}}
  mqtt:
    broker: mqtt.example.com:1883
    username: linewatch
    passwordSecret: mqtt-user
    tls: {enabled: false}
networkPolicy:
  consoleFrom: [{namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: traefik}}}]
  plcFrom: [{ipBlock: {cidr: 192.0.2.10/32}}]
monitoring: {enabled: true}
