import numpy as np
import pytest
from prometheus_client import REGISTRY

from shapeseek.errors import InvalidInputError, LibraryStateError
from shapeseek.v1 import indexer_pb2 as pb
from shapeseek.v1.features_pb2 import CHANNEL_CONTOUR, CHANNEL_SEMANTIC, CHANNEL_WORDS, ViewVectors
from shapeseek.v1.library_pb2 import File, Model, Photo
from shapeseek.wire import pack_vectors, unpack_vectors
from shapeseek_indexer import candidates, shortlisting, views
from tests.support.waiting import eventually


@pytest.fixture
def sixty(indexer, monkeypatch):
    """An indexer with 60 contents, for which that is a large library."""
    monkeypatch.setattr(candidates, "LEAST_ALIGNED", 12)
    monkeypatch.setattr(views, "_BATCH", 7)
    for folder in ("left", "right"):
        indexer.add(f"{folder}/plate.3mf", "|".join(f"{n}={folder}{n}" for n in range(30)))
    return indexer


def probe_like(indexer, text, depth=0):
    keys = indexer.expected_features(text).contour.keys
    return pb.Probe(channel=CHANNEL_CONTOUR, keys=keys, views={"rows": keys}, depth=depth)


def plain_fits(indexer, probe):
    rows, fits = unpack_vectors(probe.views.rows), {}
    for entry in indexer.entries():
        stored = unpack_vectors(indexer.features(entry.name).contour.vectors)
        fits[entry.content] = (rows @ stored.T).max(axis=1).mean()
    return fits


def aligned(indexer, contents, query, channel=CHANNEL_CONTOUR):
    request = pb.AlignViewsRequest(contents=contents, channel=channel, query=query)
    return indexer.stub.AlignViews(request).scores[:]


def wait_until_loaded():
    eventually(lambda: not REGISTRY.get_sample_value("shapeseek_views_loading"))


def space_of(indexer):
    with indexer.service.library.view() as state:
        return state.header.space


def test_a_list_starts_with_the_shortlist_by_its_views_and_goes_on_with_the_rest(sixty):
    probe = probe_like(sixty, "left7")
    fits = plain_fits(sixty, probe)

    whole = sixty.find(probe)

    assert sorted(whole.contents) == sorted(fits)
    assert whole.contents[0] == sixty.entry("left/plate.3mf#7").content
    first = sorted((fits[each] for each in whole.contents[:12]), reverse=True)
    assert whole.scores[:12] == pytest.approx(first, abs=1e-3)
    for limit in (1, 12, 13, 40):
        assert sixty.find(probe, limit).contents == whole.contents[:limit]


def test_a_list_as_deep_as_the_library_aligns_it_all(sixty):
    probe = probe_like(sixty, "left7", depth=60)
    fits = sorted(plain_fits(sixty, probe).values(), reverse=True)

    assert sixty.find(probe).scores == pytest.approx(fits, abs=1e-3)


def test_held_views_follow_filters_deletions_and_additions(sixty):
    probe = probe_like(sixty, "left7")
    sixty.find(probe)
    wait_until_loaded()
    on_the_right = sixty.resolve(sixty.find(probe, 12, folder="right").contents)
    assert [name.partition("/")[0] for name in on_the_right] == ["right"] * 12

    sixty.delete("left/plate.3mf")
    assert sixty.resolve(sixty.find(probe, 12).contents) == on_the_right

    sixty.add("new.stl", "left7")
    assert sixty.resolve(sixty.find(probe, 1).contents) == ["new.stl"]


def test_after_one_search_no_other_reads_the_store(sixty):
    probe = probe_like(sixty, "right3", depth=60)
    fits = plain_fits(sixty, probe)
    sixty.find(probe_like(sixty, "left7"), 1)
    wait_until_loaded()

    sixty.stores.features.drop(space_of(sixty))

    assert aligned(sixty, fits, probe.views) == pytest.approx(list(fits.values()), abs=1e-3)


def test_an_indexer_that_has_warmed_up_holds_all_views(sixty):
    probe = probe_like(sixty, "right3")
    fits = plain_fits(sixty, probe)

    sixty.service.warm_up()
    sixty.service.warm_up_fully()
    sixty.stores.features.drop(space_of(sixty))

    assert aligned(sixty, fits, probe.views) == pytest.approx(list(fits.values()), abs=1e-3)


def test_views_that_do_not_fit_in_memory_are_read_for_each_search(sixty, monkeypatch):
    monkeypatch.setattr(sixty.service._views, "_budget", 2_000)
    probe = probe_like(sixty, "right3")
    fits = plain_fits(sixty, probe)

    for _ in range(2):
        assert aligned(sixty, fits, probe.views) == pytest.approx(list(fits.values()), abs=1e-3)
        wait_until_loaded()

    sixty.stores.features.drop(space_of(sixty))
    assert 0 < np.isfinite(aligned(sixty, fits, probe.views)).sum() < 30


def blended_probe(indexer, text, depth=0, **changes):
    probe = probe_like(indexer, text, depth)
    blend = {
        "channel": CHANNEL_CONTOUR,
        "views": probe_like(indexer, "right3").views,
        "weight": 0.5,
    }
    probe.blend.CopyFrom(pb.Blend(**blend | changes))
    return probe


def test_a_blend_scores_the_sum_of_its_parts(sixty):
    probe = blended_probe(sixty, "left7", depth=60, node_share=0.8)
    own, added = (plain_fits(sixty, each) for each in (probe, probe.blend))
    expected = {}
    for entry in sixty.entries():
        (node,) = unpack_vectors(sixty.features(entry.name).contour.node)
        whole, content = node @ unpack_vectors(probe.keys)[0], entry.content
        expected[content] = 0.2 * own[content] + 0.8 * whole + 0.5 * added[content]

    found = sixty.find(probe)

    assert found.scores == pytest.approx(sorted(expected.values(), reverse=True), abs=1e-3)
    assert found.scores == pytest.approx([expected[each] for each in found.contents], abs=1e-3)
    assert found.blended_fits == pytest.approx([added[each] for each in found.contents], abs=1e-3)


def test_a_blend_has_its_say_in_the_shortlist(sixty, monkeypatch):
    monkeypatch.setattr(shortlisting, "_FINALISTS_EACH", 5)

    found = sixty.find(blended_probe(sixty, "left7", weight=100), 1)

    assert sixty.resolve(found.contents) == ["right/plate.3mf#3"]


def test_a_content_that_lacks_the_blended_channel_counts_as_average_in_it(embedded):
    model = Model(photos=[Photo(image=File(name="1.png", data=b"cow"))])
    (cow,) = embedded.stub.AddModel(pb.AddModelRequest(name="cow", model=model)).entries
    keys = embedded.expected_features("cow").semantic.keys
    plain = pb.Probe(channel=CHANNEL_SEMANTIC, keys=keys, views={"rows": keys})
    blended = pb.Probe(blend=blended_probe(embedded, "a").blend)
    blended.MergeFrom(plain)
    (alone,) = embedded.find(plain).scores
    assert embedded.find(blended).scores == [alone]
    embedded.add("plate.3mf", "1=a|2=b")

    found = embedded.find(blended)

    place = list(found.contents).index(cow.content)
    assert np.isnan(found.blended_fits[place])
    assert found.scores[place] == pytest.approx(alone + 0.5 * np.nanmean(found.blended_fits))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"node_share": 2}, "between 0 and 1"),
        ({"weight": np.inf}, "finite weight"),
        ({"channel": CHANNEL_WORDS}, "have views"),
        ({"views": {"rows": pack_vectors(np.ones((1, 99)))}}, "not 99"),
    ],
)
def test_a_malformed_blend_is_refused(embedded, change, message):
    embedded.add("a.stl", "a")

    with pytest.raises(InvalidInputError, match=message):
        embedded.find(blended_probe(embedded, "a", **change))


def test_a_content_that_is_gone_or_lacks_the_channel_has_no_score(embedded):
    model = Model(photos=[Photo(image=File(name="1.png", data=b"cow"))])
    (cow,) = embedded.stub.AddModel(pb.AddModelRequest(name="cow", model=model)).entries
    query = probe_like(embedded, "b").views
    assert np.isnan(aligned(embedded, [cow.content], query)).all()
    (gone,), (kept,) = (embedded.add(f"{name}.stl", name).entries for name in "ab")
    embedded.delete("a.stl")

    scores = aligned(embedded, [cow.content, gone.content, "no id", kept.content], query)

    assert scores == pytest.approx([np.nan, np.nan, np.nan, 1], abs=0.01, nan_ok=True)


def test_views_of_the_wrong_size_are_not_read_past_their_end(embedded):
    (bad,), (good,) = (embedded.add(f"{name}.stl", name).entries for name in "ab")
    short = ViewVectors(vectors=pack_vectors(np.ones((9, 2)))).SerializeToString()
    embedded.stores.features.put(space_of(embedded), {bad.content: {"contour": short}})

    assert embedded.find(probe_like(embedded, "a")).contents == [good.content]
    embedded.delete("b.stl")
    with pytest.raises(LibraryStateError, match="lost its contour views"):
        embedded.find(probe_like(embedded, "a"))


@pytest.mark.parametrize(
    ("channel", "change", "message"),
    [
        (CHANNEL_WORDS, {}, "have views"),
        (CHANNEL_CONTOUR, {"keep": 1.5}, "between 0 and 1"),
        (CHANNEL_CONTOUR, {"keep": np.nan}, "between 0 and 1"),
        (CHANNEL_CONTOUR, {"rows": {}}, "at least one row"),
        (CHANNEL_CONTOUR, {"rows": pack_vectors(np.ones((1, 99)))}, "not 99"),
    ],
)
def test_a_malformed_query_is_refused(embedded, channel, change, message):
    (entry,) = embedded.add("a.stl", "a").entries
    query = pb.ViewQuery(**{"rows": probe_like(embedded, "a").keys, **change})

    with pytest.raises(InvalidInputError, match=message):
        aligned(embedded, [entry.content], query, channel)
