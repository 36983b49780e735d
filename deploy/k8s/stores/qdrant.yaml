apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: qdrant
spec:
  serviceName: qdrant
  selector:
    matchLabels: {app.kubernetes.io/name: qdrant}
  template:
    metadata:
      labels: {app.kubernetes.io/name: qdrant}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 1000
        runAsGroup: 1000
        fsGroup: 1000
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: qdrant
          image: qdrant/qdrant:v1.18.3-unprivileged
          command: [/qdrant/qdrant]
          env:
            - name: QDRANT__SERVICE__API_KEY
              valueFrom:
                secretKeyRef: {name: shapeseek, key: SHAPESEEK_QDRANT_API_KEY}
            - {name: QDRANT__TELEMETRY_DISABLED, value: "true"}
            # By default these two lie on the read-only root.
            - {name: QDRANT__STORAGE__SNAPSHOTS_PATH, value: /qdrant/storage/snapshots}
            - {name: QDRANT_INIT_FILE_PATH, value: /tmp/initialized}
          ports:
            - {name: http, containerPort: 6333}
            - {name: grpc, containerPort: 6334}
          # No liveness probe: the port opens only when the collections are loaded, however long.
          readinessProbe:
            httpGet: {path: /readyz, port: 6333}
            periodSeconds: 5
            timeoutSeconds: 5
          resources:
            requests: {cpu: "1", memory: 2Gi}
            limits: {memory: 6Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: data, mountPath: /qdrant/storage}
            - {name: tmp, mountPath: /tmp}
      volumes:
        - {name: tmp, emptyDir: {}}
  volumeClaimTemplates:
    - metadata:
        name: data
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 20Gi}
---
apiVersion: v1
kind: Service
metadata:
  name: qdrant
spec:
  selector: {app.kubernetes.io/name: qdrant}
  ports:
    - {name: grpc, port: 6334}
