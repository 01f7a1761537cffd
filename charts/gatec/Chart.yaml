apiVersion: v2
name: gatec
description: Enforce commitments on the tool calls of AI coding agents in pods
type: application
version: 0.1.0
appVersion: 0.1.0
# Native sidecars, and match conditions on webhooks.
kubeVersion: ">=1.30.0-0"
