"""What every adapter must do, run on the embedded stores and on the servers."""

import numpy as np
import pytest

from shapeseek_indexer.identifiers import new_id

SPACE, OTHER_SPACE = new_id(0), new_id(1)
A, B, C = new_id(2), new_id(3), new_id(4)
ALL_BYTES = bytes(range(256))


def commit(catalogue, since, **records):
    assert catalogue.commit(since, records)
    return catalogue.changes(since).revision


def test_the_catalogue_gives_what_changed_since_a_revision(stores):
    catalogue = stores.catalogue
    assert catalogue.changes("")[:2] == ("", {})
    first = commit(catalogue, "", a=b"1", b=ALL_BYTES, c=b"3")
    second = commit(catalogue, first, a=b"", c=b"4")
    third = commit(catalogue, second, c=b"5")

    assert catalogue.changes(first) == (third, {"a": b"", "c": b"5"}, False)
    assert catalogue.changes(third) == (third, {}, False)
    assert catalogue.changes("") == (third, {"b": ALL_BYTES, "c": b"5"}, True)


def test_a_commit_on_a_stale_revision_changes_nothing(stores):
    first = commit(stores.catalogue, "", a=b"1")
    second = commit(stores.catalogue, first, a=b"2")

    assert not stores.catalogue.commit(first, {"a": b"3"})
    assert not stores.catalogue.commit("", {"a": b"3"})
    assert stores.catalogue.changes("") == (second, {"a": b"2"}, True)


@pytest.mark.parametrize("lost", ["1-1", "7-1"])
def test_a_revision_from_another_history_gets_the_whole_catalogue(stores, lost):
    head = commit(stores.catalogue, commit(stores.catalogue, "", a=b"1"), b=b"2")

    assert stores.catalogue.changes(lost) == (head, {"a": b"1", "b": b"2"}, True)


def test_a_reader_far_behind_gets_the_whole_catalogue(stores, monkeypatch):
    for adapter in ("sqlite", "redis"):
        monkeypatch.setattr(f"shapeseek_indexer.stores.{adapter}.KEPT_COMMITS", 3)
    first = revision = commit(stores.catalogue, "", gone=b"1")
    for _ in range(3):
        revision = commit(stores.catalogue, revision, gone=b"", kept=b"2")

    assert stores.catalogue.changes(first) == (revision, {"kept": b"2"}, True)


def test_postings_are_read_back_in_the_order_they_were_appended(stores):
    for _ in range(10):
        stores.postings.append(SPACE, {1: ALL_BYTES, 70_000: b"\0"})
    stores.postings.append(OTHER_SPACE, {1: b"other"})

    assert stores.postings.read(SPACE, [70_000, 2, 1]) == [b"\0" * 10, b"", ALL_BYTES * 10]
    assert stores.postings.terms(SPACE) == {1, 70_000}


def test_a_list_can_be_shortened_and_appended_to_again(stores):
    stores.postings.append(SPACE, {1: ALL_BYTES * 10, 2: b"gone"})

    stores.postings.shorten(SPACE, 1, lambda data: data[256:])
    stores.postings.shorten(SPACE, 2, lambda data: b"")
    stores.postings.append(SPACE, {1: b"end"})

    assert stores.postings.read(SPACE, [1, 2]) == [ALL_BYTES * 9 + b"end", b""]
    assert stores.postings.terms(SPACE) == {1}


def test_features_are_read_by_channel(stores):
    stores.features.put(SPACE, {A: {"contour": ALL_BYTES * 100, "words": b"a"}})
    stores.features.put(SPACE, {B: {"words": b"b"}})

    assert stores.features.get(SPACE, [A, B, C], "contour") == {A: ALL_BYTES * 100}
    assert stores.features.get(SPACE, [B], "words") == {B: b"b"}
    stores.features.delete(SPACE, [A, C])
    assert stores.features.contents(SPACE) == {B}


@pytest.mark.parametrize("alternatives", [1, 3])
def test_vectors_are_ranked_by_the_max_sim_of_the_best_alternative(stores, alternatives):
    random = np.random.default_rng(0)
    keys = {new_id(serial): random.normal(size=(1 + serial % 4, 12)) for serial in range(20)}
    query = random.normal(size=(alternatives, 2, 12))
    for content, rows in keys.items():
        stores.vectors.put(SPACE, {content: {"contour": rows}})
    scores = {each: (query @ rows.T).max(axis=2).sum(axis=1).max() for each, rows in keys.items()}
    ranking = sorted(scores, key=scores.get, reverse=True)

    hits = stores.vectors.search(SPACE, "contour", query, 5, None)
    among = stores.vectors.search(SPACE, "contour", query, 5, ranking[-2:])

    assert [content for content, _ in hits] == ranking[:5]
    assert dict(hits) == pytest.approx({each: scores[each] for each in ranking[:5]}, abs=0.02)
    assert [content for content, _ in among] == ranking[-2:]
    assert dict(among) == pytest.approx({each: scores[each] for each in ranking[-2:]}, abs=0.02)


def test_a_content_may_lack_any_channel(stores):
    stores.vectors.put(SPACE, {A: {"semantic": np.ones((1, 4))}})
    stores.vectors.put(SPACE, {B: {"semantic": np.ones((1, 4)), "contour": np.ones((2, 8))}})
    stores.vectors.put(SPACE, {C: {}})

    query = -np.ones((1, 1, 8))
    assert stores.vectors.search(SPACE, "contour", query, 5, None) == [(B, pytest.approx(-8, 1e-4))]
    assert stores.vectors.search(SPACE, "shape", query, 5, None) == []
    assert stores.vectors.contents(SPACE, "contour") == {B}
    stores.vectors.delete(SPACE, [B, C])
    assert stores.vectors.contents(SPACE, "contour") == set()
    assert stores.vectors.contents(SPACE, "semantic") == {A}


def test_dropping_a_space_leaves_the_others(stores):
    for space in (SPACE, OTHER_SPACE):
        stores.postings.append(space, {1: b"a"})
        stores.features.put(space, {A: {"words": b"a"}})
        stores.vectors.put(space, {A: {"contour": np.ones((1, 4))}})

    for store in (stores.postings, stores.features, stores.vectors):
        store.drop(SPACE)
        store.drop(SPACE)
        assert store.spaces() == {OTHER_SPACE}

    stores.features.delete(SPACE, [A])
    stores.vectors.delete(SPACE, [A])
    assert stores.postings.read(SPACE, [1]) == [b""]
    assert stores.features.get(SPACE, [A], "words") == {}
    assert stores.vectors.search(SPACE, "contour", np.ones((1, 1, 4)), 5, None) == []
