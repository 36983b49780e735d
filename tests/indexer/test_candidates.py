import numpy as np
import pytest

from shapeseek.errors import ConflictError, InvalidInputError, LibraryStateError
from shapeseek.v1 import indexer_pb2 as pb
from shapeseek.v1.features_pb2 import CHANNEL_CONTOUR, CHANNEL_SEMANTIC, CHANNEL_WORDS
from shapeseek.v1.library_pb2 import File, Model, Photo
from shapeseek.wire import pack_vectors, unpack_vectors
from shapeseek_indexer import candidates, postings
from shapeseek_indexer.identifiers import new_id


def probes(indexer, text):
    features = indexer.expected_features(text)
    return [
        pb.Probe(channel=CHANNEL_CONTOUR, keys=features.contour.keys),
        pb.Probe(channel=CHANNEL_WORDS, words=features.words),
    ]


def test_a_shorter_list_is_a_prefix_even_when_the_cut_falls_in_a_tie(indexer):
    indexer.add("plate.3mf", "|".join(f"{n}=same~{n}" for n in range(40)) + "|odd=other")
    tied = sorted(entry.content for entry in indexer.entries() if entry.part != "odd")

    for probe in probes(indexer, "same"):
        assert indexer.find(probe).contents == [*tied, indexer.entry("plate.3mf#odd").content]
        assert indexer.find(probe, 3).contents == tied[:3]


def test_dead_and_filtered_contents_do_not_use_up_the_limit(indexer):
    indexer.add("near/plate.3mf", "|".join(f"{n}=same~{n}" for n in range(30)))
    indexer.add("far/a.stl", "other")
    far = [indexer.entry("far/a.stl").content]

    for probe in probes(indexer, "same"):
        assert indexer.find(probe, 1, folder="far").contents == far
        assert indexer.find(probe, 1, folder="nowhere").contents == []
    indexer.delete("near/plate.3mf")
    for probe in probes(indexer, "same"):
        assert indexer.find(probe, 1).contents == far


def test_a_view_set_is_found_only_in_the_channels_that_it_has(indexer):
    model = Model(photos=[Photo(image=File(name="1.png", data=b"cow"))])
    (cow,) = indexer.stub.AddModel(pb.AddModelRequest(name="cow", model=model)).entries
    by_contour, by_words = probes(indexer, "cow")
    request = pb.GetFeaturesRequest(contents=[cow.content, "gone"], channels=[CHANNEL_CONTOUR])

    assert indexer.find(by_contour).contents == []
    assert indexer.find(by_words).contents == [cow.content]
    features = indexer.stub.GetFeatures(request).features
    assert {content: each.ListFields() for content, each in features.items()} == {cow.content: []}


def test_only_the_channels_asked_for_are_sent(embedded):
    (entry,) = embedded.add("a.stl", "chair").entries
    request = pb.GetFeaturesRequest(contents=[entry.content], channels=[CHANNEL_SEMANTIC])

    features = embedded.stub.GetFeatures(request).features[entry.content]

    assert [field.name for field, _ in features.ListFields()] == ["semantic"]
    assert features.semantic == embedded.expected_features("chair").semantic


def test_text_scores_the_best_share_of_its_words_in_a_name_and_tags(embedded):
    embedded.add("Chairs/RedOne.stl", "a")
    embedded.add("copy/chair.stl", "a")
    embedded.add("seat.stl", "b", tags=["red"])
    embedded.add("table.stl", "c")
    probe = pb.Probe(text="a red chair")

    found = embedded.find(probe)

    assert embedded.resolve(found.contents) == ["Chairs/RedOne.stl", "copy/chair.stl", "seat.stl"]
    assert found.scores == [1, 0.5]
    assert embedded.find(probe, folder="copy").scores == [0.5]
    embedded.tag("seat.stl", remove=["red"])
    embedded.tag("table.stl", add=["red chairs"])
    assert embedded.find(probe).scores == [1, 1]
    assert embedded.find(pb.Probe(text="?")).contents == []


def test_a_query_reads_its_best_lists_until_the_budget_is_spent(embedded):
    store, space = embedded.stores.postings, new_id(0)
    terms = dict.fromkeys(range(200), 1.0)
    postings.post(store, space, {2: terms})

    assert postings.score(store, space, terms, 3).tolist() == [0, 0, 200]
    assert postings.score(store, space, terms, 3, budget=100).tolist() == [0, 0, 128]


@pytest.mark.parametrize(
    "probe",
    [
        pb.Probe(channel=CHANNEL_SEMANTIC),
        pb.Probe(keys=pack_vectors(np.ones((1, 4)))),
        pb.Probe(channel=CHANNEL_SEMANTIC, keys=pack_vectors(np.ones((1, 5)))),
        pb.Probe(channel=CHANNEL_SEMANTIC, keys={}),
        pb.Probe(channel=CHANNEL_WORDS, words={}),
    ],
)
def test_a_malformed_probe_is_refused(embedded, probe):
    embedded.add("a.stl", "chair")

    with pytest.raises(InvalidInputError):
        embedded.find(probe)


def test_a_search_needs_the_current_vocabulary(embedded):
    with pytest.raises(LibraryStateError, match="empty"):
        embedded.find(pb.Probe(text="chair"))
    embedded.add("a.stl", "chair")

    with pytest.raises(ConflictError, match="vocabulary"):
        embedded.stub.FindCandidates(pb.FindCandidatesRequest(vocabulary="0" * 64))


def test_with_any_key_a_content_scores_its_best_row_and_not_their_sum(embedded):
    for name in ("chair", "table", "lamp"):
        embedded.add(f"{name}.stl", name)
    rows = [unpack_vectors(probes(embedded, name)[0].keys)[:1] for name in ("chair", "lamp")]

    def scores(keys, **options):
        found = embedded.find(pb.Probe(channel=CHANNEL_CONTOUR, keys=pack_vectors(keys), **options))
        return dict(zip(found.contents, found.scores, strict=True))

    first, second = map(scores, rows)
    best = {content: max(first[content], second[content]) for content in first}
    assert scores(np.vstack(rows), any_key=True) == pytest.approx(best, abs=0.01)


def test_nodes_come_in_order_for_the_contents_that_are_shown_and_have_one(embedded):
    (chair,), (table,), (lamp,) = (embedded.add(f"{n}.stl", n).entries for n in ("a", "b", "c"))
    embedded.delete("b.stl")
    contents = [lamp.content, table.content, "gone", chair.content]

    found = embedded.stub.GetNodes(pb.GetNodesRequest(contents=contents, channel=CHANNEL_CONTOUR))
    bare = embedded.stub.GetNodes(pb.GetNodesRequest(contents=contents, channel=CHANNEL_SEMANTIC))

    nodes = [unpack_vectors(embedded.expected_features(n).contour.node)[0] for n in ("c", "a")]
    assert found.contents == [lamp.content, chair.content]
    np.testing.assert_array_equal(unpack_vectors(found.nodes), nodes)
    assert bare.contents == []
    with pytest.raises(InvalidInputError, match="have nodes"):
        embedded.stub.GetNodes(pb.GetNodesRequest(contents=contents, channel=CHANNEL_WORDS))


@pytest.fixture
def shortlisted(indexer, monkeypatch):
    """An indexer with 60 contents, for which that is a large library."""
    monkeypatch.setattr(candidates, "EXACT_UP_TO", 20)
    monkeypatch.setattr(candidates, "SHORTLIST", 12)
    for folder in ("left", "right"):
        indexer.add(f"{folder}/plate.3mf", "|".join(f"{n}={folder}{n}" for n in range(30)))
    return indexer


@pytest.mark.parametrize("any_key", [False, True])
def test_a_large_library_gives_the_exact_best_and_then_all_the_rest(shortlisted, any_key):
    keys = shortlisted.expected_features("left7").contour.keys
    probe = pb.Probe(channel=CHANNEL_CONTOUR, keys=keys, any_key=any_key)
    exact = {}
    for entry in shortlisted.entries():
        stored = unpack_vectors(shortlisted.features(entry.name).contour.keys)
        by_row = (unpack_vectors(keys) @ stored.T).max(axis=1)
        exact[entry.content] = by_row.max() if any_key else by_row.sum()

    whole = shortlisted.find(probe)

    assert dict(zip(whole.contents, whole.scores, strict=True)) == pytest.approx(exact, abs=0.01)
    assert whole.contents[:4] == sorted(exact, key=exact.get, reverse=True)[:4]
    for limit in (1, 12, 13, 40):
        assert shortlisted.find(probe, limit).contents == whole.contents[:limit]


def test_a_shortlist_follows_filters_deletions_and_additions(shortlisted):
    probe = probes(shortlisted, "left7")[0]
    assert shortlisted.nearest("left7") == ["left/plate.3mf#7"]

    on_the_right = shortlisted.resolve(shortlisted.find(probe, 12, folder="right").contents)
    assert [name.partition("/")[0] for name in on_the_right] == ["right"] * 12

    shortlisted.delete("left/plate.3mf", "right/plate.3mf#0")
    assert (
        shortlisted.resolve(shortlisted.find(probe, 3).contents)
        == [name for name in on_the_right if not name.endswith("#0")][:3]
    )

    shortlisted.add("new.stl", "left7")
    assert shortlisted.nearest("left7") == ["new.stl"]
