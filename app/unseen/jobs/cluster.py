"""Workers on other machines, through a Dask scheduler. Importing this needs the `dask` extra.

Each task is given to one named worker. Dask then never moves it to another when that worker dies, its files can be
sent ahead of it, and it can be stopped.
"""

import asyncio
import logging
import pickle
import secrets
import time
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

import psutil
from distributed import Client, KilledWorker, Security

from unseen.jobs.logs import configure_logging
from unseen.jobs.worker import Task, WorkerLost, attempt, loss_after
from unseen.settings import Settings

T = TypeVar("T")

POLL_SECONDS = 0.5
CONNECT_SECONDS = 5
BLOCK_BYTES = 2**22

log = logging.getLogger(__name__)


class ClusterWorkers:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._client: Any = None
        self._workers: set[str] = set()
        self._busy: set[str] = set()
        # Workers that died or were stopped a moment ago. The scheduler may not have missed them yet.
        self._ended: set[str] = set()

    @property
    def capacity(self) -> int:
        return len(self._workers)

    async def keep(self, changed: Callable[[], None]) -> None:
        while True:
            try:
                await self._follow(changed)
            except Exception as error:
                log.warning("No answer from the scheduler (%s); trying again", type(error).__name__)
            await asyncio.sleep(POLL_SECONDS)

    async def _follow(self, changed: Callable[[], None]) -> None:
        settings, security = self._settings, None
        if settings.scheduler_ca_file:
            security = Security(  # type: ignore[no-untyped-call]
                require_encryption=True,
                tls_ca_file=str(settings.scheduler_ca_file),
                tls_client_cert=settings.scheduler_cert_file and str(settings.scheduler_cert_file),
                tls_client_key=settings.scheduler_key_file and str(settings.scheduler_key_file),
            )
        async with Client(  # type: ignore[no-untyped-call]
            settings.scheduler, security=security, timeout=CONNECT_SECONDS, asynchronous=True, set_as_default=False
        ) as client:
            self._client = client
            try:
                while True:
                    workers = set(await asyncio.wait_for(client.nthreads(), CONNECT_SECONDS))
                    if len(workers) != self.capacity:
                        log.info("Workers on the cluster: %d", len(workers))
                    self._workers = workers
                    changed()
                    await asyncio.sleep(POLL_SECONDS)
            finally:
                self._client, self._workers = None, set()

    async def run(self, task: Task, files: Sequence[Path]) -> bytes:
        # As bytes, the task is opaque to the scheduler, which would otherwise load the libraries that it names.
        pickled = pickle.dumps(task)
        while True:
            if idle := self._workers - self._busy - self._ended:
                worker = idle.pop()
                self._busy.add(worker)
                try:
                    if (reply := await self._run_on(self._client, worker, pickled, files)) is not None:
                        return reply
                finally:
                    self._busy.remove(worker)
            await asyncio.sleep(POLL_SECONDS)

    async def _run_on(self, client: Any, worker: str, task: bytes, files: Sequence[Path]) -> bytes | None:
        """None if the cluster dropped the task. Tasks return their errors, so that does not count against it."""
        future, began = None, time.monotonic()
        try:
            paths = [await self._while_there(client, worker, _send(client, worker, path)) for path in files]
            began = time.monotonic()
            future = client.submit(_attempt, task, paths, self._settings.max_task_seconds, workers=[worker], pure=False)
            return bytes(await self._while_there(client, worker, future))
        except (KilledWorker, WorkerLost):
            self._avoid(worker)
            raise loss_after(began, self._settings) from None
        except asyncio.CancelledError:
            # Dask cannot interrupt a task. The worker's nanny ends the process, and starts another.
            with suppress(Exception):
                await asyncio.wait_for(client.run(_end_worker, workers=[worker], nanny=True), CONNECT_SECONDS)
                self._avoid(worker)
            raise
        except FileNotFoundError:
            raise
        except Exception as error:
            log.warning("The cluster dropped a task (%s); sending it again", type(error).__name__)
            return None
        finally:
            if future:
                future.release()

    def _avoid(self, worker: str) -> None:
        """Not for ever, since its successor may have the same address."""
        self._ended.add(worker)
        asyncio.get_running_loop().call_later(CONNECT_SECONDS, self._ended.discard, worker)

    async def _while_there(self, client: Any, worker: str, coming: Awaitable[T]) -> T:
        """Dask itself would wait long for a worker that is gone, or for ever."""
        reply = asyncio.ensure_future(coming)
        try:
            while not (await asyncio.wait([reply], timeout=POLL_SECONDS))[0]:
                if client is not self._client:
                    raise ConnectionError
                if worker not in self._workers:
                    raise WorkerLost
            return reply.result()
        finally:
            reply.cancel()


async def _send(client: Any, worker: str, path: Path) -> Path:
    """Copy a file to the worker's disk, a block at a time."""
    name = secrets.token_hex(16)
    with path.open("rb") as file:
        while True:
            block = await asyncio.to_thread(file.read, BLOCK_BYTES)
            copies = await client.run(_append, name, block, workers=[worker])
            if len(block) < BLOCK_BYTES:
                return Path(copies[worker])


def _append(name: str, block: bytes, dask_worker: Any) -> str:
    """In the worker's own folder, which Dask removes when the worker ends or its successor starts."""
    folder = Path(dask_worker.local_directory, "unseen")
    folder.mkdir(mode=0o700, exist_ok=True)
    with (folder / name).open("ab") as file:
        file.write(block)
    return str(folder / name)


def _attempt(task: bytes, files: list[Path], seconds: float) -> bytes:
    configure_logging()
    try:
        return attempt(lambda: pickle.loads(task)(*files), seconds)
    finally:
        for path in files:
            path.unlink(missing_ok=True)


def _end_worker(dask_worker: Any) -> None:
    psutil.Process(dask_worker.pid).kill()
