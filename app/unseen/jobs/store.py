"""The record of analyses, in SQLite and the data folder. Its work is done in threads, off the event loop."""

import asyncio
import hashlib
import hmac
import json
import secrets
import sqlite3
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Collection, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager, closing, contextmanager, suppress
from dataclasses import dataclass
from itertools import accumulate
from pathlib import Path
from typing import Concatenate, ParamSpec, TypeVar

from unseen.analysis.options import Options
from unseen.jobs.folder import Folder
from unseen.jobs.problems import UPLOAD_GONE, Problem, ProblemError, no_such_analysis
from unseen.jobs.records import Keys, Origin, Progress, Record, StoredFile, Ticket, Upload
from unseen.jobs.schema import PIECE_BYTES, STORE_NAME, connect, insert_part, open_store

P = ParamSpec("P")
T = TypeVar("T")

UNFINISHED = "result_bytes IS NULL AND problem IS NULL"
AMONG = "IN (SELECT value FROM json_each(?))"
DOUBLE_CLICK_SECONDS = 10
# Erasing a piece logs its own pages, and those that move into their place.
ROOM_TO_ERASE = 8


class StoreFull(Exception):
    """A write failed and was undone, for want of room or of a working disk."""


@dataclass(frozen=True)
class Submission:
    """A new analysis. With a `parent`, it joins that one's family."""

    options: Options
    uploads: Sequence[Upload] = ()
    browser: str = ""
    parent: str = ""
    # The parent's files that it reads too.
    kept_roles: Collection[str] = ()
    origin: Origin | None = None
    by_guest: bool = False


def _reads(method: Callable[P, T]) -> Callable[P, Awaitable[T]]:
    return lambda *args, **kwargs: asyncio.to_thread(method, *args, **kwargs)


def _writes(method: Callable[Concatenate["Store", P], T]) -> Callable[Concatenate["Store", P], Awaitable[T]]:
    """Writes queue for one thread, so that a long one holds up no read, and no two overlap."""

    async def write(store: "Store", /, *args: P.args, **kwargs: P.kwargs) -> T:
        try:
            return await asyncio.wrap_future(store._thread.submit(method, store, *args, **kwargs))
        except sqlite3.OperationalError as error:
            raise StoreFull from error

    return write


class Store:
    def __init__(self, path: Path) -> None:
        self.folder = Folder(path)
        self._writer, self._lock = open_store(self.folder)
        self._thread = ThreadPoolExecutor(max_workers=1)
        sizes = dict(self._writer.execute("SELECT name, size FROM files").fetchall())
        self._upload_bytes: int = sum(sizes.values())
        self.folder.erase_all_but(sizes)
        self.folder.fill_reserve()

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
        return used + self._upload_bytes, self.folder.free_bytes()

    @_reads
    def get(self, id: str) -> Record | None:
        with self._reader() as db:
            row = _row(db, id)
            return _record(db, row) if row else None

    @_reads
    def unfinished(self) -> list[Record]:
        with self._reader() as db:
            return [
                _record(db, row) for row in db.execute(f"SELECT * FROM analyses WHERE {UNFINISHED} ORDER BY number")
            ]

    @_reads
    def of_browser(self, browser: str) -> list[list[Record]]:
        """By family, with the newest first."""
        families: dict[int, list[Record]] = {}
        with self._reader() as db:
            for row in db.execute("SELECT * FROM analyses WHERE browser_hash = ? ORDER BY -number", (_hash(browser),)):
                families.setdefault(row["family"], []).append(_record(db, row))
        return list(families.values())

    @_reads
    def parts(self, number: int, names: Sequence[str]) -> dict[str, bytes]:
        """Those that exist of the named parts."""
        pieces: dict[str, list[bytes]] = {}
        with self._reader() as db:
            query = f"SELECT name, content FROM parts WHERE analysis = ? AND name {AMONG} ORDER BY name, piece"
            for name, content in db.execute(query, (number, json.dumps(names))):
                pieces.setdefault(name, []).append(content)
        return {name: b"".join(own) for name, own in pieces.items()}

    def piece(self, number: int, name: str, piece: int) -> bytes:
        """Of one part, or nothing past its end. This one blocks."""
        with self._reader() as db:
            query = "SELECT content FROM parts WHERE analysis = ? AND name = ? AND piece = ?"
            return b"".join(row[0] for row in db.execute(query, (number, name, piece)))

    @_reads
    def keys_fit(self, id: str, keys: Keys) -> tuple[bool, bool] | None:
        """Whether the browser's key fits, and the analysis's own. None if there is no such analysis."""
        with self._reader() as db:
            row = _row(db, id)
        return (_fits(keys.browser, row["browser_hash"]), _fits(keys.analysis, row["key_hash"])) if row else None

    @_writes
    def adopt(self, id: str, browser: str) -> None:
        """Put an analysis that belongs to no browser on this one's list."""
        with self._writer as db:
            db.execute(
                "UPDATE analyses SET browser_hash = ? WHERE id = ? AND browser_hash IS NULL", (_hash(browser), id)
            )

    @asynccontextmanager
    async def lend(self, upload: Upload) -> AsyncIterator[Path]:
        """An upload as a file that a worker can open, before it is accepted."""
        name, _ = await asyncio.to_thread(self.folder.write, upload.file)
        try:
            yield self.folder.uploads / name
        finally:
            await asyncio.to_thread(self.folder.erase, [name])

    async def add(self, submission: Submission) -> tuple[Ticket, Record | None]:
        """For the second request of a double click: the first one's id, with no key and no record."""
        written: list[tuple[str, bytes]] = []
        record = None
        try:
            for upload in submission.uploads:
                written.append(await asyncio.to_thread(self.folder.write, upload.file))
            ticket, record = await self._insert(submission, written)
        except asyncio.CancelledError:
            # The row may yet be written. If it is not, the next start removes the files.
            written.clear()
            raise
        except OSError as error:
            raise StoreFull from error
        finally:
            if written and not record:
                await asyncio.to_thread(self.folder.erase, [name for name, _ in written])
        return ticket, record

    @_writes
    def _insert(self, new: Submission, written: Sequence[tuple[str, bytes]]) -> tuple[Ticket, Record | None]:
        db, options = self._writer, new.options.model_dump_json(exclude_unset=True)
        added = [
            StoredFile(upload.role, upload.filename, upload.kind, upload.size, name)
            for upload, (name, _) in zip(new.uploads, written, strict=True)
        ]
        parent, kept = self._inherited(new)
        files = sorted([*kept, *added], key=lambda file: file.role)
        browser, fingerprint = _hash(new.browser) if new.browser else None, None
        if browser:
            contents = [(file.role, file.filename, digest) for file, (_, digest) in zip(added, written, strict=True)]
            fingerprint = _hash(repr([new.browser, new.parent, new.origin, options, kept, contents]))
            twin = db.execute(
                "SELECT id FROM analyses WHERE browser_hash = ? AND fingerprint = ?"
                f" AND (submitted > ? OR {UNFINISHED})",
                (browser, fingerprint, time.time() - DOUBLE_CLICK_SECONDS),
            ).fetchone()
            if twin:
                return Ticket(twin["id"], ""), None
        ticket = Ticket(secrets.token_hex(16), secrets.token_hex(16))
        origin = json.dumps(new.origin) if new.origin else parent and parent["origin"]
        values = {
            "id": ticket.id,
            "key_hash": _hash(ticket.key),
            "browser_hash": browser,
            "family": parent and parent["family"],
            "by_guest": new.by_guest or bool(parent and parent["by_guest"]),
            "fingerprint": fingerprint,
            "submitted": time.time(),
            "filename": _title(files),
            "options": options,
            "origin": origin,
        }
        with db:
            query = f"INSERT INTO analyses ({', '.join(values)}) VALUES (:{', :'.join(values)})"
            number = db.execute(query, values).lastrowid
            db.execute("UPDATE analyses SET family = number WHERE number = ? AND family IS NULL", (number,))
            db.executemany("INSERT INTO files VALUES (?, ?, ?, ?, ?, ?)", [(number, *file) for file in files])
        self._upload_bytes += sum(file.size for file in added)
        return ticket, _record(db, db.execute("SELECT * FROM analyses WHERE number = ?", (number,)).fetchone())

    def _inherited(self, new: Submission) -> tuple[sqlite3.Row | None, list[StoredFile]]:
        if not new.parent:
            return None, []
        parent = _row(self._writer, new.parent)
        if parent is None:
            raise no_such_analysis()
        kept = [file for file in _files(self._writer, parent["number"]) if file.role in new.kept_roles]
        if "data" in new.kept_roles and not (kept and all((self.folder.uploads / file.name).exists() for file in kept)):
            raise ProblemError(410, UPLOAD_GONE)
        return parent, kept

    @_writes
    def count_start(self, id: str) -> None:
        # A full disk must not stop work that was accepted.
        with suppress(sqlite3.OperationalError), self._writer as db:
            db.execute("UPDATE analyses SET starts = starts + 1 WHERE id = ?", (id,))

    @_writes
    def finish(self, record: Record, parts: Mapping[str, bytes]) -> None:
        """Record how an analysis ended, unless it has been erased meanwhile. The parts replace any earlier ones."""
        # Written to the log and then to the store. A log that cannot be emptied would stand in the way of erasing.
        if self.folder.free_bytes() < 2 * sum(map(len, parts.values())) + PIECE_BYTES:
            raise StoreFull
        problem = record.problem.model_dump_json() if record.problem else None
        outcome = problem, record.result_bytes or None, record.sample_count, record.split_by
        with self._writer as db:
            if db.execute(
                "UPDATE analyses SET tasks = ?, problem = ?, result_bytes = ?, sample_count = ?, split_by = ?"
                " WHERE number = ?",
                (record.progress.total, *outcome, record.number),
            ).rowcount:
                db.execute("DELETE FROM parts WHERE analysis = ?", (record.number,))
                for name, content in parts.items():
                    insert_part(db, record.number, name, content)

    @_writes
    def delete(self, id: str, with_family: bool = False) -> list[str]:
        """Returns the ids that are gone. A guest's family is what that guest made."""
        row = _row(self._writer, id)
        if row is None:
            return []
        rows = [row]
        if with_family:
            rows = self._writer.execute("SELECT * FROM analyses WHERE family = ?", (row["family"],)).fetchall()
            if row["by_guest"]:
                rows = [kin for kin in rows if kin["by_guest"] and kin["browser_hash"] == row["browser_hash"]]
        self._erase([kin["number"] for kin in rows])
        return [kin["id"] for kin in rows]

    @_writes
    def expire(self, finished_before: float, failed_uploads_before: float) -> None:
        """Erase finished analyses, and the uploads of failed ones, that were submitted before these times."""
        self._erase(self._numbers(f"submitted < ? AND NOT ({UNFINISHED})", finished_before))
        with_files = "EXISTS (SELECT 1 FROM files WHERE analysis = number)"
        failed = self._numbers(f"submitted < ? AND problem IS NOT NULL AND {with_files}", failed_uploads_before)
        self._erase(failed, keep_rows=True)

    def _numbers(self, where: str, *values: object) -> list[int]:
        return [row[0] for row in self._writer.execute(f"SELECT number FROM analyses WHERE {where}", values)]

    def _erase(self, numbers: list[int], keep_rows: bool = False) -> None:
        """The rows go at once, and then what is large, in steps that need little free disk."""
        chosen = (json.dumps(numbers),)
        sizes = dict(
            self._writer.execute(
                f"SELECT name, size FROM files AS own WHERE analysis {AMONG}"
                f" AND NOT EXISTS (SELECT 1 FROM files WHERE name = own.name AND NOT analysis {AMONG})",
                chosen * 2,
            ).fetchall()
        )

        def drop_rows() -> None:
            with self._writer as db:
                db.execute(f"DELETE FROM files WHERE analysis {AMONG}", chosen)
                db.execute("INSERT OR IGNORE INTO erasing SELECT value FROM json_each(?)", chosen)
                if not keep_rows:
                    db.execute(f"DELETE FROM analyses WHERE number {AMONG}", chosen)

        with self._room_to_erase():
            try:
                drop_rows()
            except sqlite3.OperationalError:
                # Even the reserve is gone, so the uploads make the room.
                self.folder.erase(sizes)
                drop_rows()
            self.folder.erase(sizes)
            self._upload_bytes -= sum(sizes.values())
            # What cannot be done now is left to the next sweep.
            with suppress(sqlite3.OperationalError):
                self._erase_parts()

    def _erase_parts(self) -> None:
        db = self._writer
        query = "SELECT rowid, length(content) FROM parts WHERE analysis IN erasing LIMIT 5000"
        while pieces := db.execute(query).fetchall():
            room = self.folder.free_bytes() // ROOM_TO_ERASE
            fitting = sum(total <= room for total in accumulate(size for _, size in pieces))
            with db:
                db.executemany("DELETE FROM parts WHERE rowid = ?", [(row,) for row, _ in pieces[: max(1, fitting)]])
            if fitting < len(pieces):
                db.execute("PRAGMA wal_checkpoint(TRUNCATE)")
        with db:
            db.execute("DELETE FROM erasing WHERE true")
        # The write-ahead log still holds what was erased.
        db.execute("PRAGMA wal_checkpoint(TRUNCATE)")

    @contextmanager
    def _room_to_erase(self) -> Iterator[None]:
        if self.folder.free_bytes() < ROOM_TO_ERASE * PIECE_BYTES:
            self.folder.release_reserve()
        try:
            yield
        finally:
            self.folder.fill_reserve()

    def _reader(self) -> closing[sqlite3.Connection]:
        return closing(connect(self.folder.path / STORE_NAME))


def _hash(key: str) -> bytes:
    return hashlib.sha256(key.encode(errors="backslashreplace")).digest()


def _fits(key: str, stored: bytes | None) -> bool:
    return bool(key and stored and hmac.compare_digest(stored, _hash(key)))


def _title(files: Sequence[StoredFile]) -> str:
    first, *others = [file.filename for file in files if file.role == "data"]
    return f"{first} and {len(others):,} more" if others else first


def _row(db: sqlite3.Connection, id: str) -> sqlite3.Row | None:
    row: sqlite3.Row | None = db.execute("SELECT * FROM analyses WHERE id = ?", (id,)).fetchone()
    return row


def _files(db: sqlite3.Connection, number: int) -> tuple[StoredFile, ...]:
    query = f"SELECT {', '.join(StoredFile._fields)} FROM files WHERE analysis = ? ORDER BY rowid"
    return tuple(StoredFile(*row) for row in db.execute(query, (number,)))


def _record(db: sqlite3.Connection, row: sqlite3.Row) -> Record:
    problem = Problem.model_validate_json(row["problem"]) if row["problem"] else None
    return Record(
        id=row["id"],
        number=row["number"],
        status="done" if row["result_bytes"] else "failed" if problem else "queued",
        progress=Progress(done=row["tasks"] if row["result_bytes"] else 0, total=row["tasks"]),
        options=Options.model_validate_json(row["options"]),
        filename=row["filename"],
        submitted=row["submitted"],
        files=_files(db, row["number"]),
        origin=Origin(*json.loads(row["origin"])[:4]) if row["origin"] else None,
        starts=row["starts"],
        result_bytes=row["result_bytes"] or 0,
        sample_count=row["sample_count"],
        split_by=row["split_by"],
        problem=problem,
    )
