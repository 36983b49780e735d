"""The inverted files: for each visual word, the contents that are posted under it."""

from collections.abc import Callable, Mapping
from itertools import chain

import numpy as np

from shapeseek.arrays import Booleans, Floats, Integers
from shapeseek.errors import InvalidInputError
from shapeseek.v1.features_pb2 import Words
from shapeseek.wire import unpack_tensor
from shapeseek_indexer.interfaces import PostingStore

POSTING = np.dtype([("serial", "<u4"), ("weight", "u1")])
MAX_TERMS = 256
# A query reads its lists best first, a batch at a time, until it has this many postings.
READ_BUDGET = 250_000
_BATCH = 64
_LEVELS = 255


def terms_of(words: Words) -> dict[int, float]:
    """Give the weight of each term, best first. A term is its codebook × 65,536 + its word."""
    terms, weights = unpack_tensor(words.terms), unpack_tensor(words.weights)
    if weights.ndim != 1 or terms.shape != (len(weights), 2) or not np.isfinite(weights).all():
        raise InvalidInputError("words need a codebook, a word and a finite weight for each term")
    numbers = terms[:MAX_TERMS].astype(np.int64) @ [1 << 16, 1]
    return dict(zip(numbers.tolist(), weights[:MAX_TERMS].tolist(), strict=True))


def post(store: PostingStore, space: str, terms_by_serial: Mapping[int, dict[int, float]]) -> None:
    owned = terms_by_serial.values()
    terms = np.fromiter(chain.from_iterable(owned), np.int64)
    if not len(terms):
        return
    weights = np.fromiter(chain.from_iterable(each.values() for each in owned), float)
    postings = np.empty(len(terms), POSTING)
    postings["serial"] = np.repeat(list(terms_by_serial), list(map(len, owned)))
    postings["weight"] = np.rint(weights * _LEVELS).clip(1, _LEVELS)
    order = np.argsort(terms, kind="stable")
    distinct, starts = np.unique(terms[order], return_index=True)
    lists = map(np.ndarray.tobytes, np.split(postings[order], starts[1:]))
    store.append(space, dict(zip(distinct.tolist(), lists, strict=True)))


def score(
    store: PostingStore,
    space: str,
    query: dict[int, float],
    serials: int,
    *,
    budget: int = READ_BUDGET,
) -> Floats:
    """Give (serials,): each serial's sum of query weight × posted weight."""
    terms = list(query)
    lists: list[bytes] = []
    while len(lists) < len(terms) and sum(map(len, lists)) < budget * POSTING.itemsize:
        lists += store.read(space, terms[len(lists) : len(lists) + _BATCH])
    posted = np.frombuffer(b"".join(lists), POSTING)
    lengths = [len(data) // POSTING.itemsize for data in lists]
    weights = np.array(list(query.values())[: len(lists)]) / _LEVELS
    votes = np.repeat(weights, lengths) * posted["weight"]
    return np.bincount(posted["serial"], votes, minlength=serials)[:serials].astype(np.float32)


def count_postings(store: PostingStore, space: str) -> dict[int, int]:
    """Give the number of lists that each serial is posted in."""
    lists = store.read(space, list(store.terms(space)))
    serials, counts = np.unique(
        np.frombuffer(b"".join(lists), POSTING)["serial"], return_counts=True
    )
    return dict(zip(serials.tolist(), counts.tolist(), strict=True))


def compact(store: PostingStore, space: str, is_dead: Callable[[Integers], Booleans]) -> None:
    """Take the postings of dead serials out of every list."""

    def keep(data: bytes) -> bytes:
        postings = np.frombuffer(data, POSTING)
        return postings[~is_dead(postings["serial"])].tobytes()

    for term in store.terms(space):
        store.shorten(space, term, keep)
