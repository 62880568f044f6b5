"""A result as files, for a browser and for the API alike."""

import asyncio
from collections.abc import AsyncIterator, Iterator
from contextlib import ExitStack, suppress
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, Annotated, Any, NamedTuple

from fastapi import APIRouter, Query, Request, Response
from fastapi.responses import StreamingResponse

from unseen.analysis.options import Questions, parse_options
from unseen.jobs.parts import BLOCK_BYTES
from unseen.jobs.problems import no_such_part
from unseen.jobs.records import Keys, Record
from unseen.jobs.results import Results
from unseen.jobs.service import Service
from unseen.report import files, tidy, views
from unseen.report.page import View
from unseen.web.api import ANALYSES, Key
from unseen.web.dependencies import TheService
from unseen.web.documents import ANY_REQUEST, problems
from unseen.web.visitor import PageRoute, keys_of

XLSX = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"

page_router = APIRouter(include_in_schema=False, route_class=PageRoute)
api_router = APIRouter(tags=["Downloads"], responses=ANY_REQUEST | problems(404, 409, 503))
Asked = Annotated[Questions, Query()]


class Download(NamedTuple):
    # It follows the analysis's address.
    path: str
    operation: str
    filename: str
    media_type: str
    description: str


TABLE = Download("tables/{name}.csv", "table_csv", "{name}.csv", "text/csv", "One tidy table, such as `samples`.")
WHOLE_FILES = (
    Download("report.html", "offline_result", "unseen-report.html", "text/html", "One page that opens offline."),
    Download("tables.zip", "csv_archive", "unseen-tables.zip", "application/zip", "Every tidy table, as CSV."),
    Download("tables.xlsx", "workbook", "unseen-tables.xlsx", XLSX, "The tidy tables as a workbook."),
    Download("references.bib", "bibtex", "references.bib", "application/x-bibtex", "What the methods cite."),
    Download("unseen_mqc.json", "multiqc", "unseen_mqc.json", "application/json", "A section for MultiQC."),
    Download("result.json", "result_json", "unseen-result.json", "application/json", "The result alone."),
)


@page_router.get("/analyses/{id}/csv/{name}.csv")
@page_router.get("/analyses/{id}/samples/{sample}/csv/{name}.csv")
async def exhibit_csv(id: str, name: str, request: Request, service: TheService) -> Response:
    """The numbers of one figure or table of a page."""
    record, sample = await service.get(id, keys_of(request)), request.path_params.get("sample", "")
    content = await service.results.of_page(
        record, sample, name, views.exhibit_csv, name, View.of(request.query_params)
    )
    return _attachment(await asyncio.to_thread(_parked, content, service.settings.data_dir), TABLE, name)


def _add_routes(download: Download) -> None:
    """The planner's questions in the query are answered in the file."""

    async def from_page(id: str, request: Request, service: TheService) -> Response:
        typed, name = View.of(request.query_params).typed, request.path_params.get("name", "")
        asked = parse_options(typed).model_dump(include=set(typed))
        return await _download(download, name, service, await service.get(id, keys_of(request)), asked)

    async def named_file(id: str, name: str, questions: Asked, service: TheService, key: Key = "") -> Response:
        record = await service.get(id, Keys(analysis=key))
        return await _download(download, name, service, record, questions.model_dump(exclude_defaults=True))

    async def whole_file(id: str, questions: Asked, service: TheService, key: Key = "") -> Response:
        return await named_file(id, "", questions, service, key)

    page_router.get(f"/analyses/{{id}}/{download.path}")(from_page)
    api_router.get(
        f"{ANALYSES}/{{id}}/{download.path}",
        name=download.operation,
        description=download.description,
        response_class=Response,
        responses={200: {"description": "The file.", "content": {download.media_type: {}}}},
    )(named_file if download is TABLE else whole_file)


for _each in (*WHOLE_FILES, TABLE):
    _add_routes(_each)


async def _download(download: Download, name: str, service: Service, record: Record, asked: dict[str, Any]) -> Response:
    results, path = service.results, download.path.format(name=name)
    record = await results.current(record)
    if not asked and (stored := await asyncio.to_thread(_stored, results, record, path)):
        return _attachment(stored, download, name)
    made = await results.of_whole(record, views.file_of, path, asked)
    if made is None:
        raise no_such_part()
    return _attachment(await asyncio.to_thread(_parked, made, service.settings.data_dir), download, name)


def _stored(results: Results, record: Record, path: str) -> Iterator[bytes] | AsyncIterator[bytes] | None:
    if path == "result.json":
        return results.document(record, {})
    if path != "tables.zip":
        return results.file(record, path)
    if not results.file(record, TABLE.path.format(name="samples")):
        return None
    tables = ((name, results.file(record, TABLE.path.format(name=name))) for name in tidy.TABLES)
    return files.zipped((name, blocks) for name, blocks in tables if blocks)


def _attachment(content: bytes | Iterator[bytes] | AsyncIterator[bytes], download: Download, name: str) -> Response:
    # Only the name of one of our own tables gets this far.
    headers = {"Content-Disposition": f'attachment; filename="{download.filename.format(name=name)}"'}
    if isinstance(content, bytes):
        return Response(content, headers=headers, media_type=download.media_type)
    return StreamingResponse(content, headers=headers, media_type=download.media_type)


def _parked(content: bytes, folder: Path) -> bytes | Iterator[bytes]:
    """A large file waits on disk if there is room, where a slow client costs no memory. It goes when it is closed."""
    if len(content) > BLOCK_BYTES:
        with suppress(OSError), ExitStack() as on_failure:
            file = on_failure.enter_context(TemporaryFile(dir=folder))
            file.write(content)
            file.seek(0)
            on_failure.pop_all()
            return _blocks(file)
    return content


def _blocks(file: IO[bytes]) -> Iterator[bytes]:
    with file:
        while block := file.read(BLOCK_BYTES):
            yield block
