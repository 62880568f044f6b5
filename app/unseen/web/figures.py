"""The API's routes for one figure at a time."""

from typing import Annotated

from fastapi import APIRouter, Query, Response

from unseen.jobs.records import Keys
from unseen.report import views
from unseen.report.pictures import Format
from unseen.web.api import ANALYSES, Key
from unseen.web.dependencies import TheService
from unseen.web.documents import ANY_REQUEST, problems

MEDIA_TYPES = {
    "json": "application/json",
    "html": "text/html",
    "svg": "image/svg+xml",
    "png": "image/png",
    "pdf": "application/pdf",
}
Sample = Annotated[str | None, Query(description="A sample's name, or (pooled). By default, the whole result.")]

router = APIRouter(tags=["Figures"], responses=ANY_REQUEST | problems(404, 409, 503))


@router.get(ANALYSES + "/{id}/figures", response_description="Each figure's name, with its title.")
async def figures(id: str, service: TheService, sample: Sample = None, key: Key = "") -> dict[str, str]:
    """The figures of a result, or of one of its samples."""
    return await service.results.of_figures(await service.get(id, Keys(analysis=key)), sample, views.figure_titles)


@router.get(
    ANALYSES + "/{id}/figures/{name}.{format}",
    response_class=Response,
    responses={200: {"description": "The file.", "content": {each: {} for each in MEDIA_TYPES.values()}}}
    | problems(501),
)
async def figure(
    id: str, name: str, format: Format, service: TheService, sample: Sample = None, key: Key = ""
) -> Response:
    """One figure: Plotly's JSON, a page that opens offline, or an image 180 mm wide."""
    record = await service.get(id, Keys(analysis=key))
    content = await service.results.of_figures(record, sample, views.figure_file, name, format)
    # Only the name of one of our own figures gets this far.
    headers = {} if format == "json" else {"Content-Disposition": f'attachment; filename="{name}.{format}"'}
    return Response(content, headers=headers, media_type=MEDIA_TYPES[format])
