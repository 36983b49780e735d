apiVersion: apps/v1
kind: Deployment
metadata:
  name: ranker
spec:
  selector:
    matchLabels: {app.kubernetes.io/name: ranker}
  template:
    metadata:
      labels: {app.kubernetes.io/name: ranker}
    spec:
      containers:
        - name: shapeseek
          args: [serve, ranker]
          ports:
            - {name: grpc, containerPort: 8471}
          resources:
            requests: {cpu: 500m, memory: 768Mi}
            limits: {cpu: "2", memory: 2Gi}
---
apiVersion: v1
kind: Service
metadata:
  name: ranker
spec:
  clusterIP: None  # so that callers see every pod, and spread their calls
  selector: {app.kubernetes.io/name: ranker}
  ports:
    - {name: grpc, port: 8471}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: ranker
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: ranker}
  minReplicas: 2
  maxReplicas: 8
  metrics:
    - type: Resource
      resource:
        name: cpu
        target: {type: Utilization, averageUtilization: 70}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: ranker
spec:
  selector:
    matchLabels: {app.kubernetes.io/name: ranker}
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
