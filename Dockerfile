# One image for all the services. See docs/kubernetes.md.

FROM python:3.14-slim AS base
ENV PATH=/opt/shapeseek/bin:$PATH XDG_CACHE_HOME=/opt/shapeseek/cache

FROM base AS build
WORKDIR /source
COPY . .
RUN python -m venv /opt/shapeseek \
 && pip install --no-cache-dir --constraint constraints.txt ".[s3]"
# The preset full needs SigLIP. The download stays in this stage; only its graphs go on.
ARG WEIGHTS=yes
RUN [ "$WEIGHTS" = no ] || HF_HOME=/tmp/download python -c "\
from shapeseek.parameters.semantic import FULL; \
from shapeseek_encoder.semantic.weights import ensure_weights; \
ensure_weights(FULL)"

FROM base
RUN useradd --uid 10001 --user-group --home-dir /tmp shapeseek \
 && install --directory --owner shapeseek --group shapeseek /cache /data
COPY --from=build /opt/shapeseek /opt/shapeseek
# Only /data, /cache and /tmp are written. Without a token, serve refuses these addresses.
ENV XDG_DATA_HOME=/data \
    ORT_DISABLE_TELEMETRY=1 \
    NUMBA_CACHE_DIR=/cache \
    SHAPESEEK_WEB_LISTEN=0.0.0.0:8470 \
    SHAPESEEK_LISTEN=0.0.0.0:8471 \
    SHAPESEEK_HEALTH_LISTEN=0.0.0.0:8472 \
    SHAPESEEK_METRICS_LISTEN=0.0.0.0:8473
USER 10001:10001
EXPOSE 8470 8471
ENTRYPOINT ["shapeseek"]
CMD ["serve"]
