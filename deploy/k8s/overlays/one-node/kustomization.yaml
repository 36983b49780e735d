# For a cluster of one node: one replica of each service, and no volume that nodes share.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: shapeseek
resources:
  - ../../services
components:
  - ../../stores
patches:
  - target: {kind: PersistentVolumeClaim, name: files}
    patch: |
      - {op: replace, path: /spec/accessModes, value: [ReadWriteOnce]}
  - target: {kind: HorizontalPodAutoscaler}
    patch: |
      apiVersion: autoscaling/v2
      kind: HorizontalPodAutoscaler
      metadata: {name: every-autoscaler}
      $patch: delete
