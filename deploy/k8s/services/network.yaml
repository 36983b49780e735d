# Nothing goes in or out except by these rules, and those of the stores.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: only-dns
spec:
  podSelector: {}
  policyTypes: [Ingress, Egress]
  egress:
    # To any address: a node's DNS cache is not a pod.
    - ports: [{port: 53, protocol: UDP}, {port: 53, protocol: TCP}]
---
# Each service forwards calls for the others, so any may call any.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: between-services
spec:
  podSelector:
    matchLabels: {app.kubernetes.io/component: service}
  policyTypes: [Ingress, Egress]
  ingress:
    - from:
        - podSelector:
            matchLabels: {app.kubernetes.io/component: service}
      ports: [{port: 8471}]
  egress:
    - to:
        - podSelector:
            matchLabels: {app.kubernetes.io/component: service}
      ports: [{port: 8471}]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: clients
spec:
  podSelector:
    matchExpressions:
      - {key: app.kubernetes.io/name, operator: In, values: [ranker, web]}
  policyTypes: [Ingress]
  ingress:
    - from:
        - namespaceSelector:
            matchLabels: {shapeseek/client: "true"}
      ports: [{port: 8470}, {port: 8471}]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: monitoring
spec:
  podSelector:
    matchLabels: {app.kubernetes.io/component: service}
  policyTypes: [Ingress]
  ingress:
    - from:
        - namespaceSelector:
            matchLabels: {shapeseek/monitoring: "true"}
      ports: [{port: 8473}]
