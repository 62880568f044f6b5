"""Tasks run to an answer or a reason, here or on a cluster."""

import asyncio
import pickle
from collections.abc import AsyncIterator, Callable, Collection, Sequence
from contextlib import asynccontextmanager
from functools import partial
from pathlib import Path
from typing import Any, Protocol, TypeVar, cast

from unseen.errors import InputError
from unseen.jobs.fair_queue import FairQueue, Usage
from unseen.jobs.local import LocalWorkers
from unseen.jobs.problems import RETRY_SOON, ProblemError
from unseen.jobs.worker import Task, TaskFailed, TaskFault, WorkerLost
from unseen.settings import Settings

T = TypeVar("T")

# Enough that a task is not blamed for workers killed from outside.
ATTEMPTS = 5
# Workers killed together die a moment apart. Without a pause, a task could spend its attempts on the dying.
RETRY_PAUSE_SECONDS = 0.1
# A cancelled task may run on this long, which is cheaper than replacing its worker.
GRACE_SECONDS = 1.0


class Workers(Protocol):
    @property
    def capacity(self) -> int:
        """Tasks that can run at once. Zero while the pool is dead."""

    async def keep(self, changed: Callable[[], None]) -> None:
        """Keep workers available until cancelled, calling `changed` when the capacity may have grown."""

    async def run(self, task: Task, files: Sequence[Path]) -> bytes:
        """What `attempt` returns on some worker. Cancelling stops the task. Raises WorkerLost or TaskFailed."""


class Pool:
    def __init__(self, settings: Settings, warm_up: Task) -> None:
        self.settings = settings
        self.workers: Workers
        if settings.scheduler:
            from unseen.jobs.cluster import ClusterWorkers

            self.workers = ClusterWorkers(settings)
        else:
            self.workers = LocalWorkers(settings, warm_up)
        self.queue = FairQueue(lambda: self.workers.capacity, has_spare=not settings.scheduler)
        # These take several times their size in memory, so there is one of each at a time.
        self.large_reading = asyncio.Lock()
        self.large_analysis = asyncio.Lock()
        self.large_result = asyncio.Lock()

    async def keep(self) -> None:
        await self.workers.keep(self.queue.grant)

    async def call(self, function: Callable[..., T], *args: object) -> T:
        """Run a short, pure, importable function, from the pages' share of the workers."""
        async with self.slot_for_request(Usage(is_page=True)):
            return await self.run(partial(function, *args))

    @asynccontextmanager
    async def slot_for_request(self, usage: Usage) -> AsyncIterator[None]:
        """A worker for someone who waits for a reply, with the reasons for having none as ProblemError."""
        try:
            async with asyncio.timeout(self.settings.max_task_seconds) as waiting, self.queue.slot(usage):
                waiting.reschedule(None)
                yield
        except TimeoutError:
            raise ProblemError(503, "No worker became free in time. Try again shortly.", RETRY_SOON) from None
        except TaskFailed as reason:
            status = 500 if isinstance(reason, TaskFault) else 422
            raise ProblemError(status, f"This could not be computed: {reason}.") from None

    async def run(self, task: Callable[..., T], files: Sequence[Path] = ()) -> T:
        """The task's value; call this within a slot. Raises InputError as the task did, or TaskFailed.

        The task is called with a path for each of the files, which its worker can open.
        """
        for _ in range(ATTEMPTS):
            try:
                value = pickle.loads(await self._attempt(task, files))
            except WorkerLost:
                await asyncio.sleep(RETRY_PAUSE_SECONDS)
                continue
            if isinstance(value, InputError | TaskFailed):
                raise value
            return cast(T, value)
        raise TaskFailed(f"it stopped its worker {ATTEMPTS} times, most likely by running out of memory")

    async def _attempt(self, task: Task, files: Sequence[Path]) -> bytes:
        running = asyncio.create_task(self.workers.run(task, files))
        try:
            return await asyncio.shield(running)
        except asyncio.CancelledError:
            try:
                await asyncio.wait([running], timeout=GRACE_SECONDS)
            finally:
                await cancel([running])
            raise


async def cancel(running: Collection[asyncio.Task[Any]]) -> None:
    """Returns when they have ended."""
    for task in running:
        task.cancel()
    await asyncio.gather(*running, return_exceptions=True)
