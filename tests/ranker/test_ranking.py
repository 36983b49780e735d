from dataclasses import replace

import numpy as np
import pytest

from shapeseek.arrays import unit_rows
from shapeseek.errors import InvalidInputError
from shapeseek.features import Features, ViewVectors
from shapeseek.presets import PRESETS
from shapeseek.vocabulary import Vocabulary
from shapeseek_ranker.classes import Classes, drawing
from shapeseek_ranker.clues import Clue
from shapeseek_ranker.evidence import Evidence, complete
from shapeseek_ranker.fusion import without_crowding
from shapeseek_ranker.learning import Example, learn
from shapeseek_ranker.ranking import Question, rank
from shapeseek_ranker.reranking import graph_gain, mutual_likeness
from shapeseek_ranker.settings import SETTINGS
from tests.support.candidates import candidates_of

VOCABULARY = Vocabulary(PRESETS["full"], {})
KINDS, EACH, DIMENSIONS = 8, 10, 128


def views(vector, *, is_model=True):
    rows = unit_rows(np.array([vector], np.float32))
    return ViewVectors(rows, rows, rows[0] if is_model else None)


def sketch(semantic, contour):
    channels = {"semantic": semantic, "contour": contour}
    return Clue("sketch", Features(**{k: views(v, is_model=False) for k, v in channels.items()}))


class World:
    """Models "kind.number", whose semantic vectors cluster by kind and whose contours do not."""

    def __init__(self, seed):
        self.random = np.random.default_rng(seed)
        self.kinds = self.directions(KINDS)
        names = [f"{kind}.{number}" for kind in range(KINDS) for number in range(EACH)]
        vectors = self.kinds.repeat(EACH, axis=0) + 0.6 * self.directions(len(names))
        self.semantic = dict(zip(names, unit_rows(vectors), strict=True))
        self.contour = dict(zip(names, self.directions(len(names)), strict=True))
        self.models = {name: self.model(name, ["semantic", "contour"]) for name in names}

    def directions(self, count):
        return unit_rows(self.random.normal(size=(count, DIMENSIONS)))

    def model(self, name, channels):
        return Features(**{each: views(getattr(self, each)[name]) for each in channels})

    def scores(self, clue, settings=SETTINGS["full"], **question):
        question = Question(clues=[clue], **question)
        channels = question.channels
        candidates = candidates_of(self.models, channels, VOCABULARY)
        scores = rank(question, candidates, VOCABULARY, settings).scores
        assert np.isfinite(scores).all()
        return scores

    def order(self, *arguments, **question):
        return [list(self.models)[row] for row in np.argsort(-self.scores(*arguments, **question))]

    def freehand(self, semantic):
        return sketch(semantic, self.directions(1)[0])


def kinds_of(names):
    return {int(name.split(".")[0]) for name in names}


@pytest.fixture(params=range(3))
def world(request):
    return World(request.param)


@pytest.mark.parametrize("reranking", ["emr", "manifold", "none"])
def test_a_freehand_sketch_finds_its_kind(world, reranking):
    order = world.order(
        world.freehand(world.kinds[3]), replace(SETTINGS["full"], reranking=reranking)
    )
    assert kinds_of(order[:EACH]) == {3}


def test_a_direct_hit_is_not_buried_under_the_kind_it_resembles(world):
    clue = sketch(world.kinds[3], world.contour["5.2"])
    order = world.order(clue)
    assert order[0] == "5.2"
    assert kinds_of(order[1 : EACH + 1]) == {3}
    assert kinds_of(world.order(clue, lean=-1)[:EACH]) == {3}


def test_marks_go_to_the_ends_and_take_their_likes_along(world):
    clue = world.freehand(world.kinds[0] + 0.8 * world.kinds[1])
    assert kinds_of(world.order(clue)[:3]) == {0}
    order = world.order(clue, marks={"1.0": 1, "0.0": -1})
    assert (order[0], order[-1]) == ("1.0", "0.0")
    assert kinds_of(order[:EACH]) == {1}


def test_a_matching_name_lifts_its_model_alone(world):
    clue = Clue("text", Features(semantic=views(world.kinds[2], is_model=False)))
    last_of_kind = world.order(clue)[EACH - 1]
    assert world.order(clue, name_scores={last_of_kind: 1})[0] == last_of_kind


def test_a_model_without_contours_is_found_by_its_other_channel(world):
    world.models["3.0"] = world.model("3.0", ["semantic"])
    assert "3.0" in world.order(world.freehand(world.semantic["3.0"]))[:3]


@pytest.mark.parametrize("count", [1, 2, 5])
def test_a_tiny_library_puts_the_nearest_model_first(world, count):
    world.models = {
        name: world.models[name] for name in ["0.0", "1.0", "1.1", "1.2", "2.0"][:count]
    }
    assert world.order(world.freehand(world.kinds[0] + 0.5 * world.kinds[1]))[0] == "0.0"


def test_classes_teach_what_a_sketch_means_and_leave_strange_queries_alone(world):
    symbol = unit_rows(world.directions(1)[0] + world.kinds[0] + 0.6 * world.kinds[1])
    examples = [Example(name[0], world.semantic[name], name) for name in list(world.models)[:18]]
    examples += [Example("1", each) for each in unit_rows(symbol + 0.2 * world.directions(9))]
    classes = Classes.from_artifact(learn(examples, "semantic").to_artifact())

    clue = world.freehand(symbol)
    assert kinds_of(world.order(clue)[:3]) == {0}
    # Two of the ten were not labelled.
    assert kinds_of(world.order(clue, belief=classes.believe([clue]))[:EACH]) == {1}
    strange = world.freehand(world.kinds[6])
    plain = world.scores(strange)
    assert world.scores(strange, belief=classes.believe([strange])) == pytest.approx(
        plain, abs=0.01
    )


def test_classes_count_for_less_where_the_best_models_belong_to_none(world):
    taught = [name for name in world.models if name[0] in "01"]
    classes = learn([Example(name[0], world.semantic[name], name) for name in taught], "semantic")
    belief = classes.believe([world.freehand(world.kinds[0])])
    candidates = candidates_of(world.models, ["semantic"], VOCABULARY)
    among_taught, among_others = (
        belief.agreement(candidates, 20.0 * (np.arange(KINDS).repeat(EACH) == kind))
        for kind in (1, 6)
    )
    assert among_taught[0] > 8
    assert among_others == pytest.approx(among_taught / 2, rel=0.01)


def drawn_examples(world, outlines, counts):
    """Sketches of kinds 0 and 1 that look alike to SigLIP, and differ in their outlines."""
    examples = [Example(name[0], world.semantic[name], name) for name in list(world.models)[:20]]
    for kind, count in enumerate(counts):
        for slip, wobble in world.directions(2 * count).reshape(count, 2, DIMENSIONS):
            clue = sketch(world.kinds[:2].sum(axis=0) + slip, outlines[kind] + wobble)
            examples.append(Example(str(kind), clue.vector("semantic"), drawing=drawing(clue)))
    return examples


def test_classes_learn_how_each_is_drawn(world):
    outlines = world.directions(2)
    learned = learn(drawn_examples(world, outlines, [30, 30]), "semantic")
    classes = Classes.from_artifact(learned.to_artifact())
    for kind, outline in enumerate(outlines):
        clue = sketch(world.kinds[:2].sum(axis=0), outline)
        assert kinds_of(world.order(clue, belief=classes.believe([clue]))[:EACH]) == {kind}


def test_a_class_without_sketches_does_not_lose_by_its_outline(world):
    outlines = world.directions(2)
    learned = learn(drawn_examples(world, outlines, [30, 0]), "semantic")
    classes = Classes.from_artifact(learned.to_artifact())
    first, second = (classes.believe([sketch(world.kinds[1], each)]) for each in outlines)
    assert first.probabilities.tolist() == second.probabilities.tolist()
    assert first.probabilities.argmax() == 1


def test_one_class_is_refused():
    with pytest.raises(InvalidInputError, match="at least two classes"):
        learn([Example("chair", np.ones(4))], "semantic")


def test_a_model_in_a_crowd_gives_way_to_a_lone_one_that_fits_as_well():
    nodes = np.eye(3)[[0] * 11 + [1]]
    evidence = Evidence("mesh", "contour", np.full(12, 0.7))
    fair = without_crowding(evidence, nodes @ nodes.T, weight=0.2)
    assert fair.similarities == pytest.approx([0.5] * 11 + [0.7])


def test_fits_that_the_first_stage_found_stand_beside_the_others(world):
    clue = world.freehand(world.kinds[6])
    fits = {name: world.contour[name] @ clue.vector("contour") for name in list(world.models)[::3]}
    plain = replace(SETTINGS["full"], reranking="none")
    given = world.scores(clue, plain, contour_fits=fits)
    assert given == pytest.approx(world.scores(clue, plain), abs=0.02)
    assert world.order(clue, plain, contour_fits=fits | {"2.2": 10})[0] == "2.2"


def test_a_library_of_view_sets_alone_answers_a_sketch(world):
    world.models = {name: world.model(name, ["semantic"]) for name in world.models}
    assert kinds_of(world.order(world.freehand(world.kinds[3]))[:EACH]) == {3}


def test_missing_scores_lie_on_the_line_through_the_known_ones():
    rough, exact = np.array([4, 3, 2.5, 1]), np.array([0.9, 0.6, 0.7, np.nan])
    line = np.polyfit(rough[:3], exact[:3], 1)
    assert complete(exact, rough) == pytest.approx([0.9, 0.6, 0.7, np.polyval(line, 1)])


@pytest.mark.parametrize("rough", [[1, 2, 0], [1, 1, 0]])
def test_a_worse_first_stage_score_never_counts_as_better(rough):
    assert complete(np.array([0.9, 0.5, np.nan]), np.array(rough))[2] == pytest.approx(0.7)


def test_an_outline_that_fits_many_models_is_no_direct_hit(world):
    outline = world.directions(1)[0]

    def first_with_outline_on(names):
        for name in names:
            world.contour[name] = unit_rows(outline + 0.5 * world.directions(1)[0])
            world.models[name] = world.model(name, ["semantic", "contour"])
        return world.order(sketch(world.kinds[3] + 0.3 * world.kinds[5], outline))[:1]

    assert first_with_outline_on(["5.0"]) == ["5.0"]
    assert kinds_of(first_with_outline_on([f"5.{number}" for number in range(1, EACH)])) == {3}


def test_a_model_that_is_the_query_does_not_silence_the_graph(world):
    question = Question(clues=[Clue("mesh", world.models["2.0"])])
    candidates = candidates_of(world.models, question.channels, VOCABULARY)
    likeness = mutual_likeness(candidates.nodes, SETTINGS["full"].graph)
    scores = world.random.normal(size=len(likeness))

    def gain_when_the_query_scores(score):
        scores[0] = score
        muted = np.zeros(len(scores), bool)
        return graph_gain(scores, likeness, SETTINGS["full"], kind="mesh", muted=muted)

    assert gain_when_the_query_scores(20) == pytest.approx(gain_when_the_query_scores(5))


def test_a_bad_model_carries_no_score_from_one_kind_to_another():
    # Two rows of six along an arc, with a thirteenth model where they would meet.
    angles = np.radians([*range(-20, -9, 2), *range(10, 21, 2), 0])
    likeness = np.cos(angles[:, None] - angles)
    likeness = np.block([[likeness, np.zeros((13, 27))], [np.zeros((27, 13)), np.ones((27, 27))]])
    scores, is_bridge = np.where(np.arange(40) < 6, 5.0, -1.0), np.arange(40) == 12

    def gain_of_the_other_row(muted):
        gain = graph_gain(scores, likeness, SETTINGS["full"], kind="photo", muted=muted)
        return gain[6:12] - gain[-1]

    assert gain_of_the_other_row(np.zeros(40, bool)).min() > 1
    assert gain_of_the_other_row(is_bridge).max() < 0.2


def test_two_near_twins_keep_their_order(world):
    twin = unit_rows(world.semantic["0.0"] + 0.2 * world.directions(1)[0])
    channels = {"contour": world.models["0.0"].contour, "semantic": views(twin)}
    world.models = {"0.0": world.models["0.0"], "0.1": Features(**channels)}
    assert world.order(world.freehand(twin)) == ["0.1", "0.0"]
