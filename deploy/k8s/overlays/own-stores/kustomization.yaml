# For a Qdrant, a Redis and an S3 bucket that you run already. The Secret shapeseek-stores names them.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: shapeseek
resources:
  - ../../services
  - network.yaml
patches:
  - path: indexer.yaml
