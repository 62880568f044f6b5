"""Tasks run to an answer or a reason, here or on a cluster."""

import asyncio
import pickle
import time
from collections.abc import Callable
from contextlib import AbstractAsyncContextManager, nullcontext
from typing import Protocol, TypeVar, cast

from unseen.errors import InputError
from unseen.jobs.local import LocalWorkers
from unseen.jobs.turns import Turns
from unseen.jobs.worker import Task, TaskFailed, WorkerLost
from unseen.limits import MEGABYTE
from unseen.settings import Settings

T = TypeVar("T")

# Enough that a task is not blamed for workers killed from outside.
ATTEMPTS = 5
# Workers killed together die a moment apart. Without a pause, a task could spend its attempts on the dying.
RETRY_PAUSE_SECONDS = 0.1
# A cancelled task may run on this long, which is cheaper than replacing its worker.
GRACE_SECONDS = 1.0
LARGE_UPLOAD_BYTES = 20 * MEGABYTE


class Workers(Protocol):
    @property
    def capacity(self) -> int:
        """Tasks that can run at once. Zero while the pool is dead."""

    async def keep(self, changed: Callable[[], None]) -> None:
        """Keep workers available until cancelled, calling `changed` when the capacity may have grown."""

    async def run(self, task: Task, seconds: float) -> bytes:
        """What `attempt` returns on some worker. Raises WorkerLost."""


class Pool:
    def __init__(self, settings: Settings, warm_up: Task) -> None:
        self._settings = settings
        self.workers: Workers
        if settings.scheduler:
            from unseen.jobs.cluster import ClusterWorkers

            self.workers = ClusterWorkers(settings)
        else:
            self.workers = LocalWorkers(settings.workers, warm_up)
        self.turns = Turns(lambda: self.workers.capacity, has_spare=not settings.scheduler)
        self._large_upload = asyncio.Lock()

    async def keep(self) -> None:
        await self.workers.keep(self.turns.grant)

    def room_for(self, upload_bytes: int) -> AbstractAsyncContextManager[None]:
        """Reading takes several times an upload's size in memory, so large ones are read one at a time."""
        return self._large_upload if upload_bytes > LARGE_UPLOAD_BYTES else nullcontext()

    async def run(self, task: Callable[[], T]) -> T:
        """The task's value; call this during a turn. Raises InputError as the task did, or TaskFailed."""
        for _ in range(ATTEMPTS):
            try:
                value = pickle.loads(await self._attempt(task))
            except WorkerLost:
                await asyncio.sleep(RETRY_PAUSE_SECONDS)
                continue
            if isinstance(value, InputError | TaskFailed):
                raise value
            return cast(T, value)
        raise TaskFailed(f"it stopped its worker {ATTEMPTS} times, most likely by running out of memory")

    async def _attempt(self, task: Task) -> bytes:
        seconds = self._settings.max_task_seconds
        began = time.monotonic()
        running = asyncio.create_task(self.workers.run(task, seconds))
        try:
            return await asyncio.shield(running)
        except WorkerLost:
            if time.monotonic() - began < seconds:
                raise
            raise TaskFailed(f"it ran past this server's limit ({self._settings.cite('max_task_seconds')})") from None
        except asyncio.CancelledError:
            await asyncio.wait([running], timeout=GRACE_SECONDS)
            running.cancel()
            await asyncio.gather(running, return_exceptions=True)
            raise
