"""The four ways to use a library, behind the same few methods. One that is lacking is absent."""

import json
import subprocess
import sys
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import grpc
import httpx

import shapeseek
from benchmarks.browsing import served_page
from shapeseek import Query, local
from shapeseek.machine import usable_cores
from shapeseek.sources import load_mesh
from shapeseek.v1 import indexer_pb2, ranker_pb2
from shapeseek.v1.indexer_pb2_grpc import IndexerServiceStub
from shapeseek.v1.ranker_pb2_grpc import RankerServiceStub

_PAGE_SIZE = 1000


def command(*arguments: object) -> str:
    """Run the `shapeseek` that is installed beside this Python, and give what it prints."""
    program = Path(sys.executable).with_name("shapeseek")
    return subprocess.check_output([program, *map(str, arguments)], text=True)


class Grpc:
    """The generated stubs on a bare channel."""

    def __init__(self, folder: Path, closing: ExitStack) -> None:
        connection = local.attach(folder)
        channel = closing.enter_context(grpc.insecure_channel(connection.address))
        self._indexer, self._ranker = IndexerServiceStub(channel), RankerServiceStub(channel)
        self._headers = (("authorization", f"Bearer {connection.token}"),)

    def search(self, query: Query) -> Sequence[object]:
        return self._call(self._ranker.Search, query.to_message()).hits

    def stream(self, query: Query) -> Iterator[object]:
        request = ranker_pb2.StreamSearchRequest(search=query.to_message())
        return self._call(self._ranker.StreamSearch, request)

    def index(self, folder: Path) -> None:
        def add(path: Path) -> None:
            request = indexer_pb2.AddModelRequest(name=path.name, model=load_mesh(path)[0])
            self._call(self._indexer.AddModel, request)

        _for_each_file(add, folder)

    def names(self) -> list[str]:
        names, request = [], indexer_pb2.ListEntriesRequest(page_size=_PAGE_SIZE)
        while True:
            page = self._call(self._indexer.ListEntries, request)
            names += [entry.name for entry in page.entries]
            if not page.next_page_token:
                return names
            request.page_token = page.next_page_token

    def duplicates(self) -> None:
        list(self._call(self._ranker.FindDuplicates, ranker_pb2.FindDuplicatesRequest()))

    def remove(self, name: str) -> None:
        self._call(self._indexer.DeleteEntries, indexer_pb2.DeleteEntriesRequest(names=[name]))

    def backup(self, path: Path) -> None:
        with path.open("wb") as file:
            for piece in self._call(self._indexer.Backup, indexer_pb2.BackupRequest()):
                file.write(piece.chunk)

    def _call(self, method: Callable[..., Any], request: object) -> Any:
        return method(request, metadata=self._headers)


class Python:
    def __init__(self, folder: Path, closing: ExitStack) -> None:
        library = self._library = closing.enter_context(shapeseek.open(folder))
        self.stream, self.duplicates = library.stream_search, library.duplicates
        self.backup = library.backup

    def search(self, query: Query) -> Sequence[object]:
        return self._library.search(**vars(query))

    def index(self, folder: Path) -> None:
        report = self._library.add(folder)
        assert not report.failed, report.failed

    reindex = index

    def names(self) -> list[str]:
        return [entry.name for entry in self._library.entries()]

    def remove(self, name: str) -> None:
        self._library.remove([name])


class PageApi:
    """HTTP, to a web service in this process that calls the library's server."""

    def __init__(self, folder: Path, closing: ExitStack) -> None:
        self._http = closing.enter_context(
            httpx.Client(
                base_url=closing.enter_context(served_page(folder)) + "api",
                timeout=None,
                trust_env=False,
                event_hooks={"response": [httpx.Response.raise_for_status]},
            )
        )

    def search(self, query: Query) -> Sequence[object]:
        *_, final = self.stream(query)
        return final["hits"]

    def stream(self, query: Query) -> Iterator[Any]:
        parts = [
            ("photos" if name == "photo" else name, _form_part(value))
            for name, value in _arguments(query)
        ]
        with self._http.stream("POST", "search", files=parts) as response:
            yield from map(json.loads, response.iter_lines())

    def index(self, folder: Path) -> None:
        def add(path: Path) -> None:
            self._http.post("models", files={"mesh": _form_part(path)})

        _for_each_file(add, folder)

    def names(self) -> list[str]:
        names, wanted = [], {"page_size": _PAGE_SIZE}
        while True:
            page = self._http.get("models", params=wanted).json()
            names += [entry["name"] for entry in page["entries"]]
            if not page["next_token"]:
                return names
            wanted["page_token"] = page["next_token"]

    def duplicates(self) -> None:
        self._http.get("duplicates")

    def remove(self, name: str) -> None:
        self._http.delete("model", params={"name": name})


class CommandLine:
    """A new process for each call, against a server that is running."""

    def __init__(self, folder: Path, closing: ExitStack | None = None) -> None:
        self._folder = folder

    def search(self, query: Query) -> Sequence[object]:
        options = [f"--{name}={value}" for name, value in _arguments(query)]
        return json.loads(self._run("search", "--json", *options))

    def index(self, folder: Path) -> None:
        self._run("index", folder)

    reindex = index

    def names(self) -> list[str]:
        return [entry["name"] for entry in json.loads(self._run("list", "--json"))]

    def duplicates(self) -> None:
        self._run("duplicates", "--json")

    def remove(self, name: str) -> None:
        self._run("remove", name)

    def backup(self, path: Path) -> None:
        self._run("backup", path)

    def _run(self, *arguments: object) -> str:
        return command(*arguments, "--library", self._folder)


type Interface = Grpc | Python | PageApi | CommandLine
INTERFACES = {"gRPC": Grpc, "Python": Python, "Page's API": PageApi, "CLI": CommandLine}


@contextmanager
def connected(folder: Path, names: Sequence[str] = (*INTERFACES,)) -> Iterator[list[Interface]]:
    with ExitStack() as closing:
        yield [INTERFACES[name](folder, closing) for name in names]


def _arguments(query: Query) -> list[tuple[str, Any]]:
    given = [(name, getattr(query, name)) for name in ("sketch", "photo", "mesh", "like", "text")]
    marks = [(mark, name) for mark in ("good", "bad") for name in getattr(query, mark)]
    return [(name, value) for name, value in given if value] + marks


def _form_part(value: Path | str) -> tuple[str | None, bytes | str]:
    return (value.name, value.read_bytes()) if isinstance(value, Path) else (None, value)


def _for_each_file(add: Callable[[Path], None], folder: Path) -> None:
    """Keep as many in flight as the Python client does."""
    with ThreadPoolExecutor(2 * usable_cores()) as pool:
        list(pool.map(add, sorted(folder.iterdir())))
