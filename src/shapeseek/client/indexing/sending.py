"""Reads one model and hands it to the library."""

import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

from shapeseek.client.indexing.inventory import Inventory, plain_name
from shapeseek.client.indexing.moves import Moves
from shapeseek.client.indexing.planning import Task
from shapeseek.client.indexing.stamps import Stamp, file_id, stamp_of
from shapeseek.client.reports import Added, Change
from shapeseek.client.services import Services
from shapeseek.digests import digest_of
from shapeseek.disk import UnreadableError, wire_name
from shapeseek.errors import (
    ConflictError,
    InvalidInputError,
    NotFoundError,
    OverloadedError,
    ShapeseekError,
)
from shapeseek.sources import SourceReader
from shapeseek.v1 import indexer_pb2, library_pb2

_READ_ATTEMPTS = 3
_BUSY_PAUSES = (0.1, 0.3, 1, 3, 10, 30)


@dataclass(frozen=True)
class Sent:
    """What became of a task that succeeded."""

    name: str
    change: Change
    warnings: tuple[str, ...]


@dataclass(frozen=True)
class Sender:
    """Does tasks, from any thread."""

    services: Services
    inventory: Inventory
    moves: Moves
    tags: tuple[str, ...]
    reader: SourceReader

    def send(self, task: Task) -> Sent | indexer_pb2.Failure:
        """Add a model. An error that is about the model alone is returned, any other raised."""
        source = library_pb2.Source(**task.place._asdict())
        try:
            return self._add(task, source)
        except ShapeseekError as error:
            if not isinstance(error, InvalidInputError) and error.status != "INTERNAL":
                raise
            if isinstance(error, UnreadableError) or error.status == "INTERNAL":
                # The cause may pass while the file stays the same. No stamp matches this one.
                source.size = source.modified_ns = 0
            return indexer_pb2.Failure(name=task.name, reason=wire_name(str(error)), source=source)

    def read(self, task: Task, source: library_pb2.Source) -> library_pb2.Model:
        """Load a model while its files hold still, and put their stamp in `source`."""
        path = task.found.path
        source.file_id = file_id(path, source.member)
        for _ in range(_READ_ATTEMPTS):
            source.size, source.modified_ns = stamp_of(path, source.side_files)
            model, source.side_files[:] = self.reader.load(task.root.location, source)
            if stamp_of(path, source.side_files) == Stamp(source.size, source.modified_ns):
                return model
        raise UnreadableError(f"{path.name} kept changing while it was read")

    def _add(self, task: Task, source: library_pb2.Source) -> Sent:
        unsent = [self.read(task, source)]
        digest = digest_of(unsent[0])
        before = self.moves.claim(task, digest, source.file_id)
        # A file that has only changed roots need not give way to its own name.
        name = before.name if before and before.name == plain_name(task.place) else task.name
        request = indexer_pb2.AddModelRequest(
            name=name, source=source, tags=self.tags, moved_from=before.name if before else ""
        )

        def with_model() -> indexer_pb2.AddModelRequest:
            """Let go of the model, which may be large. A second attempt reads it again."""
            whole = indexer_pb2.AddModelRequest()
            whole.MergeFrom(request)
            whole.model.CopyFrom(unsent.pop() if unsent else self.read(task, whole.source))
            return whole

        added = self._add_by_digest(request, digest) or self._call(with_model)
        return Sent(name, "moved" if before else added.change, added.warnings)

    def _add_by_digest(self, request: indexer_pb2.AddModelRequest, digest: str) -> Added | None:
        if digest in self.inventory.by_digest:
            by_digest = indexer_pb2.AddModelRequest(digest=digest)
            by_digest.MergeFrom(request)
            # The last entry with this content may have been replaced during the run.
            with suppress(NotFoundError):
                return self._call(lambda: by_digest)
        return None

    def _call(self, request: Callable[[], indexer_pb2.AddModelRequest]) -> Added:
        for pause in _BUSY_PAUSES:
            try:
                return Added.from_message(self.services.add_model(request()))
            except OverloadedError, ConflictError:
                time.sleep(pause)
        return Added.from_message(self.services.add_model(request()))
