"""What workers run: the steps of an analysis, and answers from the parts of a stored result.

Tasks, drafts and outcomes pass through the server as compressed pickles, which it forwards unopened.
"""

import json
import pickle
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from unseen.analysis import pipeline
from unseen.analysis.options import Options
from unseen.errors import InputError
from unseen.jobs import parts
from unseen.jobs.parts import Parts, Split
from unseen.jobs.records import MOST_OPTION_BYTES, OPTIONS_TOO_LONG, FileRole, Origin, StoredFile
from unseen.limits import Limits
from unseen.readers.inputs import Inputs, Source
from unseen.readers.values import KEYS, parse
from unseen.report import views
from unseen.report.notes import worded

T = TypeVar("T")

EXAMPLE = '{"counts": [5, 3, 1, 1]}'


class Prepared(NamedTuple):
    draft: bytes
    tasks: list[bytes]
    # The parts that are stored with the result, and are none of it.
    preview: dict[str, bytes]


class RequestBody(NamedTuple):
    options: dict[str, Any]
    # As JSON.
    metadata: bytes | None


def read_request(limits: Limits, with_data: bool, body: bytes | Path) -> RequestBody:
    """What a JSON object holds besides the data."""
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
    return RequestBody(given, as_json)


def read(
    files: Sequence[StoredFile], origin: Origin | None, options: Options, limits: Limits, *paths: Path
) -> Prepared:
    sources: dict[FileRole, list[object]] = {"data": [], "metadata": [], "taxonomy": []}
    for file, path in zip(files, paths, strict=True):
        is_value = file.kind == "request" and file.role != "data"
        sources[file.role].append(json.loads(path.read_bytes()) if is_value else Source(path, file.filename, file.kind))
    inputs = Inputs(**{role: given if len(given) > 1 else given[0] for role, given in sources.items() if given})
    work = pipeline.prepare(inputs, options, limits, sequences=bool(origin and origin.sequences))
    if origin:
        views.name_origin(work.draft.result, origin.sample, origin.filename)
    preview = parts.pack_preview(work.draft.result.input.preview)
    # The outline of a result reaches everyone who has its link.
    work.draft.result.input.preview = None
    return Prepared(_packed(work.draft), [_packed(task) for task in work.tasks], preview)


def compute(task: bytes) -> bytes:
    return _packed(_unpacked(task)())


def failure(reason: str) -> bytes:
    """What stands in for the outcome of a task that gave none."""
    return _packed(pipeline.Failure(reason))


def finish(draft: bytes, outcomes: list[Any]) -> Split:
    """This is where a study takes the most memory, so each packed outcome goes as soon as it is opened."""
    opened = _unpacked(draft)
    parts.lighten(opened.result)
    for index in range(len(outcomes)):
        outcomes[index] = parts.lighten(_unpacked(outcomes[index]))
    return parts.split(worded(pipeline.assemble(opened, outcomes)))


def split_again(stored: Parts) -> Split:
    """Bring up to date a result that another release stored."""
    split = parts.split(worded(parts.upgraded(stored)))
    split.parts.update({name: part for name, part in stored.items() if name == parts.PREVIEW})
    return split


def with_page(stored: Parts, key: str, table: str, function: Callable[..., T], *args: object) -> T | None:
    found = parts.page(stored, key, table)
    return function(*found, *args) if found else None


def with_sample(stored: Parts, key: str, function: Callable[..., T], *args: object) -> T:
    return function(parts.outline(stored), parts.sample(stored, key), *args)


def with_result(stored: Parts, function: Callable[..., T], *args: object) -> T:
    return function(parts.whole(stored), *args)


def warm_up() -> None:
    """Run, store and render an analysis, so that a worker's first user waits for no import and no template."""
    split = parts.split(worded(pipeline.warm_up()))
    with_page(split.parts, "1", "", views.warm_up)


def _packed(value: object) -> bytes:
    return parts.pack(pickle.dumps(value))


def _unpacked(packed: bytes) -> Any:
    return pickle.loads(parts.unpack(packed))
