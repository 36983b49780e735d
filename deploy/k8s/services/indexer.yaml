apiVersion: apps/v1
kind: Deployment
metadata:
  name: indexer
spec:
  selector:
    matchLabels: {app.kubernetes.io/name: indexer}
  template:
    metadata:
      labels: {app.kubernetes.io/name: indexer}
    spec:
      containers:
        - name: shapeseek
          args: [serve, indexer]
          ports:
            - {name: grpc, containerPort: 8471}
          resources:
            requests: {cpu: 500m, memory: 512Mi}
            limits: {cpu: "2", memory: 8Gi}  # holds the views of 100,000 models
---
apiVersion: v1
kind: Service
metadata:
  name: indexer
spec:
  clusterIP: None  # so that callers see every pod, and spread their calls
  selector: {app.kubernetes.io/name: indexer}
  ports:
    - {name: grpc, port: 8471}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: indexer
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: indexer}
  minReplicas: 2
  maxReplicas: 6
  metrics:
    - type: Resource
      resource:
        name: cpu
        target: {type: Utilization, averageUtilization: 70}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: indexer
spec:
  selector:
    matchLabels: {app.kubernetes.io/name: indexer}
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
