"""The data and the libraries that the sections share."""

import random
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from itertools import cycle, islice
from pathlib import Path
from zipfile import ZipFile

import shapeseek
from benchmarks import synthetic
from shapeseek import Query, local
from shapeseek_app.spreadsheets import read_image_labels, read_model_labels
from shapeseek_indexer.stores import embedded_stores

_SEED = 8
_PHRASES = ("{}", "a small {}", "an old {}", "a toy {}", "a model of a {}")


@dataclass
class Bench:
    """What one run works with.

    Attributes:
        sizes: How many models each synthetic library has.
        effort: Scales how many inputs each figure is taken over.
    """

    data: Path
    work: Path
    presets: Sequence[str] = ("classic", "full")
    sizes: Sequence[int] = (10, 30_000)
    effort: float = 1
    _indexed: set[Path] = field(default_factory=set, init=False)

    @property
    def models(self) -> Path:
        return self.data / "shrec13/models"

    def repeats(self, usual: int) -> int:
        return max(2, round(usual * self.effort))

    def some_models(self, usual: int) -> list[Path]:
        """Give models spread evenly over the file sizes, so that a few cost what all do."""
        by_size = sorted(self.models.glob("*.off"), key=lambda path: (path.stat().st_size, path))
        count = self.repeats(usual)
        return [by_size[(2 * i + 1) * len(by_size) // (2 * count)] for i in range(count)]

    def queries(self, kind: str, usual: int) -> list[Query]:
        """Give queries of a kind that have not been given yet, since servers remember some."""
        return list(islice(self._queries[kind], self.repeats(usual)))

    def real_library(self, preset: str) -> Path:
        """Give the folder of a library of the SHREC'13 models."""
        folder = self.work / f"{preset}-models"
        if folder not in self._indexed:
            with served(folder, preset) as library:
                library.add(self.models)
            self._indexed.add(folder)
        return folder

    def synthetic_library(self, preset: str, models: int) -> Path:
        """Give the folder of a library of the real models' features, plus noise."""
        folder, backup = self.work / f"{preset}-{models}", self.work / f"{preset}.zip"
        if not backup.exists():
            with served(self.real_library(preset)) as library:
                library.backup(backup)
        with ZipFile(backup) as source, closing(embedded_stores(folder)) as stores:
            synthetic.fill(stores, source, models)
        return folder

    @contextmanager
    def scratch(self) -> Iterator[Path]:
        self.work.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=self.work) as folder:
            yield Path(folder)

    @cached_property
    def _queries(self) -> dict[str, Iterator[Query]]:
        listings = self.data / "shrec13"
        labels = read_model_labels(listings / "models.csv")
        words = sorted({label.replace("_", " ") for label in labels.values()})
        queries = {
            "sketch": [Query(sketch=path) for path, _ in read_image_labels(listings / "test.csv")],
            "photo": [Query(photo=path) for path, _ in read_image_labels(listings / "photos.csv")],
            "text": [Query(text=phrase.format(word)) for word in words for phrase in _PHRASES],
            "like": [Query(like=name) for name in labels],
        }
        shuffled = random.Random(_SEED).sample
        return {kind: cycle(shuffled(each, len(each))) for kind, each in queries.items()}


@contextmanager
def served(folder: Path, preset: str | None = None) -> Iterator[shapeseek.Library]:
    """Open a library on a server of its own, which has seen nothing and stops afterwards."""
    local.stop(folder)
    try:
        with shapeseek.open(folder, preset=preset) as library:
            yield library
    finally:
        local.stop(folder)
