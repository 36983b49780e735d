"""A library's long jobs, which stream their input, their progress or their result."""

from collections.abc import Generator, Iterator, Sequence
from pathlib import Path
from typing import BinaryIO

from shapeseek.client.entries import Duplicate, Entry
from shapeseek.client.inputs import ImageInput, image_message
from shapeseek.client.reports import OnProgress, Progress
from shapeseek.client.services import Services, responses
from shapeseek.disk import reading, replacing
from shapeseek.rpc.chunks import CHUNK_BYTES
from shapeseek.v1 import indexer_pb2, ranker_pb2


def find_duplicates(services: Services) -> Generator[Progress | list[Duplicate]]:
    for step in responses(services.ranker.FindDuplicates(ranker_pb2.FindDuplicatesRequest())):
        if step.HasField("progress"):
            yield Progress.from_message(step.progress)
        if step.group:
            yield [_duplicate(member) for member in step.group]


def train(
    services: Services,
    models: Sequence[tuple[str, str]],
    sketches: Sequence[tuple[ImageInput, str]],
    progress: OnProgress,
) -> list[str]:
    def examples() -> Iterator[ranker_pb2.TrainRequest]:
        for name, label in models:
            yield ranker_pb2.TrainRequest(name=name, label=label)
        for number, (sketch, label) in enumerate(sketches, start=1):
            yield ranker_pb2.TrainRequest(
                sketch=image_message(sketch, f"sketch {number}"), label=label
            )

    classes: list[str] = []
    for step in responses(services.ranker.Train(examples())):
        progress(Progress("reading examples", step.examples, len(models) + len(sketches)))
        classes = list(step.classes)
    return classes


def rebuild(
    services: Services, request: indexer_pb2.RebuildLibraryRequest, progress: OnProgress
) -> None:
    for step in responses(services.indexer.RebuildLibrary(request)):
        if step.HasField("progress"):
            progress(Progress.from_message(step.progress))


def backup(services: Services, path: Path) -> None:
    with replacing(path) as file:
        for piece in responses(services.indexer.Backup(indexer_pb2.BackupRequest())):
            file.write(piece.chunk)


def restore(services: Services, path: Path, progress: OnProgress) -> int:
    def chunks(file: BinaryIO, size: int) -> Iterator[indexer_pb2.RestoreRequest]:
        while chunk := file.read(CHUNK_BYTES):
            progress(Progress("restoring", file.tell(), size))
            yield indexer_pb2.RestoreRequest(chunk=chunk)

    with reading(str(path)), path.open("rb") as file:
        return services.indexer.Restore(chunks(file, path.stat().st_size)).entries


def _duplicate(member: ranker_pb2.Duplicate) -> Duplicate:
    return Duplicate(Entry.from_message(member.entry), tuple(member.differences))
