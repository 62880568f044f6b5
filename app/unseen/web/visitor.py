"""What all pages share: where the visitor is, and the key in their browser's cookie."""

import re
import secrets
from collections.abc import Callable, Coroutine
from typing import Any

from fastapi import Request, Response
from fastapi.responses import RedirectResponse
from fastapi.routing import APIRoute

from unseen.errors import InputError
from unseen.jobs.problems import ProblemError
from unseen.jobs.records import Keys
from unseen.report.html import Site
from unseen.web.dependencies import link
from unseen.web.problems import error_page

BROWSER_COOKIE = "unseen_browser"
# Results stored by 0.1.0 are owned through a cookie for each one's path.
ANALYSIS_COOKIE = "unseen_key"
KEY = re.compile(r"[\w-]{43}", re.ASCII)
# The longest that browsers keep a cookie. Every page begins it anew.
KEY_SECONDS = 400 * 24 * 3600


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
                response = error_page(error, request)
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


def go_to(request: Request, path: str) -> Response:
    """A script that sends a form would follow a redirection itself, and have the page made twice."""
    if "x-requested-with" in request.headers:
        return Response(status_code=204, headers={"Location": link(request, path)})
    return RedirectResponse(link(request, path), 303)
