import numpy as np
import pytest

from shapeseek.arrays import unit_rows
from shapeseek.v1.features_pb2 import ViewVectors
from shapeseek.wire import pack_vectors, unpack_vectors
from shapeseek_indexer import shortlisting
from shapeseek_indexer.alignment import Query
from shapeseek_indexer.columns import RowTable
from shapeseek_indexer.outlines import key_spans, outline_of
from shapeseek_indexer.serials import best_places
from shapeseek_indexer.shortlisting import shortlist

CONTENTS = 500


def library(size, most_keys=5):
    """Give the keys of each content, alike as the views of a model are."""
    random = np.random.default_rng(size)
    centres, counts = (
        random.normal(size=(CONTENTS, size)),
        random.integers(most_keys, size=CONTENTS),
    )
    noises = (random.normal(size=(count + 1, size)) for count in counts)
    return [unit_rows(centre + noise) for centre, noise in zip(centres, noises, strict=True)]


def outline(keys):
    return outline_of(ViewVectors(keys=pack_vectors(keys)))


def coarse(keys, serials):
    table = RowTable(keys[0].shape[1], halved=True)
    for some in (serials[::-3], serials):  # so that they are not in order
        spans = key_spans(table, some, lambda serial: outline(keys[serial]))
    return table.blocks, spans


def rounded(keys):
    """Read an outline as storage.proto says."""
    stored = outline(keys)
    values = np.frombuffer(stored.keys, np.uint8).reshape(len(keys), -1)
    levels = np.hstack([values & 15, values >> 4])[:, : keys.shape[1]] - 8.0
    return levels * np.frombuffer(stored.key_scales, "<f4")[:, None]


@pytest.mark.parametrize("size", [1, 7, 192])
def test_a_coarse_number_is_within_half_a_level(size):
    keys = unpack_vectors(pack_vectors(np.vstack(library(size))))

    errors = np.abs(rounded(keys) - keys)

    assert (errors <= 0.501 * np.abs(keys).max(axis=1, keepdims=True) / 7).all()


@pytest.mark.parametrize(("size", "most_keys"), [(63, 5), (768, 5), (130, 1)])
@pytest.mark.parametrize(("rows", "keep"), [(1, 0), (2, 0), (5, 0), (1, None), (5, None)])
def test_the_shortlist_is_the_best_by_plain_max_sim(size, most_keys, rows, keep):
    keys, serials = library(size, most_keys), np.arange(1, CONTENTS, 2)
    query = unit_rows(np.random.default_rng(0).normal(size=(rows, size)))
    by_row = np.array([(query @ rounded(keys[each]).T).max(axis=1) for each in serials])
    scores = by_row.mean(axis=1) if keep is None else by_row.max(axis=1)

    places = shortlist(*coarse(keys, serials), Query(query, keep), 20, by_heads=False)

    assert len(set(places)) == 20
    # The query is rounded too, so a near tie may go either way.
    assert scores[places].min() > np.delete(scores, places).max() - 0.002


@pytest.mark.parametrize("keep", [0.2, None])
def test_the_heads_pass_on_the_model_behind_each_row(monkeypatch, keep):
    monkeypatch.setattr(shortlisting, "_LEAST_FINALISTS", 1)
    keys = library(192)
    query = Query(np.array([keys[3][0], keys[400][-1]]), keep)

    places = shortlist(*coarse(keys, np.arange(CONTENTS)), query, 2, by_heads=True)

    assert places.tolist() == [3, 400]


def test_among_equal_scores_the_first_places_win():
    assert best_places(np.array([1, 3, 2, 2, 5, 2]), 3).tolist() == [1, 2, 4]
    assert best_places(np.array([1, 3]), 3).tolist() == [0, 1]
