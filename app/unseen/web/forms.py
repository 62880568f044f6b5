"""Request bodies to an upload and options, for the API and the pages alike."""

import asyncio
import io
import re
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from tempfile import SpooledTemporaryFile
from typing import Any
from urllib.parse import parse_qsl

from fastapi import Request
from starlette.datastructures import FormData, UploadFile
from starlette.formparsers import MultiPartException, MultiPartParser

from unseen.analysis.options import parse_options
from unseen.errors import InputError
from unseen.jobs.problems import ProblemError
from unseen.jobs.records import MOST_OPTION_BYTES, OPTIONS_TOO_LONG, FileRole, Submission, Upload
from unseen.limits import MEGABYTE
from unseen.report.form import LIST_OPTIONS
from unseen.settings import Settings

JSON = "application/json"
MULTIPART = "multipart/form-data"
URLENCODED = "application/x-www-form-urlencoded"
FILE_FIELDS: dict[str, FileRole] = {"file": "data", "metadata": "metadata", "taxonomy": "taxonomy"}
MOST_FILES = 1000
MOST_FIELDS = 1000
MOST_FILENAME_CHARACTERS = 255


def media_type(request: Request) -> str:
    return request.headers.get("content-type", "").partition(";")[0].strip().lower()


async def read_form(request: Request, browser: str = "") -> Submission:
    """From a form with one `file` or several, or pasted `text`; any `metadata` and `taxonomy`; and options."""
    form = request.state.form = await _fields(request)
    options = parse_options(_options(form))
    uploads, text = _files(form), str(form.get("text", ""))
    has_data = any(upload.role == "data" for upload in uploads)
    if text.strip():
        if has_data:
            raise InputError("Both a file and pasted text were sent. Remove one of them.")
        uploads.insert(0, Upload(io.BytesIO(text.encode()), kind="text"))
    elif not has_data:
        raise InputError("No data were sent. Choose a file, or paste counts, one a line.")
    return Submission(options, _within_limit(request, uploads), browser)


@asynccontextmanager
async def json_body(request: Request) -> AsyncIterator[Upload]:
    with SpooledTemporaryFile(max_size=MEGABYTE) as file:
        spool = UploadFile(file)  # type: ignore[arg-type]
        async for chunk in request.stream():
            await spool.write(chunk)
        yield _within_limit(request, [Upload(file, kind="request")])[0]


async def read_changes(request: Request) -> tuple[dict[str, Any], list[Upload]]:
    """Options to change, where a blank field asks for the default, and any metadata or taxonomy to add."""
    if not media_type(request):
        return {}, []
    form = request.state.form = await _fields(request)
    uploads = _files(form)
    if form.get("text") or any(upload.role == "data" for upload in uploads):
        raise InputError("The counts of an analysis cannot be replaced. Start a new analysis with them.")
    return _options(form), _within_limit(request, uploads)


def typed_fields(request: Request) -> dict[str, list[str]]:
    """The fields as they were filled in, if the form got as far as being read, to show it again when it is refused."""
    form = getattr(request.state, "form", FormData())
    return {
        name: [value if isinstance(value, str) else value.filename or "" for value in form.getlist(name)]
        for name in form
    }


def too_large(settings: Settings) -> ProblemError:
    return ProblemError(
        413,
        f"The upload is larger than this server's limit ({settings.cite('max_upload_mb')}). "
        "Compress it with gzip, or send a frequency table.",
    )


def _within_limit(request: Request, uploads: list[Upload]) -> list[Upload]:
    settings = _settings(request)
    if sum(upload.size for upload in uploads) > settings.max_upload_mb * MEGABYTE:
        for upload in uploads:
            upload.file.close()
        raise too_large(settings)
    return uploads


async def _fields(request: Request) -> FormData:
    if media_type(request) == URLENCODED:
        return await _urlencoded(request)
    if media_type(request) != MULTIPART:
        raise ProblemError(415, f"Send the data as {MULTIPART} with a `file`, or as {JSON}.")
    most = _settings(request).max_paste_mb * MEGABYTE
    parser = _Parser(
        request.headers, request.stream(), max_files=MOST_FILES, max_fields=MOST_FIELDS, max_part_size=most
    )
    try:
        return await parser.parse()
    except MultiPartException as error:
        if error.message.startswith("Too many files"):
            raise ProblemError(413, f"One upload may hold {MOST_FILES:,} files. Put more than that in a zip.") from None
        raise ProblemError(400, f"The form could not be read. {error.message} Send `file` and options.") from None


async def _urlencoded(request: Request) -> FormData:
    body, most = bytearray(), _settings(request).max_paste_mb * MEGABYTE
    async for chunk in request.stream():
        body += chunk
        _check_pasted(len(body), most)
    if body.startswith(b"{"):
        raise ProblemError(415, f"This looks like JSON. Send it with the header Content-Type: {JSON}.")
    if body.count(b"&") >= MOST_FIELDS:
        raise ProblemError(400, f"The form has more than {MOST_FIELDS:,} fields. Send fewer.")
    return FormData([*await asyncio.to_thread(parse_qsl, body.decode(errors="replace"), keep_blank_values=True)])


def _check_pasted(size: int, most: int) -> None:
    if size > most:
        limit = f"max_paste_mb = {most // MEGABYTE}"
        raise ProblemError(413, f"The pasted text is larger than this server's limit ({limit}). Upload it as a file.")


def _files(form: FormData) -> list[Upload]:
    uploads: list[Upload] = []
    for name, value in form.multi_items():
        if isinstance(value, str):
            if value and name in FILE_FIELDS:
                raise InputError(
                    f"Send `{name}` as a file (with curl: -F {name}=@FILE). Only `text` takes pasted counts."
                )
        elif name not in FILE_FIELDS:
            raise InputError(
                f"A file was sent as {name[:80]!r}. Send it in the field `file`, `metadata` or `taxonomy`."
            )
        # A browser sends a nameless, empty file when none was chosen.
        elif value.filename or value.size:
            if name != "file" and any(upload.role == name for upload in uploads):
                raise InputError(f"Several files were sent as `{name}`. Send one.")
            uploads.append(Upload(value.file, _base_name(value.filename or ""), role=FILE_FIELDS[name]))
    return uploads


def _options(form: FormData) -> dict[str, Any]:
    given: dict[str, list[str]] = {}
    for name, value in form.multi_items():
        if name in ("file", "text") or not isinstance(value, str):
            continue
        given.setdefault(name, []).extend([value] if value.strip() else [])
    if sum(len(value.encode()) for values in given.values() for value in values) > MOST_OPTION_BYTES:
        raise InputError(OPTIONS_TOO_LONG)
    return {
        name: (values if name in LIST_OPTIONS else values[-1]) if values else None for name, values in given.items()
    }


def _base_name(filename: str) -> str:
    """Without the folders that some clients send, and with its ending, which may tell the format."""
    return re.split(r"[/\\]", filename)[-1][-MOST_FILENAME_CHARACTERS:]


def _settings(request: Request) -> Settings:
    settings: Settings = request.app.state.service.settings
    return settings


class _Parser(MultiPartParser):
    """A multipart form in little memory, however many files and fields it has."""

    # Each file is held in memory up to this size, and a form may have a thousand.
    spool_max_size = 2**14
    _field_bytes = 0

    def on_part_data(self, data: bytes, start: int, end: int) -> None:
        if self._current_part.file is None:
            self._field_bytes += end - start
            # One field may be over the limit, or all of them together, with room for the options.
            own = len(self._current_part.data) + end - start
            _check_pasted(max(own, self._field_bytes - MOST_OPTION_BYTES), self.max_part_size)
        super().on_part_data(data, start, end)
