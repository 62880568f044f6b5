"""Every error leaves as application/problem+json, through here."""

import errno

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from unseen.analysis.options import describe
from unseen.errors import InputError
from unseen.jobs.problems import Problem, ProblemError

PROBLEM_JSON = "application/problem+json"
ROUTING_DETAILS = {
    404: "There is nothing at this address. The API is described at /docs.",
    405: "This address does not take that method. The API is described at /docs.",
}


def problem_response(problem: Problem, headers: dict[str, str] | None = None) -> Response:
    return Response(problem.model_dump_json(exclude_defaults=True), problem.status, headers, PROBLEM_JSON)


def error_response(error: Exception) -> Response:
    headers = None
    match error:
        case InputError():
            problem = Problem.of_input(error)
        case ProblemError():
            problem, headers = Problem.of(error.status, error.detail), error.headers
        case RequestValidationError():
            problem = Problem.of(422, describe({**fault, "loc": fault["loc"][1:]} for fault in error.errors()))
        case HTTPException():
            problem = Problem.of(error.status_code, ROUTING_DETAILS.get(error.status_code, error.detail))
            headers = dict(error.headers or {})
        case ClientDisconnect():
            problem = Problem.of(400, "The connection closed before the whole request had arrived. Send it again.")
        case OSError(errno=errno.ENOSPC | errno.EDQUOT | errno.EFBIG):
            problem = Problem.of(507, "The server's disk is full. Ask the host for more room.")
        case _:
            problem = Problem.of(500, "The request met a fault in Unseen, which has been logged.")
    return problem_response(problem, headers)


def handle_errors(app: FastAPI) -> None:
    """Anything not listed here rises to the guard, which logs it and answers in the same way."""

    async def handle(_: Request, error: Exception) -> Response:
        return error_response(error)

    for kind in (InputError, ProblemError, RequestValidationError, HTTPException, ClientDisconnect):
        app.add_exception_handler(kind, handle)
