import asyncio

import pytest

from unseen.jobs import turns
from unseen.jobs.turns import SETBACK, SMALL_SECONDS, Share, Turns

pytestmark = pytest.mark.anyio


async def order_of(shares):
    """The order in which one worker takes tasks that all wait for it."""
    capacity, order = [0], []
    line = Turns(lambda: capacity[0])

    async def take(name):
        async with line.take(shares[name]):
            order.append(name)

    waiting = asyncio.gather(*map(take, shares))
    await asyncio.sleep(0)
    capacity[0] = 1
    line.grant()
    await waiting
    return order


async def test_small_analyses_go_in_order_of_arrival():
    assert await order_of({"b": Share(20.0), "c": Share(30.0), "a": Share(10.0, SMALL_SECONDS)}) == ["a", "b", "c"]


async def test_a_large_analysis_yields_to_newcomers_but_not_for_ever():
    shares = {"large": Share(0.0, SMALL_SECONDS + 10), "soon": Share(10 * SETBACK - 1), "late": Share(10 * SETBACK + 1)}
    assert await order_of(shares) == ["soon", "large", "late"]


async def test_only_one_small_analysis_gets_the_spare(monkeypatch):
    monkeypatch.setattr(turns, "LONG_TASK_SECONDS", 0)
    line, running = Turns(lambda: 1), []

    async def hold(name, share):
        async with line.take(share):
            running.append(name)
            await asyncio.Event().wait()

    hog = Share()
    shares = {"hog": hog, "hog again": hog, "large": Share(0.0, 100), "small": Share(), "second small": Share()}
    holders = [asyncio.create_task(hold(*entry)) for entry in shares.items()]
    for _ in range(5):
        await asyncio.sleep(0)
    assert running == ["hog", "small"]
    for holder in holders:
        holder.cancel()
    await asyncio.gather(*holders, return_exceptions=True)
    async with line.take(Share()):
        assert hog.running == 0
