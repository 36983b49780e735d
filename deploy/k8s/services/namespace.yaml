apiVersion: v1
kind: Namespace
metadata:
  name: shapeseek
  labels:
    pod-security.kubernetes.io/enforce: restricted
    # Only pods are refused. This makes kubectl say so of a Deployment or a StatefulSet.
    pod-security.kubernetes.io/warn: restricted
