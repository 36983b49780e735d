# Shapeseek with a Qdrant and a Redis of its own. Set the image and the preset in
# services/kustomization.yaml. See docs/kubernetes.md.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: shapeseek
resources: [services]
components: [stores]
