"""What workers run: the steps of an analysis, and answers from the parts of a stored result.

Tasks, drafts, outcomes and composed pages pass through the server as compressed pickles. It forwards them unopened,
and never stores one.
"""

import json
import logging
import pickle
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import cloudpickle
from pydantic_core import to_json

from unseen.analysis import pipeline
from unseen.analysis.options import Options
from unseen.analysis.results import Result, SampleResult
from unseen.analysis.sharing import shared, shows_less
from unseen.errors import InputError
from unseen.garbage import collecting_seldom
from unseen.jobs import parts
from unseen.jobs.parts import FIGURES, OUTLINE, OWN, POOL, Parts
from unseen.jobs.records import MOST_OPTION_BYTES, OPTIONS_TOO_LONG, FileRole, Origin, StoredFile
from unseen.limits import MEGABYTE, Limits
from unseen.readers.inputs import Inputs, Source
from unseen.readers.values import KEYS, parse
from unseen.report import files, pictures, views
from unseen.report.compose import main_page, sample_page
from unseen.report.html import Site
from unseen.report.notes import worded
from unseen.report.page import Page, View
from unseen.report.result_page import page_html
from unseen.report.table import Table

T = TypeVar("T")
# Pages by whether they are the owner's alone, by their keys, and by the one table that has all its rows.
# None for the table stands for the page's figures alone.
Composed = dict[tuple[bool, str, str | None], bytes]

EXAMPLE = '{"counts": [5, 3, 1, 1]}'
# A result with more JSON than this is slow to load, so its downloads are made while it is at hand, and stored.
STORED_FILES_BYTES = 50 * MEGABYTE

log = logging.getLogger(__name__)


class Split(NamedTuple):
    parts: dict[str, bytes]
    composed: Composed
    result_bytes: int
    sample_count: int


class Prepared(NamedTuple):
    draft: bytes
    tasks: list[bytes]
    # The parts that are stored with the result, and are none of it.
    preview: dict[str, bytes]


def read_request(limits: Limits, with_data: bool, body: bytes | Path) -> tuple[dict[str, Any], bytes | None]:
    """What a JSON object holds besides the data: its options, and its metadata as JSON."""
    given = parse(body if isinstance(body, bytes) else body.read_bytes(), limits)
    if not isinstance(given, dict):
        raise InputError(f"The body must be one JSON object, such as {EXAMPLE if with_data else '{}'}.")
    if with_data and sum(given.pop(key, None) is not None for key in KEYS) != 1:
        raise InputError(f"Give exactly one of counts, frequencies and samples, such as {EXAMPLE}.")
    # In a rerun, a null stays among the changes, and drops the earlier metadata.
    metadata = given.pop("metadata", None) if with_data or given.get("metadata") is not None else None
    if not (
        metadata is None or (isinstance(metadata, dict) and all(isinstance(row, dict) for row in metadata.values()))
    ):
        raise InputError('metadata: Give each sample its columns and values, such as {"north": {"soil": "clay"}}.')
    try:
        size = len(json.dumps(given, ensure_ascii=False).encode())
        as_json = None if metadata is None else json.dumps(metadata, ensure_ascii=False).encode()
    except UnicodeEncodeError:
        raise InputError("An option holds half of a surrogate pair, which is not text. Correct it.") from None
    if size > MOST_OPTION_BYTES:
        raise InputError(OPTIONS_TOO_LONG)
    return given, as_json


def read(
    uploads: Sequence[StoredFile], origin: Origin | None, options: Options, limits: Limits, *paths: Path
) -> Prepared:
    sources: dict[FileRole, list[object]] = {"data": [], "metadata": [], "taxonomy": []}
    for file, path in zip(uploads, paths, strict=True):
        is_value = file.kind == "request" and file.role != "data"
        sources[file.role].append(json.loads(path.read_bytes()) if is_value else Source(path, file.filename, file.kind))
    inputs = Inputs(**{role: given if len(given) > 1 else given[0] for role, given in sources.items() if given})
    work = pipeline.prepare(inputs, options, limits)
    if origin:
        views.name_origin(work.draft.result, origin.sample, origin.filename)
    preview = parts.pack_preview(work.draft.result.input.preview)
    return Prepared(packed(work.draft), [packed(task) for task in work.tasks], preview)


def compute(task: bytes) -> bytes:
    return packed(_unpacked(task)())


@collecting_seldom()
def finish(draft: bytes, outcomes: list[Any]) -> Split:
    """This is where a study takes the most memory, so each packed outcome goes as soon as it is opened."""
    opened = _unpacked(draft)
    parts.lighten(opened.result)
    for index in range(len(outcomes)):
        outcomes[index] = parts.lighten(_unpacked(outcomes[index]))
    result = pipeline.assemble(opened, outcomes)
    # The caller keeps this list while it sends the reply, by when the result must be gone.
    outcomes.clear()
    return split(result)


def split(result: Result) -> Split:
    """A result, new or just loaded from another release's parts, as this release stores it."""
    link = shared(worded(result))
    stored, size = {}, 0
    for name, value in parts.values(result, link):
        stored[name], size = parts.pack(text := to_json(value)), size + len(text)
    composed: Composed = {}
    try:
        composed = compose(result)
        for is_own, name in ((False, FIGURES), (True, OWN + FIGURES)):
            if gallery := composed.get((is_own, "", None)):
                stored[name] = parts.pack(to_json(list(pictures.titles(_unpacked(gallery)))))
        if size > STORED_FILES_BYTES:
            stored |= dict(_files(result, link))
    except Exception:
        # The API can still give the numbers.
        log.exception("A result's pages or files could not be made")
    return Split(stored, composed, size, len(result.samples))


def _files(result: Result, link: Result) -> Iterator[tuple[str, bytes]]:
    for path in files.paths(link):
        yield parts.FILE + path, parts.pack_blocks(files.blocks(link, path))
    for path in files.paths(result, with_input=True) if shows_less(result, link) else ():
        yield OWN + parts.FILE + path, parts.pack_blocks(files.blocks(result, path))


def compose(result: Result) -> Composed:
    """The pages and figures that depend on every sample, for a link and for the owner."""
    link, composed = shared(result), {}
    for shown in [link, result] if shows_less(result, link) else [link]:
        for page in [main_page(shown), *([sample_page(shown, POOL, shown.pooled)] if shown.pooled else [])]:
            long = [each.name for each in page.exhibits() if isinstance(each, Table) and each.shortened() is not each]
            for table in [None, "", *long]:
                composed[shown is result, page.key, table] = parts.pack(cloudpickle.dumps(_cut(page, shown, table)))
    return composed


def _cut(page: Page, result: Result, table: str | None) -> Page:
    return pictures.gallery(page, result) if table is None else page.shortened(table)


def with_page(stored: Parts, composed: bytes | None, key: str, table: str | None, use: Callable[..., T]) -> T | None:
    outline, sample = _opened(stored)
    page = _unpacked(composed) if composed else sample and _cut(sample_page(outline, key, sample), outline, table)
    return use(page, outline) if page else None


def with_sample(stored: Parts, use: Callable[..., T]) -> T:
    return use(*_opened(stored))


def _opened(stored: Parts) -> tuple[Result, SampleResult | None]:
    """The outline, and the first sample among the other parts."""
    sample = next(filter(None, (parts.value(stored, name) for name in stored if name != OUTLINE)), None)
    return Result.model_validate(parts.value(stored, OUTLINE)), sample and SampleResult.model_validate(sample)


@collecting_seldom()
def with_result(stored: Parts, use: Callable[[Result], T]) -> T:
    return use(parts.whole(stored))


def warm_up() -> None:
    """Run, store and render an analysis, so that a worker's first user waits for no import and no template."""
    with_page(
        split(pipeline.warm_up()).parts, None, "1", "", partial(page_html, sample_count=1, view=View(), site=Site())
    )


def packed(value: object) -> bytes:
    return parts.pack(pickle.dumps(value))


def _unpacked(packed: bytes) -> Any:
    return pickle.loads(parts.unpack(packed))
