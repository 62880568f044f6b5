"""Real worker processes, given tasks from the standard library."""

import asyncio
import filecmp
import os
import re
import signal
import subprocess
from contextlib import asynccontextmanager
from functools import partial
from pathlib import Path

import psutil
import pytest

from harness.servers import Cluster, is_running
from unseen.analysis.options import parse_options
from unseen.errors import InputError
from unseen.jobs import local
from unseen.jobs.fair_queue import Usage
from unseen.jobs.pool import ATTEMPTS, Pool
from unseen.jobs.worker import TaskFailed, TaskFault
from unseen.settings import Settings

pytestmark = pytest.mark.anyio


@asynccontextmanager
async def started(warm_up=int, **settings):
    pool = Pool(Settings(**{"workers": 1} | settings), warm_up)
    keeper = asyncio.create_task(pool.keep())
    try:
        yield pool
    finally:
        keeper.cancel()
        await asyncio.gather(keeper, return_exceptions=True)


async def run(pool, function, *args, usage=None):
    async with pool.queue.slot(usage or Usage()):
        return await pool.run(partial(function, *args))


async def holder_of(pool, tmp_path):
    """Start a task that never ends by itself, and return it with its worker."""
    note = tmp_path / "pid"
    code = f"import os, time; open({str(note)!r}, 'w').write(str(os.getpid())); time.sleep(600)"
    task = asyncio.create_task(run(pool, exec, code))
    while not (note.exists() and note.read_text()):
        await asyncio.sleep(0.01)
    return task, psutil.Process(int(note.read_text()))


async def test_workers_have_one_thread_no_secret_and_no_port(monkeypatch):
    monkeypatch.setenv("UNSEEN_TOKEN", "secret")
    monkeypatch.setenv("OPENBLAS_NUM_THREADS", "8")
    async with started() as pool:
        assert await run(pool, os.getenv, "OPENBLAS_NUM_THREADS") == "1"
        assert await run(pool, os.getenv, "UNSEEN_TOKEN") is None
        worker = psutil.Process(await run(pool, os.getpid))
        assert worker.net_connections("inet") == []
    assert not is_running(worker)


async def test_large_values_and_printing_do_not_disturb_the_pipe():
    content = os.urandom(5_000_001)
    async with started() as pool:
        await run(pool, os.write, 1, b"noise\n")
        assert await run(pool, bytes, content) == content


async def test_errors_come_back_as_refusals_or_reasons_and_are_logged_without_their_text(capfd):
    async with started() as pool:
        with pytest.raises(InputError, match="seed"):
            await run(pool, parse_options, {"seed": -1})
        with pytest.raises(TaskFailed, match="more memory"):
            await run(pool, bytes, 2**60)
        with pytest.raises(TaskFault):
            await run(pool, int, "a private label")
    logged = capfd.readouterr().err
    assert "ValueError" in logged
    assert "private" not in logged


async def test_a_task_that_kills_its_worker_fails_alone_after_a_few_attempts(tmp_path):
    tally = tmp_path / "tally"
    killer = f"import os; print(end='x', file=open({str(tally)!r}, 'a'), flush=True); os._exit(9)"
    async with started(workers=2) as pool:
        first, second = await asyncio.gather(
            run(pool, exec, killer), run(pool, subprocess.call, ["sleep", "0.3"]), return_exceptions=True
        )
        assert isinstance(first, TaskFailed)
        assert second == 0
        assert await run(pool, abs, -3) == 3
    assert tally.read_text() == "x" * ATTEMPTS


async def test_a_task_whose_worker_is_killed_from_outside_runs_again(tmp_path):
    once = f"not __import__('os').path.exists({str(tmp_path / 'm')!r}) and open({str(tmp_path / 'm')!r}, 'w')"
    async with started() as pool:
        assert await run(pool, eval, f"{once} and __import__('signal').raise_signal({signal.SIGKILL:d}) or 7") == 7


async def test_an_overrun_inside_c_code_is_ended_and_names_the_limit():
    async with started(max_task_seconds=0.5) as pool:
        with pytest.raises(TaskFailed, match=re.escape("max_task_seconds = 0.5")):
            await run(pool, sum, range(10**15))
        assert await run(pool, abs, -3) == 3


async def test_a_small_task_passes_long_ones_and_cancelling_stops_them(tmp_path):
    async with started() as pool:
        task, worker = await holder_of(pool, tmp_path)
        assert await run(pool, os.getpid) != worker.pid
        task.cancel()
        await asyncio.gather(task, return_exceptions=True)
        await asyncio.to_thread(psutil.wait_procs, [worker], 10)
        assert not is_running(worker)


async def test_workers_that_cannot_start_leave_the_pool_dead(caplog):
    async with started(warm_up=partial(os._exit, 1)) as pool:
        while "could not start" not in caplog.text:
            await asyncio.sleep(0.01)
        assert pool.workers.capacity == 0


def filling(megabytes, then="pass"):
    """Code that takes this much memory, and holds it long enough to be seen."""
    return f"import time; held = b'x' * {megabytes}_000_000; time.sleep(0.7); {then}"


def memory_limit(room_mb):
    """The limit that leaves the workers this much, beside the process of the tests."""
    return int((local._memory(os.getpid()) / 1e6 + 100 + room_mb) / local.SHARE_OF_MEMORY)


async def test_a_task_that_passes_the_memory_limit_is_ended_and_names_it():
    async with started(max_memory_mb=memory_limit(400)) as pool:
        with pytest.raises(TaskFailed, match="max_memory_mb"):
            await run(pool, exec, filling(600, "time.sleep(600)"))
        assert await run(pool, abs, -3) == 3


async def test_two_tasks_that_fit_only_one_at_a_time_both_finish(tmp_path):
    tally = tmp_path / "tally"
    begin = f"import os, time; open({str(tally)!r}, 'a').write('x')\n"
    begin += f"while os.path.getsize({str(tally)!r}) < 2: time.sleep(0.01)\n"
    async with started(workers=2, max_memory_mb=memory_limit(700)) as pool:
        await asyncio.gather(*(run(pool, exec, begin + filling(450, "time.sleep(1)")) for _ in range(2)))
    assert tally.read_text() == "xxx"


async def test_on_dask_files_arrive_and_go_and_tasks_are_stopped_once(tmp_path):
    upload, tally = tmp_path / "upload", tmp_path / "tally"
    upload.write_bytes(os.urandom(9_000_000))
    with Cluster(tmp_path / "dask", workers=1) as cluster:
        async with started(scheduler=cluster.address, max_task_seconds=600) as pool:
            async with pool.queue.slot(Usage()):
                assert await pool.run(partial(filecmp.cmp, upload, shallow=False), [upload])
                copy = await pool.run(os.fspath, [upload])
            assert copy.startswith(str(cluster.folder))
            assert not Path(copy).exists()

            task, worker = await holder_of(pool, tmp_path)
            task.cancel()
            await asyncio.gather(task, return_exceptions=True)
            await asyncio.to_thread(psutil.wait_procs, [worker], 10)
            assert not is_running(worker)

            pool.settings.max_task_seconds = 2
            with pytest.raises(TaskFailed, match="max_task_seconds"):
                await run(pool, exec, f"print(end='x', file=open({str(tally)!r}, 'a'), flush=True); sum(range(10**15))")
            pool.settings.max_task_seconds = 600
            assert await run(pool, abs, -3) == 3
    assert tally.read_text() == "x"
