"""Worker processes on this machine.

Each has a pipe of its own, so a death costs one task and the blame is certain. In the standard library's pool the
workers share queues: one death fails every task in it, and a death in the middle of a reply hangs it.
"""

import asyncio
import logging
import os
import pickle
import sys
from asyncio.subprocess import PIPE, Process
from collections.abc import Callable
from contextlib import suppress
from types import SimpleNamespace

from unseen.jobs.worker import REPLY_LENGTH, Task, WorkerLost

COMMAND = (sys.executable, "-P", "-c", "from unseen.jobs.worker import main; main()")
ONE_THREAD = dict.fromkeys(
    ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"), "1"
)
CHUNK_BYTES = 2**20
WARM_UP_SECONDS = 600
RESTART_PAUSE_SECONDS = 1

log = logging.getLogger(__name__)


class LocalWorkers:
    """`size` warm workers, and a spare for short tasks while all of those are held by long ones."""

    def __init__(self, size: int, warm_up: Task) -> None:
        self._size = size
        self._warm_up = warm_up
        self._ready: set[Process] = set()
        self._idle: asyncio.LifoQueue[Process] = asyncio.LifoQueue()
        self._first_ready = asyncio.Event()

    @property
    def capacity(self) -> int:
        return min(len(self._ready), self._size)

    async def keep(self, changed: Callable[[], None]) -> None:
        async with asyncio.TaskGroup() as group:
            for _ in range(self._size):
                group.create_task(self._keep_one(changed))
            # Starting the spare with the others would delay the first answer.
            await self._first_ready.wait()
            group.create_task(self._keep_one(changed))

    async def run(self, task: Task, seconds: float) -> bytes:
        while (process := await self._idle.get()) not in self._ready:
            pass
        try:
            reply = await _exchange(process, task, seconds)
        except BaseException:
            self._ready.discard(process)
            _kill(process)
            raise
        self._idle.put_nowait(process)
        return reply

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
            self._ready.discard(process)
            _kill(process)
            await process.communicate()


async def _exchange(process: Process, task: Task, seconds: float) -> bytes:
    assert process.stdin and process.stdout
    # Pickle hands a large upload to `write` as it is, so it is never copied whole.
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


def _kill(process: Process) -> None:
    with suppress(ProcessLookupError):
        process.kill()
