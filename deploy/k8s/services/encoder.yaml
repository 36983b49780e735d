apiVersion: apps/v1
kind: Deployment
metadata:
  name: encoder
spec:
  selector:
    matchLabels: {app.kubernetes.io/name: encoder}
  template:
    metadata:
      labels: {app.kubernetes.io/name: encoder}
    spec:
      containers:
        - name: shapeseek
          args: [serve, encoder]
          ports:
            - {name: grpc, containerPort: 8471}
          resources:
            requests: {cpu: "1", memory: 3Gi}
            limits: {cpu: "2", memory: 6Gi}
---
apiVersion: v1
kind: Service
metadata:
  name: encoder
spec:
  clusterIP: None  # so that callers see every pod, and spread their calls
  selector: {app.kubernetes.io/name: encoder}
  ports:
    - {name: grpc, port: 8471}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: encoder
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: encoder}
  minReplicas: 2
  maxReplicas: 16
  metrics:
    - type: Resource
      resource:
        name: cpu
        target: {type: Utilization, averageUtilization: 70}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: encoder
spec:
  selector:
    matchLabels: {app.kubernetes.io/name: encoder}
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
