"""The pages of a result. Workers render them, from the stored JSON."""

from dataclasses import replace

from fastapi import APIRouter, Request, Response
from fastapi.responses import HTMLResponse

from unseen.analysis.options import Questions, parse_options
from unseen.errors import InputError
from unseen.jobs.problems import ProblemError
from unseen.report import views
from unseen.report.html import render
from unseen.web.dependencies import TheService
from unseen.web.visitor import PageRoute, key_of, site_of

NO_SUCH_PART = "This analysis has no such sample, table or figure. Check the link."

router = APIRouter(include_in_schema=False, route_class=PageRoute)


@router.get("/analyses/{id}")
@router.get("/analyses/{id}/samples/{sample}")
async def result_page(id: str, request: Request, service: TheService) -> Response:
    record = await service.get(id)
    site = replace(site_of(request, id), owner=await service.check_key(id, key_of(request)))
    if record.problem:
        return HTMLResponse(render("failed.html", site, record=record), record.problem.status)
    if record.result is None:
        return HTMLResponse(render("progress.html", site, record=record))
    typed = {name: value for name, value in request.query_params.items() if name in Questions.model_fields}
    asked, refusal = _questions(typed)
    sample = request.path_params.get("sample", "")
    html = await service.call(views.result_html, record.result, sample, site, asked, typed, refusal)
    if html is None:
        raise ProblemError(404, NO_SUCH_PART)
    return HTMLResponse(html, 422 if refusal else 200)


@router.get("/analyses/{id}/csv/{name}.csv")
@router.get("/analyses/{id}/samples/{sample}/csv/{name}.csv")
async def csv_file(id: str, name: str, request: Request, service: TheService) -> Response:
    sample = request.path_params.get("sample", "")
    content = await service.call(views.exhibit_csv, await service.result(id), sample, name)
    if content is None:
        raise ProblemError(404, NO_SUCH_PART)
    # Only the name of one of our own tables gets this far.
    return Response(content, headers=_attachment(f"{name}.csv"), media_type="text/csv")


@router.get("/analyses/{id}/report.html")
async def offline_file(id: str, service: TheService) -> Response:
    html = await service.call(views.offline_html, await service.result(id))
    return HTMLResponse(html, headers=_attachment("unseen-report.html"))


@router.get("/analyses/{id}/tables.zip")
async def csv_archive(id: str, service: TheService) -> Response:
    content = await service.call(views.all_csv, await service.result(id))
    return Response(content, headers=_attachment("unseen-tables.zip"), media_type="application/zip")


def _questions(typed: dict[str, str]) -> tuple[Questions, str]:
    """The planner's form asks for coverage in percent. A share such as 0.99 is taken as the API takes it."""
    given = {name: value.strip() for name, value in typed.items() if value.strip()}
    if (coverage := given.get("target_coverage")) and not coverage.startswith(("0.", ".")):
        given["target_coverage"] = coverage.rstrip("%") + "%"
    try:
        return parse_options(given), ""
    except InputError as error:
        return Questions(), error.detail


def _attachment(filename: str) -> dict[str, str]:
    return {"Content-Disposition": f'attachment; filename="{filename}"'}
