# Three Qdrant nodes. Each collection has six shards, and each shard is on two of them.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: shapeseek
resources:
  - ../../services
  - peers.yaml
components:
  - ../../stores
patches:
  - path: qdrant.yaml
