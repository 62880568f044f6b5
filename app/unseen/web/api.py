"""The JSON API: its bodies, its routes, and what FastAPI cannot work out about them for OpenAPI."""

import json
import re
from functools import cache, partial
from typing import Annotated, Any, Literal

from fastapi import APIRouter, FastAPI, Header, Query, Request, Response
from fastapi.responses import StreamingResponse
from pydantic import BaseModel, ConfigDict, Field, JsonValue
from pydantic.json_schema import models_json_schema
from pydantic_core import to_json

from unseen.analysis.forecast.result import Plan
from unseen.analysis.options import Options, Questions, check_limits, parse_options
from unseen.analysis.results import Result
from unseen.analysis.shape.result import TreePrediction
from unseen.jobs.parts import FIGURES
from unseen.jobs.problems import RETRY_SOON, Problem, ProblemError
from unseen.jobs.records import Keys, Progress, Record, Status, Submission, Ticket
from unseen.jobs.service import Service
from unseen.limits import MAX_ITEMS, MEGABYTE
from unseen.report.pictures import FORMATS, Format
from unseen.report.plans import answered
from unseen.report.tree import predict_tree
from unseen.web.forms import JSON, MULTIPART, URLENCODED, json_body, media_type, read_changes, read_form
from unseen.web.problems import PROBLEM_JSON, problem_response
from unseen.web.visitor import TheService, link

ANALYSES = "/api/v1/analyses"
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
        description="Needed to delete, to rerun and to see what a link may not. Only the reply to the POST carries it.",
    )


class Finished(Result, _Envelope):
    """An analysis with its result."""

    status: Literal["done"]
    figures: dict[str, dict[Format, str]] = Field(default={}, description="Figure to format to address.")


class Unfinished(_Envelope):
    """An analysis that is waiting or running, or has failed."""

    status: Literal["queued", "running", "failed"]
    options: Options
    problem: Problem | None = Field(default=None, description="Why it failed. The reason needs the key.")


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
LOCATION = {"Location": {"description": "The analysis's address.", "schema": {"type": "string"}}}
ACCEPTED: dict[int | str, dict[str, Any]] = {
    201: {"model": Finished, "description": "The result.", "headers": LOCATION},
    202: {"model": Unfinished, "description": "Stored, and still queued or running.", "headers": LOCATION},
    **problems(400, 413, 415, 503, 507),
}

Wait = Annotated[float, Query(ge=0, le=600, description="Seconds to wait for the analysis to end.")]
Key = Annotated[str, Header(alias="X-Delete-Key", description="The `delete_key` of the reply to the POST.")]

router = APIRouter(tags=["Analyses"], responses=ANY_REQUEST)
questions_router = APIRouter(tags=["Questions"], responses=ANY_REQUEST | problems(503))
health_router = APIRouter(tags=["Service"])


@router.post(ANALYSES, status_code=201, responses=ACCEPTED, openapi_extra=SUBMISSION_BODY)
async def submit(request: Request, service: TheService, wait: Wait = 30) -> Response:
    """Analyse a file or counts. The analysis is on disk before the reply, and survives a restart."""
    if media_type(request) == JSON:
        async with json_body(request) as body:
            options, metadata = await service.read_request(body, with_data=True)
            ticket = await service.submit(Submission(parse_options(options), [body, *metadata]))
    else:
        ticket = await service.submit(await read_form(request))
    return await _accepted(request, service, ticket, wait)


@router.get(
    ANALYSES + "/{id}",
    response_model=Finished | Unfinished,
    response_description="The analysis.",
    responses=problems(404),
)
async def read(id: str, request: Request, service: TheService, key: Key = "", wait: Wait = 0) -> Response:
    """The result, the progress so far, or the reason for a failure. Without the key, only what the analysis used."""
    return await _document(request, service, await service.wait(id, wait, Keys(analysis=key)))


@router.delete(ANALYSES + "/{id}", status_code=204, response_description="Erased.", responses=problems(404, 507))
async def delete(id: str, service: TheService, key: Key = "") -> None:
    """Stop the analysis if it is running, and erase it."""
    await service.erase(id, Keys(analysis=key))


@router.post(
    ANALYSES + "/{id}/rerun", status_code=201, responses=ACCEPTED | problems(404, 410), openapi_extra=CHANGES_BODY
)
async def rerun(id: str, request: Request, service: TheService, key: Key = "", wait: Wait = 30) -> Response:
    """A new analysis of the same upload, with some options changed, or with metadata or a taxonomy added."""
    if media_type(request) in (MULTIPART, URLENCODED):
        changes, uploads = await read_changes(request)
    else:
        async with json_body(request) as body:
            changes, uploads = await service.read_request(body, with_data=False) if body.size else ({}, [])
    ticket = await service.rerun(id, Keys(analysis=key), changes, uploads)
    return await _accepted(request, service, ticket, wait)


@health_router.get("/healthz", response_description="A worker is ready.", responses=problems(503))
async def health(service: TheService) -> Health:
    """Whether any worker is ready. It needs no token."""
    if not service.pool.workers.capacity:
        raise ProblemError(503, "No worker is ready. If this lasts, see the server's log.", RETRY_SOON)
    return Health(workers=service.pool.workers.capacity)


async def _accepted(request: Request, service: Service, ticket: Ticket, wait: float) -> Response:
    record = await service.wait(ticket.id, wait, Keys(analysis=ticket.key))
    if record.problem:
        response = problem_response(record.problem.model_copy(update={"id": ticket.id, "delete_key": ticket.key}))
    else:
        response = await _document(request, service, record, delete_key=ticket.key)
        response.status_code = 201 if record.status == "done" else 202
    response.headers["Location"] = link(request, f"{ANALYSES}/{ticket.id}")
    return response


async def _document(request: Request, service: Service, record: Record, **more: str) -> Response:
    """A Finished or an Unfinished."""
    envelope: dict[str, object] = {"id": record.id, "status": record.status, "progress": record.progress, **more}
    if record.status != "done":
        return Response(to_json({**envelope, "options": record.options, "problem": record.problem}), media_type=JSON)
    record, address = await service.results.current(record), link(request, f"{ANALYSES}/{record.id}/figures")
    names = await service.results.value(record, FIGURES) or ()
    envelope["figures"] = {name: {each: f"{address}/{name}.{each}" for each in FORMATS} for name in names}
    blocks = service.results.document(record, envelope)
    if record.result_bytes > MEGABYTE:
        return StreamingResponse(blocks, media_type=JSON)
    return Response(b"".join([block async for block in blocks]), media_type=JSON)


class PlanQuery(Questions):
    sample: str | None = Field(default=None, description="A sample's name. By default the pool, or the only sample.")


class TreeQuery(BaseModel):
    model_config = ConfigDict(extra="forbid")

    n: int = Field(ge=1, le=MAX_ITEMS, description="Items.")
    k: int = Field(ge=1, le=MAX_ITEMS, description="Categories seen.")
    realizations: Annotated[int, Options.model_fields["realizations"]]
    tolerance: Annotated[float, Options.model_fields["tolerance"]]
    seed: Annotated[int, Options.model_fields["seed"]]


@questions_router.get(ANALYSES + "/{id}/plan", response_description="The answers.", responses=problems(404, 409))
async def plan(id: str, query: Annotated[PlanQuery, Query()], service: TheService) -> Plan:
    """How much more to sample, from the stored forecast."""
    questions = Questions(**query.model_dump(exclude={"sample"}))
    record = await service.results.current(await service.get(id))
    key = await service.results.key_of(record, query.sample)
    return await service.results.of_sample(record, key, partial(answered, questions=questions))


@questions_router.get("/api/v1/tree", response_description="The prediction.")
async def tree(query: Annotated[TreeQuery, Query()], service: TheService) -> TreePrediction:
    """What the random tree expects of n items in k categories, with no other data."""
    options = parse_options(query.model_dump(exclude={"n", "k"}))
    check_limits(options, service.settings)
    return await service.pool.call(predict_tree, query.n, query.k, options)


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
