"""One analysis on its way from a stored upload to a stored result."""

import asyncio
import logging
import time
from contextlib import AsyncExitStack, nullcontext
from dataclasses import replace
from functools import partial

from unseen.analysis.pipeline import Failure
from unseen.errors import InputError
from unseen.jobs import parts, tasks
from unseen.jobs.fair_queue import Usage
from unseen.jobs.pool import Pool
from unseen.jobs.problems import UPLOAD_GONE, Problem
from unseen.jobs.records import Progress, Record
from unseen.jobs.results import Results
from unseen.jobs.store import Store
from unseen.jobs.worker import TaskFailed
from unseen.limits import MEGABYTE

# An analysis that was running at this many crashes of the server may be their cause.
MOST_STARTS = 10
LARGE_UPLOAD_BYTES = 20 * MEGABYTE
# Of its tasks, which the web process holds until they have run.
LARGE_ANALYSIS_BYTES = 20 * MEGABYTE

log = logging.getLogger(__name__)


class Job:
    def __init__(self, record: Record, store: Store, results: Results, pool: Pool) -> None:
        self.record = record
        self.ended = asyncio.Event()
        self._store = store
        self._results = results
        self._pool = pool
        self._usage = Usage()
        self._preview: dict[str, bytes] = {}
        self.task = asyncio.create_task(self._run())

    async def _run(self) -> None:
        """`record` shows no end: whoever sees one must find the result, so it is read from where that is saved."""
        try:
            split, problem = await self._compute(), None
        except InputError as error:
            self._preview |= parts.pack_preview(error.preview)
            problem = Problem.of_input(error)
        except FileNotFoundError:
            problem = Problem.of(410, UPLOAD_GONE)
        except TaskFailed as reason:
            problem = Problem.of(422, f"The input could not be analysed: {reason}. Try a smaller or plainer file.")
        except Exception:
            log.exception("Analysis %d met a fault", self.record.number)
            problem = Problem.of(500, "The analysis met a fault in Unseen, which has been logged. Submit it again.")
        if problem:
            await self._results.save(replace(self.record, status="failed", problem=problem), self._preview)
        else:
            await self._results.save_result(self.record, split, self._preview)
        seconds = time.monotonic() - self._usage.arrived
        log.info("Analysis %d %s after %.2f s", self.record.number, "failed" if problem else "done", seconds)

    async def _compute(self) -> tasks.Split:
        if self.record.starts >= MOST_STARTS:
            raise TaskFailed(f"the server stopped {MOST_STARTS} times while it was running")
        async with AsyncExitStack() as held:
            draft, waiting, self._preview = await self._read()
            if len(draft) + sum(map(len, waiting)) > LARGE_ANALYSIS_BYTES:
                if self._pool.large_analysis.locked():
                    # Reading twice is better than a queue of large analyses that all hold their memory.
                    draft, waiting = b"", []
                await held.enter_async_context(self._pool.large_analysis)
                if not draft:
                    draft, waiting, _ = await self._read()
            self._advance(added=len(waiting) + 1)
            async with asyncio.TaskGroup() as group:
                for index in range(len(waiting)):
                    group.create_task(self._replace_by_outcome(waiting, index))
            async with self._pool.queue.slot(self._usage):
                split = await self._pool.run(partial(tasks.finish, draft, waiting))
        self._advance()
        return split

    async def _read(self) -> tasks.Prepared:
        record = self.record
        is_large = sum(file.size for file in record.files) > LARGE_UPLOAD_BYTES
        async with self._pool.large_reading if is_large else nullcontext(), self._pool.queue.slot(self._usage):
            if record.status == "queued":
                self.record = replace(record, status="running")
                await self._store.count_start(record.id)
            paths = [(self._store.folder.uploads / file.name).resolve(strict=True) for file in record.files]
            task = partial(tasks.read, record.files, record.origin, record.options, self._pool.settings.limits())
            return await self._pool.run(task, paths)

    async def _replace_by_outcome(self, work: list[bytes], index: int) -> None:
        async with self._pool.queue.slot(self._usage):
            try:
                work[index] = await self._pool.run(partial(tasks.compute, work[index]))
            except TaskFailed as reason:
                log.warning("A task of analysis %d failed: %s", self.record.number, reason)
                work[index] = tasks.packed(Failure(str(reason)))
        self._advance()

    def _advance(self, added: int = 0) -> None:
        now = self.record.progress
        self.record = replace(self.record, progress=Progress(done=now.done + 1, total=now.total + added))
