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
from unseen.jobs.problems import NO_SUCH_ANALYSIS, NO_SUCH_PART, ProblemError
from unseen.jobs.records import Record
from unseen.jobs.store import Store, StoreFull
from unseen.limits import MEGABYTE

T = TypeVar("T")

# Loading more JSON than this, and making a file of it, takes seconds.
LARGE_RESULT_BYTES = 2 * MEGABYTE
# Of the pages that need every sample, those last asked for stay composed in this much memory.
COMPOSED_BYTES = 60 * MEGABYTE
SAVE_PAUSE_SECONDS = 2.0

log = logging.getLogger(__name__)


class Results:
    """Pages, samples and files are asked for with a record that `current` gave."""

    def __init__(self, store: Store, pool: Pool) -> None:
        self._store = store
        self._pool = pool
        # On a full disk an answer is served from memory until there is room. A restart would compute it again.
        self._unsaved: dict[str, tuple[Record, Parts]] = {}
        self._composed: OrderedDict[str, tasks.Composed] = OrderedDict()
        self.opening: dict[str, asyncio.Task[tasks.Composed]] = {}

    async def get(self, id: str) -> Record:
        record = self._unsaved[id][0] if id in self._unsaved else await self._store.get(id)
        if record is None:
            raise ProblemError(404, NO_SUCH_ANALYSIS)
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

    async def save_when_there_is_room(self) -> None:
        while True:
            await asyncio.sleep(SAVE_PAUSE_SECONDS)
            for record, stored in list(self._unsaved.values()):
                await self.save(record, stored)

    def forget(self, id: str) -> None:
        self._unsaved.pop(id, None)
        self._composed.pop(id, None)

    async def current(self, record: Record) -> Record:
        """The record of a finished analysis, once its parts are as this release writes them."""
        if record.status != "done":
            raise ProblemError(409, "This analysis has no result: it is still running, or it failed.")
        if record.split_by == __version__:
            return record
        await self._open(record.id)
        return replace(await self.get(record.id), for_owner=record.for_owner, origin=record.origin)

    async def _open(self, id: str) -> tasks.Composed:
        """Its composed pages. This goes on without the visitor, or one who gives up each time would never see them."""
        if id not in self.opening:
            task = self.opening[id] = asyncio.create_task(self._load_whole(id))
            task.add_done_callback(lambda _: self.opening.pop(id))
        return await asyncio.shield(self.opening[id])

    async def _load_whole(self, id: str) -> tasks.Composed:
        record = replace(await self.get(id), for_owner=True)
        if record.split_by == __version__:
            return self._keep(id, await self.of_whole(record, tasks.compose))
        split = await self.of_whole(record, tasks.split)
        await self.save_result(replace(record, for_owner=False), split, await self._fetch(record, [parts.PREVIEW]))
        return split.composed

    def _keep(self, id: str, composed: tasks.Composed) -> tasks.Composed:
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

    async def of_page(self, record: Record, key: str, table: str | None, use: Callable[..., T | None]) -> T:
        """A worker's `use(page, outline)`, where only the named table is whole. None from it means 404.

        With None for the table, the page has only its figures.
        """
        page = await self._composed_page(record, key, table) if key in ("", parts.POOL) else None
        stored = await self._load(record, parts.OUTLINE, [] if page else [parts.sample_part(key)])
        value: T | None = await self._pool.call(tasks.with_page, stored, page, key, table, use)
        if value is None:
            raise ProblemError(404, NO_SUCH_PART)
        return value

    async def _composed_page(self, record: Record, key: str, table: str | None) -> bytes | None:
        if record.id in self._composed:
            self._composed.move_to_end(record.id)
        composed = self._composed.get(record.id) or await self._open(record.id)
        is_own = record.for_owner and (True, "", "") in composed
        return composed.get((is_own, key, table)) or composed.get((is_own, key, ""))

    async def of_sample(self, record: Record, key: str, use: Callable[..., T]) -> T:
        """A worker's `use(outline, sample)`. With no key, for the pool or else the first sample."""
        names = [parts.sample_part(each) for each in ([key] if key else [parts.POOL, "1"])]
        return await self._pool.call(tasks.with_sample, await self._load(record, parts.OUTLINE, names), use)

    async def key_of(self, record: Record, name: str | None) -> str:
        """That of the named sample's page. The only sample is on the main page, which has none."""
        if name is None:
            return ""
        names = parts.value(await self._load(record, parts.NAMES), parts.NAMES)
        if name not in names:
            raise InputError(f"No sample is called {name!r}. Give a name from the result, such as {names[0]!r}.")
        if record.sample_count == 1:
            return ""
        number = names.index(name) + 1
        return str(number) if number <= record.sample_count else parts.POOL

    async def of_whole(self, record: Record, use: Callable[..., T]) -> T:
        """A worker's `use(result)`."""
        is_large = record.result_bytes > LARGE_RESULT_BYTES
        usage = Usage(spent_seconds=SMALL_SECONDS) if is_large else Usage(is_page=True)
        async with self._pool.large_result if is_large else nullcontext(), self._pool.slot_for_request(usage):
            stored = await self._fetch(record, parts.of_whole(record.sample_count))
            # An erasure may have begun while they were read.
            await self.get(record.id)
            return await self._pool.run(partial(tasks.with_result, stored, use))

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
        for name in reversed(_visible(record, [parts.FILE + path])):
            if (piece := partial(self._store.piece, record.number, name))(0):
                return parts.unpack_blocks(takewhile(bool, map(piece, count())))
        return None

    async def _load(self, record: Record, needed: str, others: Sequence[str] = ()) -> dict[str, bytes]:
        """The needed part is there, unless the analysis has just been erased."""
        stored = await self._fetch(record, [needed, *others])
        if needed not in stored:
            raise ProblemError(404, NO_SUCH_ANALYSIS)
        return stored

    async def _fetch(self, record: Record, names: Sequence[str]) -> dict[str, bytes]:
        """Those that exist, in the same order."""
        wanted, unsaved = _visible(record, names), self._unsaved.get(record.id)
        stored = unsaved[1] if unsaved else await self._store.parts(record.number, wanted)
        return {name.removeprefix(OWN): stored[name] for name in wanted if name in stored}


def _visible(record: Record, names: Sequence[str]) -> list[str]:
    """The link's parts, and then the owner's, of which a link's request reads none."""
    return [*names, *(OWN + name for name in names if record.for_owner)]
