"""What a server measures about itself, for Prometheus. Clients never import this."""

import logging
from contextlib import AbstractContextManager
from functools import cache

from prometheus_client import Histogram

# A line for each call. The `fields` of a record become keys of the JSON log.
CALL_LOG = logging.getLogger("shapeseek.calls")

SECONDS_BUCKETS = (
    *(0.0005, 0.001, 0.0025, 0.005, 0.01, 0.015, 0.025, 0.05, 0.075, 0.1, 0.15, 0.25, 0.5),
    *(1, 2.5, 5, 15, 60, 300),
)

_STAGE_SECONDS = Histogram(
    "shapeseek_stage_seconds", "Time in one stage of a call.", ["stage"], buckets=SECONDS_BUCKETS
)


def stage(name: str) -> AbstractContextManager[object]:
    """Time a `with` block as the stage `name`, such as "ranker.align".

    What is timed in a worker process is not reported, so wrap the call to the worker.
    """
    return _histogram_of(name).time()


@cache
def _histogram_of(name: str) -> Histogram:
    return _STAGE_SECONDS.labels(name)
