apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization

images:
  - name: shapeseek
    newName: registry.example.com/shapeseek
    newTag: 0.1.0

configMapGenerator:
  - name: shapeseek
    literals:
      # The preset counts on the first start only, when the library is created.
      - SHAPESEEK_PRESET=full
      - SHAPESEEK_CREATE=1
      # The page's host names besides localhost, with commas between them.
      - SHAPESEEK_ALLOWED_HOSTS=web.shapeseek
      - SHAPESEEK_LOG_FORMAT=json
      - SHAPESEEK_ENCODER=encoder:8471
      - SHAPESEEK_INDEXER=indexer:8471
      - SHAPESEEK_RANKER=ranker:8471

resources:
  - namespace.yaml
  - encoder.yaml
  - indexer.yaml
  - ranker.yaml
  - web.yaml
  - network.yaml

patches:
  - path: common.yaml
    target: {kind: Deployment}
