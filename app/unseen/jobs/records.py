"""What goes into the service, and what comes out."""

import io
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Literal, NamedTuple, Self

from pydantic import BaseModel, Field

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
    def of(cls, source: Source, role: FileRole = "data") -> Self:
        file = source.content.open("rb") if isinstance(source.content, Path) else io.BytesIO(source.content)
        return cls(file, source.filename, source.kind, role)

    @property
    def size(self) -> int:
        return self.file.seek(0, io.SEEK_END)

    def read(self) -> bytes:
        self.file.seek(0)
        return self.file.read()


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


class Origin(NamedTuple):
    """The sample of another analysis that was taken out to be analysed in full. `key` names its page there."""

    id: str
    key: str
    sample: str
    filename: str


class Progress(BaseModel):
    done: int = Field(description="Tasks finished.")
    total: int = Field(description="Tasks known so far. It grows once the input has been read.")


@dataclass(frozen=True)
class Record:
    id: str
    # Unlike the id, this opens nothing and may be logged.
    number: int
    status: Status
    progress: Progress
    options: Options
    filename: str
    submitted: float
    # Empty once the upload of a failed analysis has expired.
    files: tuple[StoredFile, ...] = ()
    origin: Origin | None = None
    # Times that it was begun since the server last stopped cleanly.
    starts: int = 0
    # When done: the size of the result's JSON, its samples, and the release that split it into parts.
    result_bytes: int = 0
    sample_count: int = 0
    split_by: str = ""
    # Why not, when failed.
    problem: Problem | None = None
    # Whether it was asked for with its key. Otherwise it shows only what a link may.
    for_owner: bool = False
