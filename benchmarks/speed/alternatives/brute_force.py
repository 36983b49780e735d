"""A sketch's vectors against every view of every model, as one product in NumPy.

It leaves out all else that a search does: encoding the sketch, re-ranking and naming the hits.
"""

from pathlib import Path

import numpy as np

from benchmarks.speed.measuring import milliseconds
from shapeseek import local
from shapeseek.arrays import Floats, Integers
from shapeseek.parameters.contour import CLASSIC
from shapeseek.rpc.channels import open_channel
from shapeseek.v1 import indexer_pb2
from shapeseek.v1.indexer_pb2_grpc import IndexerServiceStub

_VARIANTS = 8  # a sketch is mirrored and turned by quarters
_SEARCHES = 5


def views_a_model(folder: Path) -> int:
    """Count the contour views that the first models of a served library have, on average."""
    connection = local.attach(folder)
    with open_channel(connection.address, token=connection.token) as channel:
        indexer = IndexerServiceStub(channel)
        entries = indexer.ListEntries(indexer_pb2.ListEntriesRequest(page_size=200)).entries
        wanted = indexer_pb2.GetFeaturesRequest(contents=[entry.content for entry in entries])
        stored = indexer.GetFeatures(wanted).features.values()
    return round(np.mean([features.contour.vectors.values.shape[0] for features in stored]))


def measure(models: int, views: int) -> tuple[float, int]:
    """Give the median milliseconds on all cores, and the megabytes. The values do not matter."""
    random = np.random.default_rng(0)
    vectors = np.tile(random.standard_normal((views, CLASSIC.dimensions), np.float32), (models, 1))
    starts = np.arange(models) * views

    def search(sketch: Floats) -> Integers:
        return np.argsort(-np.maximum.reduceat(vectors @ sketch, starts).max(axis=1))[:10]

    sketches = random.standard_normal((_SEARCHES, CLASSIC.dimensions, _VARIANTS), np.float32)
    return np.median(milliseconds(search, sketches)), round(vectors.nbytes / 1e6)
