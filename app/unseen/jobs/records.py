"""What goes into the service, and what comes out."""

import io
from dataclasses import dataclass
from typing import IO, Literal, NamedTuple, Self

from pydantic import BaseModel, Field

from unseen.analysis.options import Options
from unseen.jobs.problems import Problem
from unseen.readers.inputs import Kind, Source

Status = Literal["queued", "running", "done", "failed"]


@dataclass(frozen=True)
class Upload:
    """A Source whose bytes may still be on disk, so that many large ones can arrive at once."""

    file: IO[bytes]
    filename: str = ""
    kind: Kind = "file"

    @classmethod
    def of(cls, source: Source) -> Self:
        content = source.content
        return cls(
            io.BytesIO(content) if isinstance(content, bytes) else content.open("rb"), source.filename, source.kind
        )

    @property
    def size(self) -> int:
        return self.file.seek(0, io.SEEK_END)

    def read(self) -> bytes:
        self.file.seek(0)
        return self.file.read()


class Ticket(NamedTuple):
    """The id lets anyone read an analysis. The key, which is given out once, lets its owner rerun or erase it."""

    id: str
    key: str


class Progress(BaseModel):
    done: int = Field(description="Tasks finished.")
    total: int = Field(description="Tasks known so far. It grows once the input has been read.")


@dataclass(frozen=True)
class Record:
    id: str
    status: Status
    progress: Progress
    options: Options
    filename: str
    # The JSON of a Result, when done.
    result: bytes | None = None
    # Why not, when failed.
    problem: Problem | None = None
