"""Folders of pretend models, and a library that indexes them in no time."""

import os
import zipfile
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from pathlib import Path
from unittest.mock import patch

from shapeseek import IndexReport, local
from shapeseek_indexer.stores import embedded_stores
from tests.support.indexer import Indexer


@contextmanager
def served_by_fake_encoder(folder: Path) -> Iterator[Indexer]:
    """Have `shapeseek.open` and the CLI reach a real indexer, whose encoder reads plain text."""
    with closing(Indexer(embedded_stores(folder))) as indexer:
        connection = local.Connection(indexer.address, "local-token")
        with patch.object(local, "attach", return_value=connection):
            yield indexer


def write_files(folder: Path, files: Mapping[str, str]) -> Path:
    """Write texts by relative name. A file that exists gets a later time, however soon this is."""
    for name, text in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        before = path.stat().st_mtime_ns if path.exists() else None
        path.write_text(text, encoding="utf-8")
        if before:
            os.utime(path, ns=(before, before + 10**10))
    return folder


def write_zip(path: Path, members: Mapping[str, str], method: int = zipfile.ZIP_DEFLATED) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    with zipfile.ZipFile(path, "w", method) as archive:
        for name, text in members.items():
            archive.writestr(name, text)
    return path


def outcomes(report: IndexReport) -> dict[str, list[str]]:
    """Give the names under each outcome that has any."""
    return {
        outcome: [getattr(item, "name", item) for item in items]
        for outcome, items in vars(report).items()
        if items
    }
