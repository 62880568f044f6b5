"""A result as it is stored: in compressed parts, so that a page loads only what it shows.

The parts in JSON are the record. The pickled ones are made from them, and are read only by the code that made them:
other code splits the result again.
"""

import hashlib
import json
import logging
import pickle
import zlib
from collections.abc import Iterator, Mapping
from functools import cache, lru_cache
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import cloudpickle

import unseen
from unseen.analysis.migration import upgrade
from unseen.analysis.results import Result, SampleResult
from unseen.errors import Preview
from unseen.report import views
from unseen.report.compose import main_page, sample_page
from unseen.report.page import Page
from unseen.report.table import Table
from unseen.results import Model

T = TypeVar("T")
Parts = Mapping[str, bytes]

# In JSON. A store of format 1 had only the whole.
WHOLE = "whole"
HEAD = "head"
NAMES = "names"
PREVIEW = "preview"
# Pickled.
OUTLINE = "outline"
POOL = "pool"
BLOCK_BYTES = 2**18
UPGRADE_BATCH = 500
PLAIN = frozenset({float, int, str, bool, type(None)})

log = logging.getLogger(__name__)


class Split(NamedTuple):
    parts: dict[str, bytes]
    result_bytes: int
    sample_count: int


@cache
def code_version() -> str:
    """It changes with any line of the package, so a checkout between two releases is safe too."""
    sources = sorted(Path(unseen.__file__).parent.rglob("*.py"))
    return hashlib.sha256(b"".join(path.read_bytes() for path in sources)).hexdigest()[:16]


def sample_part(key: str | int) -> str:
    """`key` is the sample's number from 1, or 'pool'."""
    return f"sample/{key}"


def page_part(key: str, table: str = "") -> str:
    """A composed page, in which the named table alone has all its rows."""
    return f"page/{key}/{table}"


def for_page(key: str, table: str) -> list[str]:
    """The parts that `page` may need."""
    return [OUTLINE, page_part(key), page_part(key, table), *([] if key == POOL else [sample_part(key)])]


def split(result: Result) -> Split:
    parts, size = {}, 0
    for name, text in _json_parts(result):
        parts[name], size = pack(text.encode()), size + len(text)
    parts[NAMES] = pack(json.dumps([sample.name for sample in result.all_samples]).encode())
    parts[OUTLINE] = pack(pickle.dumps(views.outline(result)))
    try:
        parts |= {name: pack(cloudpickle.dumps(value)) for name, value in _composed_parts(result)}
    except Exception:
        # The API can still give the numbers.
        log.exception("A result's page could not be composed")
    return Split(parts, size, len(result.samples))


def _json_parts(result: Result) -> Iterator[tuple[str, str]]:
    yield HEAD, result.model_dump_json(exclude={"samples", "pooled"})
    for number, sample in enumerate(result.samples, 1):
        yield sample_part(number), sample.model_dump_json()
    if result.pooled:
        yield sample_part(POOL), result.pooled.model_dump_json()


def _composed_parts(result: Result) -> Iterator[tuple[str, object]]:
    """The pages that depend on every sample."""
    for page in [main_page(result), *([sample_page(result, POOL, result.pooled)] if result.pooled else [])]:
        yield page_part(page.key), page.shortened()
        for table in page.exhibits():
            if isinstance(table, Table) and table.shortened() is not table:
                yield page_part(page.key, table.name), page.shortened(keep=table.name)


def pack(content: bytes) -> bytes:
    return zlib.compress(content, 1)


def pack_preview(preview: Preview | None) -> dict[str, bytes]:
    return {PREVIEW: pack(preview.model_dump_json().encode())} if preview else {}


def unpack(part: bytes) -> bytes:
    return zlib.decompress(part)


def unpack_in_blocks(part: bytes) -> Iterator[bytes]:
    unpacker = zlib.decompressobj()
    while block := unpacker.decompress(part, BLOCK_BYTES):
        yield block
        part = unpacker.unconsumed_tail


def outline(parts: Parts) -> Result:
    result: Result = pickle.loads(unpack(parts[OUTLINE]))
    return result


def sample(parts: Parts, key: str | int) -> SampleResult | None:
    part = parts.get(sample_part(key))
    return SampleResult.model_validate_json(unpack(part)) if part else None


def page(parts: Parts, key: str, table: str) -> tuple[Page, Result] | None:
    """The page of that key, where the named table is whole, and the result's outline."""
    result = outline(parts)
    if part := parts.get(page_part(key, table)) or parts.get(page_part(key)):
        return pickle.loads(unpack(part)), result
    own = sample(parts, key)
    return (sample_page(result, key, own).shortened(keep=table), result) if own else None


def whole(parts: Parts) -> Result:
    """Sample by sample, since parsing takes several times the memory of what it gives."""
    result = lighten(Result.model_validate_json(b'{"samples":[],' + unpack(parts[HEAD])[1:]))
    while own := sample(parts, len(result.samples) + 1):
        result.samples.append(lighten(own))
    result.pooled = sample(parts, POOL)
    return result


def upgraded(parts: Parts) -> Result:
    """The whole of a result that other code stored, in today's type. Its samples go in batches, to save memory."""
    if WHOLE in parts:
        return lighten(upgrade(unpack(parts[WHOLE])))
    head = json.loads(unpack(parts[HEAD]))
    samples = [parts[name] for number in range(len(parts)) if (name := sample_part(number)) in parts]

    def batch(start: int, fields: dict[str, Any], pool: bytes = b"null") -> Result:
        own = b",".join(map(unpack, samples[start : start + UPGRADE_BATCH]))
        return lighten(upgrade(b'{"samples":[%b],"pooled":%b,%b' % (own, pool, json.dumps(fields).encode()[1:])))

    result = batch(0, head, *([unpack(parts[sample_part(POOL)])] if sample_part(POOL) in parts else []))
    head = {name: head[name] for name in ("version", "options", "input")}
    for start in range(UPGRADE_BATCH, len(samples), UPGRADE_BATCH):
        result.samples += batch(start, head).samples
    return result


def lighten(value: T) -> T:
    """Let a result's pieces share their field names and frequency rows, which are a third of a study's memory."""
    if isinstance(value, SampleResult):
        value.frequencies = list(map(_shared, value.frequencies))
    if isinstance(value, Model):
        object.__setattr__(value, "__pydantic_fields_set__", _field_names(type(value)))
    holder = value.__dict__ if isinstance(value, Model) else value
    entries = holder.values() if isinstance(holder, dict) else holder if isinstance(holder, list | tuple) else ()
    for entry in entries:
        if type(entry) not in PLAIN:
            lighten(entry)
    return value


@lru_cache(maxsize=10_000)
def _shared(row: tuple[int, int]) -> tuple[int, int]:
    return row


@cache
def _field_names(kind: type[Model]) -> set[str]:
    """All of them, so that setting a field leaves it as it is."""
    return set(kind.model_fields)
