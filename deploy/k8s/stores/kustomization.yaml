# One Qdrant, one Redis and a volume for files, and the indexer's way to them.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources:
  - qdrant.yaml
  - redis.yaml
  - files.yaml
  - network.yaml
patches:
  - path: indexer.yaml
