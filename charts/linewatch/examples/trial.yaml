# A first look: no operator and no GPU. It needs a default StorageClass.
kafka: {mode: trial, partitions: 4}
store: {mode: trial}
inference: cpu
autoscaling: {mode: none}
stages:
  detect:
    workers: 2
    resources: {requests: {memory: 512Mi}}
