import asyncio
from types import SimpleNamespace

import pytest

from unseen.jobs import fair_queue
from unseen.jobs.fair_queue import SETBACK, SMALL_SECONDS, FairQueue, Usage

pytestmark = pytest.mark.anyio


async def order_of(usages):
    """The order in which one worker takes tasks that all wait for it."""
    capacity, order = [0], []
    line = FairQueue(lambda: capacity[0])

    async def take(name):
        async with line.slot(usages[name]):
            order.append(name)

    waiting = asyncio.gather(*map(take, usages))
    await asyncio.sleep(0)
    capacity[0] = 1
    line.grant()
    await waiting
    return order


async def test_small_analyses_go_in_order_of_arrival():
    assert await order_of({"b": Usage(20.0), "c": Usage(30.0), "a": Usage(10.0, SMALL_SECONDS)}) == ["a", "b", "c"]


async def test_a_large_analysis_yields_to_newcomers_but_not_for_ever():
    usages = {"large": Usage(0.0, SMALL_SECONDS + 10), "soon": Usage(10 * SETBACK - 1), "late": Usage(10 * SETBACK + 1)}
    assert await order_of(usages) == ["soon", "large", "late"]


async def test_only_one_small_analysis_gets_the_spare(monkeypatch):
    monkeypatch.setattr(fair_queue, "LONG_TASK_SECONDS", 0)
    line, running = FairQueue(lambda: 1), []

    async def hold(name, usage):
        async with line.slot(usage):
            running.append(name)
            await asyncio.Event().wait()

    hog = Usage()
    usages = {"hog": hog, "hog again": hog, "large": Usage(0.0, 100), "small": Usage(), "second small": Usage()}
    holders = [asyncio.create_task(hold(*entry)) for entry in usages.items()]
    for _ in range(5):
        await asyncio.sleep(0)
    assert running == ["hog", "small"]
    for holder in holders:
        holder.cancel()
    await asyncio.gather(*holders, return_exceptions=True)
    async with line.slot(Usage()):
        assert hog.running == 0


async def test_pages_and_analyses_get_equal_time_however_many_of_either_wait(monkeypatch):
    now, served = [0.0], []
    monkeypatch.setattr(fair_queue, "time", SimpleNamespace(monotonic=lambda: now[0]))
    line = FairQueue(lambda: 1, has_spare=False)

    async def ask_again_and_again(is_page, seconds):
        while now[0] < 100:
            async with line.slot(Usage(now[0], is_page=is_page)):
                await asyncio.sleep(0)
                now[0] += seconds
                served.append(seconds if is_page else 0)

    for pages, analyses in ((20, 1), (1, 20)):
        now[0] = 0
        served.clear()
        clients = [(True, 0.5)] * pages + [(False, 0.3)] * analyses
        await asyncio.gather(*(ask_again_and_again(*client) for client in clients))
        assert sum(served) / now[0] == pytest.approx(0.5, abs=0.05)
