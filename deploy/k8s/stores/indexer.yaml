apiVersion: apps/v1
kind: Deployment
metadata:
  name: indexer
spec:
  template:
    spec:
      containers:
        - name: shapeseek
          env:
            - {name: SHAPESEEK_QDRANT, value: "http://qdrant:6334"}
            - {name: SHAPESEEK_REDIS, value: "redis://redis:6379"}
            - {name: SHAPESEEK_FILES, value: /data}
            - name: SHAPESEEK_QDRANT_API_KEY
              valueFrom:
                secretKeyRef: {name: shapeseek, key: SHAPESEEK_QDRANT_API_KEY}
            - name: SHAPESEEK_REDIS_PASSWORD
              valueFrom:
                secretKeyRef: {name: shapeseek, key: SHAPESEEK_REDIS_PASSWORD}
          volumeMounts:
            - {name: files, mountPath: /data}
      volumes:
        - name: files
          persistentVolumeClaim: {claimName: files}
