# The trial's servers, with the models in a KServe InferenceService, and HPAs.
kafka: {mode: trial, partitions: 4}
store: {mode: trial}
inference: kserve
kserve:
  replicas: 2
  maxReplicas: 6
  resources: {requests: {cpu: "2"}}
  pod:
    nodeSelector: {kubernetes.io/arch: amd64}
trial:
  storageClass: fast
  kafka:
    image: registry.example.com/kafka:4.2.1
    storage: 20Gi
    resources: {limits: {memory: 2Gi}}
  minio:
    image: registry.example.com/minio:latest
    storage: 50Gi
    resources: {limits: {memory: 2Gi}}
