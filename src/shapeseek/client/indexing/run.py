"""One indexing run. Each model is stored as it is done, so the next run goes on from there."""

import random
import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import closing, suppress
from pathlib import Path

from shapeseek.client.creation import create_library, fetch_weights
from shapeseek.client.indexing.inventory import Inventory
from shapeseek.client.indexing.moves import Moves
from shapeseek.client.indexing.options import IndexOptions
from shapeseek.client.indexing.planning import Plan, Task, make_plan
from shapeseek.client.indexing.pooling import in_parallel
from shapeseek.client.indexing.roots import Roots
from shapeseek.client.indexing.sending import Sender, Sent
from shapeseek.client.reports import IndexReport, OnProgress, Problem, Progress
from shapeseek.client.services import Services
from shapeseek.errors import InvalidInputError, ShapeseekError
from shapeseek.sources import SourceReader
from shapeseek.v1 import indexer_pb2, library_pb2

_STAGE = "indexing"
_REPORT_SECONDS = 1.0

type Outcomes = list[Sent | indexer_pb2.Failure]


def index_paths(
    services: Services, paths: Sequence[Path], options: IndexOptions, progress: OnProgress
) -> IndexReport:
    if options.root and len(paths) != 1:
        raise InvalidInputError("a root's name goes with exactly one folder")
    progress(Progress("scanning"))
    library = services.describe()
    inventory = Inventory(services.all_entries(), library.failures)
    roots = Roots(library.roots, inventory, is_local=services.folder is not None)
    plan = make_plan(paths, inventory, roots, options, skip=services.folder)
    for root in roots.changed:
        services.indexer.PutRoot(indexer_pb2.PutRootRequest(root=root))

    moves = Moves(inventory, roots, plan)
    sender = Sender(services, inventory, moves, options.tags, SourceReader())
    if plan.tasks and not library.HasField("generation"):
        progress(Progress("preparing the library"))
        models = _shuffled_models(sender, plan.tasks, options.seed)
        create_library(
            services, options.preset or library.default_preset, models, seed=options.seed
        )
    elif plan.tasks:
        fetch_weights(services, library.generation.preset)
    outcomes = _send_all(sender, plan, progress)

    vanished = {
        place: file.name for place, file in plan.vanished.items() if place not in moves.claimed
    }
    removed = [name for place, name in vanished.items() if options.prune and place not in plan.held]
    if names := removed + plan.forgotten:
        services.indexer.DeleteEntries(indexer_pb2.DeleteEntriesRequest(names=names))
    return _report(plan, outcomes, kept=set(vanished.values()) - set(removed), removed=removed)


def _shuffled_models(
    sender: Sender, tasks: Sequence[Task], seed: int
) -> Iterator[library_pb2.Model]:
    for task in random.Random(seed).sample(tasks, len(tasks)):
        # The file is named with its cause when its turn to be indexed comes.
        with suppress(InvalidInputError):
            yield sender.read(task, library_pb2.Source(**task.place._asdict()))


def _send_all(sender: Sender, plan: Plan, progress: OnProgress) -> Outcomes:
    """Do the tasks, and keep the caller and the library's other users informed."""
    if not plan.tasks and not plan.faults:
        return []
    outcomes: Outcomes = []
    total, unreported, next_report = len(plan.tasks), list(plan.faults), 0.0

    def report(done: int) -> None:
        step = library_pb2.Progress(stage=_STAGE, done=done, total=total)
        request = indexer_pb2.ReportIndexingRequest(progress=step, failures=unreported)
        sender.services.indexer.ReportIndexing(request)
        unreported.clear()

    progress(Progress(_STAGE, 0, total))
    try:
        with closing(in_parallel(sender.send, plan.tasks, lambda task: task.found.size)) as batches:
            for batch in batches:
                outcomes += batch
                unreported += [result for result in batch if not isinstance(result, Sent)]
                if time.monotonic() >= next_report:
                    report(len(outcomes))
                    next_report = time.monotonic() + _REPORT_SECONDS
                progress(Progress(_STAGE, len(outcomes), total))
    finally:
        # This ends the run, also an interrupted one. It must not hide why that one stopped.
        with suppress(ShapeseekError):
            report(total)
    return outcomes


def _report(plan: Plan, outcomes: Outcomes, *, kept: set[str], removed: list[str]) -> IndexReport:
    names = defaultdict(list, unchanged=plan.unchanged)
    failed = plan.failed + [Problem(fault.name, fault.reason) for fault in plan.faults]
    warnings = []
    for result in outcomes:
        if isinstance(result, Sent):
            names[result.change].append(result.name)
            warnings += [Problem(result.name, warning) for warning in result.warnings]
        else:
            failed.append(Problem(result.name, result.reason))
    return IndexReport(
        added=tuple(sorted(names["added"])),
        replaced=tuple(sorted(names["replaced"])),
        moved=tuple(sorted(names["moved"])),
        unchanged=tuple(sorted(names["unchanged"])),
        vanished=tuple(sorted(kept)),
        removed=tuple(sorted(removed)),
        unsupported=tuple(sorted(plan.unsupported)),
        failed=tuple(sorted(failed)),
        warnings=tuple(sorted(warnings)),
    )
