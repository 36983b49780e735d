apiVersion: apps/v1
kind: Deployment
metadata:
  name: indexer
spec:
  template:
    spec:
      containers:
        - name: shapeseek
          envFrom:
            - configMapRef: {name: shapeseek}
            # Whatever else the stores need, such as their passwords and the AWS_ variables.
            - secretRef: {name: shapeseek-stores}
          # Named, so that a pod does not start without them and keep a library of its own.
          env:
            - name: SHAPESEEK_QDRANT
              valueFrom:
                secretKeyRef: {name: shapeseek-stores, key: SHAPESEEK_QDRANT}
            - name: SHAPESEEK_REDIS
              valueFrom:
                secretKeyRef: {name: shapeseek-stores, key: SHAPESEEK_REDIS}
            - name: SHAPESEEK_FILES
              valueFrom:
                secretKeyRef: {name: shapeseek-stores, key: SHAPESEEK_FILES}
