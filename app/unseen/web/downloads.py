"""A result as files, for a browser and for the API alike."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import ExitStack, suppress
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, Annotated, Any, NamedTuple

from fastapi import APIRouter, Query, Request, Response
from fastapi.responses import StreamingResponse

from unseen.analysis.options import Questions, parse_options
from unseen.jobs.parts import BLOCK_BYTES
from unseen.jobs.problems import no_such_part
from unseen.jobs.service import Service
from unseen.report import files, views
from unseen.report.page import View
from unseen.web.api import ANALYSES
from unseen.web.dependencies import TheService
from unseen.web.documents import ANY_REQUEST, problems
from unseen.web.visitor import PageRoute

XLSX = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"

page_router = APIRouter(include_in_schema=False, route_class=PageRoute)
api_router = APIRouter(tags=["Downloads"], responses=ANY_REQUEST | problems(404, 409, 503))


class Download(NamedTuple):
    """`path` follows the analysis's address. `make` is given the result, and the `name` in the path if it has one."""

    path: str
    make: Callable[..., str | bytes | None]
    filename: str
    media_type: str
    description: str


TABLE = Download("tables/{name}.csv", files.table_csv, "{name}.csv", "text/csv", "One tidy table, such as `samples`.")
WHOLE_FILES = (
    Download("report.html", files.offline_result, "unseen-report.html", "text/html", "One page that opens offline."),
    Download("tables.zip", files.csv_archive, "unseen-tables.zip", "application/zip", "Every tidy table, as CSV."),
    Download("tables.xlsx", files.workbook, "unseen-tables.xlsx", XLSX, "The tidy tables as a workbook."),
    Download("references.bib", files.bibtex, "references.bib", "application/x-bibtex", "What the methods cite."),
    Download("unseen_mqc.json", files.multiqc, "unseen_mqc.json", "application/json", "A section for MultiQC."),
    Download("result.json", views.result_json, "unseen-result.json", "application/json", "The result alone."),
)


@page_router.get("/analyses/{id}/csv/{name}.csv")
@page_router.get("/analyses/{id}/samples/{sample}/csv/{name}.csv")
async def exhibit_csv(id: str, name: str, request: Request, service: TheService) -> Response:
    """The numbers of one figure or table of a page."""
    sample, view = request.path_params.get("sample", ""), View.of(request.query_params)
    content = await service.results.of_page(await service.get(id), sample, name, views.exhibit_csv, name, view)
    return await _attachment(content, TABLE, name, service)


def _add_routes(download: Download) -> None:
    """The planner's questions in the query are answered in the file."""

    async def from_page(id: str, request: Request, service: TheService) -> Response:
        typed = View.of(request.query_params).typed
        asked = parse_options(typed).model_dump(include=set(typed))
        return await _download(download, service, id, asked, request.path_params.get("name"))

    async def whole_file(id: str, questions: Annotated[Questions, Query()], service: TheService) -> Response:
        return await _download(download, service, id, questions.model_dump(exclude_defaults=True))

    async def named_file(id: str, name: str, questions: Annotated[Questions, Query()], service: TheService) -> Response:
        return await _download(download, service, id, questions.model_dump(exclude_defaults=True), name)

    page_router.get(f"/analyses/{{id}}/{download.path}")(from_page)
    api_router.get(
        f"{ANALYSES}/{{id}}/{download.path}",
        name=download.make.__name__,
        description=download.description,
        response_class=Response,
        responses={200: {"description": "The file.", "content": {download.media_type: {}}}},
    )(named_file if download is TABLE else whole_file)


for _each in (*WHOLE_FILES, TABLE):
    _add_routes(_each)


async def _download(
    download: Download, service: Service, id: str, asked: dict[str, Any], name: str | None = None
) -> Response:
    names = [] if name is None else [name]
    content = await service.results.of_whole(await service.get(id), views.file_of, asked, download.make, *names)
    if content is None:
        raise no_such_part()
    return await _attachment(content, download, name, service)


async def _attachment(content: bytes, download: Download, name: str | None, service: Service) -> Response:
    """A large file waits on disk, where a slow client costs no memory."""
    # Only the name of one of our own tables gets this far.
    filename = download.filename.format(name=name)
    headers = {"Content-Disposition": f'attachment; filename="{filename}"', "Content-Length": str(len(content))}
    if len(content) > BLOCK_BYTES and (file := await asyncio.to_thread(_on_disk, content, service.settings.data_dir)):
        return StreamingResponse(_blocks(file), headers=headers, media_type=download.media_type)
    return Response(content, headers=headers, media_type=download.media_type)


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
