"""Worker processes on this machine.

Each has a pipe of its own, so a death costs one task and the blame is certain. In the standard library's pool the
workers share queues: one death fails every task in it, and a death in the middle of a reply hangs it.
"""

import asyncio
import logging
import os
import pickle
import sys
import time
from asyncio.subprocess import PIPE, Process
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from types import SimpleNamespace

import psutil

from unseen.jobs.worker import REPLY_LENGTH, Task, WorkerLost, loss_after, over_limit
from unseen.limits import MEGABYTE
from unseen.settings import Settings

COMMAND = (sys.executable, "-P", "-c", "from unseen.jobs.worker import main; main()")
ONE_THREAD = dict.fromkeys(
    ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"), "1"
)
CHUNK_BYTES = 2**20
WARM_UP_SECONDS = 600
RESTART_PAUSE_SECONDS = 1
WATCH_SECONDS = 0.03
# That reads every process of the machine.
LIST_CHILDREN_SECONDS = 0.5
# The rest of the memory limit is for what a task takes between two looks.
SHARE_OF_MEMORY = 0.92
# A new worker holds less than this. An idle one that holds more is replaced when memory is short.
WARM_WORKER_BYTES = 120 * MEGABYTE
# One that holds this much after its task is always replaced.
LARGE_WORKER_BYTES = 300 * MEGABYTE

log = logging.getLogger(__name__)


@dataclass(eq=False)
class _Run:
    ended: asyncio.Event = field(default_factory=asyncio.Event)
    # Set when it is stopped for want of memory: because it needs too much, or to let a larger task finish first.
    too_large: bool = False
    gives_way_to: "_Run | None" = None
    # The processes that it has started, such as the browser that draws an image, and when they were last listed.
    children: list[int] = field(default_factory=list)
    listed: float = field(default_factory=time.monotonic)

    def children_bytes(self, worker: int) -> int:
        if time.monotonic() > self.listed + LIST_CHILDREN_SECONDS:
            with suppress(psutil.NoSuchProcess):
                self.children = [child.pid for child in psutil.Process(worker).children(recursive=True)]
            self.listed = time.monotonic()
        return sum(map(_memory, self.children))


class LocalWorkers:
    """Warm workers, and a spare for short tasks while all of those are held by long ones."""

    def __init__(self, settings: Settings, warm_up: Task) -> None:
        self._settings = settings
        self._warm_up = warm_up
        self._ready: set[Process] = set()
        self._idle: asyncio.LifoQueue[Process] = asyncio.LifoQueue()
        self._first_ready = asyncio.Event()
        self._runs: dict[Process, _Run] = {}
        self._busy = asyncio.Event()

    @property
    def capacity(self) -> int:
        return min(len(self._ready), self._settings.workers)

    async def keep(self, changed: Callable[[], None]) -> None:
        async with asyncio.TaskGroup() as group:
            group.create_task(self._watch_memory())
            for _ in range(self._settings.workers):
                group.create_task(self._keep_one(changed))
            # Starting the spare with the others would delay the first answer.
            await self._first_ready.wait()
            group.create_task(self._keep_one(changed))

    async def run(self, task: Task, files: Sequence[Path]) -> bytes:
        while True:
            while (process := await self._idle.get()) not in self._ready:
                pass
            run, began = _Run(), time.monotonic()
            try:
                return await self._run_on(process, run, partial(task, *files))
            except WorkerLost:
                if run.too_large:
                    log.warning("A task was stopped at the limit on memory")
                    raise over_limit(self._settings, "max_memory_mb") from None
                if run.gives_way_to is None:
                    raise loss_after(began, self._settings) from None
            await run.gives_way_to.ended.wait()

    async def _run_on(self, process: Process, run: _Run, task: Task) -> bytes:
        self._runs[process] = run
        self._busy.set()
        try:
            reply = await _exchange(process, task, self._settings.max_task_seconds)
        except BaseException:
            self._retire(process)
            raise
        finally:
            del self._runs[process]
            run.ended.set()
        if _memory(process.pid) > LARGE_WORKER_BYTES:
            log.info("Ending worker %d, to give its memory back", process.pid)
            self._retire(process)
        else:
            self._idle.put_nowait(process)
        return reply

    def _retire(self, process: Process) -> None:
        self._ready.discard(process)
        with suppress(ProcessLookupError):
            process.kill()

    async def _watch_memory(self) -> None:
        """No limit on inputs foresees every way to fill memory, so the total itself is held to its limit."""
        while await self._busy.wait():
            await asyncio.sleep(WATCH_SECONDS)
            sizes = {process: _memory(process.pid) for process in self._ready}
            for process in self._runs.keys() & sizes.keys():
                sizes[process] += self._runs[process].children_bytes(process.pid)
            if not self._runs:
                self._busy.clear()
            elif sum(sizes.values()) + _memory(os.getpid()) > SHARE_OF_MEMORY * self._settings.max_memory_mb * MEGABYTE:
                self._free_memory(sizes)

    def _free_memory(self, sizes: dict[Process, int]) -> None:
        """End the worker whose loss costs least."""
        large = [process for process in self._runs if sizes.get(process, 0) > LARGE_WORKER_BYTES]
        large.sort(key=sizes.__getitem__, reverse=True)
        if idle := [each for each, size in sizes.items() if each not in self._runs and size > WARM_WORKER_BYTES]:
            self._retire(idle[0])
        elif len(large) > 1:
            self._runs[large[1]].gives_way_to = self._runs[large[0]]
            self._retire(large[1])
        elif large:
            self._runs[large[0]].too_large = True
            self._retire(large[0])

    async def _keep_one(self, changed: Callable[[], None]) -> None:
        while True:
            try:
                await self._live(changed)
            except (OSError, WorkerLost):
                log.exception("A worker could not start")
                await asyncio.sleep(RESTART_PAUSE_SECONDS)

    async def _live(self, changed: Callable[[], None]) -> None:
        environment = {name: value for name, value in os.environ.items() if not name.startswith("UNSEEN_")}
        # In a session of its own, a worker does not hear the Ctrl-C that is meant for the server.
        process = await asyncio.create_subprocess_exec(
            *COMMAND, stdin=PIPE, stdout=PIPE, env=environment | ONE_THREAD, limit=CHUNK_BYTES, start_new_session=True
        )
        try:
            await _exchange(process, self._warm_up, WARM_UP_SECONDS)
            log.info("Worker %d is ready", process.pid)
            self._ready.add(process)
            self._idle.put_nowait(process)
            self._first_ready.set()
            changed()
            log.warning("Worker %d ended with code %d; starting another", process.pid, await process.wait())
        finally:
            self._retire(process)
            await process.communicate()


async def _exchange(process: Process, task: Task, seconds: float) -> bytes:
    assert process.stdin and process.stdout
    # Pickle hands large bytes to `write` as they are, so they are never copied whole.
    pieces: list[bytes] = []
    pickle.dump((task, seconds), SimpleNamespace(write=pieces.append))
    try:
        for piece in pieces:
            for start in range(0, len(piece), CHUNK_BYTES):
                process.stdin.write(memoryview(piece)[start : start + CHUNK_BYTES])
                await process.stdin.drain()
        (length,) = REPLY_LENGTH.unpack(await process.stdout.readexactly(REPLY_LENGTH.size))
        return await process.stdout.readexactly(length)
    except (ConnectionError, asyncio.IncompleteReadError):
        raise WorkerLost from None


def _memory(pid: int) -> int:
    """Bytes that the system could not take back: that is, without mapped files, where it tells them apart."""
    try:
        info = psutil.Process(pid).memory_info()
    except psutil.NoSuchProcess:
        return 0
    return int(info.rss - getattr(info, "shared", 0))
