"""The store's format: its tables, its version, and the way from an older one."""

import sqlite3
import zlib
from collections.abc import Callable
from contextlib import ExitStack, closing
from pathlib import Path

from unseen.jobs.folder import Folder

STORE_NAME = "unseen.sqlite3"
# A part is stored in pieces, so that it can be erased a little at a time when the disk is full.
PIECE_BYTES = 2**18

Step = str | Callable[[sqlite3.Connection, Folder], None]


class StoreError(Exception):
    """The store cannot be opened. The message is for the host."""


# Without the indexes and triggers of that format, which the next step would only drop.
TABLES_1 = """
CREATE TABLE uploads (number INTEGER PRIMARY KEY, kind, size, content);
CREATE TABLE analyses (
    number INTEGER PRIMARY KEY AUTOINCREMENT, id, key_hash, submitted, upload, filename, options, starts,
    tasks, problem, result
)
"""
TABLES_2 = """
ALTER TABLE analyses RENAME TO old;
CREATE TABLE analyses (
    number INTEGER PRIMARY KEY AUTOINCREMENT,
    id TEXT NOT NULL UNIQUE,
    key_hash BLOB NOT NULL,
    browser_hash BLOB,
    -- All that was made from one upload has the number of its first analysis.
    family INTEGER,
    -- Made from a link, by someone who does not own the upload.
    by_guest INTEGER NOT NULL DEFAULT 0,
    -- The same for the two requests of a double click.
    fingerprint BLOB,
    submitted REAL NOT NULL,
    filename TEXT NOT NULL,
    options TEXT NOT NULL,
    origin TEXT,
    starts INTEGER NOT NULL DEFAULT 0,
    tasks INTEGER NOT NULL DEFAULT 1,
    problem TEXT,
    result_bytes INTEGER,
    sample_count INTEGER NOT NULL DEFAULT 0,
    split_by TEXT NOT NULL DEFAULT ''
);
CREATE TABLE files (
    analysis INTEGER NOT NULL,
    role TEXT NOT NULL,
    filename TEXT NOT NULL,
    kind TEXT NOT NULL,
    size INTEGER NOT NULL,
    name TEXT NOT NULL
);
CREATE TABLE parts (
    analysis INTEGER NOT NULL,
    name TEXT NOT NULL,
    piece INTEGER NOT NULL,
    content BLOB NOT NULL,
    UNIQUE (analysis, name, piece)
);
-- Analyses that are gone, and whose parts are still to be erased.
CREATE TABLE erasing (analysis INTEGER PRIMARY KEY);

INSERT INTO analyses (
    number, id, key_hash, family, submitted, filename, options, starts, tasks, problem, result_bytes
)
SELECT
    number, id, key_hash, coalesce((SELECT min(number) FROM old AS kin WHERE kin.upload = old.upload), number),
    submitted, filename, options, starts, tasks, problem, length(result)
FROM old
"""
INDEXES_2 = """
DROP TABLE old;
DROP TABLE uploads;
CREATE INDEX by_age ON analyses (submitted);
CREATE INDEX by_family ON analyses (family);
CREATE INDEX by_browser ON analyses (browser_hash) WHERE browser_hash IS NOT NULL;
CREATE INDEX unfinished ON analyses (number) WHERE result_bytes IS NULL AND problem IS NULL;
CREATE INDEX failed ON analyses (submitted) WHERE problem IS NOT NULL;
CREATE INDEX files_by_analysis ON files (analysis);
CREATE INDEX files_by_name ON files (name)
"""
# The pickled parts go unread. A worker stores each result anew, from its JSON, when it is first asked for.
NO_PICKLES_3 = "DELETE FROM parts WHERE name = 'outline' OR name LIKE 'page/%'; UPDATE analyses SET split_by = ''"


def _contents_2(db: sqlite3.Connection, folder: Folder) -> None:
    """Uploads move to files. A result becomes the one part 'whole', which a worker splits when it is first read."""
    for number, kind, size in db.execute("SELECT number, kind, size FROM uploads").fetchall():
        with db.blobopen("uploads", "content", number, readonly=True) as blob:
            name, _ = folder.write(blob)  # type: ignore[arg-type]
        db.execute(
            "INSERT INTO files SELECT number, 'data', filename, ?, ?, ? FROM old WHERE upload = ?",
            (kind, size, name, number),
        )
    for number, result in db.execute("SELECT number, result FROM old WHERE result IS NOT NULL"):
        insert_part(db, number, "whole", zlib.compress(result, 1))


# Entry i takes a store from format i to format i + 1. Append to this list; never change what a released step does.
MIGRATIONS: list[list[Step]] = [[TABLES_1], [TABLES_2, _contents_2, INDEXES_2], [NO_PICKLES_3]]


def insert_part(db: sqlite3.Connection, analysis: int, name: str, content: bytes) -> None:
    starts = range(0, len(content), PIECE_BYTES)
    pieces = ((analysis, name, piece, content[start : start + PIECE_BYTES]) for piece, start in enumerate(starts))
    db.executemany("INSERT INTO parts VALUES (?, ?, ?, ?)", pieces)


def connect(path: Path) -> sqlite3.Connection:
    db = sqlite3.connect(path, check_same_thread=False)
    db.row_factory = sqlite3.Row
    return db


def open_store(folder: Folder) -> tuple[sqlite3.Connection, sqlite3.Connection]:
    """The connection that writes, to a store in today's format, and one whose lock keeps other servers out."""
    path = folder.path / STORE_NAME
    try:
        with ExitStack() as on_failure:
            version = _version(folder)
            if version > len(MIGRATIONS):
                raise StoreError(
                    f"{path} has format {version}, and this release knows formats up to {len(MIGRATIONS)}. "
                    "It was left as it is. Upgrade Unseen, or choose another data folder."
                )
            folder.path.mkdir(mode=0o700, parents=True, exist_ok=True)
            lock = on_failure.enter_context(closing(_lock(path.with_suffix(".lock"))))
            # SQLite cannot even read a store without some room for the index of its log.
            folder.make_room(PIECE_BYTES)
            folder.uploads.mkdir(mode=0o700, exist_ok=True)
            if not path.exists():
                path.touch(mode=0o600)
            db = on_failure.enter_context(closing(connect(path)))
            # Setting auto_vacuum is a write, and is needed only before the first table is made.
            db.executescript(
                f"{'' if version else 'PRAGMA auto_vacuum = FULL;'} PRAGMA journal_mode = WAL;"
                "PRAGMA synchronous = FULL; PRAGMA secure_delete = ON; PRAGMA journal_size_limit = 16000000;"
            )
            for reached, steps in enumerate(MIGRATIONS[version:], version + 1):
                _migrate(db, folder, steps, reached)
            on_failure.pop_all()
    except (OSError, sqlite3.Error) as error:
        raise StoreError(f"Cannot open the store {path}: {error}.") from error
    return db, lock


def _migrate(db: sqlite3.Connection, folder: Folder, steps: list[Step], reached: int) -> None:
    before = {path.name for path in folder.uploads.iterdir()}
    try:
        with db:
            db.execute("BEGIN")
            for step in steps:
                if callable(step):
                    step(db, folder)
                else:
                    # `executescript` would end the transaction.
                    for statement in step.split(";"):
                        db.execute(statement)
            db.execute(f"PRAGMA user_version = {reached}")
    except (OSError, sqlite3.Error) as error:
        folder.erase_all_but(before)
        raise StoreError(
            f"Cannot bring the store in {folder.path} to format {reached}: {error}. It was left as it is. "
            "This step needs free disk of twice the store's size."
        ) from error


def _version(folder: Folder) -> int:
    path = folder.path / STORE_NAME
    if not path.exists():
        return 0
    # Even a read-only connection creates a write-ahead log, unless it is told that there is none to look for.
    mode = "immutable=1"
    if Path(f"{path}-wal").exists():
        mode = "mode=ro"
        folder.make_room(PIECE_BYTES)
    with closing(sqlite3.connect(f"{path.as_uri()}?{mode}", uri=True)) as db:
        return int(db.execute("PRAGMA user_version").fetchone()[0])


def _lock(path: Path) -> sqlite3.Connection:
    """SQLite's file lock works on every system, and ends with the process however that ends."""
    lock = sqlite3.connect(path, timeout=1, check_same_thread=False)
    try:
        lock.executescript("PRAGMA journal_mode = OFF; BEGIN EXCLUSIVE;")
    except sqlite3.OperationalError as error:
        lock.close()
        raise StoreError(f"Another server is using {path.parent}. Stop it, or choose another data folder.") from error
    return lock
