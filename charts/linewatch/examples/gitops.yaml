# For Argo CD and others that run `helm template`: the chart makes no Secret and no Job, and
# stations come only from the store. The cluster has its own network policies and a service mesh
# that encrypts.
stations: {shipped: []}
kafka:
  brokers: [kafka-bootstrap.kafka.svc:9092]
  tls: {enabled: false}
  sasl: {username: linewatch, passwordSecret: kafka-user, mechanism: SCRAM-SHA-256}
store: {url: "http://s3.storage.svc", keysSecret: store-keys}
capture: {tokenSecret: capture-token}
inference: kserve
kserve: {tokenSecret: inference-token}
autoscaling: {mode: keda}
networkPolicy: {enabled: false}
test: {enabled: false}
