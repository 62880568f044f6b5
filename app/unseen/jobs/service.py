"""What the API and the pages ask of the store and the pool. Refusals are InputError or ProblemError."""

import asyncio
import logging
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from contextlib import asynccontextmanager, suppress
from functools import partial
from typing import Any, TypeVar

from unseen.analysis.options import Options, check_limits, parse_options
from unseen.jobs.job import Job
from unseen.jobs.options import json_options
from unseen.jobs.pool import Pool
from unseen.jobs.problems import ProblemError
from unseen.jobs.records import Record, Ticket, Upload
from unseen.jobs.store import Pending, Store, StoreFull
from unseen.jobs.turns import Share
from unseen.jobs.worker import Task, TaskFailed, TaskFault
from unseen.limits import MEGABYTE
from unseen.readers.inputs import Source
from unseen.settings import Settings

T = TypeVar("T")

SWEEP_SECONDS = 60.0
HOUR = 3600
# JSON up to this size takes a few milliseconds to parse.
INLINE_JSON_BYTES = 100_000
RETRY_SOON = {"Retry-After": "10"}
NOT_FOUND = "There is no such analysis. Check the link; if it is right, the analysis was deleted or has expired."

log = logging.getLogger(__name__)


class Service:
    def __init__(self, settings: Settings, warm_up: Task) -> None:
        """Each local worker runs `warm_up` before it takes any other task."""
        self.settings = settings
        self._limits = settings.limits()
        self._store = Store(settings.data_dir)
        self._pool = Pool(settings, warm_up)
        self._jobs: dict[str, tuple[Job, asyncio.Task[None]]] = {}
        self._being_stored: list[int] = []
        self._stopping = False

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        """Start the workers and resume unfinished analyses. What is unfinished at the end stays in the store."""
        keepers = [asyncio.create_task(self._pool.keep()), asyncio.create_task(self._sweep())]
        try:
            for pending in await self._store.unfinished():
                self._start(pending)
            log.info("Analyses resumed: %d", len(self._jobs))
            yield
        finally:
            await _cancel([task for _, task in self._jobs.values()])
            await _cancel(keepers)
            self._store.close()

    def stop_waiting(self) -> None:
        """The server is stopping: let every waiting client have its id now."""
        self._stopping = True
        for job, _ in self._jobs.values():
            job.ended.set()

    @property
    def workers(self) -> int:
        return self._pool.workers.capacity

    async def check_room(self, upload_bytes: int) -> None:
        used, free = await self._store.space()
        settings = self.settings
        if len(self._jobs) + len(self._being_stored) >= settings.max_queued_analyses:
            detail = f"The queue is full ({settings.cite('max_queued_analyses')}). Try again shortly."
            raise ProblemError(503, detail, RETRY_SOON)
        coming = upload_bytes + sum(self._being_stored)
        if used + coming > settings.max_disk_mb * MEGABYTE:
            raise _no_room(f"The store has reached its limit ({settings.cite('max_disk_mb')})")
        # An upload is written twice: to the write-ahead log, then to the store.
        if free - 2 * coming < settings.min_free_disk_mb * MEGABYTE:
            raise _no_room(f"The server's disk is nearly full ({settings.cite('min_free_disk_mb')})")

    async def submit(self, source: Source | Upload, options: Options) -> Ticket:
        """Once this returns, the analysis is on disk and will finish or fail with a reason."""
        upload = source if isinstance(source, Upload) else Upload.of(source)
        with upload.file:
            return await self._accept(options, upload.size, partial(self._store.add, upload, options))

    async def submit_request(self, upload: Upload) -> Ticket:
        """Submit a JSON body that holds both the data and the options."""
        options_in = partial(json_options, limits=self._limits, with_data=True)
        if upload.size <= INLINE_JSON_BYTES:
            given = options_in(upload.read())
        else:
            async with self._pool.room_for(upload.size), self._urgent_turn():
                given = await self._pool.run(partial(options_in, await asyncio.to_thread(upload.read)))
        return await self.submit(upload, parse_options(given))

    async def rerun(self, id: str, key: str, changes: Mapping[str, Any]) -> Ticket:
        """A new analysis of the same upload. A change to None puts that option back to its default."""
        await self._require_key(id, key)
        options = parse_options({**(await self.get(id)).options.model_dump(exclude_unset=True), **changes})
        return await self._accept(options, 0, partial(self._store.add_rerun, id, options))

    async def get(self, id: str) -> Record:
        record = self._jobs[id][0].record if id in self._jobs else await self._store.get(id)
        if record is None:
            raise ProblemError(404, NOT_FOUND)
        return record

    async def wait(self, id: str, seconds: float) -> Record:
        """The record as soon as the analysis ends, or as it stands after this long."""
        if id in self._jobs and not self._stopping:
            with suppress(TimeoutError):
                await asyncio.wait_for(self._jobs[id][0].ended.wait(), seconds)
        return await self.get(id)

    async def result(self, id: str) -> bytes:
        record = await self.get(id)
        if record.result is None:
            raise ProblemError(409, "This analysis has no result: it is still running, or it failed.")
        return record.result

    async def check_key(self, id: str, key: str | None) -> bool:
        fits = await self._store.key_fits(id, key or "")
        if fits is None:
            raise ProblemError(404, NOT_FOUND)
        return fits

    async def delete(self, id: str, key: str) -> None:
        await self._require_key(id, key)
        if id in self._jobs:
            self._jobs.pop(id)[1].cancel()
        try:
            await self._store.delete(id)
        except StoreFull:
            raise ProblemError(507, "The disk is too full even to record an erasure. Tell the host.") from None

    async def call(self, function: Callable[..., T], *args: object) -> T:
        """Run a short, pure, importable function in the pool, ahead of queued work."""
        async with self._urgent_turn():
            return await self._pool.run(partial(function, *args))

    @asynccontextmanager
    async def _urgent_turn(self) -> AsyncIterator[None]:
        try:
            async with asyncio.timeout(self.settings.max_task_seconds) as waiting, self._pool.turns.take(Share(0.0)):
                waiting.reschedule(None)
                yield
        except TimeoutError:
            raise ProblemError(503, "No worker became free in time. Try again shortly.", RETRY_SOON) from None
        except TaskFailed as reason:
            status = 500 if isinstance(reason, TaskFault) else 422
            raise ProblemError(status, f"This could not be computed: {reason}.") from None

    async def _require_key(self, id: str, key: str) -> None:
        if not await self.check_key(id, key):
            raise ProblemError(403, "This needs the delete key that was given out when the analysis was submitted.")

    async def _accept(
        self, options: Options, size: int, add: Callable[[], Awaitable[tuple[Ticket, Pending] | None]]
    ) -> Ticket:
        check_limits(options, self._limits)
        await self.check_room(size)
        self._being_stored.append(size)
        try:
            added = await add()
        except StoreFull:
            log.exception("An upload could not be stored")
            raise _no_room("The server's disk is full or failing") from None
        finally:
            self._being_stored.remove(size)
        if added is None:
            raise ProblemError(410, "The upload of this failed analysis is no longer kept. Upload the file again.")
        self._start(added[1])
        return added[0]

    def _start(self, pending: Pending) -> None:
        job = Job(pending, self._store, self._pool, self._limits)

        def forget(_: object) -> None:
            self._jobs.pop(pending.record.id, None)
            job.ended.set()

        task = asyncio.create_task(job.run())
        task.add_done_callback(forget)
        self._jobs[pending.record.id] = job, task

    async def _sweep(self) -> None:
        kept = (self.settings.expiry_days or float("inf")) * 24 * HOUR
        failed_kept = self.settings.failed_upload_hours * HOUR
        while True:
            with suppress(StoreFull):
                await self._store.expire(time.time() - kept, time.time() - failed_kept)
            await asyncio.sleep(min(SWEEP_SECONDS, kept, failed_kept))


def _no_room(cause: str) -> ProblemError:
    return ProblemError(507, f"{cause}. Delete analyses that you no longer need, or ask the host for more room.")


async def _cancel(tasks: list[asyncio.Task[None]]) -> None:
    for task in tasks:
        task.cancel()
    await asyncio.gather(*tasks, return_exceptions=True)
