# What the four Deployments share. None sets replicas, or applying it would undo its autoscaler.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: every-deployment
spec:
  # Callers must have found a new pod in DNS, which may be cached for 30 s, before an old one goes.
  minReadySeconds: 40
  strategy:
    rollingUpdate: {maxSurge: 1, maxUnavailable: 0}
  template:
    metadata:
      labels:
        app.kubernetes.io/component: service
      annotations:
        prometheus.io/scrape: "true"
        prometheus.io/port: "8473"
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      # The sleep below, then up to 25 s for running calls.
      terminationGracePeriodSeconds: 45
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: {type: RuntimeDefault}
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app.kubernetes.io/component: service}
          matchLabelKeys: [app.kubernetes.io/name]
      containers:
        - name: shapeseek
          image: shapeseek
          envFrom:
            - configMapRef: {name: shapeseek}
          env:
            - name: SHAPESEEK_READ_TOKEN
              valueFrom:
                secretKeyRef: {name: shapeseek, key: SHAPESEEK_READ_TOKEN}
            - name: SHAPESEEK_WRITE_TOKEN
              valueFrom:
                secretKeyRef: {name: shapeseek, key: SHAPESEEK_WRITE_TOKEN}
          ports:
            - {name: health, containerPort: 8472}
            - {name: metrics, containerPort: 8473}
          startupProbe:
            grpc: {port: 8472, service: liveness}
            periodSeconds: 2
            timeoutSeconds: 5
            failureThreshold: 90
          livenessProbe:
            grpc: {port: 8472, service: liveness}
            timeoutSeconds: 10
            failureThreshold: 6
          # Serving once warmed up, and no longer when draining.
          readinessProbe:
            grpc: {port: 8472}
            periodSeconds: 5
            timeoutSeconds: 5
          lifecycle:
            # Goes on serving until callers have seen that this pod has left DNS.
            preStop:
              sleep: {seconds: 15}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: cache, mountPath: /cache}
            - {name: tmp, mountPath: /tmp}
      volumes:
        - {name: cache, emptyDir: {}}
        - {name: tmp, emptyDir: {}}
