"""The pages and downloads of a result. Workers make them, from its stored parts."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import ExitStack, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, Any, NamedTuple

from fastapi import APIRouter, Request, Response
from fastapi.responses import HTMLResponse, StreamingResponse

from unseen.jobs.parts import BLOCK_BYTES
from unseen.jobs.service import Service
from unseen.report import files, views
from unseen.report.html import render
from unseen.report.page import View
from unseen.report.result_page import page_html
from unseen.web.dependencies import TheService
from unseen.web.visitor import PageRoute, keys_of, site_of

router = APIRouter(include_in_schema=False, route_class=PageRoute)


class Download(NamedTuple):
    make: Callable[..., bytes]
    filename: str
    media_type: str


# By the last part of the address.
DOWNLOADS = {
    "report.html": Download(views.offline_html, "unseen-report.html", "text/html"),
    "tables.zip": Download(files.csv_archive, "unseen-tables.zip", "application/zip"),
}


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
    record, owner = await service.get(id), await service.owns(id, keys_of(request))
    site = replace(site_of(request, id), owner=owner)
    if record.origin and not owner:
        # That id would open the whole study to someone who was given one sample of it.
        record = replace(record, origin=record.origin._replace(id=""))
    preview = await service.results.preview(record) if owner and not sample else None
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


@router.get("/analyses/{id}/csv/{name}.csv")
@router.get("/analyses/{id}/samples/{sample}/csv/{name}.csv")
async def csv_file(id: str, name: str, request: Request, service: TheService) -> Response:
    sample = request.path_params.get("sample", "")
    content = await service.results.of_page(await service.get(id), sample, name, views.exhibit_csv, name)
    # Only the name of one of our own tables gets this far.
    return await _attachment(content, f"{name}.csv", "text/csv", service)


def _add_download(path: str, download: Download) -> None:
    @router.get(f"/analyses/{{id}}/{path}")
    async def download_file(id: str, service: TheService) -> Response:
        content = await service.results.of_whole(await service.get(id), download.make)
        return await _attachment(content, download.filename, download.media_type, service)


for _path, _each in DOWNLOADS.items():
    _add_download(_path, _each)


async def _attachment(content: bytes, filename: str, media_type: str, service: Service) -> Response:
    """A large file waits on disk, where a slow client costs no memory."""
    headers = {"Content-Disposition": f'attachment; filename="{filename}"', "Content-Length": str(len(content))}
    if len(content) > BLOCK_BYTES and (file := await asyncio.to_thread(_on_disk, content, service.settings.data_dir)):
        return StreamingResponse(_blocks(file), headers=headers, media_type=media_type)
    return Response(content, headers=headers, media_type=media_type)


def _on_disk(content: bytes, folder: Path) -> IO[bytes] | None:
    """In a file that has no name, and goes when it is closed. None if the disk is full."""
    with suppress(OSError), ExitStack() as on_failure:
        file = on_failure.enter_context(TemporaryFile(dir=folder))
        file.write(content)
        file.seek(0)
        on_failure.pop_all()
        return file
    return None


async def _blocks(file: IO[bytes]) -> AsyncIterator[bytes]:
    with file:
        while block := await asyncio.to_thread(file.read, BLOCK_BYTES):
            yield block
