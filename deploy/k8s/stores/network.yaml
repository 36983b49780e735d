# Only indexers reach the stores.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: stores-from-indexers
spec:
  podSelector:
    matchExpressions:
      - {key: app.kubernetes.io/name, operator: In, values: [qdrant, redis]}
  policyTypes: [Ingress]
  ingress:
    - from:
        - podSelector:
            matchLabels: {app.kubernetes.io/name: indexer}
      ports: [{port: 6334}, {port: 6379}]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: indexers-to-stores
spec:
  podSelector:
    matchLabels: {app.kubernetes.io/name: indexer}
  policyTypes: [Egress]
  egress:
    - to:
        - podSelector:
            matchExpressions:
              - {key: app.kubernetes.io/name, operator: In, values: [qdrant, redis]}
      ports: [{port: 6334}, {port: 6379}]
