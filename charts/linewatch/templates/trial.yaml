{{- if eq .Values.kafka.mode "trial" }}
---
apiVersion: v1
kind: ConfigMap
metadata: {{- include "linewatch.metadata" (list . "kafka") | nindent 2 }}
data:
  server.properties: |
    process.roles=broker,controller
    node.id=1
    controller.quorum.voters=1@127.0.0.1:9093
    controller.listener.names=CONTROLLER
    listeners=PLAINTEXT://0.0.0.0:9092,CONTROLLER://127.0.0.1:9093
    advertised.listeners=PLAINTEXT://{{ include "linewatch.brokers" . }}
    log.dirs=/var/lib/trial/kafka
    auto.create.topics.enable=false
    offsets.topic.replication.factor=1
    offsets.topic.num.partitions=1
    transaction.state.log.replication.factor=1
    group.initial.rebalance.delay.ms=0
    log.cleaner.dedupe.buffer.size=16777216
{{- end }}
