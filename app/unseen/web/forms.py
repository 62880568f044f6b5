"""Request bodies to an upload and options, for the API and the pages alike."""

import asyncio
import io
import re
from collections.abc import AsyncIterator
from tempfile import SpooledTemporaryFile
from typing import IO, Any, get_origin
from urllib.parse import parse_qsl

from fastapi import Request
from starlette.datastructures import FormData, UploadFile
from starlette.exceptions import HTTPException

from unseen.analysis.options import Options, parse_options
from unseen.errors import InputError
from unseen.jobs.options import MOST_OPTION_BYTES, OPTIONS_TOO_LONG, json_options
from unseen.jobs.problems import ProblemError
from unseen.jobs.records import Upload
from unseen.limits import MEGABYTE
from unseen.settings import Settings

JSON = "application/json"
MULTIPART = "multipart/form-data"
URLENCODED = "application/x-www-form-urlencoded"
LIST_OPTIONS = {name for name, field in Options.model_fields.items() if get_origin(field.annotation) is list}
MOST_FIELDS = 1000
MOST_FILENAME_CHARACTERS = 255


def media_type(request: Request) -> str:
    return request.headers.get("content-type", "").partition(";")[0].strip().lower()


async def read_form(request: Request) -> tuple[Upload, Options]:
    """From a form with a `file`, or pasted `text`, and options as fields."""
    # Kept, so that a page can show a refused form again as it was typed.
    form = request.state.form = await _fields(request)
    options = parse_options(_options(form))
    file, text = form.get("file"), form.get("text")
    if (isinstance(file, str) and file) or isinstance(text, UploadFile):
        raise InputError("Send `file` as a file (with curl: -F file=@counts.csv), or the counts themselves as `text`.")
    pasted = text if text and not text.isspace() else None
    # A browser sends a nameless, empty file when none was chosen.
    if isinstance(file, UploadFile) and (file.filename or file.size):
        if pasted:
            raise InputError("Both a file and pasted text were sent. Remove one of them.")
        return _within_limit(request, Upload(file.file, _base_name(file.filename or ""))), options
    if not pasted:
        raise InputError("No data were sent. Choose a file, or paste counts, one a line.")
    return Upload(io.BytesIO(pasted.encode())), options


async def read_json(request: Request) -> Upload:
    return _within_limit(request, Upload(await _spool(request.stream()), kind="request"))


async def read_changes(request: Request) -> dict[str, Any]:
    """Options to change, from a form or a JSON object. None, or a blank field, asks for the default."""
    if media_type(request) in (MULTIPART, URLENCODED):
        return _options(await _fields(request))
    body = await _small_body(request, MOST_OPTION_BYTES, InputError(OPTIONS_TOO_LONG))
    return json_options(body, _settings(request), with_data=False) if body else {}


def too_large(settings: Settings) -> ProblemError:
    return ProblemError(
        413,
        f"The upload is larger than this server's limit ({settings.cite('max_upload_mb')}). "
        "Compress it with gzip, or send a frequency table.",
    )


def _within_limit(request: Request, upload: Upload) -> Upload:
    settings = _settings(request)
    if upload.size > settings.max_upload_mb * MEGABYTE:
        upload.file.close()
        raise too_large(settings)
    return upload


async def _fields(request: Request) -> FormData:
    settings = _settings(request)
    most = settings.max_paste_mb * MEGABYTE
    too_long = ProblemError(
        413,
        f"The pasted text is larger than this server's limit ({settings.cite('max_paste_mb')}). Upload it as a file.",
    )
    if media_type(request) == URLENCODED:
        body = await _small_body(request, most, too_long)
        if body.startswith(b"{"):
            raise ProblemError(415, f"This looks like JSON. Send it with the header Content-Type: {JSON}.")
        try:
            pairs = await asyncio.to_thread(
                parse_qsl, body.decode(errors="replace"), keep_blank_values=True, max_num_fields=MOST_FIELDS
            )
        except ValueError:
            raise ProblemError(400, f"The form has more than {MOST_FIELDS:,} fields. Send fewer.") from None
        return FormData([*pairs])
    if media_type(request) != MULTIPART:
        raise ProblemError(415, f"Send the data as {MULTIPART} with a `file`, or as {JSON}.")
    try:
        return await request.form(max_files=1, max_fields=MOST_FIELDS, max_part_size=most)
    except HTTPException as error:
        if "maximum size" in error.detail:
            raise too_long from None
        raise ProblemError(400, f"The form could not be read. {error.detail} Send one `file` and options.") from None


def _options(form: FormData) -> dict[str, Any]:
    given: dict[str, list[str]] = {}
    for name, value in form.multi_items():
        if name in ("file", "text"):
            continue
        if not isinstance(value, str):
            raise InputError(f"The file was sent as {name[:80]!r}. Send it in the field `file`.")
        given.setdefault(name, []).extend([value] if value.strip() else [])
    if sum(len(value.encode()) for values in given.values() for value in values) > MOST_OPTION_BYTES:
        raise InputError(OPTIONS_TOO_LONG)
    return {
        name: (values if name in LIST_OPTIONS else values[-1]) if values else None for name, values in given.items()
    }


async def _small_body(request: Request, most: int, refusal: Exception) -> bytes:
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > most:
            raise refusal
    return bytes(body)


async def _spool(chunks: AsyncIterator[bytes]) -> IO[bytes]:
    spool = UploadFile(SpooledTemporaryFile(max_size=MEGABYTE))  # type: ignore[arg-type]  # noqa: SIM115
    try:
        async for chunk in chunks:
            await spool.write(chunk)
    except BaseException:
        spool.file.close()
        raise
    return spool.file


def _base_name(filename: str) -> str:
    """Without the folders that some clients send, and with its ending, which may tell the format."""
    return re.split(r"[/\\]", filename)[-1][-MOST_FILENAME_CHARACTERS:]


def _settings(request: Request) -> Settings:
    settings: Settings = request.app.state.service.settings
    return settings
