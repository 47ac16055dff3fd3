apiVersion: v2
name: linewatch
description: Visual inspection for production lines, as services on Kafka, S3 and Triton.
type: application
version: 0.1.0
appVersion: 0.1.0
# The `sleep` hook, which lets callers move away before a pod stops.
kubeVersion: ">=1.30.0-0"
keywords: [inspection, vision, kafka, triton]
annotations:
  artifacthub.io/license: AGPL-3.0-only
