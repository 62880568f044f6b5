"""What all pages share: where the visitor is, the key in their cookie, and refusals as HTML."""

from collections.abc import Callable, Coroutine
from typing import Any

from fastapi import Request, Response
from fastapi.responses import HTMLResponse, RedirectResponse
from fastapi.routing import APIRoute

from unseen.errors import InputError
from unseen.jobs.problems import ProblemError
from unseen.jobs.records import Ticket
from unseen.report.html import Site, render
from unseen.web.dependencies import link

KEY_COOKIE = "unseen_key"
# The longest that browsers keep a cookie.
KEY_SECONDS = 400 * 24 * 3600


class PageRoute(APIRoute):
    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handler = super().get_route_handler()

        async def handle(request: Request) -> Response:
            try:
                return await handler(request)
            except (InputError, ProblemError) as error:
                html = render("message.html", site_of(request), title="That did not work", message=error.detail)
                return HTMLResponse(html, status_of(error), getattr(error, "headers", None))

        return handle


def status_of(error: InputError | ProblemError) -> int:
    return error.status if isinstance(error, ProblemError) else 422


def site_of(request: Request, id: str = "") -> Site:
    origin = f"{request.url.scheme}://{request.url.netloc}"
    return Site(link(request, ""), origin, link(request, f"/analyses/{id}") if id else "")


def key_of(request: Request) -> str:
    return request.cookies.get(KEY_COOKIE, "")


def to_analysis(request: Request, ticket: Ticket) -> Response:
    """Go to its page. The key travels in a cookie for that path alone, so the link itself can be shared."""
    path = link(request, f"/analyses/{ticket.id}")
    response = RedirectResponse(path, 303)
    secure = request.url.scheme == "https"
    response.set_cookie(KEY_COOKIE, ticket.key, KEY_SECONDS, path=path, secure=secure, httponly=True, samesite="lax")
    return response
