"""What the API and the pages ask of the store and the pool. Refusals are InputError or ProblemError."""

import asyncio
import io
import logging
import time
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import ExitStack, asynccontextmanager, nullcontext, suppress
from dataclasses import replace
from functools import partial
from typing import Any

from unseen.analysis.options import check_limits, parse_options
from unseen.jobs import tasks
from unseen.jobs.fair_queue import Usage
from unseen.jobs.job import LARGE_UPLOAD_BYTES, Job
from unseen.jobs.pool import Pool, cancel
from unseen.jobs.problems import RETRY_SOON, Problem, ProblemError
from unseen.jobs.records import Keys, Origin, Record, Submission, Ticket, Upload, fits
from unseen.jobs.results import Results
from unseen.jobs.store import Store, StoreFull
from unseen.limits import MEGABYTE
from unseen.readers.metadata import NO_SHEET
from unseen.report import views
from unseen.settings import Settings

SWEEP_SECONDS = 60.0
HOUR = 3600
NO_KEYS = Keys()
# JSON up to this size takes a few milliseconds to parse.
INLINE_JSON_BYTES = 100_000
NEEDS_KEY = "This needs the delete key that was given out with the analysis. A script sends it as X-Delete-Key."
REASON_WITHHELD = "The reason may quote the upload, so it is given only to the uploader's browser, or with the key."

log = logging.getLogger(__name__)


class Service:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self._store = Store(settings.data_dir)
        self.pool = Pool(settings, tasks.warm_up)
        self.results = Results(self._store, self.pool)
        self._jobs: dict[str, Job] = {}
        self._being_stored: list[int] = []
        self._stopping = False

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        """Start the workers and resume unfinished analyses. What is unfinished at the end stays in the store."""
        keeping = self.pool.keep(), self._sweep(), self.results.save_when_there_is_room()
        keepers = [asyncio.create_task(each) for each in keeping]
        try:
            for record in await self._store.unfinished():
                self._start(record)
            log.info("Analyses resumed: %d", len(self._jobs))
            yield
        finally:
            await cancel([*(job.task for job in self._jobs.values()), *self.results.opening.values()])
            await cancel(keepers)
            self._store.close()

    def stop_waiting(self) -> None:
        """The server is stopping: let every waiting client have its id now."""
        self._stopping = True
        for job in self._jobs.values():
            job.ended.set()

    # Starting an analysis

    async def check_room(self, upload_bytes: int) -> None:
        used, free = await self._store.space()
        settings = self.settings
        if len(self._jobs) + len(self._being_stored) >= settings.max_queued_analyses:
            detail = f"The queue is full ({settings.cite('max_queued_analyses')}). Try again shortly."
            raise ProblemError(503, detail, RETRY_SOON)
        coming = upload_bytes + sum(self._being_stored)
        if used + coming > settings.max_disk_mb * MEGABYTE:
            raise _no_room(f"The store has reached its limit ({settings.cite('max_disk_mb')})")
        if free - coming < settings.min_free_disk_mb * MEGABYTE:
            raise _no_room(f"The server's disk is nearly full ({settings.cite('min_free_disk_mb')})")

    async def read_request(self, body: Upload, with_data: bool) -> tuple[dict[str, Any], list[Upload]]:
        """The options of a JSON request, and its metadata as a file."""
        if body.size > self.settings.max_loaded_mb * MEGABYTE:
            limit = self.settings.cite("max_loaded_mb")
            raise ProblemError(
                413, f"The JSON is larger than this server's limit ({limit}). Upload a CSV file instead."
            )
        read = partial(tasks.read_request, self.settings.limits(), with_data)
        if body.size <= INLINE_JSON_BYTES:
            body.file.seek(0)
            options, metadata = read(body.file.read())
        else:
            one_at_a_time = self.pool.large_reading if body.size > LARGE_UPLOAD_BYTES else nullcontext()
            async with one_at_a_time, self.pool.slot_for_request(Usage()), self._store.lend(body) as path:
                options, metadata = await self.pool.run(read, [path])
        return options, [Upload(io.BytesIO(metadata), kind="request", role="metadata")] if metadata else []

    async def rerun(self, id: str, keys: Keys, changes: Mapping[str, Any], uploads: Sequence[Upload] = ()) -> Ticket:
        """A new analysis of the same upload, to which `uploads` add metadata or a taxonomy.

        A change to None puts that option back to its default, or drops the metadata or the taxonomy.
        """
        record = await self.get(id, keys, only_owner=True)
        added, dropped = {upload.role for upload in uploads}, {name for name in changes if changes[name] is None}
        if "metadata" in added | dropped:
            # Without this, a sheet that came with the counts would be joined again.
            changes = {"metadata_key": None, "metadata_sheet": None if "metadata" in added else NO_SHEET, **changes}
        options = parse_options({**record.options.model_dump(exclude_unset=True), **changes})
        kept = ({"metadata", "taxonomy"} - added - dropped) | {"data"}
        return await self.submit(Submission(options, uploads, keys.browser, id, kept))

    async def analyse_alone(self, id: str, sample_key: str, keys: Keys, changes: Mapping[str, Any]) -> Ticket:
        """One sample in full. This needs no key: it starts from the frequency table, which the link already shows."""
        record = await self.results.current(await self.get(id, keys))
        source, name, options = await self.results.of_page(record, sample_key, "", views.input_of_sample)
        origin = Origin(id, sample_key, name, record.origin.filename if record.origin else record.filename)
        chosen, by_guest = parse_options({**options, **changes}), not record.for_owner
        return await self.submit(Submission(chosen, [Upload.of(source)], keys.browser, id, (), origin, by_guest))

    async def submit(self, submission: Submission) -> Ticket:
        """Once this returns, the analysis is on disk and will finish or fail with a reason.

        When one browser sends the same again at once, as a double click does, it gets the same id.
        """
        with ExitStack() as cleanup:
            size = sum(upload.size for upload in submission.uploads)
            for upload in submission.uploads:
                cleanup.enter_context(upload.file)
            check_limits(submission.options, self.settings)
            await self.check_room(size)
            self._being_stored.append(size)
            cleanup.callback(self._being_stored.remove, size)
            try:
                ticket, record = await self._store.add(submission)
            except StoreFull:
                log.exception("An upload could not be stored")
                raise _no_room("The server's disk is full or failing") from None
        if record:
            self._start(record)
        return ticket

    def _start(self, record: Record) -> None:
        job = self._jobs[record.id] = Job(record, self._store, self.results, self.pool)
        job.task.add_done_callback(lambda _: self._jobs.pop(record.id, None))
        job.task.add_done_callback(lambda _: job.ended.set())

    # Reading one

    async def get(self, id: str, keys: Keys = NO_KEYS, only_owner: bool = False) -> Record:
        """As someone with these keys may see it. One that a browser holds by its own key joins that browser's list."""
        record = self._jobs[id].record if id in self._jobs else await self.results.get(id)
        by_own_key = fits(keys.analysis, record.key_hash)
        if by_own_key and keys.browser and not record.browser_hash:
            await self._store.adopt(id, keys.browser)
        if by_own_key or fits(keys.browser, record.browser_hash):
            return replace(record, for_owner=True)
        if only_owner or (keys.analysis and not keys.browser):
            raise ProblemError(403, NEEDS_KEY)
        problem = record.problem and Problem.of(record.problem.status, REASON_WITHHELD)
        # That id would open the whole study to someone who was given one sample of it.
        return replace(record, problem=problem, origin=record.origin and record.origin._replace(id=""))

    async def wait(self, id: str, seconds: float, keys: Keys = NO_KEYS) -> Record:
        """The record as soon as the analysis ends, or as it stands after this long."""
        if id in self._jobs and not self._stopping:
            with suppress(TimeoutError):
                await asyncio.wait_for(self._jobs[id].ended.wait(), seconds)
        return await self.get(id, keys)

    async def analyses_of(self, browser: str) -> list[list[Record]]:
        """One list an upload. The newest come first."""
        families: dict[int, list[Record]] = {}
        for record in await self._store.of_browser(browser):
            job = self._jobs.get(record.id)
            families.setdefault(record.family, []).append(job.record if job else record)
        return list(families.values())

    # Erasing

    async def erase(self, id: str, keys: Keys, with_family: bool = False) -> None:
        """One analysis, whose upload goes with the last that reads it; or the upload and all that was made from it."""
        try:
            await self.get(id, keys, only_owner=True)
        except ProblemError as error:
            # A family that is gone, as after a double click, is no error. Its erasure may still have to be waited for.
            if not (with_family and error.status == 404):
                raise
        try:
            erased = await self._store.delete(id, with_family)
        except StoreFull:
            detail = "The upload is erased, but the disk takes no writes, so the result is not. Tell the host."
            raise ProblemError(507, detail) from None
        for gone in erased:
            self.results.forget(gone)
            if gone in self._jobs:
                self._jobs.pop(gone).task.cancel()

    async def _sweep(self) -> None:
        kept = (self.settings.expiry_days or float("inf")) * 24 * HOUR
        failed_kept = self.settings.failed_upload_hours * HOUR
        while True:
            with suppress(StoreFull):
                await self._store.expire(time.time() - kept, time.time() - failed_kept)
            await asyncio.sleep(min(SWEEP_SECONDS, kept, failed_kept))


def _no_room(cause: str) -> ProblemError:
    return ProblemError(507, f"{cause}. Delete analyses that you no longer need, or ask the host for more room.")
