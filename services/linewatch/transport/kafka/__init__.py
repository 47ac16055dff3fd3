"""Kafka: clients, topics, the stages' loop, and what it may commit."""
