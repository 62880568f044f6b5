"""Every error leaves through here: as a page for a browser, and otherwise as application/problem+json."""

import errno
from collections.abc import Mapping
from urllib.parse import quote

from fastapi import Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import HTMLResponse, RedirectResponse
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from unseen.analysis.options import describe
from unseen.errors import InputError
from unseen.jobs.problems import Problem, ProblemError
from unseen.report.html import Site, render
from unseen.report.pictures import CannotDraw

PROBLEM_JSON = "application/problem+json"
# Anything else rises to the guard, which logs it and answers in the same way.
REFUSALS = (InputError, ProblemError, RequestValidationError, HTTPException, ClientDisconnect)
ROUTING_DETAILS = {
    404: "There is nothing at this address. Check the link. The API is described at /docs.",
    405: "This address does not take that method: a form's has no page of its own. The API is described at /docs.",
}
PAGE_TITLES = {
    401: "A password is needed",
    403: "Not allowed",
    404: "Not found",
    405: "Not found",
    413: "Too large",
    429: "Too many requests",
    500: "Something went wrong",
    503: "The server is busy",
    507: "The server is full",
}


def problem_response(problem: Problem, headers: Mapping[str, str] | None = None) -> Response:
    return Response(problem.model_dump_json(exclude_defaults=True), problem.status, headers, PROBLEM_JSON)


async def error_response(request: Request, error: Exception, as_page: bool = False) -> Response:
    problem, headers, path = problem_of(error), getattr(error, "headers", None), request.scope["path"]
    if not (as_page or "text/html" in request.headers.get("accept", "")):
        return problem_response(problem, headers)
    if isinstance(error, HTTPException) and problem.status == 404 and request.method == "GET" and path.endswith("/"):
        # One leading slash, since two would lead to another host.
        query = request.scope["query_string"].decode("latin-1")
        return RedirectResponse("/" + quote(path.strip("/")) + (query and f"?{query}"), 303)
    title = PAGE_TITLES.get(problem.status, "This could not be done")
    html = render("message.html", Site(request.scope["root_path"]), title=title, message=problem.detail)
    return HTMLResponse(html, problem.status, headers)


def problem_of(error: Exception) -> Problem:
    match error:
        case CannotDraw():
            return Problem.of(501, error.detail)
        case InputError():
            return Problem.of_input(error)
        case ProblemError():
            return Problem.of(error.status, str(error))
        case RequestValidationError():
            return Problem.of(422, describe({**fault, "loc": fault["loc"][1:]} for fault in error.errors()))
        case HTTPException():
            return Problem.of(error.status_code, ROUTING_DETAILS.get(error.status_code, error.detail))
        case ClientDisconnect():
            return Problem.of(400, "The connection closed before the whole request had arrived. Send it again.")
        case OSError(errno=errno.ENOSPC | errno.EDQUOT | errno.EFBIG):
            return Problem.of(507, "The server's disk is full. Ask the host for more room.")
    return Problem.of(500, "The request met a fault in Unseen, which has been logged.")
