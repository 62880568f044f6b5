"""One analysis on its way from a stored upload to a stored result."""

import asyncio
import logging
import time
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from unseen.errors import InputError
from unseen.jobs import tasks
from unseen.jobs.pool import Pool
from unseen.jobs.problems import Problem
from unseen.jobs.records import Progress
from unseen.jobs.store import Pending, Store, StoreFull
from unseen.jobs.turns import Share
from unseen.jobs.worker import TaskFailed
from unseen.limits import Limits

# An analysis that was running at this many crashes of the server may be their cause.
MOST_STARTS = 10
SAVE_PAUSE_SECONDS = 2

log = logging.getLogger(__name__)


class Job:
    def __init__(self, pending: Pending, store: Store, pool: Pool, limits: Limits) -> None:
        self.record = pending.record
        self.ended = asyncio.Event()
        self._pending = pending
        self._store = store
        self._pool = pool
        self._limits = limits
        self._share = Share()

    async def run(self) -> None:
        try:
            result = await self._compute()
            self.record = replace(self.record, result=result, status="done")
        except InputError as error:
            self._fail(Problem.of_input(error))
        except TaskFailed as reason:
            self._fail(Problem.of(422, f"The input could not be analysed: {reason}. Try a smaller or plainer file."))
        except Exception:
            log.exception("Analysis %d met a fault", self._pending.number)
            self._fail(Problem.of(500, "The analysis met a fault in Unseen, which has been logged. Submit it again."))
        await self._save()
        seconds = time.monotonic() - self._share.arrived
        log.info("Analysis %d %s after %.2f s", self._pending.number, self.record.status, seconds)

    async def _compute(self) -> bytes:
        if self._pending.starts >= MOST_STARTS:
            raise TaskFailed(f"the server stopped {MOST_STARTS} times while it was running")
        draft, parts = await self._read()
        self._advance(added=len(parts) + 1)
        outcomes = [b""] * len(parts)
        remaining = enumerate(parts)
        async with asyncio.TaskGroup() as group:
            for _ in range(min(len(parts), max(1, self._pool.workers.capacity))):
                group.create_task(self._work_through(remaining, outcomes))
        async with self._pool.turns.take(self._share):
            result = await self._pool.run(partial(tasks.finish, draft, outcomes))
        self._advance()
        return result

    async def _read(self) -> tuple[bytes, list[bytes]]:
        async with self._pool.room_for(self._pending.upload_bytes), self._pool.turns.take(self._share):
            self.record = replace(self.record, status="running")
            await self._store.count_start(self.record.id)
            source = await self._store.source(self.record.id)
            return await self._pool.run(partial(tasks.read, source, self.record.options, self._limits))

    async def _work_through(self, remaining: Iterator[tuple[int, bytes]], outcomes: list[bytes]) -> None:
        for index, part in remaining:
            async with self._pool.turns.take(self._share):
                try:
                    outcomes[index] = await self._pool.run(partial(tasks.compute, part))
                except TaskFailed as reason:
                    log.warning("A task of analysis %d failed: %s", self._pending.number, reason)
                    outcomes[index] = tasks.failure(str(reason))
            self._advance()

    async def _save(self) -> None:
        """On a full disk the answer is served from memory until there is room. A restart would compute it again."""
        while True:
            try:
                return await self._store.finish(self.record)
            except StoreFull:
                if not self.ended.is_set():
                    log.error("Analysis %d cannot be saved yet: the disk is full or failing", self._pending.number)
                self.ended.set()
                await asyncio.sleep(SAVE_PAUSE_SECONDS)

    def _advance(self, added: int = 0) -> None:
        now = self.record.progress
        self.record = replace(self.record, progress=Progress(done=now.done + 1, total=now.total + added))

    def _fail(self, problem: Problem) -> None:
        self.record = replace(self.record, status="failed", problem=problem)
