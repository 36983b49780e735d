"""The catalogue and the postings in Redis, on one server or a cluster."""

import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import redis
from redis.backoff import NoBackoff
from redis.exceptions import RedisClusterException, RedisError
from redis.retry import Retry

from shapeseek.errors import InvalidInputError, UnavailableError
from shapeseek.secrets import without_password
from shapeseek_indexer.interfaces import KEPT_COMMITS, Changes
from shapeseek_indexer.stores.revisions import merge_commits, next_revision, pack_commit

_CONNECT_SECONDS = 5
_ANSWER_SECONDS = 60
_SCAN_COUNT = 1_000

# KEYS: records, log, head. ARGV: the expected revision, the next one, the length of the log, the
# commit, and then its keys and values.
_COMMIT = """
    if (redis.call('GET', KEYS[3]) or '') ~= ARGV[1] then return 0 end
    redis.call('XADD', KEYS[2], 'MAXLEN', ARGV[3], ARGV[2], 'commit', ARGV[4])
    redis.call('SET', KEYS[3], ARGV[2])
    for i = 5, #ARGV, 2 do
        if ARGV[i + 1] == '' then redis.call('HDEL', KEYS[1], ARGV[i])
        else redis.call('HSET', KEYS[1], ARGV[i], ARGV[i + 1]) end
    end
    return 1
"""
# KEYS: a list. ARGV: how it began when it was read, and what to put in place of that.
_REPLACE_START = """
    local list = redis.call('GET', KEYS[1]) or ''
    if list:sub(1, #ARGV[1]) ~= ARGV[1] then return 0 end
    list = ARGV[2] .. list:sub(#ARGV[1] + 1)
    if list == '' then redis.call('DEL', KEYS[1]) else redis.call('SET', KEYS[1], list) end
    return 1
"""


class RedisConnection:
    """Connects on first use, so that an indexer can start before Redis does."""

    def __init__(self, url: str, *, password: str | None = None, ca_file: Path | None = None):
        if not url.startswith(("redis://", "rediss://")):
            raise InvalidInputError("the address of Redis must start with redis:// or rediss://")
        self._url = url
        self._options: dict[str, Any] = {
            "password": password,
            "socket_connect_timeout": _CONNECT_SECONDS,
            "socket_timeout": _ANSWER_SECONDS,
            # Appending twice is not the same as once. Callers repeat the whole call instead.
            "retry": Retry(NoBackoff(), 0),
        }
        if ca_file and url.startswith("rediss://"):
            self._options["ssl_ca_certs"] = str(ca_file)
        self._client: Any = None
        self._lock = threading.Lock()

    @contextmanager
    def use(self) -> Iterator[Any]:
        try:
            with self._lock:
                self._client = self._client or self._connect()
            yield self._client
        except (RedisError, RedisClusterException) as error:
            address = without_password(self._url)
            raise UnavailableError(f"cannot use Redis at {address}: {error}") from error

    def close(self) -> None:
        if self._client:
            self._client.close()

    def _connect(self) -> Any:
        client: Any = redis.Redis.from_url(self._url, **self._options)
        if not client.info("cluster").get("cluster_enabled"):
            return client
        client.close()
        return redis.RedisCluster.from_url(self._url, **self._options)


class RedisCatalogue:
    """A hash of records, a stream of recent commits, and the revision, all in one slot.

    The revision has a key of its own, because the stream gives it only with a whole commit.
    """

    def __init__(self, connection: RedisConnection, prefix: str) -> None:
        self._connection = connection
        self._records = f"{{{prefix}}}:records"
        self._log = f"{{{prefix}}}:log"
        self._head = f"{{{prefix}}}:head"

    def changes(self, since: str) -> Changes:
        with self._connection.use() as client:
            if self._revision(client) == since:
                return Changes(since, {}, complete=False)
            changes = self._follow_log(client, since) if since else None
            while changes is None:
                changes = self._read_all(client)
            return changes

    def commit(self, revision: str, records: Mapping[str, bytes]) -> bool:
        pairs = [each for pair in records.items() for each in pair]
        arguments = [revision, next_revision(revision), KEPT_COMMITS, pack_commit(records), *pairs]
        with self._connection.use() as client:
            return bool(client.eval(_COMMIT, 3, self._records, self._log, self._head, *arguments))

    def _revision(self, client: Any) -> str:
        return (client.get(self._head) or b"").decode()

    def _follow_log(self, client: Any, since: str) -> Changes | None:
        # Asking for later commits only would not show that `since` is still part of the history.
        log = client.xrange(self._log, min=since)
        if not log or log[0][0].decode() != since:
            return None
        records = merge_commits(fields[b"commit"] for _, fields in log[1:])
        return Changes(log[-1][0].decode(), records, complete=False)

    def _read_all(self, client: Any) -> Changes | None:
        """Scan without blocking Redis, then apply the commits that were made meanwhile."""
        if not (head := self._revision(client)):
            return Changes("", {}, complete=True)
        scan = client.hscan_iter(self._records, count=_SCAN_COUNT)
        records = {key.decode(): value for key, value in scan}
        if self._revision(client) == head:
            return Changes(head, records, complete=True)
        later = self._follow_log(client, head)
        return later and Changes(later.revision, {**records, **later.records}, complete=True)


class RedisPostings:
    """A string for each term. The keys have no hash tag, so they spread over a cluster."""

    def __init__(self, connection: RedisConnection, prefix: str) -> None:
        self._connection = connection
        self._prefix = f"{prefix}:postings"

    def append(self, space: str, postings: Mapping[int, bytes]) -> None:
        with self._connection.use() as client, client.pipeline(transaction=False) as pipeline:
            for term, data in postings.items():
                pipeline.append(self._key(space, term), data)
            pipeline.execute()

    def read(self, space: str, terms: Sequence[int]) -> list[bytes]:
        keys = [self._key(space, term) for term in terms]
        with self._connection.use() as client:
            read = client.mget_nonatomic if isinstance(client, redis.RedisCluster) else client.mget
            return [data or b"" for data in read(keys)] if keys else []

    def terms(self, space: str) -> set[int]:
        return {int(term) for _, term in self._scan(f"{space}:*")}

    def shorten(self, space: str, term: int, keep: Callable[[bytes], bytes]) -> None:
        key = self._key(space, term)
        with self._connection.use() as client:
            while True:
                old = client.get(key) or b""
                if (new := keep(old)) == old or client.eval(_REPLACE_START, 1, key, old, new):
                    return

    def spaces(self) -> set[str]:
        return {space for space, _ in self._scan("*")}

    def drop(self, space: str) -> None:
        terms = self.terms(space)
        with self._connection.use() as client, client.pipeline(transaction=False) as pipeline:
            for term in terms:
                pipeline.unlink(self._key(space, term))
            pipeline.execute()

    def _key(self, space: str, term: int) -> str:
        return f"{self._prefix}:{space}:{term}"

    def _scan(self, pattern: str) -> list[list[str]]:
        """Give the space and the term of each key that matches."""
        with self._connection.use() as client:
            keys = client.scan_iter(match=f"{self._prefix}:{pattern}", count=_SCAN_COUNT)
            return [key.decode().split(":")[-2:] for key in keys]
