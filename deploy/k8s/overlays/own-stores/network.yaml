# Indexers may call any address. Narrow this to those of your stores.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: indexers-to-stores
spec:
  podSelector:
    matchLabels: {app.kubernetes.io/name: indexer}
  policyTypes: [Egress]
  egress:
    - {}
