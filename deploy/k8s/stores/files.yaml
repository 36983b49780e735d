# Thumbnails, uploaded originals and vocabularies. Indexers on any node mount it.
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: files
spec:
  # Name a storageClassName here unless the default class can be shared, as NFS can.
  accessModes: [ReadWriteMany]
  resources:
    requests: {storage: 100Gi}
