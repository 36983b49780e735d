"""The catalogue, the postings and the features in one SQLite database."""

import json
import sqlite3
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

from shapeseek.errors import UnavailableError
from shapeseek_indexer.interfaces import FORMAT_VERSION, KEPT_COMMITS, Changes, check_format
from shapeseek_indexer.stores.revisions import count_of, merge_commits, next_revision, pack_commit

_SCHEMA = f"""
    PRAGMA auto_vacuum = FULL;
    PRAGMA journal_mode = WAL;
    BEGIN;
    CREATE TABLE records (key TEXT PRIMARY KEY, value BLOB);
    CREATE TABLE commits (count INTEGER PRIMARY KEY, revision TEXT, records BLOB);
    CREATE TABLE postings (
        space TEXT, term INTEGER, piece INTEGER, data BLOB, PRIMARY KEY (space, term, piece)
    ) WITHOUT ROWID;
    CREATE TABLE features (
        space TEXT, content TEXT, channel TEXT, data BLOB, PRIMARY KEY (space, content, channel)
    );
    PRAGMA user_version = {FORMAT_VERSION};
    COMMIT;
"""
_SETTINGS = """
    PRAGMA fullfsync = ON;
    PRAGMA journal_size_limit = 4194304;
"""
# A list is kept in pieces that fit in a page, so that appending never rewrites more than one.
_PIECE_BYTES = 900


class Database:
    """Transactions for any thread: one writer at a time, and any number of readers."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._idle: list[sqlite3.Connection] = []
        self._lock = threading.Lock()
        self._write_lock = threading.Lock()
        self._closed = False
        with self._connection() as connection:
            (version,) = connection.execute("PRAGMA user_version").fetchone()
            if not version:
                connection.executescript(_SCHEMA)
        check_format(version)

    @contextmanager
    def read(self) -> Iterator[sqlite3.Connection]:
        with self._connection() as connection, connection:
            connection.execute("BEGIN")
            yield connection

    @contextmanager
    def write(self, *, sync: bool = False) -> Iterator[sqlite3.Connection]:
        """With `sync`, wait until this write is on disk, and with it all earlier ones."""
        with self._write_lock, self._connection() as connection, connection:
            connection.execute(f"PRAGMA synchronous = {'FULL' if sync else 'NORMAL'}")
            connection.execute("BEGIN IMMEDIATE")
            yield connection

    def close(self) -> None:
        with self._write_lock, self._lock:
            self._closed = True
            while self._idle:
                self._idle.pop().close()

    @contextmanager
    def _connection(self) -> Iterator[sqlite3.Connection]:
        try:
            connection = self._take()
            try:
                yield connection
            finally:
                self._idle.append(connection)
        except sqlite3.DatabaseError as error:
            raise UnavailableError(f"cannot use {self._path}: {error}") from error

    def _take(self) -> sqlite3.Connection:
        with self._lock:
            if self._closed:
                raise UnavailableError("the library is closed")
            if self._idle:
                return self._idle.pop()
        connection = sqlite3.connect(self._path, isolation_level=None, check_same_thread=False)
        connection.executescript(_SETTINGS)
        return connection


class SqliteCatalogue:
    def __init__(self, database: Database) -> None:
        self._database = database

    def changes(self, since: str) -> Changes:
        with self._database.read() as sql:
            head = _head(sql)
            if head == since:
                return Changes(head, {}, complete=False)
            query = "SELECT revision, records FROM commits WHERE count >= ? ORDER BY count"
            log = sql.execute(query, (count_of(since),))
            if (first := log.fetchone()) and first[0] == since:
                return Changes(head, merge_commits(commit for _, commit in log), complete=False)
            log.close()
            return Changes(head, dict(sql.execute("SELECT key, value FROM records")), complete=True)

    def commit(self, revision: str, records: Mapping[str, bytes]) -> bool:
        count = count_of(revision) + 1
        with self._database.write(sync=True) as sql:
            if _head(sql) != revision:
                return False
            for key, value in records.items():
                if value:
                    sql.execute("REPLACE INTO records VALUES (?, ?)", (key, value))
                else:
                    sql.execute("DELETE FROM records WHERE key = ?", (key,))
            commit = (count, next_revision(revision), pack_commit(records))
            sql.execute("INSERT INTO commits VALUES (?, ?, ?)", commit)
            sql.execute("DELETE FROM commits WHERE count <= ?", (count - KEPT_COMMITS,))
        return True


def _head(sql: sqlite3.Connection) -> str:
    row = sql.execute("SELECT revision FROM commits ORDER BY count DESC LIMIT 1").fetchone()
    return row[0] if row else ""


class _Table:
    """A table whose first column is the space."""

    _name: str

    def __init__(self, database: Database) -> None:
        self._database = database

    def spaces(self) -> set[str]:
        with self._database.read() as sql:
            return {space for (space,) in sql.execute(f"SELECT DISTINCT space FROM {self._name}")}

    def drop(self, space: str) -> None:
        with self._database.write() as sql:
            sql.execute(f"DELETE FROM {self._name} WHERE space = ?", (space,))


class SqlitePostings(_Table):
    _name = "postings"

    def append(self, space: str, postings: Mapping[int, bytes]) -> None:
        statement = f"""
            INSERT INTO postings VALUES (:space, :term, coalesce((
                SELECT piece + (length(data) + length(:data) > {_PIECE_BYTES}) FROM postings
                WHERE space = :space AND term = :term ORDER BY piece DESC LIMIT 1
            ), 0), :data)
            ON CONFLICT (space, term, piece) DO UPDATE SET data = CAST(data || :data AS BLOB)
        """
        rows = [
            {"space": space, "term": term, "data": piece}
            for term, data in postings.items()
            for piece in _pieces(data)
        ]
        with self._database.write() as sql:
            sql.executemany(statement, rows)

    def read(self, space: str, terms: Sequence[int]) -> list[bytes]:
        with self._database.read() as sql:
            return _read_lists(sql, space, terms)

    def terms(self, space: str) -> set[int]:
        query = "SELECT DISTINCT term FROM postings WHERE space = ?"
        with self._database.read() as sql:
            return {term for (term,) in sql.execute(query, (space,))}

    def shorten(self, space: str, term: int, keep: Callable[[bytes], bytes]) -> None:
        with self._database.write() as sql:
            (old,) = _read_lists(sql, space, [term])
            if (new := keep(old)) == old:
                return
            sql.execute("DELETE FROM postings WHERE space = ? AND term = ?", (space, term))
            rows = [(space, term, number, piece) for number, piece in enumerate(_pieces(new))]
            sql.executemany("INSERT INTO postings VALUES (?, ?, ?, ?)", rows)


def _pieces(data: bytes) -> list[bytes]:
    return [data[start : start + _PIECE_BYTES] for start in range(0, len(data), _PIECE_BYTES)]


def _read_lists(sql: sqlite3.Connection, space: str, terms: Sequence[int]) -> list[bytes]:
    query = """
        SELECT term, data FROM postings
        WHERE space = ? AND term IN (SELECT value FROM json_each(?)) ORDER BY term, piece
    """
    pieces: dict[int, list[bytes]] = {term: [] for term in terms}
    for term, data in sql.execute(query, (space, json.dumps(terms))):
        pieces[term].append(data)
    return [b"".join(pieces[term]) for term in terms]


class SqliteFeatures(_Table):
    _name = "features"
    _OF_CONTENTS = "space = ? AND content IN (SELECT value FROM json_each(?))"

    def put(self, space: str, contents: Mapping[str, Mapping[str, bytes]]) -> None:
        rows = [
            (space, content, channel, data)
            for content, channels in contents.items()
            for channel, data in channels.items()
        ]
        with self._database.write() as sql:
            sql.executemany("REPLACE INTO features VALUES (?, ?, ?, ?)", rows)

    def get(self, space: str, contents: Sequence[str], channel: str) -> dict[str, bytes]:
        query = f"SELECT content, data FROM features WHERE {self._OF_CONTENTS} AND channel = ?"
        with self._database.read() as sql:
            return dict(sql.execute(query, (space, json.dumps(contents), channel)))

    def contents(self, space: str) -> set[str]:
        query = "SELECT content FROM features WHERE space = ?"
        with self._database.read() as sql:
            return {content for (content,) in sql.execute(query, (space,))}

    def delete(self, space: str, contents: Sequence[str]) -> None:
        statement = f"DELETE FROM features WHERE {self._OF_CONTENTS}"
        with self._database.write() as sql:
            sql.execute(statement, (space, json.dumps(contents)))
