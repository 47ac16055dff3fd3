"""The stages as services: Kafka, the store, gRPC and remote inference."""
