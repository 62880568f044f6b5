"""The record of analyses, in SQLite and the data folder. Its work is done in threads, off the event loop."""

import asyncio
import json
import secrets
import sqlite3
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager, closing, suppress
from itertools import accumulate
from pathlib import Path
from typing import Concatenate, ParamSpec, TypeVar

from pydantic import TypeAdapter

from unseen.jobs.folder import Folder
from unseen.jobs.problems import NO_SUCH_ANALYSIS, UPLOAD_GONE, ProblemError
from unseen.jobs.records import Progress, Record, StoredFile, Submission, Ticket, Upload, digest
from unseen.jobs.schema import PIECE_BYTES, STORE_NAME, connect, insert_part, open_store

P = ParamSpec("P")
T = TypeVar("T")

UNFINISHED = "result_bytes IS NULL AND problem IS NULL"
AMONG = "IN (SELECT value FROM json_each(?))"
DOUBLE_CLICK_SECONDS = 10
# Erasing a piece logs its own pages, and those that move into their place.
ROOM_TO_ERASE = 8
RECORD = TypeAdapter(Record)


class StoreFull(Exception):
    """A write failed and was undone, for want of room or of a working disk."""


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
        self._if_room(f"UPDATE analyses SET starts = 0 WHERE {UNFINISHED}")
        self._writer.close()
        self._lock.close()

    @_reads
    def space(self) -> tuple[int, int]:
        """Bytes in the store, and free on its disk."""
        with self._reader() as db:
            (used,) = db.execute("SELECT page_count * page_size FROM pragma_page_count, pragma_page_size").fetchone()
        return used + self._upload_bytes, self.folder.free_bytes()

    async def get(self, id: str) -> Record | None:
        return next(iter(await self._find("id = ?", id)), None)

    async def unfinished(self) -> list[Record]:
        return await self._find(f"{UNFINISHED} ORDER BY number")

    async def of_browser(self, browser: str) -> list[Record]:
        """The newest first."""
        return await self._find("browser_hash = ? ORDER BY -number", digest(browser))

    @_reads
    def _find(self, where: str, *values: object) -> list[Record]:
        with self._reader() as db:
            return _records(db, where, *values)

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

    @_writes
    def adopt(self, id: str, browser: str) -> None:
        """Put an analysis that belongs to no browser on this one's list."""
        self._if_room("UPDATE analyses SET browser_hash = ? WHERE id = ? AND browser_hash IS NULL", digest(browser), id)

    @_writes
    def count_start(self, id: str) -> None:
        self._if_room("UPDATE analyses SET starts = starts + 1 WHERE id = ?", id)

    def _if_room(self, statement: str, *values: object) -> None:
        """For a write that nothing should fail for, on a full disk."""
        with suppress(sqlite3.OperationalError), self._writer as db:
            db.execute(statement, values)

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
        parent, kept = self._inherited(new) if new.parent else (None, [])
        files = sorted([*kept, *added], key=lambda file: file.role)
        browser, fingerprint = digest(new.browser) if new.browser else None, None
        if browser:
            contents = [(file.role, file.filename, content) for file, (_, content) in zip(added, written, strict=True)]
            fingerprint = digest(repr([new.browser, new.parent, new.origin, options, kept, contents]))
            same = f"browser_hash = ? AND fingerprint = ? AND (submitted > ? OR {UNFINISHED})"
            if twins := _records(db, same, browser, fingerprint, time.time() - DOUBLE_CLICK_SECONDS):
                return Ticket(twins[0].id, ""), None
        ticket = Ticket(secrets.token_hex(16), secrets.token_hex(16))
        origin = new.origin or (parent and parent.origin)
        first, *others = [file.filename for file in files if file.role == "data"]
        values = {
            "id": ticket.id,
            "key_hash": digest(ticket.key),
            "browser_hash": browser,
            "family": parent and parent.family,
            "by_guest": new.by_guest or bool(parent and parent.by_guest),
            "fingerprint": fingerprint,
            "submitted": time.time(),
            "filename": f"{first} and {len(others):,} more" if others else first,
            "options": options,
            "origin": origin and json.dumps(origin),
        }
        with db:
            query = f"INSERT INTO analyses ({', '.join(values)}) VALUES (:{', :'.join(values)})"
            number = db.execute(query, values).lastrowid
            db.execute("UPDATE analyses SET family = number WHERE number = ? AND family IS NULL", (number,))
            db.executemany("INSERT INTO files VALUES (?, ?, ?, ?, ?, ?)", [(number, *file) for file in files])
        self._upload_bytes += sum(file.size for file in added)
        return ticket, _records(db, "number = ?", number)[0]

    def _inherited(self, new: Submission) -> tuple[Record, list[StoredFile]]:
        if not (found := _records(self._writer, "id = ?", new.parent)):
            raise ProblemError(404, NO_SUCH_ANALYSIS)
        kept = [file for file in found[0].files if file.role in new.kept_roles]
        if "data" in new.kept_roles and not (kept and all((self.folder.uploads / file.name).exists() for file in kept)):
            raise ProblemError(410, UPLOAD_GONE)
        return found[0], kept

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
        kin = "NOT own.by_guest OR (kin.by_guest AND kin.browser_hash IS own.browser_hash)"
        query = "SELECT kin.number, kin.id FROM analyses AS own JOIN analyses AS kin USING (family) WHERE own.id = ?"
        gone = dict(self._writer.execute(f"{query} AND ({kin if with_family else 'kin.id = own.id'})", [id]).fetchall())
        if gone:
            self._erase(list(gone))
        return list(gone.values())

    @_writes
    def expire(self, finished_before: float, failed_uploads_before: float) -> None:
        """Erase finished analyses, and the uploads of failed ones, that were submitted before these times."""
        self._erase(self._older(finished_before, f"NOT ({UNFINISHED})"))
        with_files = "problem IS NOT NULL AND EXISTS (SELECT 1 FROM files WHERE analysis = number)"
        self._erase(self._older(failed_uploads_before, with_files), keep_rows=True)

    def _older(self, moment: float, where: str) -> list[int]:
        rows = self._writer.execute(f"SELECT number FROM analyses WHERE submitted < ? AND {where}", (moment,))
        return [number for (number,) in rows]

    def _erase(self, numbers: list[int], keep_rows: bool = False) -> None:
        """The rows go at once, and then what is large, in steps that need little free disk."""
        db, chosen = self._writer, (json.dumps(numbers),)
        is_shared = f"EXISTS (SELECT 1 FROM files WHERE name = own.name AND NOT analysis {AMONG})"
        query = f"SELECT name, size FROM files AS own WHERE analysis {AMONG} AND NOT {is_shared}"
        sizes = dict(db.execute(query, chosen * 2).fetchall())

        def drop_rows() -> None:
            with db:
                db.execute(f"DELETE FROM files WHERE analysis {AMONG}", chosen)
                db.execute("INSERT OR IGNORE INTO erasing SELECT value FROM json_each(?)", chosen)
                if not keep_rows:
                    db.execute(f"DELETE FROM analyses WHERE number {AMONG}", chosen)

        # Whatever filled the disk may take the reserve while it is given up, so an idle sweep keeps it.
        if numbers or db.execute("SELECT 1 FROM erasing").fetchone():
            self.folder.make_room(ROOM_TO_ERASE * PIECE_BYTES)
        try:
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
        finally:
            self.folder.fill_reserve()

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

    def _reader(self) -> closing[sqlite3.Connection]:
        return closing(connect(self.folder.path / STORE_NAME))


def _records(db: sqlite3.Connection, where: str, *values: object) -> list[Record]:
    return [_record(db, row) for row in db.execute(f"SELECT * FROM analyses WHERE {where}", values)]


def _record(db: sqlite3.Connection, row: sqlite3.Row) -> Record:
    query = f"SELECT {', '.join(StoredFile._fields)} FROM files WHERE analysis = ? ORDER BY rowid"
    derived = {
        "status": "done" if row["result_bytes"] else "failed" if row["problem"] else "queued",
        "progress": Progress(done=row["tasks"] if row["result_bytes"] else 0, total=row["tasks"]),
        "files": [tuple(file) for file in db.execute(query, (row["number"],))],
        "origin": row["origin"] and json.loads(row["origin"])[:4],
        "result_bytes": row["result_bytes"] or 0,
    }
    return RECORD.validate_python(dict(row) | derived)
