"""Groups the entries that are one shape: candidates from the index, verified by the encoder."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import closing

from shapeseek.machine import usable_cores
from shapeseek.v1 import encoder_pb2, features_pb2, indexer_pb2, library_pb2, ranker_pb2
from shapeseek.v1.encoder_pb2_grpc import EncoderServiceStub
from shapeseek.v1.indexer_pb2_grpc import IndexerServiceStub
from shapeseek_ranker.comparing import Comparer
from shapeseek_ranker.differences import chained, differences

type Entries = list[library_pb2.Entry]
Match = encoder_pb2.CompareShapesResponse

_PAGE = 1000
_PROBES_AT_ONCE = 100
_NEIGHBOURS = 16
# Scores are dot products of signatures.
_ALIKE = 0.97
# Decimation can cost a mesh whole parts. So the nearest few are tried however they score, if one of
# the two has a share of the other's triangles that suggests it.
_NEAREST_TRIED = 3
_FAINTLY_ALIKE = 0.5
_DECIMATED_SHARES = (0.2, 0.6)
# A mesh this coarse may have lost so much that its original is not near at all. It is also compared
# with the nearest few of those that have about twice its triangles.
_COARSE_TRIANGLES = 500
_HALVED_SHARES = (0.4, 0.6)


def find_duplicates(
    indexer: IndexerServiceStub, encoder: EncoderServiceStub
) -> Iterator[ranker_pb2.FindDuplicatesResponse]:
    """Yield progress and groups. A group's first member has the most triangles."""
    entries = _entries_by_content(indexer)
    contents = sorted(entries, key=lambda c: (-entries[c][0].facts.triangles, entries[c][0].name))
    neighbours: defaultdict[str, set[str]] = defaultdict(set)
    for start in range(0, len(contents), _PROBES_AT_ONCE):
        yield _progress("finding candidates", start, len(contents))
        for one, other in _candidates(indexer, contents[start : start + _PROBES_AT_ONCE], entries):
            neighbours[one].add(other)
            neighbours[other].add(one)

    in_flight = 2 * usable_cores()  # so that no worker waits for previews to be read
    with closing(Comparer(indexer, encoder, entries, threads=in_flight)) as comparer:
        grouper = _Grouper(comparer, entries, neighbours)
        leaders = (content for content in contents if neighbours[content])
        for done, content in enumerate(contents, 1):
            while comparer.waiting < 4 * in_flight and (leader := next(leaders, None)):
                grouper.look_ahead(leader)
            if len(group := grouper.group_led_by(content)) > 1:
                yield ranker_pb2.FindDuplicatesResponse(group=group)
            if neighbours[content] or done == len(contents):
                yield _progress("comparing", done, len(contents))


class _Grouper:
    """Joins the candidates that the encoder confirms. A copy of a copy is in the same group."""

    def __init__(
        self, comparer: Comparer, entries: dict[str, Entries], neighbours: dict[str, set[str]]
    ) -> None:
        self._comparer = comparer
        self._entries = entries
        self._neighbours = neighbours
        self._ungrouped = set(entries)
        self._foreseen: set[str] = set()

    def look_ahead(self, content: str) -> None:
        """Start what a content will need in its turn. Call this in the order of the turns."""
        self._foreseen.add(content)
        if content in self._ungrouped:
            for candidate in sorted(self._neighbours[content] & self._ungrouped):
                if candidate not in self._foreseen:
                    self._comparer.start(content, candidate)

    def group_led_by(self, content: str) -> list[ranker_pb2.Duplicate]:
        """Take the content and its copies out of those left. Empty if it is in a group already."""
        if content not in self._ungrouped:
            return []
        self._take(content)
        first, *twins = self._entries[content]
        members = [(twin, ["identical"]) for twin in twins]
        for copy, match in self._copies_of(content):
            members += [(e, differences(first.facts, e.facts, match)) for e in self._entries[copy]]
        return _without_aliases([(first, []), *sorted(members, key=lambda member: member[0].name)])

    def _copies_of(self, content: str) -> list[tuple[str, Match]]:
        """Find its copies and theirs in turn, each with how it differs from `content`."""
        members = [(content, Match(same=True, box_ratio=1))]
        for member, so_far in members:
            candidates = sorted(self._neighbours[member] & self._ungrouped)
            for candidate in candidates:
                self._comparer.start(member, candidate)
            for candidate in candidates:
                if (match := self._comparer.result(member, candidate)).same:
                    self._take(candidate)
                    members.append((candidate, chained(so_far, match)))
        return members[1:]

    def _take(self, content: str) -> None:
        self._ungrouped.remove(content)
        self._comparer.cancel_against(content)


def _entries_by_content(indexer: IndexerServiceStub) -> dict[str, Entries]:
    entries = defaultdict(list)
    request = indexer_pb2.ListEntriesRequest(page_size=_PAGE)
    while True:
        page = indexer.ListEntries(request)
        for entry in page.entries:
            entries[entry.content].append(entry)
        if not page.next_page_token:
            return dict(entries)
        request.page_token = page.next_page_token


def _candidates(
    indexer: IndexerServiceStub, contents: list[str], entries: dict[str, Entries]
) -> Iterator[tuple[str, str]]:
    """Yield the pairs that are worth comparing. View sets have no signature."""
    channel = features_pb2.CHANNEL_SHAPE
    wanted = indexer_pb2.GetFeaturesRequest(contents=contents, channels=[channel])
    stored = indexer.GetFeatures(wanted).features
    probes = {
        content: indexer_pb2.Probe(channel=channel, keys=features.shape.keys)
        for content, features in stored.items()
        if features.HasField("shape")
    }
    if not probes:
        return
    request = indexer_pb2.FindCandidatesRequest(probes=probes.values(), limit=_NEIGHBOURS + 1)
    for content, found in zip(probes, indexer.FindCandidates(request).lists, strict=True):
        scored = zip(found.contents, found.scores, strict=True)
        others = [
            (other, score) for other, score in scored if other != content and other in entries
        ]
        for rank, (other, score) in enumerate(others):
            fewer, more = sorted(entries[each][0].facts.triangles for each in (content, other))
            may_be_decimated = _DECIMATED_SHARES[0] * more < fewer < _DECIMATED_SHARES[1] * more
            is_near = rank < _NEAREST_TRIED and score > _FAINTLY_ALIKE
            if score > _ALIKE or (is_near and may_be_decimated):
                yield content, other
        originals = _likely_originals(indexer, probes[content], entries[content][0].facts.triangles)
        yield from ((content, other) for other in originals if other in entries)


def _likely_originals(
    indexer: IndexerServiceStub, probe: indexer_pb2.Probe, triangles: int
) -> Sequence[str]:
    if triangles > _COARSE_TRIANGLES:
        return []
    most, fewest = (math.ceil(triangles / share) for share in _HALVED_SHARES)
    finer = library_pb2.Filter(min_triangles=fewest, max_triangles=most)
    request = indexer_pb2.FindCandidatesRequest(probes=[probe], filter=finer, limit=_NEAREST_TRIED)
    return indexer.FindCandidates(request).lists[0].contents


def _without_aliases(
    members: list[tuple[library_pb2.Entry, list[str]]],
) -> list[ranker_pb2.Duplicate]:
    """Keep one entry for each object of each file, by however many paths it is reached."""
    distinct: dict[tuple[str, ...], ranker_pb2.Duplicate] = {}
    for entry, how in members:
        source = entry.source
        key = (source.file_id, source.member, entry.part) if source.file_id else (entry.name,)
        distinct.setdefault(key, ranker_pb2.Duplicate(entry=entry, differences=how))
    return list(distinct.values())


def _progress(stage: str, done: int, total: int) -> ranker_pb2.FindDuplicatesResponse:
    progress = library_pb2.Progress(stage=stage, done=done, total=total)
    return ranker_pb2.FindDuplicatesResponse(progress=progress)
