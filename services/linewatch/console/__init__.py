"""What the operator sees: cameras, incidents and trends. It knows nothing of Kafka or the store."""
