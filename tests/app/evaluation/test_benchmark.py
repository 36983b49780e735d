from types import SimpleNamespace

import pytest

from shapeseek import Problem
from shapeseek.errors import InvalidInputError
from shapeseek_app.evaluation.benchmark import (
    LabelledQuery,
    class_name_queries,
    evaluate,
    leave_one_out_queries,
)

LABELS = {"a1": "a", "a2": "a", "b1": "b"}


class FixedRankings:
    """A library that answers each query with a ranking chosen by the test."""

    def __init__(self, **rankings):
        self.rankings = rankings
        self.calls = []

    def entries(self):
        return [SimpleNamespace(name=name) for name in [*LABELS, "unlabelled"]]

    def search(self, *, sketch=None, like=None, **options):
        self.calls.append(options)
        if (sketch or like) not in self.rankings:
            raise InvalidInputError("the sketch is blank")
        return [SimpleNamespace(name=name) for name in self.rankings[sketch or like].split()]


def sketches(**labels):
    return [LabelledQuery("sketch", name, label) for name, label in labels.items()]


def test_figures_are_means_over_queries_worked_by_hand():
    library = FixedRankings(p="a1 unlabelled a2 b1", q="a1 b1 a2 unlabelled")

    result = evaluate(library, LABELS, sketches(p="a", q="b", r="no such class"), reranking="none")

    assert (result.queries, result.skipped) == (2, 1)
    assert result.classes["a"].metrics.ap == pytest.approx((1 + 2 / 3) / 2)
    assert result.classes["b"].metrics.ap == pytest.approx(1 / 2)
    assert (result.metrics.nn, result.metrics.ft, result.metrics.st) == (0.5, 0.25, 1)
    assert result.precision == pytest.approx([3 / 4] * 10 + [7 / 12] * 10)
    assert library.calls[0] == {"top": 10_000, "lean": 0, "reranking": "none", "merging": None}


def test_a_model_is_not_among_its_own_right_answers():
    library = FixedRankings(a1="a2 b1", a2="b1 a1")
    result = evaluate(library, LABELS, leave_one_out_queries(LABELS))
    assert (result.queries, result.skipped, result.metrics.ap) == (2, 1, 0.75)


def test_an_unreadable_query_scores_zero_and_is_named():
    result = evaluate(FixedRankings(p="b1"), LABELS, sketches(p="b", blank="b"))
    assert (result.metrics.ap, result.failed) == (0.5, (Problem("blank", "the sketch is blank"),))


def test_labels_that_do_not_fit_the_library_are_refused():
    with pytest.raises(InvalidInputError, match="lacks 1 of the labelled models, such as 'x'"):
        evaluate(FixedRankings(), LABELS | {"x": "a"}, sketches(p="a"))
    with pytest.raises(InvalidInputError, match="no query has a label"):
        evaluate(FixedRankings(), LABELS, sketches(p="c"))


def test_class_names_become_plain_words():
    assert class_name_queries({"m": "wine_glass"}) == [
        LabelledQuery("text", "wine glass", "wine_glass")
    ]
