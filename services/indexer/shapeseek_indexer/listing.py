"""Answers that come from the catalogue's mirror alone."""

import bisect
from collections.abc import Iterable

from shapeseek.limits import MAX_RESULTS
from shapeseek.v1.indexer_pb2 import GetLibraryResponse, ListEntriesRequest, ListEntriesResponse
from shapeseek.v1.library_pb2 import Entry, Filter
from shapeseek_indexer.filters import predicate
from shapeseek_indexer.interfaces import FORMAT_VERSION
from shapeseek_indexer.library import Library

_DEFAULT_PAGE_SIZE = 100
_SILENT_RUN_SECONDS = 60


def list_page(library: Library, request: ListEntriesRequest) -> ListEntriesResponse:
    """List a page. The token is the last name, so changes neither repeat nor skip an entry."""
    size = min(request.page_size or _DEFAULT_PAGE_SIZE, MAX_RESULTS)
    with library.view() as state:
        names = state.entries.select(request.filter).names
        start = bisect.bisect_right(names, request.page_token)
        rows = [state.entries.rows[name] for name in names[start : start + size]]
        entries = list(map(state.entries.entry, rows))
    token = entries[-1].name if start + size < len(names) else ""
    return ListEntriesResponse(entries=entries, next_page_token=token, total=len(names))


def resolve(library: Library, contents: Iterable[str], conditions: Filter) -> list[Entry]:
    passes = predicate(conditions)
    with library.view() as state:
        entries = state.entries
        names = [n for each in contents for n in sorted(entries.names_by_content.get(each, ()))]
        return [entries.entry(row) for name in names if passes(row := entries.rows[name])]


def describe(library: Library, *, default_preset: str) -> GetLibraryResponse:
    index_bytes = library.stores.index_bytes()
    with library.view() as state:
        entries, progress = state.entries, state.run.progress
        is_recent = library.now() - state.run.reported < _SILENT_RUN_SECONDS
        return GetLibraryResponse(
            generation=state.header.generation if state.header.space else None,
            default_preset=default_preset,
            format_version=state.header.format_version or FORMAT_VERSION,
            entries=len(entries.rows),
            contents=len(entries.names_by_content),
            roots=[state.roots[name] for name in sorted(state.roots)],
            tags=+entries.tag_counts,  # the sign drops the counts of zero
            formats=+entries.format_counts,
            index_bytes=index_bytes,
            file_bytes=state.file_bytes,
            failures=[state.failures[name] for name in sorted(state.failures)],
            indexing=progress if is_recent and progress.done < progress.total else None,
        )
