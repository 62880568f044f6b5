"""Workers on other machines, through a Dask scheduler. Importing this needs the `dask` extra."""

import asyncio
import logging
import pickle
from collections.abc import Callable

from distributed import Client, KilledWorker, Security

from unseen.jobs.worker import Task, WorkerLost, attempt_pickled
from unseen.settings import Settings

POLL_SECONDS = 0.5
CONNECT_SECONDS = 5

log = logging.getLogger(__name__)


class ClusterWorkers:
    def __init__(self, settings: Settings) -> None:
        self.capacity = 0
        self._address = settings.scheduler
        self._client: Client | None = None
        self._security = None
        if settings.scheduler_ca_file:
            self._security = Security(  # type: ignore[no-untyped-call]
                require_encryption=True,
                tls_ca_file=str(settings.scheduler_ca_file),
                tls_client_cert=settings.scheduler_cert_file and str(settings.scheduler_cert_file),
                tls_client_key=settings.scheduler_key_file and str(settings.scheduler_key_file),
            )

    async def keep(self, changed: Callable[[], None]) -> None:
        while True:
            try:
                await self._follow(changed)
            except Exception as error:
                log.warning("No answer from the scheduler (%s); trying again", type(error).__name__)
            await asyncio.sleep(POLL_SECONDS)

    async def _follow(self, changed: Callable[[], None]) -> None:
        async with Client(  # type: ignore[no-untyped-call]
            self._address, security=self._security, timeout=CONNECT_SECONDS, asynchronous=True, set_as_default=False
        ) as client:
            self._client = client
            try:
                while True:
                    workers = len(await asyncio.wait_for(client.nthreads(), CONNECT_SECONDS))
                    if workers != self.capacity:
                        log.info("Workers on the cluster: %d", workers)
                    self.capacity = workers
                    changed()
                    await asyncio.sleep(POLL_SECONDS)
            finally:
                self._client, self.capacity = None, 0

    async def run(self, task: Task, seconds: float) -> bytes:
        # As bytes, the task is opaque to the scheduler, which would otherwise load the libraries that it names.
        pickled = pickle.dumps(task)
        while True:
            if self._client and self._client.status == "running":
                future = self._client.submit(attempt_pickled, pickled, seconds, pure=False)
                try:
                    return bytes(await future)
                except KilledWorker:
                    raise WorkerLost from None
                except Exception as error:
                    # Tasks return their errors, so this is the cluster's, and does not count against the task.
                    log.warning("The cluster dropped a task (%s); sending it again", type(error).__name__)
                finally:
                    future.release()  # type: ignore[no-untyped-call]
            await asyncio.sleep(POLL_SECONDS)
