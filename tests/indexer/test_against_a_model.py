"""Random operations, checked against dictionaries and NumPy."""

import random
from concurrent.futures import ThreadPoolExecutor

import pytest

from shapeseek.v1 import indexer_pb2 as pb
from shapeseek.v1.features_pb2 import CHANNEL_CONTOUR, CHANNEL_WORDS
from shapeseek.wire import unpack_features
from shapeseek_indexer import sweeping

TEXTS = [f"shape {number}" for number in range(9)]


def change(indexer, model, names, chance):
    """Make one change to the library, and to `model`, which maps names to text and tags."""
    name, other = chance.sample(names, 2)
    action = chance.choice(["add", "add", "add", "delete", "move", "tag"])
    tags = model.get(name, ("", set()))[1]
    if action == "delete":
        assert indexer.delete(name).deleted == [name] * (name in model)
        model.pop(name, None)
    elif action == "move" and other in model:
        text, moved_tags = model.pop(other)
        indexer.add(name, text, moved_from=other)
        model[name] = text, tags | moved_tags
    elif action == "tag" and name in model:
        indexer.tag(name, add={"red"} - tags, remove=tags)
        model[name] = model[name][0], {"red"} - tags
    else:
        model[name] = chance.choice(TEXTS), tags
        indexer.add(name, model[name][0])


def contour_score(query, stored):
    return (query.contour.keys @ stored.contour.keys.T).max(axis=1).sum()


def words_score(query, stored):
    same = (query.words.terms[:, None] == stored.words.terms).all(axis=2)
    return query.words.weights @ same @ stored.words.weights


def compare(indexer, model, chance):
    entries = indexer.entries()
    assert {each.name: set(each.tags) for each in entries} == {n: m[1] for n, m in model.items()}
    if not model:
        return
    query = indexer.expected_features(chance.choice(TEXTS))
    tags = chance.choice([[], ["red"]])
    stored = {
        entry.content: unpack_features(indexer.expected_features(model[entry.name][0]))
        for entry in entries
        if set(tags) <= set(entry.tags)
    }
    for probe, score in [
        (pb.Probe(channel=CHANNEL_CONTOUR, keys=query.contour.keys), contour_score),
        (pb.Probe(channel=CHANNEL_WORDS, words=query.words), words_score),
    ]:
        found = indexer.find(probe, tags=tags)
        expected = {
            content: score(unpack_features(query), each) for content, each in stored.items()
        }
        hits = list(zip(found.contents, found.scores, strict=True))
        assert dict(hits) == pytest.approx(expected, abs=0.01)
        assert hits == sorted(hits, key=lambda hit: (-hit[1], hit[0]))
        assert indexer.find(probe, 2, tags=tags).contents == found.contents[:2]


@pytest.mark.parametrize("seed", range(2))
def test_one_indexer_agrees_with_the_model(indexer, seed):
    chance, model, names = random.Random(seed), {}, [f"{number}.stl" for number in range(8)]

    for step in range(1, 61):
        change(indexer, model, names, chance)
        if step % 25 == 0:
            indexer.rebuild(seed=step)
        if step % 10 == 0:
            indexer.sweep()
            sweeping.compact_postings(indexer.library)
        if step % 3 == 0:
            compare(indexer, model, chance)

    assert {name: indexer.read(name).decode() for name in model} == {
        name: text for name, (text, _) in model.items()
    }
    assert not indexer.check().problems


def test_two_busy_indexers_on_the_same_servers_agree_with_the_model(servers, start_indexer):
    indexers = [start_indexer(servers.stores()) for _ in range(2)]

    def work(seed):
        """Each worker has its own names, but all share the same few contents."""
        chance, model, names = random.Random(seed), {}, [f"{seed}/{n}.stl" for n in range(3)]
        for step in range(30):
            change(chance.choice(indexers), model, names, chance)
            indexer = chance.choice(indexers)
            assert indexer.names(folder=str(seed)) == sorted(model)
            if step % 10 == 5:
                sweeping.sweep(indexer.library)
                sweeping.compact_postings(indexer.library)
                assert not indexer.check().problems
        return model

    with ThreadPoolExecutor(4) as pool:
        model = {name: each for part in pool.map(work, range(4)) for name, each in part.items()}

    indexers[0].sweep()
    for indexer in indexers:
        compare(indexer, model, random.Random(0))
        assert not indexer.check().problems
