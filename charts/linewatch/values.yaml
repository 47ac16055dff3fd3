# README.md and values.schema.json are made from this file: python -m tests.chart.reference
# Each value has a comment. An `@schema` line narrows it, or marks a map as one value.
# The requests come from the measurements in docs/capacity.md.

# Starts each resource's name. Default: the release's name, with `-linewatch` if it lacks that.
# @schema {"pattern": "^([a-z][a-z0-9-]{0,38}[a-z0-9])?$"}
fullnameOverride: ""
# Starts every topic, group and key. Installations that share a broker or a bucket need their own.
# @schema {"pattern": "^[a-z0-9][a-z0-9-]{0,39}$"}
prefix: linewatch

image:
  # The image that the Containerfile builds. A released chart names the released image.
  repository: localhost/linewatch
  # Default: the chart's appVersion.
  tag: ""
  # Pins the image, whatever the tag.
  # @schema {"pattern": "^(sha256:[0-9a-f]{64})?$"}
  digest: ""
  # For every image.
  # @schema {"enum": ["Always", "IfNotPresent", "Never"]}
  pullPolicy: IfNotPresent
  # The names of Secrets for private registries.
  # @schema {"items": {"type": "string"}}
  pullSecrets: []

stations:
  # Shipped stations to publish. Stations that you `linewatch publish` to the store need no entry.
  # @schema {"items": {"enum": ["hulls", "rods", "books", "workpieces"]}, "uniqueItems": true}
  shipped: [hulls, rods, books, workpieces]
  # Station files to publish, by name. The shipped models are in `/opt/linewatch/stations/NAME/`.
  # @schema {"propertyNames": {"pattern": "^[A-Za-z0-9][A-Za-z0-9_.-]*$"}, "additionalProperties": {"type": "object", "required": ["detect"]}}
  custom: {}

kafka:
  # `external` is your own Kafka, `strimzi` has that operator make one, and `trial` is one unsecured pod.
  # @schema {"enum": ["external", "strimzi", "trial"]}
  mode: external
  # Your brokers, each as HOST:PORT. For KEDA, a name must resolve from other namespaces.
  # @schema {"items": {"type": "string", "pattern": "^[A-Za-z0-9.-]+:[0-9]+$"}}
  brokers: []
  # Of each topic, and so the most replicas a stage. Only Strimzi changes topics that exist.
  # @schema {"minimum": 1}
  partitions: 12
  tls:
    # Use TLS to your brokers.
    enabled: true
    # A Secret with their authority in `ca.crt`. Default: the public authorities.
    caSecret: ""
    # A Secret with our client certificate in `tls.crt` and `tls.key`.
    clientSecret: ""
  sasl:
    # The SASL user on your brokers.
    username: ""
    # A Secret with that user's `password`.
    passwordSecret: ""
    # The SASL mechanism.
    # @schema {"enum": ["SCRAM-SHA-512", "SCRAM-SHA-256", "PLAIN"]}
    mechanism: SCRAM-SHA-512

strimzi:
  # Nodes, each a broker and a controller. Topics have up to 3 replicas.
  # @schema {"minimum": 1}
  replicas: 3
  # Each node's volume.
  storage: 100Gi
  # Default: the cluster's.
  storageClass: ""
  # Of each node.
  # @schema {"$ref": "#/definitions/resources"}
  resources: {requests: {cpu: 500m, memory: 2Gi}, limits: {memory: 2Gi}}
  # The plant's read-only user may use the consumer groups that start with this.
  # @schema {"minLength": 1}
  plantGroupPrefix: plant

store:
  # `external` is your own S3, and `trial` is one MinIO pod.
  # @schema {"enum": ["external", "trial"]}
  mode: external
  # Your store, as `https://HOST[:PORT]` or `http://HOST[:PORT]`.
  # @schema {"pattern": "^(https?://[A-Za-z0-9.-]+(:[0-9]+)?/?)?$"}
  url: ""
  # Made if it is missing.
  # @schema {"minLength": 3}
  bucket: linewatch
  # Default: ask the store.
  region: ""
  # A Secret with `accessKey` and `secretKey`.
  keysSecret: ""
  # Use the pod's AWS identity (IRSA or EKS Pod Identity) and no keys.
  identity: false
  # A Secret with the store's authority in `ca.crt`. Default: the public authorities.
  caSecret: ""

trial:
  # Default: the cluster's.
  storageClass: ""
  kafka:
    # Any image with `java` on its path, and Kafka 4 in `/opt/kafka/libs`.
    image: docker.io/apache/kafka:4.2.1
    # Its volume.
    storage: 5Gi
    # Half of the memory limit is Java's heap.
    # @schema {"$ref": "#/definitions/resources"}
    resources: {requests: {cpu: 100m, memory: 640Mi}, limits: {memory: 1Gi}}
  minio:
    # Any image with `minio` on its path. MinIO's makers publish none any more.
    image: cgr.dev/chainguard/minio:latest
    # Its volume.
    storage: 10Gi
    # Requests and limits.
    # @schema {"$ref": "#/definitions/resources"}
    resources: {requests: {cpu: 100m, memory: 320Mi}, limits: {memory: 1Gi}}

retention:
  # How long frames and work topics are kept.
  # @schema {"minimum": 1}
  frameDays: 3
  # How long results are kept.
  # @schema {"minimum": 1}
  resultDays: 7
  # How long alarms, incidents, dead letters and their pictures are kept.
  # @schema {"minimum": 1}
  evidenceDays: 90

settings:
  # `debug` logs each frame in each stage.
  # @schema {"enum": ["debug", "info", "warning", "error"]}
  logLevel: info
  # Seconds that a stopping pod waits for the frames in hand. The grace period follows from it.
  # @schema {"minimum": 1}
  drainS: 25
  # Seconds until a silent replica loses its work.
  # @schema {"minimum": 1}
  sessionTimeoutS: 15
  # Liveness fails when one step takes more seconds than this.
  # @schema {"minimum": 1}
  stuckAfterS: 300
  # An inference server that takes more seconds than this counts as down.
  # @schema {"minimum": 1}
  inferenceTimeoutS: 60
  # Capture refuses a larger file. It may hold 32 at once, so size its memory to match.
  # @schema {"minimum": 1}
  maxFrameMb: 64
  # Capture pushes back when so many frames wait.
  # @schema {"minimum": 1}
  maxBacklog: 1000
  # Send traces to this OTLP gRPC collector, as `http://HOST:PORT` or `https://HOST:PORT`.
  # @schema {"pattern": "^(https?://[A-Za-z0-9.-]+:[0-9]+)?$"}
  otlpUrl: ""

capture:
  # With more than one, senders must number their own frames.
  # @schema {"minimum": 1}
  replicas: 1
  # Requests and limits.
  # @schema {"$ref": "#/definitions/resources"}
  resources: {requests: {cpu: 125m, memory: 192Mi}, limits: {memory: 2Gi}}
  # Overrides `pods`.
  # @schema {"$ref": "#/properties/pods"}
  pod: {}
  # A Secret with the `token` that senders must show. Default: the chart makes one, and keeps it.
  tokenSecret: ""
  tls:
    # A Secret with `tls.crt`, `tls.key` and `ca.crt`, as cert-manager writes. It turns TLS on.
    secret: ""
    # Also demand a client certificate that `ca.crt` has signed.
    mutual: false
    # A Secret with such a certificate in `tls.crt` and `tls.key`, for the console and the bridge.
    clientSecret: ""
  # Capture services on PCs at the line, each as HOST:PORT, for the console and the bridge to call.
  # @schema {"items": {"type": "string", "pattern": "^[A-Za-z0-9.-]+:[0-9]+$"}}
  atTheLine: []
  service:
    # Any but `ClusterIP` needs TLS, and `networkPolicy.camerasFrom`.
    # @schema {"enum": ["ClusterIP", "NodePort", "LoadBalancer"]}
    type: ClusterIP
    # The port that senders call.
    # @schema {"minimum": 1, "maximum": 65535}
    port: 50051
    # For a cloud's load balancer.
    # @schema {"$ref": "#/definitions/strings"}
    annotations: {}

# Cameras by name, each in a pod of its own, with the keys of a cameras file. Also: `passwordSecret` is a Secret with the URL's `password`, `volume` is any volume source, to be read at `/mnt/camera`, and `resources` and `pod` override `cameraPods`.
# @schema {"maxProperties": 256, "propertyNames": {"pattern": "^[a-z0-9]([a-z0-9-]*[a-z0-9])?$"}, "additionalProperties": {"$ref": "#/definitions/camera"}}
cameras: {}

cameraPods:
  # Each camera's spool. Its volume is a quarter larger, plus 512Mi.
  # @schema {"minimum": 1}
  spoolMb: 2048
  # Default: the cluster's.
  storageClass: ""
  # Requests and limits. Decoding a stream takes more, the more pixels and frames it has.
  # @schema {"$ref": "#/definitions/resources"}
  resources: {requests: {cpu: 250m, memory: 256Mi}, limits: {memory: 1Gi}}
  # Overrides `pods`.
  # @schema {"$ref": "#/properties/pods"}
  pod: {}

console:
  # Run the operator's console, which also publishes the incidents. It needs a volume.
  enabled: false
  # A Secret with its `password`, of 8 characters or more. Default: the chart makes one, and keeps it.
  passwordSecret: ""
  # At this size, the oldest history goes. The volume is a quarter larger, plus 512Mi.
  # @schema {"minimum": 1}
  historyMb: 2000
  # Block storage, as SQLite is not safe on NFS. Default: the cluster's.
  storageClass: ""
  # Requests and limits.
  # @schema {"$ref": "#/definitions/resources"}
  resources: {requests: {cpu: 100m, memory: 256Mi}, limits: {memory: 1Gi}}
  # Overrides `pods`.
  # @schema {"$ref": "#/properties/pods"}
  pod: {}
  # A Secret with `tls.crt` and `tls.key`, for HTTPS in the pod itself.
  tlsSecret: ""
  # Its `type`, `port` and `annotations`. Any type but `ClusterIP` needs `tlsSecret` and `networkPolicy.consoleFrom`.
  # @schema {"$ref": "#/definitions/service"}
  service: {type: ClusterIP, port: 8080, annotations: {}}
  ingress:
    # Make an Ingress with TLS for this host. Name its controller in `networkPolicy.consoleFrom`.
    host: ""
    # Default: the cluster's.
    className: ""
    # A Secret with the host's certificate. Default: the controller's own.
    tlsSecret: ""
    # Such as cert-manager's, or the controller's redirect from HTTP.
    # @schema {"$ref": "#/definitions/strings"}
    annotations: {}

bridge:
  # The PLC's gates, with the keys in `docs/plc.md`. With none, there is no bridge.
  # @schema {"items": {"$ref": "#/definitions/gate"}}
  gates: []
  modbus:
    # Serve Modbus TCP. It needs `networkPolicy.plcFrom`.
    enabled: false
    # Its `type`, `port` and `annotations`.
    # @schema {"$ref": "#/definitions/service"}
    service: {type: ClusterIP, port: 502, annotations: {}}
  mqtt:
    # Your broker, as HOST:PORT. It turns MQTT on.
    # @schema {"pattern": "^([A-Za-z0-9.-]+:[0-9]+)?$"}
    broker: ""
    # The user on that broker.
    username: ""
    # A Secret with that user's `password`.
    passwordSecret: ""
    tls:
      # Use TLS to the broker.
      enabled: true
      # A Secret with its authority in `ca.crt`. Default: the public authorities.
      caSecret: ""
      # A Secret with our client certificate in `tls.crt` and `tls.key`.
      clientSecret: ""
  # Requests and limits.
  # @schema {"$ref": "#/definitions/resources"}
  resources: {requests: {cpu: 100m, memory: 192Mi}, limits: {memory: 512Mi}}
  # Overrides `pods`.
  # @schema {"$ref": "#/properties/pods"}
  pod: {}

# The stages, which all take the same keys. `replicas` is the fewest, and `maxReplicas` the most, where 0 means `kafka.partitions`. `workers` is the frames that a pod has in hand. `pod` overrides `pods`.
# @schema {"propertyNames": {"enum": ["preprocess", "detect", "measure", "quality"]}, "additionalProperties": {"$ref": "#/definitions/stage"}}
stages:
  preprocess:
    replicas: 1
    maxReplicas: 0
    workers: 4
    resources: {requests: {cpu: 250m, memory: 256Mi}, limits: {memory: 1Gi}}
    pod: {}
  detect:
    replicas: 1
    maxReplicas: 0
    workers: 4
    resources: {requests: {cpu: 500m, memory: 384Mi}, limits: {memory: 2Gi}}
    pod: {}
  measure:
    replicas: 1
    maxReplicas: 0
    workers: 4
    resources: {requests: {cpu: 500m, memory: 256Mi}, limits: {memory: 1Gi}}
    pod: {}
  quality:
    replicas: 1
    maxReplicas: 0
    workers: 4
    resources: {requests: {cpu: 250m, memory: 256Mi}, limits: {memory: 1Gi}}
    pod: {}

# What runs the models: `triton` on GPU nodes, a `kserve` InferenceService on CPUs, or the `cpu` of each detect pod.
# @schema {"enum": ["triton", "kserve", "cpu"]}
inference: triton

triton:
  # NVIDIA's stock image. Choose a release that your nodes' driver supports.
  image: nvcr.io/nvidia/tritonserver:26.10-py3
  # `onnxruntime` is FP32 and `tensorrt` FP16. `cpu` needs an image with OpenVINO and NumPy 1.
  # @schema {"enum": ["onnxruntime", "tensorrt", "cpu"]}
  target: onnxruntime
  # The fewest.
  # @schema {"minimum": 1}
  replicas: 1
  # The most.
  # @schema {"minimum": 1}
  maxReplicas: 4
  # What a pod asks one of, unless the target is `cpu`. It also tolerates the taint of this name.
  # @schema {"minLength": 1}
  gpuResource: nvidia.com/gpu
  # Start a new pod before an old one stops. An upgrade then needs a spare GPU, and has no pause.
  surge: false
  # Beside the GPU. Not measured on one.
  # @schema {"$ref": "#/definitions/resources"}
  resources: {requests: {cpu: "1", memory: 4Gi}, limits: {memory: 8Gi}}
  # Of the container that copies models from the store.
  # @schema {"$ref": "#/definitions/resources"}
  repositoryResources: {requests: {cpu: 20m, memory: 128Mi}, limits: {memory: 512Mi}}
  # Such as `nvidia`, where that is not the nodes' default.
  runtimeClassName: ""
  # Overrides `pods`.
  # @schema {"$ref": "#/properties/pods"}
  pod: {}

kserve:
  # The fewest.
  # @schema {"minimum": 1}
  replicas: 1
  # The most. KServe scales them on CPU use.
  # @schema {"minimum": 1}
  maxReplicas: 4
  # Requests and limits. KServe sets a CPU limit of its own unless there is one here.
  # @schema {"$ref": "#/definitions/resources"}
  resources: {requests: {cpu: "1", memory: 1Gi}, limits: {cpu: "4", memory: 2Gi}}
  # A Secret with the `token` that detect shows it. Default: the chart makes one, and keeps it.
  tokenSecret: ""
  # Overrides `pods`.
  # @schema {"$ref": "#/properties/pods"}
  pod: {}

autoscaling:
  # `keda` scales the stages on their lag, `hpa` scales on CPU use, and `none` keeps `replicas`.
  # @schema {"enum": ["hpa", "keda", "none"]}
  mode: hpa
  # An HPA's target, as a share of the CPU request.
  # @schema {"minimum": 1}
  cpuPercent: 80
  # KEDA's target of unfinished frames a replica.
  # @schema {"minimum": 1}
  lagFrames: 8
  # With this, KEDA scales Triton on its queue time. Without it, an HPA does on CPU use.
  # @schema {"pattern": "^(https?://.+)?$"}
  prometheusUrl: ""
  # KEDA's target for a request's mean time in Triton's queue.
  # @schema {"minimum": 1}
  queueMs: 20
  # Seconds that the load must stay low before a pod goes.
  # @schema {"minimum": 0, "maximum": 3600}
  scaleDownAfterS: 300

pods:
  # On every pod.
  # @schema {"$ref": "#/definitions/strings"}
  labels: {}
  # On every pod.
  # @schema {"$ref": "#/definitions/strings"}
  annotations: {}
  # As in a pod.
  # @schema {"$ref": "#/definitions/strings"}
  nodeSelector: {}
  # As in a pod.
  # @schema {"items": {"type": "object"}}
  tolerations: []
  # As in a pod.
  # @schema {"type": "object"}
  affinity: {}
  # As in a pod.
  priorityClassName: ""
  # Each service's replicas are spread over these node labels, where they can be.
  # @schema {"items": {"type": "string"}}
  spreadOver: [kubernetes.io/hostname, topology.kubernetes.io/zone]
  # The user and group. 0 leaves them to the cluster, as OpenShift wants; it never allows root.
  # @schema {"minimum": 0}
  user: 10001
  # More variables for linewatch's containers, such as `OTEL_*`, as in a container's `env`.
  # @schema {"items": {"type": "object", "required": ["name"]}}
  env: []

serviceAccount:
  # Such as the role for `store.identity`. The account has no rights, and no pod mounts its token.
  # @schema {"$ref": "#/definitions/strings"}
  annotations: {}

networkPolicy:
  # Allow only the connections that the services make. The lists below hold NetworkPolicy peers.
  enabled: true
  # Who may call capture and the cameras' pods. Default: the pods of this namespace.
  # @schema {"items": {"type": "object"}}
  camerasFrom: []
  # Who may open the console. Default: the pods of this namespace.
  # @schema {"items": {"type": "object"}}
  consoleFrom: []
  # Who may call the bridge by Modbus.
  # @schema {"items": {"type": "object"}}
  plcFrom: []
  # Who may read the metrics.
  # @schema {"items": {"type": "object"}}
  metricsFrom: [{namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: monitoring}}}]
  # Where KEDA runs, so that it can reach a Strimzi or trial Kafka.
  # @schema {"items": {"type": "object"}}
  kedaFrom: [{namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: keda}}}]
  # Who else may reach a Strimzi or trial Kafka, such as the readers of alarms.
  # @schema {"items": {"type": "object"}}
  plantFrom: []
  # Where your own Kafka is. Default: anywhere, on the ports of `kafka.brokers`.
  # @schema {"items": {"type": "object"}}
  kafkaTo: []
  # Where your own store is. Default: anywhere, on the port of `store.url`.
  # @schema {"items": {"type": "object"}}
  storeTo: []
  # Where the cameras are. Default: anywhere, on the port of each one's URL.
  # @schema {"items": {"type": "object"}}
  camerasTo: []
  # Where the PCs of `capture.atTheLine` are. Default: anywhere, on their ports.
  # @schema {"items": {"type": "object"}}
  capturesTo: []
  # Where the MQTT broker is. Default: anywhere, on its port.
  # @schema {"items": {"type": "object"}}
  mqttTo: []
  # More egress rules, such as for brokers that advertise other ports.
  # @schema {"items": {"type": "object"}}
  extraEgress: []

monitoring:
  # Make a ServiceMonitor and the alerts. It needs the Prometheus Operator.
  enabled: false
  # On both, for your Prometheus to select them by.
  # @schema {"$ref": "#/definitions/strings"}
  labels: {}
  # Seconds between scrapes.
  # @schema {"minimum": 1, "maximum": 30}
  intervalS: 15
  alerts:
    # Alerts to leave out, such as `LinewatchNoFrames` on a line that often stands still.
    # @schema {"items": {"type": "string"}}
    disabled: []
    # Minutes with no frame that are too many.
    # @schema {"minimum": 1}
    silentMinutes: 10
    # Unfinished frames in a stage that are too many.
    # @schema {"minimum": 1}
    lagFrames: 100
    # The share of a station's frames that may be unreadable.
    # @schema {"type": "number", "minimum": 0, "maximum": 100}
    unreadablePercent: 5
    # Seconds within which 99% of verdicts must come.
    # @schema {"type": "number", "exclusiveMinimum": 0}
    verdictS: 1
    # Where your people can read `docs/runbook.md`. Each alert links to its entry.
    runbookUrl: docs/runbook.md
  dashboard:
    # Put a Grafana dashboard in a ConfigMap.
    enabled: false
    # What Grafana's sidecar selects it by.
    # @schema {"$ref": "#/definitions/strings"}
    labels: {grafana_dashboard: "1"}

test:
  # `helm test` sends a bad frame from the camera `helm-test`, and waits for a real alarm.
  enabled: true
  # A published station.
  station: hulls
  # A frame in the image, which that station must fail.
  frame: /opt/linewatch/stations/hulls/demo/3-head-and-waste.jpg
  # A Secret with `tls.crt` and `tls.key`, if `capture.tls.mutual` is on.
  clientSecret: ""
  # Seconds to wait for the alarm.
  # @schema {"minimum": 1}
  timeoutS: 240
