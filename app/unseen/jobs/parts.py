"""A result as it is stored: in named, compressed parts of plain data, so that a request loads only what it shows.

A part holds what a link may show. Where the owner sees more, a second part has the same name after `OWN`.
"""

import zlib
from collections.abc import Iterable, Iterator, Mapping
from functools import cache, lru_cache, partial
from itertools import count, takewhile
from typing import Any, TypeVar

from pydantic_core import from_json, to_json

from unseen.analysis.migration import upgrade
from unseen.analysis.results import Result, SampleResult
from unseen.report import views
from unseen.results import Model

T = TypeVar("T")
Parts = Mapping[str, bytes]

OWN = "own/"
FILE = "file/"
FIGURES = "figures"
NAMES = "names"
OUTLINE = "outline"
PREVIEW = "preview"
POOL = "pool"
# The part of each of a result's fields, apart from its samples.
FIELDS = {name: f"field/{name}" for name in Result.model_fields if name != "samples"}
BLOCK_BYTES = 2**18
PLAIN = frozenset({float, int, str, bool, type(None)})

pack = partial(zlib.compress, level=1)
unpack = zlib.decompress


def sample_part(key: str | int) -> str:
    """`key` is the sample's number from 1, or 'pool'."""
    return FIELDS["pooled"] if key == POOL else f"sample/{key}"


def of_whole(sample_count: int) -> list[str]:
    """The parts that `whole` reads, in this format or an older one."""
    return [*FIELDS.values(), *map(sample_part, range(1, sample_count + 1)), "whole", "head", "sample/pool"]


def values(result: Result, link: Result) -> Iterator[tuple[str, object]]:
    """What each part in JSON holds. `link` is the result as it is shared."""
    yield from ((sample_part(number), sample) for number, sample in enumerate(result.samples, 1))
    for name, part in FIELDS.items():
        yield part, getattr(link, name)
        if getattr(link, name) is not getattr(result, name):
            yield OWN + part, getattr(result, name)
    yield NAMES, [sample.name for sample in result.all_samples]
    yield OUTLINE, views.outline(link)
    yield OWN + OUTLINE, views.outline(result)


def pack_blocks(blocks: Iterable[bytes]) -> bytes:
    packer = zlib.compressobj(1)
    return b"".join([*map(packer.compress, blocks), packer.flush()])


def pack_preview(preview: object) -> dict[str, bytes]:
    return {PREVIEW: pack(to_json(preview))} if preview else {}


def unpack_blocks(pieces: Iterable[bytes]) -> Iterator[bytes]:
    unpacker = zlib.decompressobj()
    for piece in pieces:
        while block := unpacker.decompress(piece, BLOCK_BYTES):
            yield block
            piece = unpacker.unconsumed_tail
    if not unpacker.eof:
        raise EOFError("The part was erased while it was read.")


def value(parts: Parts, name: str) -> Any:
    return from_json(unpack(parts[name])) if name in parts else None


def whole(parts: Parts) -> Result:
    """Sample by sample, since parsing takes several times the memory of what it gives."""
    document = {"samples": takewhile(bool, (value(parts, sample_part(number)) for number in count(1)))}
    # Format 1 had one part for it all. Format 2 had the samples, the pool, and one part for the rest.
    if "whole" in parts:
        document = value(parts, "whole")
    elif "head" in parts:
        document |= {**value(parts, "head"), "pooled": value(parts, "sample/pool")}
    else:
        document |= {name: value(parts, part) for name, part in FIELDS.items() if part in parts}
    return upgrade(document, lighten)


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
