"""Runs labelled queries through `Library.search`, and scores the full rankings."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import numpy as np

from shapeseek import Hit, Library, Problem, Progress
from shapeseek.client.queries import Merging, Reranking
from shapeseek.client.reports import OnProgress, ignore_progress
from shapeseek.errors import InvalidInputError
from shapeseek.limits import MAX_RESULTS
from shapeseek_app.evaluation.metrics import Metrics, mean_metrics, measure, precision_curve

# One query's metrics and its precision at each level of recall.
type _Score = tuple[Metrics, list[float]]


@dataclass(frozen=True)
class LabelledQuery:
    """A query, and the label of the models that it should find.

    Attributes:
        kind: The argument of `Library.search` that takes `value`.
    """

    kind: Literal["sketch", "photo", "like", "text"]
    value: str
    label: str


@dataclass(frozen=True)
class ClassResult:
    queries: int
    metrics: Metrics


@dataclass(frozen=True)
class Evaluation:
    """Means over the queries, overall and by label.

    Attributes:
        precision: At each of `metrics.RECALL_LEVELS`.
        skipped: How many queries had no model to find. They are not among `queries`.
        failed: Queries that could not be read. They count as having found nothing.
    """

    queries: int
    metrics: Metrics
    classes: dict[str, ClassResult]
    precision: tuple[float, ...]
    skipped: int
    failed: tuple[Problem, ...]


def image_queries(
    kind: Literal["sketch", "photo"], images: Iterable[tuple[Path, str]]
) -> list[LabelledQuery]:
    return [LabelledQuery(kind, str(path), label) for path, label in images]


def leave_one_out_queries(labels: Mapping[str, str]) -> list[LabelledQuery]:
    return [LabelledQuery("like", name, label) for name, label in labels.items()]


def class_name_queries(labels: Mapping[str, str]) -> list[LabelledQuery]:
    names = sorted(set(labels.values()))
    return [LabelledQuery("text", label.replace("_", " "), label) for label in names]


def evaluate(
    library: Library,
    labels: Mapping[str, str],
    queries: Sequence[LabelledQuery],
    *,
    lean: float = 0.0,
    reranking: Reranking | None = None,
    merging: Merging | None = None,
    in_flight: int = 2,
    progress: OnProgress = ignore_progress,
) -> Evaluation:
    """Score `queries` against the models' `labels`, by name. Models without one are never right."""
    _require_models(library, labels)
    class_sizes = Counter(labels.values())
    failed = []

    def relevant_in_all(query: LabelledQuery) -> int:
        return class_sizes[query.label] - (query.kind == "like")

    def score(query: LabelledQuery) -> _Score:
        arguments: dict[str, Any] = {query.kind: query.value}
        try:
            hits: list[Hit] = library.search(
                **arguments, top=MAX_RESULTS, lean=lean, reranking=reranking, merging=merging
            )
        except InvalidInputError as error:
            failed.append(Problem(query.value, str(error)))
            hits = []
        relevant = np.array([labels.get(hit.name) == query.label for hit in hits], dtype=bool)
        total = relevant_in_all(query)
        return measure(relevant, total), precision_curve(relevant, total).tolist()

    answerable = [query for query in queries if relevant_in_all(query) > 0]
    if not answerable:
        raise InvalidInputError("no query has a label that any other model has")
    scores = _run(score, answerable, in_flight, progress)
    if len(failed) == len(answerable):
        raise InvalidInputError(
            f"every query failed, such as {min(failed).name}: {min(failed).reason}"
        )
    metrics, curves = zip(*scores, strict=True)
    return Evaluation(
        queries=len(answerable),
        metrics=mean_metrics(metrics),
        classes=_by_class(answerable, metrics),
        precision=tuple(np.mean(curves, axis=0).tolist()),
        skipped=len(queries) - len(answerable),
        failed=tuple(sorted(failed)),
    )


def _require_models(library: Library, labels: Mapping[str, str]) -> None:
    if missing := sorted(labels.keys() - {entry.name for entry in library.entries()}):
        raise InvalidInputError(
            f"the library lacks {len(missing):,} of the labelled models, such as {missing[0]!r}; "
            "`shapeseek list` shows its names"
        )


def _run(
    score: Callable[[LabelledQuery], _Score],
    queries: Sequence[LabelledQuery],
    in_flight: int,
    progress: OnProgress,
) -> list[_Score]:
    scores = []
    pool = ThreadPoolExecutor(in_flight)
    try:
        for result in pool.map(score, queries):
            scores.append(result)
            progress(Progress("searching", len(scores), len(queries)))
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
    return scores


def _by_class(
    queries: Sequence[LabelledQuery], metrics: Sequence[Metrics]
) -> dict[str, ClassResult]:
    classes = defaultdict(list)
    for query, result in zip(queries, metrics, strict=True):
        classes[query.label].append(result)
    return {
        label: ClassResult(len(results), mean_metrics(results))
        for label, results in sorted(classes.items())
    }
