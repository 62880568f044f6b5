"""The JSON API."""

from typing import Annotated, Any

from fastapi import APIRouter, Header, Query, Request, Response

from unseen.analysis.options import parse_options
from unseen.jobs.problems import RETRY_SOON, ProblemError
from unseen.jobs.records import Keys, Ticket
from unseen.jobs.service import Service
from unseen.web.dependencies import TheService, link
from unseen.web.documents import Finished, Health, Unfinished, document_response
from unseen.web.forms import JSON, MULTIPART, URLENCODED, media_type, read_changes, read_form, read_json
from unseen.web.openapi import ANY_REQUEST, CHANGES_BODY, SUBMISSION_BODY, problems
from unseen.web.problems import problem_response

ANALYSES = "/api/v1/analyses"
LOCATION = {"Location": {"description": "The analysis's address.", "schema": {"type": "string"}}}
ACCEPTED: dict[int | str, dict[str, Any]] = {
    201: {"model": Finished, "description": "The result.", "headers": LOCATION},
    202: {"model": Unfinished, "description": "Stored, and still queued or running.", "headers": LOCATION},
    **problems(400, 413, 415, 503, 507),
}

Wait = Annotated[float, Query(ge=0, le=600, description="Seconds to wait for the analysis to end.")]
Key = Annotated[str, Header(alias="X-Delete-Key", description="The `delete_key` of the reply to the POST.")]

router = APIRouter(tags=["Analyses"], responses=ANY_REQUEST)
health_router = APIRouter(tags=["Service"])


@router.post(ANALYSES, status_code=201, responses=ACCEPTED, openapi_extra=SUBMISSION_BODY)
async def submit(request: Request, service: TheService, wait: Wait = 30) -> Response:
    """Analyse a file or counts. The analysis is on disk before the reply, and survives a restart."""
    if media_type(request) == JSON:
        body = await read_json(request)
        with body.file:
            options, metadata = await service.read_request(body, with_data=True)
            ticket = await service.submit([body, *metadata], parse_options(options))
    else:
        ticket = await service.submit(*await read_form(request))
    return await _accepted(request, service, ticket, wait)


@router.get(
    ANALYSES + "/{id}",
    response_model=Finished | Unfinished,
    response_description="The analysis.",
    responses=problems(404),
)
async def read(id: str, service: TheService, wait: Wait = 0) -> Response:
    """The result, the progress so far, or the reason for a failure."""
    return await document_response(service.results, await service.wait(id, wait))


@router.delete(ANALYSES + "/{id}", status_code=204, response_description="Erased.", responses=problems(404, 507))
async def delete(id: str, service: TheService, key: Key = "") -> None:
    """Stop the analysis if it is running, and erase it."""
    await service.delete(id, key)


@router.post(
    ANALYSES + "/{id}/rerun", status_code=201, responses=ACCEPTED | problems(404, 410), openapi_extra=CHANGES_BODY
)
async def rerun(id: str, request: Request, service: TheService, key: Key = "", wait: Wait = 30) -> Response:
    """A new analysis of the same upload, with some options changed, or with metadata or a taxonomy added."""
    if media_type(request) in (MULTIPART, URLENCODED):
        changes, uploads = await read_changes(request)
    else:
        body = await read_json(request)
        with body.file:
            changes, uploads = await service.read_request(body, with_data=False) if body.size else ({}, [])
    ticket = await service.rerun(id, Keys(analysis=key), changes, uploads)
    return await _accepted(request, service, ticket, wait)


@health_router.get("/healthz", response_description="A worker is ready.", responses=problems(503))
async def health(service: TheService) -> Health:
    """Whether any worker is ready. It needs no token."""
    if not service.workers:
        raise ProblemError(503, "No worker is ready. If this lasts, see the server's log.", RETRY_SOON)
    return Health(workers=service.workers)


async def _accepted(request: Request, service: Service, ticket: Ticket, wait: float) -> Response:
    record = await service.wait(ticket.id, wait)
    headers = {"Location": link(request, f"{ANALYSES}/{ticket.id}")}
    if record.problem:
        return problem_response(record.problem.model_copy(update={"id": ticket.id, "delete_key": ticket.key}), headers)
    return await document_response(
        service.results, record, 201 if record.status == "done" else 202, headers, ticket.key
    )
