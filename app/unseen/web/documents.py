"""The bodies of the API's requests and replies."""

from typing import Annotated, Literal

from pydantic import BaseModel, Field

from unseen.analysis.options import Options
from unseen.analysis.results import Result
from unseen.jobs.problems import Problem
from unseen.jobs.records import Progress, Record, Status

Count = Annotated[int, Field(ge=0)]
Counts = list[Count] | dict[str, Count]


class JsonRequest(Options):
    """Options, and exactly one of `counts`, `frequencies` and `samples`."""

    counts: Counts | None = Field(default=None, description="One count a category: a list, or label to count.")
    frequencies: list[tuple[Count, Count]] | None = Field(default=None, description="[count, categories] rows.")
    samples: dict[str, Counts] | None = Field(default=None, description="Sample name to its counts.")


class _Data(BaseModel):
    file: bytes = Field(default=b"", description="The file to read.", json_schema_extra={"format": "binary"})
    text: str = Field(default="", description="Or the text of one.")


class FormRequest(Options, _Data):
    """`file` or `text`, and options. A blank field is unset. For a list, repeat the field."""


class _Envelope(BaseModel):
    id: str = Field(description="Anyone who has it can read the result.")
    status: Status
    progress: Progress
    delete_key: str | None = Field(
        default=None, description="Needed to delete or rerun. Only the reply to the POST carries it."
    )


class Finished(Result, _Envelope):
    """An analysis with its result."""

    status: Literal["done"]


class Unfinished(_Envelope):
    """An analysis that is waiting or running, or has failed."""

    status: Literal["queued", "running", "failed"]
    options: Options
    problem: Problem | None = Field(default=None, description="Why it failed.")


class Health(BaseModel):
    status: Literal["ok"] = "ok"
    workers: int = Field(description="Tasks that can run at once.")


def document(record: Record, delete_key: str | None = None) -> bytes:
    """The JSON of a Finished or an Unfinished. A stored result is spliced in, since parsing it could take seconds."""
    fields = {"id": record.id, "status": record.status, "progress": record.progress, "delete_key": delete_key}
    absent = set() if delete_key else {"delete_key"}
    if record.result is None:
        unfinished = Unfinished.model_validate({**fields, "options": record.options, "problem": record.problem})
        return unfinished.model_dump_json(exclude=absent).encode()
    envelope = _Envelope.model_validate(fields).model_dump_json(exclude=absent).encode()
    return b"".join([envelope[:-1], b",", memoryview(record.result)[1:]])
