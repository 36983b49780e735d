# Shapeseek, Qdrant and Redis on one server. The secrets come from .env: see docs/kubernetes.md.
name: shapeseek

x-confined: &confined
  restart: unless-stopped
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

services:
  shapeseek:
    <<: *confined
    build: .
    image: shapeseek
    pull_policy: build
    init: true
    environment:
      SHAPESEEK_PRESET: ${SHAPESEEK_PRESET:-full}
      SHAPESEEK_CREATE: "1"
      SHAPESEEK_ALLOWED_HOSTS: ${SHAPESEEK_ALLOWED_HOSTS:-}
      SHAPESEEK_QDRANT: http://qdrant:6334
      SHAPESEEK_REDIS: redis://redis:6379
      SHAPESEEK_FILES: /data/files
      SHAPESEEK_READ_TOKEN: ${SHAPESEEK_READ_TOKEN:?set it in .env}
      SHAPESEEK_WRITE_TOKEN: ${SHAPESEEK_WRITE_TOKEN:?set it in .env}
      SHAPESEEK_QDRANT_API_KEY: ${SHAPESEEK_QDRANT_API_KEY:?set it in .env}
      SHAPESEEK_REDIS_PASSWORD: ${SHAPESEEK_REDIS_PASSWORD:?set it in .env}
      # A backup that is being restored lies here, and /tmp is memory.
      TMPDIR: /cache
    ports:
      - ${PUBLISH_ON:-127.0.0.1}:8470:8470
      - ${PUBLISH_ON:-127.0.0.1}:8471:8471
    networks: [default, stores]
    volumes: ["files:/data", "cache:/cache"]
    depends_on: [qdrant, redis]
    stop_grace_period: 30s
    healthcheck:
      test:
        - CMD
        - python
        - -c
        - |
          import grpc
          from grpc_health.v1 import health_pb2, health_pb2_grpc
          health = health_pb2_grpc.HealthStub(grpc.insecure_channel("127.0.0.1:8472"))
          answer = health.Check(health_pb2.HealthCheckRequest())
          raise SystemExit(answer.status != answer.SERVING)
      start_period: 5m

  qdrant:
    <<: *confined
    image: qdrant/qdrant:v1.18.3-unprivileged
    command: [/qdrant/qdrant]
    environment:
      QDRANT__SERVICE__API_KEY: ${SHAPESEEK_QDRANT_API_KEY:?set it in .env}
      QDRANT__TELEMETRY_DISABLED: "true"
      QDRANT__STORAGE__SNAPSHOTS_PATH: /qdrant/storage/snapshots
      QDRANT_INIT_FILE_PATH: /tmp/initialized
    networks: [stores]
    volumes: ["qdrant:/qdrant/storage"]

  redis:
    <<: *confined
    image: redis:7.2
    user: "999:999"
    command:
      - redis-server
      - --dir /data
      - --appendonly yes
      - --appendfsync always
      - --maxmemory-policy noeviction
      - --requirepass
      - ${SHAPESEEK_REDIS_PASSWORD:?set it in .env}
    networks: [stores]
    volumes: ["redis:/data"]

networks:
  stores:
    internal: true

volumes:
  cache:
  files:
  qdrant:
  redis:
