"""Files that change only with a release. Pages add ?v=version to their addresses, so browsers may keep them."""

from fastapi import Response
from starlette.staticfiles import StaticFiles
from starlette.types import Scope

KEEP = "private, max-age=31536000, immutable"


class KeptFiles(StaticFiles):
    async def get_response(self, path: str, scope: Scope) -> Response:
        response = await super().get_response(path, scope)
        response.headers["Cache-Control"] = KEEP if scope["query_string"] else "private, no-cache"
        return response
