# A first look: no operator and no GPU. It needs a default StorageClass.
kafka: {mode: trial, partitions: 4}
store: {mode: trial}
inference: cpu
autoscaling: {mode: none}
console: {enabled: true}
stages:
  detect:
    workers: 2
    resources: {requests: {memory: 512Mi}}
