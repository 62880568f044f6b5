"""The pages of a result. Workers make them, from its stored parts."""

from dataclasses import replace
from functools import partial
from typing import Any

from fastapi import APIRouter, Request, Response
from fastapi.responses import HTMLResponse

from unseen.jobs.service import Service
from unseen.report.html import render
from unseen.report.page import View
from unseen.report.result_page import page_html
from unseen.web.dependencies import TheService
from unseen.web.visitor import PageRoute, keys_of, site_of

router = APIRouter(include_in_schema=False, route_class=PageRoute)


@router.get("/analyses/{id}")
@router.get("/analyses/{id}/samples/{sample}")
async def result_page(id: str, request: Request, service: TheService) -> Response:
    return await show(request, service, id, request.path_params.get("sample", ""))


async def show(
    request: Request,
    service: Service,
    id: str,
    sample: str = "",
    status: int = 200,
    view: View | None = None,
    **extra: Any,
) -> Response:
    """The result, the failure or the progress. `extra` goes to the template."""
    record = await service.get(id, keys_of(request))
    site = replace(site_of(request, id), owner=record.for_owner)
    preview = None if sample else await service.results.preview(record)
    extra = {"record": record, "origin": record.origin, "preview": preview, **extra}
    if record.problem:
        return HTMLResponse(render("failed.html", site, **extra), record.problem.status if status == 200 else status)
    if record.status != "done":
        return HTMLResponse(render("progress.html", site, **extra), status)
    record, view = await service.results.current(record), view or View.of(request.query_params)
    html, own_status = await service.results.of_page(
        record, sample, view.table, partial(page_html, **extra), record.sample_count, view, site
    )
    return HTMLResponse(html, own_status if status == 200 else status)
