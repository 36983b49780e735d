"""The first stage: asks the indexer for a list for each channel, and merges the lists."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from shapeseek.presets import Channel
from shapeseek.v1 import features_pb2, indexer_pb2, indexer_pb2_grpc, library_pb2
from shapeseek.wire import CHANNEL_NUMBERS, pack_vectors, pack_words
from shapeseek_ranker.alignment import view_query
from shapeseek_ranker.clues import Clue
from shapeseek_ranker.evidence import WHOLE_SHARE
from shapeseek_ranker.settings import Settings

# The merged order takes this many from a lesser channel's list for each one from a leading list.
_LESSER_SHARE = 0.25
# Enough for a model of the very shape that seems to be of another kind.
_DIRECT_SHARE = 0.025
_CONTOUR = CHANNEL_NUMBERS["contour"]


@dataclass(frozen=True)
class FirstStage:
    """The lists of the first stage, merged.

    Attributes:
        contents: Best first.
        contour_fits: How well the contour views of the first in each list fit, if they were asked.
        name_scores: The share of the query's words in the names of some.
    """

    contents: list[str]
    library_size: int
    contour_fits: dict[str, float]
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
    lean: float,
    settings: Settings,
) -> FirstStage:
    """`leads` point to more models worth a look, such as those like a good hit.

    A list keeps as many scores as there are candidates, so that they do not depend on `limit`.
    """
    probes: list[indexer_pb2.Probe] = []
    shares = []
    for clue in clues:
        is_blended = clue.kind == "sketch" and len(clue.channels) > 1
        lesser = contour_share(lean) if is_blended else _LESSER_SHARE
        for position, probe in enumerate(_probes(clue)):
            share = lesser if position else 1
            if probe.channel == _CONTOUR or is_blended:
                _ask_for_views(probe, clue, clue.channels[position], settings)
                probe.depth = round(share * settings.candidates)
            probes.append(probe)
            shares.append(share)
    for lead in leads:
        probes.append(_probes(lead)[0])
        shares.append(1 / len(leads))
    if text:
        probes.append(indexer_pb2.Probe(channel=features_pb2.CHANNEL_NAME, text=text))
        shares.append(_LESSER_SHARE)
    request = indexer_pb2.FindCandidatesRequest(
        vocabulary=vocabulary, probes=probes, filter=only, limit=limit
    )
    answer = indexer.FindCandidates(request)
    lists = [each.contents[:] for each in answer.lists]
    contour_fits: dict[str, float] = {}
    for probe, contents, found in zip(probes, lists, answer.lists, strict=True):
        if probe.HasField("views"):
            fits = found.blended_fits if probe.HasField("blend") else found.scores
            contour_fits.update(zip(contents, fits[: settings.candidates], strict=False))
    name_scores = answer.lists[-1].scores[: settings.candidates] if text else []
    return FirstStage(
        contents=interleave(lists, shares)[:limit],
        library_size=answer.contents,
        contour_fits=contour_fits,
        name_scores=dict(zip(lists[-1], name_scores, strict=False)),
    )


def contour_share(lean: float) -> float:
    """Give the share of a sketch's contour list, beside a list that blends it in already."""
    return _DIRECT_SHARE + (_LESSER_SHARE - _DIRECT_SHARE) * max(lean, 0)


def interleave(lists: Sequence[Sequence[str]], shares: Sequence[float]) -> list[str]:
    """Merge rankings, drawing from each in proportion to its share.

    An item stands where it is first drawn, so the first n of the result depend on the first n of
    each list alone. That is what makes a short answer a prefix of a long one.
    """
    if len(lists) == 1:
        return list(lists[0])
    items = [item for each in lists for item in each]
    turns = [np.arange(1, len(each) + 1) / share for each, share in zip(lists, shares, strict=True)]
    order = np.argsort(np.concatenate(turns), kind="stable")
    return list(dict.fromkeys(items[index] for index in order.tolist()))


def _ask_for_views(
    probe: indexer_pb2.Probe, clue: Clue, channel: Channel, settings: Settings
) -> None:
    """The semantic list gets the second stage's sum of both channels as its score."""
    probe.views.CopyFrom(view_query(getattr(clue.features, channel), keep=settings.keep))
    if channel == "semantic" and clue.features.contour:
        weights = settings.weights[clue.kind]
        blend = indexer_pb2.Blend(
            node_share=WHOLE_SHARE,
            channel=_CONTOUR,
            views=view_query(clue.features.contour, keep=settings.keep),
            weight=weights["contour"] / weights["semantic"],
        )
        probe.blend.CopyFrom(blend)


def _probes(clue: Clue) -> list[indexer_pb2.Probe]:
    probes = []
    for channel in clue.channels:
        probe = indexer_pb2.Probe(channel=CHANNEL_NUMBERS[channel])
        if channel == "words" and clue.features.words:
            probe.words.CopyFrom(pack_words(clue.features.words))
        else:
            probe.keys.CopyFrom(pack_vectors(getattr(clue.features, channel).keys))
            probe.any_key = clue.kind == "sketch"  # as drawn or mirrored
        probes.append(probe)
    return probes
