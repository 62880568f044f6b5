"""Every error leaves through here: as a page for a browser, and otherwise as application/problem+json."""

import errno
from urllib.parse import quote

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import HTMLResponse, RedirectResponse
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from unseen.analysis.options import describe
from unseen.errors import InputError
from unseen.jobs.problems import Problem, ProblemError
from unseen.report.html import Site, render
from unseen.report.pictures import CannotDraw
from unseen.web.dependencies import link

PROBLEM_JSON = "application/problem+json"
ROUTING_DETAILS = {
    404: "There is nothing at this address. The API is described at /docs.",
    405: "This address does not take that method. The API is described at /docs.",
}
ROUTING_PAGES = {
    404: "There is no page at this address. Check the link.",
    405: "This address only takes a form, and has no page of its own.",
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


def problem_response(problem: Problem, headers: dict[str, str] | None = None) -> Response:
    return Response(problem.model_dump_json(exclude_defaults=True), problem.status, headers, PROBLEM_JSON)


def error_response(error: Exception, request: Request) -> Response:
    if "text/html" in request.headers.get("accept", ""):
        return error_page(error, request)
    return problem_response(*problem_of(error))


def error_page(error: Exception, request: Request) -> Response:
    problem, headers = problem_of(error)
    message = problem.detail
    if isinstance(error, HTTPException):
        path = request.scope["path"]
        if problem.status == 404 and request.method == "GET" and path.endswith("/"):
            # One leading slash, since two would lead to another host.
            query = request.scope["query_string"].decode("latin-1")
            return RedirectResponse("/" + quote(path.strip("/")) + (query and f"?{query}"), 303)
        message = ROUTING_PAGES.get(problem.status, message)
    title = PAGE_TITLES.get(problem.status, "This could not be done")
    html = render("message.html", Site(link(request, "")), title=title, message=message)
    return HTMLResponse(html, problem.status, headers)


def problem_of(error: Exception) -> tuple[Problem, dict[str, str] | None]:
    """With the headers that go with it."""
    match error:
        case CannotDraw():
            return Problem.of(501, error.detail), None
        case InputError():
            return Problem.of_input(error), None
        case ProblemError():
            return Problem.of(error.status, error.detail), error.headers
        case RequestValidationError():
            return Problem.of(422, describe({**fault, "loc": fault["loc"][1:]} for fault in error.errors())), None
        case HTTPException():
            detail = ROUTING_DETAILS.get(error.status_code, error.detail)
            return Problem.of(error.status_code, detail), dict(error.headers or {})
        case ClientDisconnect():
            return Problem.of(400, "The connection closed before the whole request had arrived. Send it again."), None
        case OSError(errno=errno.ENOSPC | errno.EDQUOT | errno.EFBIG):
            return Problem.of(507, "The server's disk is full. Ask the host for more room."), None
    return Problem.of(500, "The request met a fault in Unseen, which has been logged."), None


def handle_errors(app: FastAPI) -> None:
    """Anything not listed here rises to the guard, which logs it and answers in the same way."""

    async def handle(request: Request, error: Exception) -> Response:
        return error_response(error, request)

    for kind in (InputError, ProblemError, RequestValidationError, HTTPException, ClientDisconnect):
        app.add_exception_handler(kind, handle)
