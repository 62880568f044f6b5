"""The store's format: its tables, its version, and the way from an older one."""

import sqlite3
from contextlib import ExitStack, closing
from pathlib import Path

STORE_NAME = "unseen.sqlite3"

# Script i takes a store from format i to format i + 1. Append to this list; never edit a script that was released.
# Large values come last in their rows, so that SQLite reaches the other columns without reading through them.
MIGRATIONS = [
    """
    CREATE TABLE uploads (
        number INTEGER PRIMARY KEY,
        kind TEXT NOT NULL,
        size INTEGER NOT NULL,
        content BLOB NOT NULL
    );
    CREATE TABLE analyses (
        number INTEGER PRIMARY KEY AUTOINCREMENT,
        id TEXT NOT NULL UNIQUE,
        key_hash BLOB NOT NULL,
        submitted REAL NOT NULL,
        upload INTEGER REFERENCES uploads,
        filename TEXT NOT NULL,
        options TEXT NOT NULL,
        starts INTEGER NOT NULL DEFAULT 0,
        tasks INTEGER NOT NULL DEFAULT 1,
        problem TEXT,
        result BLOB
    );
    CREATE INDEX by_upload ON analyses (upload);
    CREATE INDEX by_age ON analyses (submitted);
    CREATE INDEX unfinished ON analyses (number) WHERE result IS NULL AND problem IS NULL;
    CREATE INDEX failed_with_upload ON analyses (submitted) WHERE problem IS NOT NULL AND upload IS NOT NULL;

    -- Reruns share an upload, which goes with the last of them.
    CREATE TRIGGER analysis_erased AFTER DELETE ON analyses BEGIN
        DELETE FROM uploads WHERE number = old.upload AND NOT EXISTS (SELECT 1 FROM analyses WHERE upload = old.upload);
    END;
    CREATE TRIGGER upload_released AFTER UPDATE OF upload ON analyses BEGIN
        DELETE FROM uploads WHERE number = old.upload AND NOT EXISTS (SELECT 1 FROM analyses WHERE upload = old.upload);
    END;
    """,
]


class StoreError(Exception):
    """The store cannot be opened. The message is for the host."""


def connect(path: Path) -> sqlite3.Connection:
    db = sqlite3.connect(path, check_same_thread=False)
    db.row_factory = sqlite3.Row
    return db


def open_store(path: Path) -> tuple[sqlite3.Connection, sqlite3.Connection]:
    """The connection that writes, to a store in today's format, and one whose lock keeps other servers out."""
    try:
        version = _version(path)
        if version > len(MIGRATIONS):
            raise StoreError(
                f"{path} has format {version}, and this release knows formats up to {len(MIGRATIONS)}. "
                "It was left as it is. Upgrade Unseen, or choose another data folder."
            )
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with ExitStack() as on_failure:
            lock = on_failure.enter_context(closing(_lock(path.with_suffix(".lock"))))
            if not path.exists():
                path.touch(mode=0o600)
            db = on_failure.enter_context(closing(connect(path)))
            db.executescript(
                "PRAGMA auto_vacuum = FULL; PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL;"
                "PRAGMA secure_delete = ON; PRAGMA journal_size_limit = 16000000;"
            )
            for reached, script in enumerate(MIGRATIONS[version:], version + 1):
                db.executescript(f"BEGIN; {script}; PRAGMA user_version = {reached}; COMMIT;")
            on_failure.pop_all()
    except (OSError, sqlite3.Error) as error:
        raise StoreError(f"Cannot open the store {path}: {error}.") from error
    return db, lock


def _version(path: Path) -> int:
    if not path.exists():
        return 0
    # Even a read-only connection creates a write-ahead log, unless it is told that there is none to look for.
    mode = "mode=ro" if Path(f"{path}-wal").exists() else "immutable=1"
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
