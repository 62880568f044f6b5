"""What goes into the service, and what comes out."""

import hashlib
import hmac
import io
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import IO, Literal, NamedTuple, Self

from pydantic import BaseModel, Field, Json

from unseen.analysis.options import Options
from unseen.jobs.problems import Problem
from unseen.readers.inputs import Kind, Source

Status = Literal["queued", "running", "done", "failed"]
FileRole = Literal["data", "metadata", "taxonomy"]

MOST_OPTION_BYTES = 100_000
OPTIONS_TOO_LONG = f"The options are longer than {MOST_OPTION_BYTES:,} bytes. Send fewer."


@dataclass(frozen=True)
class Upload:
    """A file on its way in. Its bytes may be on disk, so that many large ones can arrive at once."""

    file: IO[bytes]
    filename: str = ""
    kind: Kind = "file"
    role: FileRole = "data"

    @classmethod
    def of(cls, source: Source) -> Self:
        assert isinstance(source.content, bytes)
        return cls(io.BytesIO(source.content), source.filename, source.kind)

    @property
    def size(self) -> int:
        return self.file.seek(0, io.SEEK_END)


class StoredFile(NamedTuple):
    """An upload that is on disk, under a random `name`. The readings of one upload share it."""

    role: FileRole
    filename: str
    kind: Kind
    size: int
    name: str


class Ticket(NamedTuple):
    """The id lets anyone read an analysis. The key, which is given out once, lets its owner rerun or erase it."""

    id: str
    key: str


class Keys(NamedTuple):
    """What a visitor holds: the one key of their browser, and the key of the analysis that they ask about."""

    browser: str = ""
    analysis: str = ""


def digest(key: str) -> bytes:
    """All that is kept of a key."""
    return hashlib.sha256(key.encode(errors="backslashreplace")).digest()


def fits(key: str, stored: bytes | None) -> bool:
    return bool(key and stored and hmac.compare_digest(stored, digest(key)))


class Origin(NamedTuple):
    """The sample of another analysis that was taken out to be analysed in full. `key` names its page there."""

    id: str
    key: str
    sample: str
    filename: str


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


class Progress(BaseModel):
    done: int = Field(description="Tasks finished.")
    total: int = Field(description="Tasks known so far. It grows once the input has been read.")


@dataclass(frozen=True)
class Record:
    """A row of the store's table of analyses, with its files."""

    id: str
    # Unlike the id, this opens nothing and may be logged.
    number: int
    key_hash: bytes
    browser_hash: bytes | None
    family: int
    by_guest: bool
    status: Status
    progress: Progress
    options: Json[Options]
    filename: str
    submitted: float
    # Empty once the upload of a failed analysis has expired.
    files: tuple[StoredFile, ...]
    origin: Origin | None
    # Times that it was begun since the server last stopped cleanly.
    starts: int
    # When done: the size of the result's JSON, its samples, and the release that split it into parts.
    result_bytes: int
    sample_count: int
    split_by: str
    # Why not, when failed.
    problem: Json[Problem] | None
    # Whether it was asked for with its key. Otherwise it shows only what a link may.
    for_owner: bool = False
