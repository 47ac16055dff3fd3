# Your own Kafka and S3, Triton on GPU nodes, KEDA and the Prometheus Operator.
kafka:
  brokers: [kafka-0.example.com:9093, kafka-1.example.com:9093]
  tls: {caSecret: kafka-ca}
  sasl: {username: linewatch, passwordSecret: kafka-user}
store:
  url: https://s3.example.com
  keysSecret: store-keys
  caSecret: store-ca
capture:
  tokenSecret: capture-token
  tls: {secret: capture-tls}
console: {enabled: true}
stages:
  preprocess: {replicas: 2}
  detect: {replicas: 2}
  measure: {replicas: 2}
  quality: {replicas: 2}
autoscaling:
  mode: keda
  prometheusUrl: http://prometheus-operated.monitoring.svc:9090
monitoring:
  enabled: true
  labels: {release: kube-prometheus-stack}
  dashboard: {enabled: true}
