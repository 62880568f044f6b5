"""A result as files, whole or a figure at a time, for a browser and for the API alike."""

import asyncio
from collections.abc import AsyncIterator, Iterator
from contextlib import ExitStack, suppress
from functools import partial
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, Annotated, Any, NamedTuple

from fastapi import APIRouter, Depends, Query, Request, Response
from fastapi.responses import StreamingResponse

from unseen.analysis.options import Questions, parse_options
from unseen.jobs.parts import BLOCK_BYTES
from unseen.jobs.problems import NO_SUCH_PART, ProblemError
from unseen.jobs.records import Keys, Record
from unseen.jobs.results import Results
from unseen.jobs.service import Service
from unseen.report import files, tidy, views
from unseen.report.page import View
from unseen.report.pictures import Format
from unseen.web.api import ANALYSES, ANY_REQUEST, Key, problems
from unseen.web.visitor import PageRoute, TheService, keys_of

Content = bytes | Iterator[bytes] | AsyncIterator[bytes]

XLSX = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"
MEDIA_TYPES = {
    "json": "application/json",
    "html": "text/html",
    "svg": "image/svg+xml",
    "png": "image/png",
    "pdf": "application/pdf",
}

page_router = APIRouter(include_in_schema=False, route_class=PageRoute)
api_router = APIRouter(tags=["Downloads"], responses=ANY_REQUEST | problems(404, 409, 503))
figures_router = APIRouter(tags=["Figures"], responses=api_router.responses)


async def _by_key(id: str, service: TheService, key: Key = "") -> Record:
    return await service.results.current(await service.get(id, Keys(analysis=key)))


async def _by_cookie(id: str, request: Request, service: TheService) -> Record:
    return await service.results.current(await service.get(id, keys_of(request)))


ByKey = Annotated[Record, Depends(_by_key)]
ByCookie = Annotated[Record, Depends(_by_cookie)]
Asked = Annotated[Questions, Query()]
Sample = Annotated[str | None, Query(description="A sample's name, or (pooled). By default, the whole result.")]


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


@figures_router.get(ANALYSES + "/{id}/figures", response_description="Each figure's name, with its title.")
async def figures(record: ByKey, service: TheService, sample: Sample = None) -> dict[str, str]:
    """The figures of a result, or of one of its samples."""
    key = await service.results.key_of(record, sample)
    return await service.results.of_page(record, key, None, views.figure_titles)


@figures_router.get(
    ANALYSES + "/{id}/figures/{name}.{format}",
    response_class=Response,
    responses={200: {"description": "The file.", "content": {each: {} for each in MEDIA_TYPES.values()}}}
    | problems(501),
)
async def figure(record: ByKey, name: str, format: Format, service: TheService, sample: Sample = None) -> Response:
    """One figure: Plotly's JSON, a page that opens offline, or an image 180 mm wide."""
    key = await service.results.key_of(record, sample)
    content = await service.results.of_page(record, key, None, partial(views.figure_file, name=name, format=format))
    if format == "json":
        return Response(content, media_type=MEDIA_TYPES[format])
    return _attachment(content, f"{name}.{format}", MEDIA_TYPES[format])


@page_router.get("/analyses/{id}/csv/{name}.csv")
@page_router.get("/analyses/{id}/samples/{sample}/csv/{name}.csv")
async def exhibit_csv(record: ByCookie, name: str, request: Request, service: TheService) -> Response:
    """The numbers of one figure or table of a page."""
    make = partial(views.exhibit_csv, name=name, view=View.of(request.query_params))
    content = await service.results.of_page(record, request.path_params.get("sample", ""), name, make)
    return _attachment(await asyncio.to_thread(_parked, content, service.settings.data_dir), f"{name}.csv", "text/csv")


def _add_routes(download: Download) -> None:
    """The planner's questions in the query are answered in the file."""

    async def from_page(record: ByCookie, request: Request, service: TheService) -> Response:
        typed, name = View.of(request.query_params).typed, request.path_params.get("name", "")
        return await _download(download, name, service, record, parse_options(typed).model_dump(include=set(typed)))

    async def named_file(record: ByKey, name: str, questions: Asked, service: TheService) -> Response:
        return await _download(download, name, service, record, questions.model_dump(exclude_defaults=True))

    async def whole_file(record: ByKey, questions: Asked, service: TheService) -> Response:
        return await named_file(record, "", questions, service)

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
    content: Content | None = None if asked else await asyncio.to_thread(_stored, results, record, path)
    if content is None:
        made = await results.of_whole(record, partial(views.file_of, path=path, asked=asked))
        if made is None:
            raise ProblemError(404, NO_SUCH_PART)
        content = await asyncio.to_thread(_parked, made, service.settings.data_dir)
    return _attachment(content, download.filename.format(name=name), download.media_type)


def _stored(results: Results, record: Record, path: str) -> Content | None:
    if path == "result.json":
        return results.document(record, {})
    if path != "tables.zip":
        return results.file(record, path)
    if not results.file(record, TABLE.path.format(name="samples")):
        return None
    tables = ((name, results.file(record, TABLE.path.format(name=name))) for name in tidy.TABLES)
    return files.zipped((name, blocks) for name, blocks in tables if blocks)


def _attachment(content: Content, filename: str, media_type: str) -> Response:
    # Only the name of one of our own tables or figures gets this far.
    headers = {"Content-Disposition": f'attachment; filename="{filename}"'}
    if isinstance(content, bytes):
        return Response(content, headers=headers, media_type=media_type)
    return StreamingResponse(content, headers=headers, media_type=media_type)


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
