"""The application, put together."""

from fastapi import FastAPI, Response
from starlette.middleware.gzip import GZipMiddleware
from starlette.staticfiles import StaticFiles
from starlette.types import Scope

from unseen import __version__
from unseen.jobs.service import Service
from unseen.report.assets import STATIC
from unseen.settings import Settings
from unseen.web import api, downloads, manual, pages
from unseen.web.guard import Guard
from unseen.web.problems import REFUSALS, error_response

KEEP = "private, max-age=31536000, immutable"


def create_app(settings: Settings) -> FastAPI:
    """Opens the store, which may raise StoreError. The workers run for the application's lifespan."""
    service = Service(settings)
    app = FastAPI(
        title="Unseen",
        summary="From a list of counts: what you have not seen yet, and what more effort would find.",
        version=__version__,
        docs_url=None,
        redoc_url=None,
        lifespan=lambda _: service.running(),
        exception_handlers=dict.fromkeys(REFUSALS, error_response),
        redirect_slashes=False,
        separate_input_output_schemas=False,
        generate_unique_id_function=lambda route: route.name,
    )
    app.state.service = service
    routers = api.router, api.questions_router, downloads.figures_router, downloads.api_router, api.health_router
    for router in (*routers, manual.router, pages.router, downloads.page_router):
        app.include_router(router)
    api.complete_openapi(app, needs_token=settings.token is not None)
    app.mount("/static", KeptFiles(directory=STATIC), name="static")
    # Starlette compresses large bodies in a thread. Level 3 is several times quicker than 9, and nearly as small.
    app.add_middleware(GZipMiddleware, minimum_size=1000, compresslevel=3)
    app.add_middleware(Guard, service=service)
    return app


class KeptFiles(StaticFiles):
    """They change only with a release. Pages add ?v=version to their addresses, so browsers may keep them."""

    async def get_response(self, path: str, scope: Scope) -> Response:
        response = await super().get_response(path, scope)
        response.headers["Cache-Control"] = KEEP if scope["query_string"] else "private, no-cache"
        return response
