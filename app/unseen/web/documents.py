"""The bodies of the API's requests and replies, and what FastAPI cannot work out about them for OpenAPI."""

import json
import re
from functools import cache
from typing import Annotated, Any, Literal

from fastapi import FastAPI
from pydantic import BaseModel, Field, JsonValue
from pydantic.json_schema import models_json_schema

from unseen.analysis.options import Options
from unseen.analysis.results import Result
from unseen.jobs.problems import Problem
from unseen.jobs.records import Progress, Status
from unseen.report.pictures import Format
from unseen.web.forms import JSON, MULTIPART, URLENCODED
from unseen.web.problems import PROBLEM_JSON

REF = "#/components/schemas/{model}"
MEANINGS = {
    400: "The body is malformed.",
    401: "The server has a token, and it was not given.",
    403: "The delete key is missing or wrong, or the request came from another site's page.",
    404: "There is no such analysis.",
    409: "The analysis has no result to answer from.",
    410: "The upload is no longer kept.",
    413: "The body is over a limit.",
    415: "The body is neither JSON nor a form.",
    421: "The server does not answer to this host name.",
    422: "The input or an option cannot be used, or is over a limit.",
    429: "Too many requests from this address. See Retry-After.",
    501: "The server lacks Kaleido or a browser, which images need.",
    503: "The server is busy. See Retry-After.",
    507: "The store or the disk is full.",
}
Count = Annotated[int, Field(ge=0)]
Counts = list[Count] | dict[str, Count]


class JsonChanges(Options):
    """The options to change, and metadata to add. Null puts an option back to its default, or drops the metadata."""

    metadata: dict[str, dict[str, JsonValue]] | None = Field(default=None, description="Sample to column to value.")


class JsonRequest(JsonChanges):
    """Options, and exactly one of `counts`, `frequencies` and `samples`."""

    counts: Counts | None = Field(default=None, description="One count a category: a list, or label to count.")
    frequencies: list[tuple[Count, Count]] | None = Field(default=None, description="[count, categories] rows.")
    samples: dict[str, Counts] | None = Field(default=None, description="Sample name to its counts.")


def _file(description: str) -> Any:
    return Field(default=b"", description=description, json_schema_extra={"format": "binary"})


class FormChanges(Options):
    """The options to change, and files to add. A blank field puts an option back to its default."""

    metadata: bytes = _file("A table with one row a sample.")
    taxonomy: bytes = _file("A table that gives each category its lineage.")


class FormRequest(FormChanges):
    """`file` or `text`, and options. A blank field is unset. For a list, repeat the field."""

    file: bytes = _file("The file to read. Repeat the field for several files, each of them a sample.")
    text: str = Field(default="", description="Or the text of one.")


class _Envelope(BaseModel):
    id: str = Field(description="Anyone who has it can read the result, with only the metadata that it used.")
    status: Status
    progress: Progress
    delete_key: str | None = Field(
        default=None,
        description="Needed to delete, to rerun and to see all the metadata. Only the reply to the POST carries it.",
    )


class Finished(Result, _Envelope):
    """An analysis with its result."""

    status: Literal["done"]
    figures: dict[str, dict[Format, str]] = Field(default={}, description="Figure to format to address.")


class Unfinished(_Envelope):
    """An analysis that is waiting or running, or has failed."""

    status: Literal["queued", "running", "failed"]
    options: Options
    problem: Problem | None = Field(default=None, description="Why it failed.")


class Health(BaseModel):
    status: Literal["ok"] = "ok"
    workers: int = Field(description="Tasks that can run at once.")


def _content(model: type, *media_types: str, **more: Any) -> dict[str, Any]:
    return {media_type: {"schema": {"$ref": REF.format(model=model.__name__)}, **more} for media_type in media_types}


SUBMISSION_BODY = {
    "requestBody": {
        "required": True,
        "content": _content(
            JsonRequest, JSON, example={"counts": [40, 25, 9, 4, 3, 2, 2, 1, 1, 1], "additional": [100]}
        )
        | _content(FormRequest, MULTIPART, URLENCODED),
    }
}
CHANGES_BODY = {
    "requestBody": {"content": _content(JsonChanges, JSON, example={"level": 0.9}) | _content(FormChanges, MULTIPART)}
}


def problems(*statuses: int) -> dict[int | str, dict[str, Any]]:
    return {
        status: {"description": MEANINGS[status], "content": _content(Problem, PROBLEM_JSON)} for status in statuses
    }


ANY_REQUEST = problems(401, 403, 421, 422, 429)


def complete_openapi(app: FastAPI, needs_token: bool) -> None:
    generate = app.openapi

    @cache
    def openapi() -> dict[str, Any]:
        """With the bodies that the routes read by hand, as streams, and FastAPI therefore does not know."""
        # FastAPI would describe some types twice, as they are sent and as they come back. One name serves both.
        document: dict[str, Any] = json.loads(re.sub(r'(?<=\w)-(?:Input|Output)"', '"', json.dumps(generate())))
        models = [
            (model, "validation") for model in (JsonRequest, FormRequest, JsonChanges, FormChanges, Options, Problem)
        ]
        _, schemas = models_json_schema(models, ref_template=REF)  # type: ignore[arg-type]
        document["components"]["schemas"] |= schemas["$defs"]
        if needs_token:
            document["components"]["securitySchemes"] = {"token": {"type": "http", "scheme": "bearer"}}
            document["security"] = [{"token": []}]
        return document

    app.openapi = openapi  # type: ignore[method-assign]
