"""The SQLite record of analyses. Its work is done in threads, off the event loop."""

import asyncio
import hashlib
import hmac
import secrets
import shutil
import sqlite3
import time
from collections.abc import Awaitable, Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Concatenate, NamedTuple, ParamSpec, TypeVar

from unseen.analysis.options import Options
from unseen.jobs.layout import STORE_NAME, connect, open_store
from unseen.jobs.problems import Problem
from unseen.jobs.records import Progress, Record, Ticket, Upload
from unseen.readers.inputs import Source

P = ParamSpec("P")
T = TypeVar("T")

UNFINISHED = "result IS NULL AND problem IS NULL"


class StoreFull(Exception):
    """A write failed and was undone, for want of room or of a working disk."""


class Pending(NamedTuple):
    """An analysis still to run. Its number, unlike its id, opens nothing and may be logged."""

    number: int
    record: Record
    upload_bytes: int
    starts: int


def _reads(method: Callable[P, T]) -> Callable[P, Awaitable[T]]:
    return lambda *args, **kwargs: asyncio.to_thread(method, *args, **kwargs)


def _writes(method: Callable[Concatenate["Store", P], T]) -> Callable[Concatenate["Store", P], Awaitable[T]]:
    """Writes queue for one thread, so that a long one holds up no read."""

    async def write(store: "Store", /, *args: P.args, **kwargs: P.kwargs) -> T:
        try:
            return await asyncio.wrap_future(store._thread.submit(method, store, *args, **kwargs))
        except sqlite3.OperationalError as error:
            raise StoreFull from error

    return write


class Store:
    def __init__(self, folder: Path) -> None:
        self._path = folder.resolve() / STORE_NAME
        self._writer, self._lock = open_store(self._path)
        self._thread = ThreadPoolExecutor(max_workers=1)

    def close(self) -> None:
        self._thread.shutdown()
        # After a clean stop, no unfinished analysis is suspected of crashing the server.
        with suppress(sqlite3.OperationalError), self._writer as db:
            db.execute(f"UPDATE analyses SET starts = 0 WHERE {UNFINISHED}")
        self._writer.close()
        self._lock.close()

    @_reads
    def space(self) -> tuple[int, int]:
        """Bytes in the store, and free on its disk."""
        with self._reader() as db:
            (used,) = db.execute("SELECT page_count * page_size FROM pragma_page_count, pragma_page_size").fetchone()
        return used, shutil.disk_usage(self._path.parent).free

    @_writes
    def add(self, upload: Upload, options: Options) -> tuple[Ticket, Pending]:
        size = upload.size
        upload.file.seek(0)
        with self._writer as db:
            number = db.execute(
                "INSERT INTO uploads (kind, size, content) VALUES (?, ?, zeroblob(?))", (upload.kind, size, size)
            ).lastrowid
            assert number is not None
            with db.blobopen("uploads", "content", number) as blob:
                shutil.copyfileobj(upload.file, blob, 2**20)
            return self._insert(number, size, upload.filename, options)

    @_writes
    def add_rerun(self, id: str, options: Options) -> tuple[Ticket, Pending] | None:
        """A new analysis of another's upload, if that is still kept."""
        with self._writer as db:
            row = db.execute(
                "SELECT upload, size, filename FROM analyses JOIN uploads ON uploads.number = upload WHERE id = ?",
                (id,),
            ).fetchone()
            return self._insert(row["upload"], row["size"], row["filename"], options) if row else None

    def _insert(self, upload: int, size: int, filename: str, options: Options) -> tuple[Ticket, Pending]:
        ticket = Ticket(secrets.token_hex(16), secrets.token_hex(16))
        row = self._writer.execute(
            "INSERT INTO analyses (id, key_hash, submitted, upload, filename, options) VALUES (?, ?, ?, ?, ?, ?)"
            " RETURNING *",
            (ticket.id, _hash(ticket.key), time.time(), upload, filename, options.model_dump_json(exclude_unset=True)),
        ).fetchone()
        return ticket, Pending(row["number"], _record(row), size, 0)

    @_writes
    def count_start(self, id: str) -> None:
        # A full disk must not stop work that was accepted.
        with suppress(sqlite3.OperationalError), self._writer as db:
            db.execute("UPDATE analyses SET starts = starts + 1 WHERE id = ?", (id,))

    @_writes
    def finish(self, record: Record) -> None:
        problem = record.problem.model_dump_json() if record.problem else None
        with self._writer as db:
            db.execute(
                "UPDATE analyses SET tasks = ?, problem = ?, result = ? WHERE id = ?",
                (record.progress.total, problem, record.result, record.id),
            )

    @_writes
    def delete(self, id: str) -> None:
        with self._erasing() as db:
            db.execute("DELETE FROM analyses WHERE id = ?", (id,))

    @_writes
    def expire(self, finished_before: float, failed_uploads_before: float) -> None:
        """Erase finished analyses, and the uploads of failed ones, that were submitted before these times."""
        with self._erasing() as db:
            db.execute(f"DELETE FROM analyses WHERE submitted < ? AND NOT ({UNFINISHED})", (finished_before,))
            db.execute(
                "UPDATE analyses SET upload = NULL WHERE submitted < ? AND problem IS NOT NULL AND upload IS NOT NULL",
                (failed_uploads_before,),
            )

    @contextmanager
    def _erasing(self) -> Iterator[sqlite3.Connection]:
        with self._writer as db:
            yield db
        # The write-ahead log still holds what was erased. If it cannot be emptied now, the next sweep does that.
        with suppress(sqlite3.OperationalError):
            db.execute("PRAGMA wal_checkpoint(TRUNCATE)")

    @_reads
    def get(self, id: str) -> Record | None:
        with self._reader() as db:
            row = db.execute("SELECT * FROM analyses WHERE id = ?", (id,)).fetchone()
        return _record(row) if row else None

    @_reads
    def key_fits(self, id: str, key: str) -> bool | None:
        """None if there is no such analysis."""
        with self._reader() as db:
            row = db.execute("SELECT key_hash FROM analyses WHERE id = ?", (id,)).fetchone()
        return hmac.compare_digest(row["key_hash"], _hash(key)) if row else None

    @_reads
    def source(self, id: str) -> Source:
        with self._reader() as db:
            row = db.execute(
                "SELECT upload, filename, kind FROM analyses JOIN uploads ON uploads.number = upload WHERE id = ?",
                (id,),
            ).fetchone()
            with db.blobopen("uploads", "content", row["upload"], readonly=True) as blob:
                return Source(blob.read(), row["filename"], row["kind"])

    @_reads
    def unfinished(self) -> list[Pending]:
        with self._reader() as db:
            rows = db.execute(
                "SELECT analyses.*, size FROM analyses JOIN uploads ON uploads.number = upload"
                f" WHERE {UNFINISHED} ORDER BY analyses.number"
            )
            return [Pending(row["number"], _record(row), row["size"], row["starts"]) for row in rows]

    def _reader(self) -> closing[sqlite3.Connection]:
        return closing(connect(self._path))


def _hash(key: str) -> bytes:
    return hashlib.sha256(key.encode()).digest()


def _record(row: sqlite3.Row) -> Record:
    problem = Problem.model_validate_json(row["problem"]) if row["problem"] else None
    return Record(
        id=row["id"],
        status="done" if row["result"] else "failed" if problem else "queued",
        progress=Progress(done=row["tasks"] if row["result"] else 0, total=row["tasks"]),
        options=Options.model_validate_json(row["options"]),
        filename=row["filename"],
        result=row["result"],
        problem=problem,
    )
