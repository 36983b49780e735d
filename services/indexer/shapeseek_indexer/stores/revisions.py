"""The log of commits, as both catalogue stores keep it."""

import secrets
from collections.abc import Iterable, Mapping

from shapeseek.v1.storage_pb2 import Commit


def next_revision(revision: str) -> str:
    """Give "count-random". The random part tells apart histories that a failover has split."""
    return f"{count_of(revision) + 1}-{secrets.randbits(48)}"


def count_of(revision: str) -> int:
    return int(revision.partition("-")[0] or 0)


def pack_commit(records: Mapping[str, bytes]) -> bytes:
    return Commit(records=records).SerializeToString()


def merge_commits(commits: Iterable[bytes]) -> dict[str, bytes]:
    """Give the last value of every key in `commits`, which come oldest first."""
    return {
        key: value for commit in commits for key, value in Commit.FromString(commit).records.items()
    }
