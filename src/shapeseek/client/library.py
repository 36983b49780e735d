"""A library of 3D models, on this machine or on a server."""

from collections.abc import Generator, Iterable, Iterator, Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Self

from shapeseek import local
from shapeseek.client import creation, maintenance
from shapeseek.client.entries import Duplicate, Entry, Filter, Page, View, as_list
from shapeseek.client.hits import Hit, Hits
from shapeseek.client.inputs import (
    File,
    ImageInput,
    MeshInput,
    PathInput,
    PhotoInput,
    as_path,
    mesh_message,
)
from shapeseek.client.queries import Merging, Query, Reranking
from shapeseek.client.reports import (
    Added,
    CheckReport,
    IndexReport,
    Info,
    OnProgress,
    Progress,
    ignore_progress,
)
from shapeseek.client.services import LocalServices, Services, fits_one_message, responses
from shapeseek.errors import NotFoundError
from shapeseek.rpc.channels import open_channel
from shapeseek.rpc.tls import Trust
from shapeseek.tags import checked_tags
from shapeseek.v1 import encoder_pb2, indexer_pb2, library_pb2, ranker_pb2


def open(folder: PathInput | None = None, *, preset: str | None = None) -> Library:
    """Open the library in a folder, or the user's default one. A new folder is an empty library.

    `preset` is for a new library. One that exists must have it already.
    """
    location = local.default_folder() if folder is None else as_path(folder)
    return Library(LocalServices(location.resolve()), preset=preset)


def connect(
    address: str, *, token: str | None = None, tls: Trust = False, preset: str | None = None
) -> Library:
    """Use the library that is served at "host:port".

    `tls` is True to trust the public authorities, or the path of a PEM file to trust that alone.
    """
    channel = open_channel(address, token=token, tls=tls)
    return Library(Services(encoder=channel, indexer=channel, ranker=channel), preset=preset)


class Library:
    """Get one from `open` or `connect`. Threads may share it. Errors are `shapeseek.errors`."""

    def __init__(self, services: Services, *, preset: str | None = None) -> None:
        self._services = services
        self._preset = preset
        self._is_created = False  # or not known to be
        try:
            if preset:
                creation.require_preset(services, preset)
        except BaseException:
            services.close()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        """Disconnect. A server that was started on demand stays for the next command."""
        self._services.close()

    # Searching

    def search(
        self,
        *,
        sketch: ImageInput | None = None,
        photo: PhotoInput | None = None,
        mesh: MeshInput | None = None,
        like: str | None = None,
        text: str | None = None,
        top: int = 10,
        filters: Filter | None = None,
        lean: float = 0.0,
        good: Sequence[str] = (),
        bad: Sequence[str] = (),
        reranking: Reranking | None = None,
        merging: Merging | None = None,
    ) -> Hits:
        """Rank the models by one of `sketch`, `photo`, `mesh` and `like`, by `text`, or by both.

        Args:
            sketch: A path, bytes, a Pillow image or an array.
            photo: One such image, a list of them, or the folder of a view set.
            mesh: A path, whose side files go with it, or a `File`.
            like: The name of a model, which is left out of the hits.
            top: Up to 10,000. A shorter list is always the start of a longer one.
            lean: From -1, this kind of object, to 1, this exact shape.
            good: With `bad`, feedback: the names of hits that were right, and wrong.
            reranking: With `merging`, selects one of the papers' comparisons.
        """
        query = Query(
            sketch=sketch,
            photo=photo,
            mesh=mesh,
            like=like,
            text=text,
            top=top,
            filters=filters,
            lean=lean,
            good=good,
            bad=bad,
            reranking=reranking,
            merging=merging,
        )
        return self._hits(self._services.search(query.to_message()).hits)

    def stream_search(self, query: Query) -> Generator[Hits]:
        """Yield an answer from the fast channels, if there are slow ones, then the final one."""
        request = query.to_message()
        if not fits_one_message(request):
            yield self._hits(self._services.search(request).hits)
            return
        call = self._services.ranker.StreamSearch(ranker_pb2.StreamSearchRequest(search=request))
        for answer in responses(call):
            yield self._hits(answer.hits, final=answer.final)

    def duplicates(self, *, progress: OnProgress = ignore_progress) -> list[list[Duplicate]]:
        """Group the models that are the same shape. Nothing is changed."""
        groups = []
        for step in self.stream_duplicates():
            if isinstance(step, Progress):
                progress(step)
            else:
                groups.append(step)
        return groups

    def stream_duplicates(self) -> Generator[Progress | list[Duplicate]]:
        """Yield the progress of `duplicates`, and each group as it is found."""
        return maintenance.find_duplicates(self._services)

    # Adding and removing

    def add(
        self,
        paths: PathInput | Iterable[PathInput],
        *,
        view_sets: bool = False,
        tags: Sequence[str] = (),
        prune: bool = False,
        retry: bool = False,
        root: str | None = None,
        seed: int = 0,
        progress: OnProgress = ignore_progress,
    ) -> IndexReport:
        """Index files and folders. Only what changed since the last time is read.

        A file that fails is named in the report, and the rest are indexed.

        Args:
            view_sets: Also take each subfolder of images as one object.
            tags: Given to every model.
            prune: Remove the entries whose files are gone, unless their drive may be unplugged.
            retry: Try the files that failed before, though they have not changed.
            root: The name that the library knows the folder by, to say where a root has moved.
            seed: For a preset that fits its vocabulary on the first batch.
        """
        from shapeseek.client.indexing import IndexOptions, index_paths  # spares every search

        options = IndexOptions(view_sets, _tags(tags), prune, retry, root, self._preset, seed)
        return index_paths(self._services, _paths(paths), options, progress)

    def watch(
        self,
        paths: PathInput | Iterable[PathInput],
        *,
        view_sets: bool = False,
        tags: Sequence[str] = (),
        prune: bool = False,
        progress: OnProgress = ignore_progress,
    ) -> Generator[IndexReport]:
        """Do as `add`, then again whenever the files change. Yield the report of each run."""
        from shapeseek.client.indexing import IndexOptions, watch_paths

        options = IndexOptions(view_sets, _tags(tags), prune, preset=self._preset)
        return watch_paths(self._services, _paths(paths), options, progress)

    def upload(self, file: File, *, tags: Sequence[str] = ()) -> Added:
        """Add a mesh from memory, or replace the one of that name. The library keeps a copy."""
        model = mesh_message(file)
        if (self._preset or self._services.folder) and not self._is_created:
            if not (info := self.info()).created:
                creation.create_library(self._services, self._preset or info.preset, [model])
            self._is_created = True
        request = indexer_pb2.AddModelRequest(name=file.name, model=model, tags=as_list(tags))
        return Added.from_message(self._services.add_model(request))

    def remove(self, names: Sequence[str]) -> list[str]:
        """Remove models, and give their names. The name of a file stands for all its objects.

        Files are never touched. NotFoundError names those that are unknown, once the rest are gone.
        """
        request = indexer_pb2.DeleteEntriesRequest(names=as_list(names))
        response = self._services.indexer.DeleteEntries(request)
        if response.missing:
            others = f"; {len(response.deleted):,} removed" if response.deleted else ""
            raise NotFoundError(
                f"no model is named {', '.join(map(repr, response.missing))}{others}"
            )
        return list(response.deleted)

    def tag(
        self, names: Sequence[str], *, add: Sequence[str] = (), remove: Sequence[str] = ()
    ) -> list[Entry]:
        """Change the tags of models. If a name is unknown, nothing changes."""
        add, remove = as_list(add), as_list(remove)
        return self._update_tags(
            indexer_pb2.TagChange(name=name, add=add, remove=remove) for name in as_list(names)
        )

    def tag_each(self, tags: Mapping[str, Sequence[str]]) -> list[Entry]:
        """Add other tags to each model, by name. If a name is unknown, nothing changes."""
        return self._update_tags(
            indexer_pb2.TagChange(name=name, add=as_list(add)) for name, add in tags.items()
        )

    # Browsing

    def get(self, name: str) -> Entry:
        response = self._services.indexer.GetEntry(indexer_pb2.GetEntryRequest(name=name))
        return Entry.from_message(response.entry)

    def entries(self, filters: Filter | None = None) -> Iterator[Entry]:
        """Go through the models in order of name."""
        return map(
            Entry.from_message, self._services.all_entries((filters or Filter()).to_message())
        )

    def page(
        self, filters: Filter | None = None, *, size: int = 100, token: str | None = None
    ) -> Page:
        """List one page of models. `token` is the `next_token` of the page before."""
        request = indexer_pb2.ListEntriesRequest(
            filter=(filters or Filter()).to_message(), page_size=size, page_token=token or ""
        )
        page = self._services.indexer.ListEntries(request)
        entries = tuple(map(Entry.from_message, page.entries))
        return Page(entries, page.total, page.next_page_token or None)

    def thumbnail(self, name: str) -> bytes:
        """Give a small WebP picture."""
        return b"".join(self._read(name, indexer_pb2.FILE_KIND_THUMBNAIL))

    def preview(self, name: str) -> bytes:
        """Give a small GLB of a mesh, in the file's axes, scaled into the unit ball."""
        return b"".join(self._read(name, indexer_pb2.FILE_KIND_PREVIEW))

    def original(self, name: str, *, photo: int = 0) -> bytes:
        """Give the mesh file, or one photo of a view set."""
        return b"".join(self.stream_original(name, photo=photo))

    def stream_original(self, name: str, *, photo: int = 0) -> Generator[bytes]:
        """Give `original` in pieces."""
        return self._read(name, indexer_pb2.FILE_KIND_ORIGINAL, photo)

    def render_view(self, name: str, view: View, *, lines: bool = False, size: int = 256) -> bytes:
        """Picture a view, such as a hit's: a PNG of a mesh, or a view set's original photo."""
        if view.photo is not None:
            return self.original(name, photo=view.photo)
        request = encoder_pb2.RenderViewRequest(
            mesh=library_pb2.File(name="preview.glb", data=self.preview(name)),
            camera=library_pb2.Camera(towards=view.towards, up=view.up),
            size=size,
            lines=lines,
        )
        return self._services.encoder.RenderView(request).png

    # Looking after the library

    def info(self) -> Info:
        return Info.from_message(self._services.describe())

    def train(
        self,
        *,
        models: Iterable[tuple[str, str]] = (),
        sketches: Iterable[tuple[ImageInput, str]] = (),
        progress: OnProgress = ignore_progress,
    ) -> list[str]:
        """Learn classes from (name, label) and (sketch, label) pairs, and give their labels.

        They replace any learned before. Searches go on, and an interrupted run changes nothing.
        """
        return maintenance.train(self._services, list(models), list(sketches), progress)

    def rebuild(
        self,
        *,
        preset: str | None = None,
        refit: bool = False,
        seed: int = 0,
        progress: OnProgress = ignore_progress,
    ) -> None:
        """Encode every model again, in another preset or a vocabulary fitted on this library.

        Learned classes are forgotten. Searches go on, and an interrupted run changes nothing.
        """
        if preset:
            creation.fetch_weights(self._services, preset)
        request = indexer_pb2.RebuildLibraryRequest(preset=preset or "", refit=refit, seed=seed)
        maintenance.rebuild(self._services, request, progress)

    def check(self, *, repair: bool = False) -> CheckReport:
        """Verify that the stores agree."""
        found = self._services.indexer.CheckLibrary(indexer_pb2.CheckLibraryRequest(repair=repair))
        return CheckReport(tuple(found.problems), tuple(found.repaired))

    def backup(self, path: PathInput) -> None:
        """Write one consistent state to a file, which appears only once it is whole."""
        maintenance.backup(self._services, as_path(path))

    def restore(self, path: PathInput, *, progress: OnProgress = ignore_progress) -> int:
        """Fill an empty library from a backup, and count its models."""
        return maintenance.restore(self._services, as_path(path), progress)

    def _hits(self, hits: Iterable[ranker_pb2.Hit], *, final: bool = True) -> Hits:
        return Hits(map(Hit, hits), self.thumbnail, final=final)

    def _update_tags(self, changes: Iterable[indexer_pb2.TagChange]) -> list[Entry]:
        response = self._services.indexer.UpdateTags(indexer_pb2.UpdateTagsRequest(changes=changes))
        return list(map(Entry.from_message, response.entries))

    def _read(
        self, name: str, kind: indexer_pb2.FileKind.ValueType, photo: int = 0
    ) -> Generator[bytes]:
        request = indexer_pb2.ReadFileRequest(name=name, kind=kind, photo=photo)
        for piece in responses(self._services.indexer.ReadFile(request)):
            yield piece.chunk


def _tags(tags: Sequence[str]) -> tuple[str, ...]:
    # Checked here, or the library would refuse each file for a fault that is not the file's.
    return tuple(sorted(checked_tags(as_list(tags))))


def _paths(paths: PathInput | Iterable[PathInput]) -> list[Path]:
    return [as_path(paths)] if isinstance(paths, str | PathLike) else list(map(as_path, paths))
