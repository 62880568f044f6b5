"""Stored results, as the pages and the API ask for them. Only a download loads the whole of one."""

import asyncio
import json
import logging
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager, nullcontext, suppress
from dataclasses import replace
from functools import partial
from typing import TypeVar

from pydantic import ValidationError

from unseen.errors import InputError, Preview
from unseen.jobs import parts, tasks
from unseen.jobs.fair_queue import SMALL_SECONDS, Usage
from unseen.jobs.parts import Parts, Split
from unseen.jobs.pool import Pool
from unseen.jobs.problems import ProblemError, no_such_analysis, no_such_part
from unseen.jobs.records import Record
from unseen.jobs.store import Store, StoreFull
from unseen.limits import MEGABYTE

T = TypeVar("T")

# Making a download of more JSON than this takes seconds.
LARGE_RESULT_BYTES = 2 * MEGABYTE

log = logging.getLogger(__name__)


def with_split(record: Record, split: Split) -> Record:
    _, size, samples = split
    return replace(record, status="done", result_bytes=size, sample_count=samples, split_by=parts.code_version())


class Results:
    def __init__(self, store: Store, pool: Pool) -> None:
        self._store = store
        self._pool = pool
        # On a full disk an answer is served from memory until there is room. A restart would compute it again.
        self._unsaved: dict[str, tuple[Record, Parts]] = {}
        self._splitting: dict[str, asyncio.Task[Record]] = {}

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

    async def save_waiting(self) -> None:
        for record, stored in list(self._unsaved.values()):
            await self.save(record, stored)

    def forget(self, id: str) -> None:
        self._unsaved.pop(id, None)

    async def close(self) -> None:
        for task in (splitting := list(self._splitting.values())):
            task.cancel()
        await asyncio.gather(*splitting, return_exceptions=True)

    async def current(self, record: Record) -> Record:
        """The record of a finished analysis, once this code has split its result."""
        if record.status != "done":
            raise ProblemError(409, "This analysis has no result: it is still running, or it failed.")
        if record.split_by == parts.code_version():
            return record
        if record.id not in self._splitting:
            task = self._splitting[record.id] = asyncio.create_task(self._split_again(record))
            task.add_done_callback(lambda _: self._splitting.pop(record.id))
        # It goes on without the visitor, or one who gives up each time would never see a large result.
        return await asyncio.shield(self._splitting[record.id])

    async def _split_again(self, record: Record) -> Record:
        async with self._slot_for_whole(record):
            stored = await self._fetch(record, None)
            # An erasure may have begun while they were read.
            await self.get(record.id)
            split = await self._pool.run(partial(tasks.split_again, stored))
        await self.save(record := with_split(record, split), split.parts)
        return record

    async def preview(self, record: Record) -> Preview | None:
        # One that another release stored may no longer fit, and the page can do without.
        with suppress(KeyError, ValidationError):
            return Preview.model_validate_json(
                parts.unpack((await self._fetch(record, [parts.PREVIEW]))[parts.PREVIEW])
            )
        return None

    async def of_page(
        self, record: Record, key: str, table: str, function: Callable[..., T | None], *args: object
    ) -> T:
        """A worker's `function(page, outline, *args)`, where only the named table is whole. None means 404."""
        stored = await self._load(await self.current(record), [parts.OUTLINE], parts.for_page(key, table))
        if not key and parts.page_part(key) not in stored:
            raise ProblemError(500, "This page met a fault in Unseen, which has been logged. The API has the result.")
        value: T | None = await self._pool.call(tasks.with_page, stored, key, table, function, *args)
        if value is None:
            raise no_such_part()
        return value

    async def of_sample(self, record: Record, name: str | None, function: Callable[..., T], *args: object) -> T:
        """A worker's `function(outline, sample, *args)`. By default for the pool, or the only sample."""
        record = await self.current(record)
        key = parts.POOL if name is None else await self._key_of(record, name)
        stored = await self._load(record, [parts.OUTLINE], [parts.sample_part(key)])
        if parts.sample_part(key) not in stored:
            # There is no pool.
            stored = await self._load(record, [parts.OUTLINE, parts.sample_part(key := "1")])
        return await self._pool.call(tasks.with_sample, stored, key, function, *args)

    async def _key_of(self, record: Record, name: str) -> str:
        names = json.loads(parts.unpack((await self._load(record, [parts.NAMES]))[parts.NAMES]))
        if name not in names:
            raise InputError(f"No sample is called {name!r}. Give a name from the result, such as {names[0]!r}.")
        number = names.index(name) + 1
        return str(number) if number <= record.sample_count else parts.POOL

    async def of_whole(self, record: Record, function: Callable[..., T], *args: object) -> T:
        """A worker's `function(result, *args)`."""
        record = await self.current(record)
        names = [parts.HEAD, *map(parts.sample_part, range(1, record.sample_count + 1))]
        async with self._slot_for_whole(record):
            stored = await self._load(record, names, [parts.sample_part(parts.POOL)])
            return await self._pool.run(partial(tasks.with_result, stored, function, *args))

    @asynccontextmanager
    async def _slot_for_whole(self, record: Record) -> AsyncIterator[None]:
        is_large = record.result_bytes > LARGE_RESULT_BYTES
        async with self._pool.large_result if is_large else nullcontext():
            usage = Usage(spent_seconds=SMALL_SECONDS) if is_large else Usage(is_page=True)
            async with self._pool.slot_for_request(usage):
                yield

    async def json_members(self, record: Record) -> AsyncIterator[bytes]:
        """A current result's JSON without its opening brace, in blocks. A client that stalls holds one of them."""
        numbers = range(1, record.sample_count + 1)
        step = max(1, len(numbers) * parts.BLOCK_BYTES // record.result_bytes)
        yield b'"samples":['
        for start in numbers[::step]:
            names = [parts.sample_part(number) for number in numbers[start - 1 : start - 1 + step]]
            stored = await self._load(record, names)
            yield b"," * (start > 1) + b",".join(parts.unpack(stored[name]) for name in names)
        stored = await self._load(record, [parts.HEAD], [pool := parts.sample_part(parts.POOL)])
        yield b'],"pooled":%b,' % (parts.unpack(stored[pool]) if pool in stored else b"null")
        for number, block in enumerate(parts.unpack_in_blocks(stored[parts.HEAD])):
            yield block if number else block[1:]

    async def _load(self, record: Record, names: Sequence[str], optional: Sequence[str] = ()) -> Parts:
        """The named parts are all there, unless the analysis has just been erased."""
        stored = await self._fetch(record, [*names, *optional])
        if not stored.keys() >= set(names):
            raise no_such_analysis()
        return stored

    async def _fetch(self, record: Record, names: Sequence[str] | None) -> Parts:
        if record.id not in self._unsaved:
            return await self._store.parts(record.number, names)
        stored = self._unsaved[record.id][1]
        return stored if names is None else {name: stored[name] for name in names if name in stored}
