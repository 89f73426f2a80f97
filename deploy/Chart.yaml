apiVersion: v2
name: refloat
description: Finds the root cause of stuck OpenShift GitOps rollouts, keeps incidents, and repairs within a policy.
version: 0.1.0
appVersion: 0.1.0
kubeVersion: ">=1.25.0-0"
