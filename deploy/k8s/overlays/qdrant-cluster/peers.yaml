apiVersion: v1
kind: Service
metadata:
  name: qdrant-peers
spec:
  clusterIP: None
  publishNotReadyAddresses: true  # a node needs its peers to become ready
  selector: {app.kubernetes.io/name: qdrant}
  ports:
    - {name: peers, port: 6335}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: qdrant
spec:
  selector:
    matchLabels: {app.kubernetes.io/name: qdrant}
  maxUnavailable: 1
---
# Peers agree and copy shards on 6335, and fetch each other's snapshots from 6333.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: qdrant-peers
spec:
  podSelector:
    matchLabels: {app.kubernetes.io/name: qdrant}
  policyTypes: [Ingress, Egress]
  ingress:
    - from:
        - podSelector:
            matchLabels: {app.kubernetes.io/name: qdrant}
      ports: [{port: 6333}, {port: 6335}]
  egress:
    - to:
        - podSelector:
            matchLabels: {app.kubernetes.io/name: qdrant}
      ports: [{port: 6333}, {port: 6335}]
