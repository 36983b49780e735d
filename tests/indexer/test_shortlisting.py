import json
import os
import subprocess
import sys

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
from shapeseek_indexer.shortlisting import HEAD, CoarseKeys, shortlist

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


def coarse(keys, serials, size=None):
    table = RowTable(size or keys[0].shape[1], halved=True)
    for some in (serials[::-3], serials):  # so that they are not in order
        spans = key_spans(table, some, lambda batch: [outline(keys[each]) for each in batch])
    return CoarseKeys(table.blocks, spans)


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
    # The query is rounded too, which only scales one whose numbers are all of a size.
    query = unit_rows(np.random.default_rng(0).choice([-1.0, 1.0], (rows, size)))
    by_row = np.array([(query @ rounded(keys[each]).T).max(axis=1) for each in serials])
    scores = by_row.mean(axis=1) if keep is None else by_row.max(axis=1)

    places = shortlist(coarse(keys, serials), Query(query, keep), 20)

    assert len(set(places)) == 20
    assert scores[places].min() > np.delete(scores, places).max() - 1e-6


@pytest.mark.parametrize("keep", [0.2, None])
def test_the_heads_pass_on_the_model_behind_each_row(monkeypatch, keep):
    monkeypatch.setattr(shortlisting, "_LEAST_FINALISTS", 1)
    keys = library(192)
    query = Query(np.array([keys[3][0], keys[400][-1]]), keep)

    serials = np.arange(CONTENTS)

    places = shortlist(coarse(keys, serials), query, 2, heads=coarse(keys, serials, HEAD))

    assert places.tolist() == [3, 400]


@pytest.mark.parametrize("size", [64, 192, 768])
def test_rounding_the_query_costs_less_than_half_of_what_rounding_the_keys_does(size):
    keys = library(size, most_keys=1)
    query = unit_rows(np.random.default_rng(0).normal(size=(1, size)))
    exact, by_rounded = (np.vstack(each) @ query[0] for each in (keys, list(map(rounded, keys))))

    scores = coarse(keys, np.arange(CONTENTS)).scores(Query(query, 0))

    assert np.std(scores - by_rounded) < 0.5 * np.std(by_rounded - exact)


def test_what_is_added_decides_among_the_finalists_alone():
    keys = library(192)
    order = np.argsort([-(rounded(each) @ keys[3][0]).max() for each in keys])
    bonus = np.zeros(CONTENTS)
    bonus[order[[2, -1]]] = 10

    places = shortlist(
        coarse(keys, np.arange(CONTENTS)), Query(keys[3][:1], 0), 2, addend=bonus.take
    )

    assert set(places) == {3, order[2]}


@pytest.mark.parametrize("size", [4, 64, 192, 768])
def test_the_largest_coarse_products_do_not_overflow(size):
    rows = unit_rows(np.ones((1, size)))

    scores = coarse([rows, -rows], np.arange(2)).scores(Query(rows, 0))

    # All the query's numbers are rounded the same way, to as few as 6 levels.
    assert scores == pytest.approx([1, -1], abs=1 / 12)


def test_a_processor_without_avx2_gets_the_same_scores(tmp_path):
    program = f"from {__name__} import some_scores; print(some_scores())"
    variables = {"NUMBA_CPU_NAME": "generic", "NUMBA_CACHE_DIR": str(tmp_path)}

    run = subprocess.run(
        [sys.executable, "-c", program], env=os.environ | variables, capture_output=True, check=True
    )

    assert json.loads(run.stdout) == pytest.approx(some_scores(), abs=1e-6)


def some_scores():
    keys = library(192)
    return coarse(keys, np.arange(40)).scores(Query(keys[0], 0)).tolist()


def test_among_equal_scores_the_first_places_win():
    assert best_places(np.array([1, 3, 2, 2, 5, 2]), 3).tolist() == [1, 2, 4]
    assert best_places(np.array([1, 3]), 3).tolist() == [0, 1]
