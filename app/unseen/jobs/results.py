"""Stored results, as the pages and the API ask for them. Each is read as its owner's or as a link's, by its record."""

import asyncio
import logging
from collections import OrderedDict
from collections.abc import AsyncIterator, Callable, Iterator, Sequence
from contextlib import nullcontext, suppress
from dataclasses import replace
from functools import partial
from itertools import count, takewhile
from typing import Any, TypeVar

from pydantic import ValidationError
from pydantic_core import to_json

from unseen import __version__
from unseen.errors import InputError, Preview
from unseen.jobs import parts, tasks
from unseen.jobs.fair_queue import SMALL_SECONDS, Usage
from unseen.jobs.parts import OWN, Parts
from unseen.jobs.pool import Pool
from unseen.jobs.problems import ProblemError, no_such_analysis, no_such_part
from unseen.jobs.records import Record
from unseen.jobs.store import Store, StoreFull
from unseen.limits import MEGABYTE

T = TypeVar("T")

# Loading more JSON than this, and making a file of it, takes seconds.
LARGE_RESULT_BYTES = 2 * MEGABYTE
# Of the pages that need every sample, those last asked for stay composed in this much memory.
COMPOSED_BYTES = 60 * MEGABYTE

log = logging.getLogger(__name__)


class Results:
    def __init__(self, store: Store, pool: Pool) -> None:
        self._store = store
        self._pool = pool
        # On a full disk an answer is served from memory until there is room. A restart would compute it again.
        self._unsaved: dict[str, tuple[Record, Parts]] = {}
        self._composed: OrderedDict[str, Parts] = OrderedDict()
        self._opening: dict[str, asyncio.Task[Parts]] = {}

    async def get(self, id: str) -> Record:
        record = self._unsaved[id][0] if id in self._unsaved else await self._store.get(id)
        if record is None:
            raise no_such_analysis()
        return record

    async def save(self, record: Record, stored: Parts) -> None:
        try:
            await self._store.finish(record, stored)
            self._unsaved.pop(record.id, None)
        except StoreFull:
            if record.id not in self._unsaved and await self._store.get(record.id):
                log.error("Analysis %d cannot be saved yet: the disk is full or failing", record.number)
                self._unsaved[record.id] = record, stored

    async def save_result(self, record: Record, split: tasks.Split, preview: Parts) -> None:
        self._keep(record.id, split.composed)
        record = replace(record, result_bytes=split.result_bytes, sample_count=split.sample_count)
        await self.save(replace(record, status="done", split_by=__version__), {**split.parts, **preview})

    async def save_waiting(self) -> None:
        for record, stored in list(self._unsaved.values()):
            await self.save(record, stored)

    def forget(self, id: str) -> None:
        self._unsaved.pop(id, None)
        self._composed.pop(id, None)

    async def close(self) -> None:
        for task in (opening := list(self._opening.values())):
            task.cancel()
        await asyncio.gather(*opening, return_exceptions=True)

    async def current(self, record: Record) -> Record:
        """The record of a finished analysis, once its parts are as this release writes them."""
        if record.status != "done":
            raise ProblemError(409, "This analysis has no result: it is still running, or it failed.")
        if record.split_by == __version__:
            return record
        await self._open(record.id)
        return replace(await self.get(record.id), for_owner=record.for_owner, origin=record.origin)

    async def _open(self, id: str) -> Parts:
        """Its composed pages. This goes on without the visitor, or one who gives up each time would never see them."""
        if id not in self._opening:
            task = self._opening[id] = asyncio.create_task(self._load_whole(id))
            task.add_done_callback(lambda _: self._opening.pop(id))
        return await asyncio.shield(self._opening[id])

    async def _load_whole(self, id: str) -> Parts:
        record = replace(await self.get(id), for_owner=True)
        if record.split_by == __version__:
            return self._keep(id, await self.of_whole(record, tasks.compose))
        split = await self._with_whole(record, [*self._names(record), "whole", "head", "sample/pool"], tasks.split)
        await self.save_result(replace(record, for_owner=False), split, await self._fetch(record, [parts.PREVIEW]))
        return split.composed

    def _keep(self, id: str, composed: Parts) -> Parts:
        self._composed[id] = composed
        held = sum(len(page) for pages in self._composed.values() for page in pages.values())
        while len(self._composed) > 1 and held > COMPOSED_BYTES:
            held -= sum(map(len, self._composed.popitem(last=False)[1].values()))
        return composed

    async def preview(self, record: Record) -> Preview | None:
        # One that another release stored may no longer fit, and the page can do without.
        with suppress(ValidationError):
            return Preview.model_validate(await self.value(record, parts.PREVIEW)) if record.for_owner else None
        return None

    async def value(self, record: Record, name: str) -> Any:
        """What a small part holds, or None."""
        return parts.value(await self._fetch(record, [name]), name)

    async def of_page(
        self, record: Record, key: str, table: str, function: Callable[..., T | None], *args: object
    ) -> T:
        """A worker's `function(page, outline, *args)`, where only the named table is whole. None means 404."""
        names = [tasks.page_part(key, table), tasks.page_part(key)]
        return await self._with_page(await self.current(record), key, names, table, function, *args)

    async def of_figures(self, record: Record, name: str | None, function: Callable[..., T | None], *args: object) -> T:
        """The same, for the page of the named sample, or for all the figures of the whole result."""
        record = await self.current(record)
        key = "" if name is None else await self._key_of(record, name)
        key = key if record.sample_count > 1 else ""
        return await self._with_page(record, key, [tasks.page_part(key) if key else parts.FIGURES], "", function, *args)

    async def _with_page(
        self, record: Record, key: str, names: list[str], table: str, function: Callable[..., T | None], *args: object
    ) -> T:
        page = await self._composed_part(record, names) if key in ("", parts.POOL) else None
        stored = await self._load(record, parts.OUTLINE, [] if page else [parts.sample_part(key)])
        value: T | None = await self._pool.call(tasks.with_page, stored, page, key, table, function, *args)
        if value is None:
            raise no_such_part()
        return value

    async def _composed_part(self, record: Record, names: Sequence[str]) -> bytes | None:
        """The first of these that there is."""
        if record.id in self._composed:
            self._composed.move_to_end(record.id)
        composed = self._composed.get(record.id) or await self._open(record.id)
        whose = OWN if record.for_owner and OWN + tasks.page_part("") in composed else ""
        return next((composed[whose + name] for name in names if whose + name in composed), None)

    async def of_sample(self, record: Record, name: str | None, function: Callable[..., T], *args: object) -> T:
        """A worker's `function(outline, sample, *args)`. By default for the pool, or the only sample."""
        record = await self.current(record)
        keys = [parts.POOL, "1"] if name is None else [await self._key_of(record, name)]
        stored = await self._load(record, parts.OUTLINE, list(map(parts.sample_part, keys)))
        return await self._pool.call(tasks.with_sample, stored, keys, function, *args)

    async def _key_of(self, record: Record, name: str) -> str:
        names = parts.value(await self._load(record, parts.NAMES), parts.NAMES)
        if name not in names:
            raise InputError(f"No sample is called {name!r}. Give a name from the result, such as {names[0]!r}.")
        number = names.index(name) + 1
        return str(number) if number <= record.sample_count else parts.POOL

    async def of_whole(self, record: Record, function: Callable[..., T], *args: object) -> T:
        """A worker's `function(result, *args)`."""
        record = await self.current(record)
        return await self._with_whole(record, self._names(record), function, *args)

    @staticmethod
    def _names(record: Record) -> list[str]:
        return [*parts.FIELDS.values(), *map(parts.sample_part, range(1, record.sample_count + 1))]

    async def _with_whole(self, record: Record, names: Sequence[str], function: Callable[..., T], *args: object) -> T:
        is_large = record.result_bytes > LARGE_RESULT_BYTES
        usage = Usage(spent_seconds=SMALL_SECONDS) if is_large else Usage(is_page=True)
        async with self._pool.large_result if is_large else nullcontext(), self._pool.slot_for_request(usage):
            stored = await self._fetch(record, names)
            # An erasure may have begun while they were read.
            await self.get(record.id)
            return await self._pool.run(partial(tasks.with_result, stored, function, *args))

    async def document(self, record: Record, envelope: dict[str, object]) -> AsyncIterator[bytes]:
        """A current result as one JSON object, after the envelope's fields. A client that stalls holds one block."""
        members = (b'"%b":%b,' % (name.encode(), to_json(value)) for name, value in envelope.items())
        yield b'{%b"samples":[' % b"".join(members)
        numbers = range(1, record.sample_count + 1)
        step = max(1, len(numbers) * parts.BLOCK_BYTES // record.result_bytes)
        for start in numbers[::step]:
            names = [parts.sample_part(number) for number in numbers[start - 1 : start - 1 + step]]
            stored = await self._load(record, names[-1], names)
            yield b"," * (start > 1) + b",".join(parts.unpack(stored[name]) for name in names)
        yield b"]"
        stored = await self._load(record, parts.FIELDS["version"], list(parts.FIELDS.values()))
        for name, part in parts.FIELDS.items():
            if part in stored:
                yield b',"%b":' % name.encode()
                for block in parts.unpack_blocks([stored.pop(part)]):
                    yield block
        yield b"}"

    def file(self, record: Record, path: str) -> Iterator[bytes] | None:
        """A download that is stored with a current result, read as it is sent. Call this in a thread."""
        for name in [OWN + parts.file_part(path)] * record.for_owner + [parts.file_part(path)]:
            if (piece := partial(self._store.piece, record.number, name))(0):
                return parts.unpack_blocks(takewhile(bool, map(piece, count())))
        return None

    async def _load(self, record: Record, needed: str, others: Sequence[str] = ()) -> dict[str, bytes]:
        """The needed part is there, unless the analysis has just been erased."""
        stored = await self._fetch(record, [needed, *others])
        if needed not in stored:
            raise no_such_analysis()
        return stored

    async def _fetch(self, record: Record, names: Sequence[str]) -> dict[str, bytes]:
        """Those that exist. A link's request reads none of the owner's parts."""
        wanted = [*names, *(OWN + name for name in names if record.for_owner)]
        unsaved = self._unsaved.get(record.id)
        stored = unsaved[1] if unsaved else await self._store.parts(record.number, wanted)
        return {name.removeprefix(OWN): stored[name] for name in wanted if name in stored}
