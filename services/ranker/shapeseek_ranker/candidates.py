"""The first stage: asks the indexer for a list for each channel, and merges the lists."""

from collections.abc import Sequence
from dataclasses import dataclass

from shapeseek.v1 import features_pb2, indexer_pb2, indexer_pb2_grpc, library_pb2
from shapeseek.wire import CHANNEL_NUMBERS, pack_vectors, pack_words
from shapeseek_ranker.clues import Clue

# The merged order takes this many from a lesser channel's list for each one from a leading list.
_LESSER_SHARE = 0.25


@dataclass(frozen=True)
class FirstStage:
    """Contents, best first, and the share of the query's words in the names of some."""

    contents: list[str]
    name_scores: dict[str, float]


def find_candidates(
    indexer: indexer_pb2_grpc.IndexerServiceStub,
    vocabulary: str,
    clues: Sequence[Clue],
    *,
    leads: Sequence[Clue],
    text: str,
    only: library_pb2.Filter,
    limit: int,
) -> FirstStage:
    """`leads` point to more models worth a look, such as those like a good hit."""
    probes, shares = [], []
    for clue in clues:
        for position, probe in enumerate(_probes(clue)):
            probes.append(probe)
            shares.append(_LESSER_SHARE if position else 1)
    for lead in leads:
        probes.append(_probes(lead)[0])
        shares.append(1 / len(leads))
    if text:
        probes.append(indexer_pb2.Probe(channel=features_pb2.CHANNEL_NAME, text=text))
        shares.append(_LESSER_SHARE)
    request = indexer_pb2.FindCandidatesRequest(
        vocabulary=vocabulary, probes=probes, filter=only, limit=limit
    )
    lists = indexer.FindCandidates(request).lists
    contents = interleave([each.contents for each in lists], shares)[:limit]
    named = zip(lists[-1].contents, lists[-1].scores, strict=True) if text else ()
    return FirstStage(contents, dict(named))


def interleave(lists: Sequence[Sequence[str]], shares: Sequence[float]) -> list[str]:
    """Merge rankings, drawing from each in proportion to its share.

    An item stands where it is first drawn, so the first n of the result depend on the first n of
    each list alone. That is what makes a short answer a prefix of a long one.
    """
    turns = [
        (position / share, source, item)
        for source, (items, share) in enumerate(zip(lists, shares, strict=True))
        for position, item in enumerate(items, start=1)
    ]
    return list(dict.fromkeys(item for _, _, item in sorted(turns)))


def _probes(clue: Clue) -> list[indexer_pb2.Probe]:
    probes = []
    for channel in clue.channels:
        probe = indexer_pb2.Probe(channel=CHANNEL_NUMBERS[channel])
        if channel == "words" and clue.features.words:
            probe.words.CopyFrom(pack_words(clue.features.words))
        else:
            probe.keys.CopyFrom(pack_vectors(getattr(clue.features, channel).keys))
        probes.append(probe)
    return probes
