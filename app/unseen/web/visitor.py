"""What routes take from a request: the service, where the visitor is, and the key in their browser's cookie."""

import re
import secrets
from collections.abc import Callable, Coroutine
from typing import Annotated, Any

from fastapi import Depends, Request, Response
from fastapi.routing import APIRoute

from unseen.errors import InputError
from unseen.jobs.problems import ProblemError
from unseen.jobs.records import Keys
from unseen.jobs.service import Service
from unseen.report.html import Site
from unseen.web.problems import error_response

BROWSER_COOKIE = "unseen_browser"
# Results stored by 0.1.0 are owned through a cookie for each one's path.
ANALYSIS_COOKIE = "unseen_key"
KEY = re.compile(r"[\w-]{43}", re.ASCII)
# The longest that browsers keep a cookie. Every page begins it anew.
KEY_SECONDS = 400 * 24 * 3600


async def service_of(request: Request) -> Service:
    service: Service = request.app.state.service
    return service


TheService = Annotated[Service, Depends(service_of)]


def link(request: Request, path: str) -> str:
    """One of our own paths as the client must ask for it, behind any prefix."""
    return f"{request.scope['root_path']}{path}"


class PageRoute(APIRoute):
    """Gives the browser its key before it sends a form, and shows a refusal as a page."""

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handler = super().get_route_handler()

        async def handle(request: Request) -> Response:
            key = request.cookies.get(BROWSER_COOKIE, "")
            key = request.state.browser_key = key if KEY.fullmatch(key) else secrets.token_urlsafe(32)
            try:
                response = await handler(request)
            except (InputError, ProblemError) as error:
                response = await error_response(request, error, as_page=True)
            path, secure = link(request, "") or "/", request.url.scheme == "https"
            response.set_cookie(BROWSER_COOKIE, key, KEY_SECONDS, path=path, secure=secure, httponly=True)
            return response

        return handle


def site_of(request: Request, id: str = "") -> Site:
    return Site(
        link(request, ""),
        f"{request.url.scheme}://{request.url.netloc}",
        link(request, f"/analyses/{id}") if id else "",
        needs_token=request.app.state.service.settings.token is not None,
    )


def keys_of(request: Request) -> Keys:
    return Keys(request.state.browser_key, request.cookies.get(ANALYSIS_COOKIE, ""))
