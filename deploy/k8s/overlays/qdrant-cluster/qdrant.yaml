apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: qdrant
spec:
  replicas: 3
  serviceName: qdrant-peers
  # After an outage a node is not ready without its peers, so it cannot be waited for.
  podManagementPolicy: Parallel
  template:
    spec:
      affinity:
        podAntiAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            - topologyKey: kubernetes.io/hostname
              labelSelector:
                matchLabels: {app.kubernetes.io/name: qdrant}
      containers:
        - name: qdrant
          env:
            - name: POD_NAME
              valueFrom:
                fieldRef: {fieldPath: metadata.name}
            # The node whose own address is the bootstrap address founds the cluster.
            - {name: QDRANT_URI, value: "http://$(POD_NAME).qdrant-peers:6335"}
            - {name: QDRANT_BOOTSTRAP, value: "http://qdrant-0.qdrant-peers:6335"}
            - {name: QDRANT__CLUSTER__ENABLED, value: "true"}
            - {name: QDRANT__SERVICE__ENFORCE_INTERNAL_AUTH, value: "true"}
            - {name: QDRANT__STORAGE__COLLECTION__SHARD_NUMBER, value: "6"}
            - {name: QDRANT__STORAGE__COLLECTION__REPLICATION_FACTOR, value: "2"}
          ports:
            - {name: peers, containerPort: 6335}
