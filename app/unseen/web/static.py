"""Files that change only with a release. Pages add ?v=version to their addresses, so browsers may keep them."""

import gzip
from functools import cache

from fastapi import FastAPI, Request, Response
from starlette.staticfiles import StaticFiles
from starlette.types import Scope

from unseen.report.assets import STATIC, plotly_js

KEEP = "private, max-age=31536000, immutable"


class _KeptFiles(StaticFiles):
    async def get_response(self, path: str, scope: Scope) -> Response:
        response = await super().get_response(path, scope)
        response.headers["Cache-Control"] = KEEP if scope["query_string"] else "private, no-cache"
        return response


@cache
def compressed_plotly() -> bytes:
    return gzip.compress(plotly_js().read_bytes(), compresslevel=9)


def _plotly(request: Request) -> Response:
    headers = {"Cache-Control": KEEP, "Vary": "Accept-Encoding"}
    if "gzip" in request.headers.get("accept-encoding", ""):
        return Response(
            compressed_plotly(), headers=headers | {"Content-Encoding": "gzip"}, media_type="text/javascript"
        )
    return Response(plotly_js().read_bytes(), headers=headers, media_type="text/javascript")


def add_static(app: FastAPI) -> None:
    app.add_route(f"/static/{plotly_js().name}", _plotly, include_in_schema=False)
    app.mount("/static", _KeptFiles(directory=STATIC), name="static")
