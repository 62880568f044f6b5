"""Whose task goes to a worker next, so that pages, small analyses and large ones cannot starve each other."""

import asyncio
import time
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from dataclasses import dataclass, field

# Analyses that need less worker time than this go in order of arrival.
SMALL_SECONDS = 3.0
# Each further second moves an analysis this many seconds back in the line, so it keeps a quarter of a worker at worst.
SETBACK = 4.0
# Pages and analyses get equal time when both wait. Either may use this much more before the other is served.
CREDIT_SECONDS = 1.0
# When every worker has held its task this long, a page or a small analysis gets the spare.
LONG_TASK_SECONDS = 0.5


@dataclass(eq=False)
class Usage:
    """One analysis's or one request's use of the workers."""

    arrived: float = field(default_factory=time.monotonic)
    spent_seconds: float = 0.0
    running: int = 0
    is_page: bool = False

    def place(self) -> float:
        return self.arrived + SETBACK * max(0.0, self.spent_seconds - SMALL_SECONDS)

    def is_small(self) -> bool:
        return not self.running and self.spent_seconds < SMALL_SECONDS


@dataclass(eq=False)
class _Slot:
    usage: Usage
    granted: asyncio.Event = field(default_factory=asyncio.Event)
    began: float = 0.0


class FairQueue:
    def __init__(self, capacity: Callable[[], int], has_spare: bool = True) -> None:
        self._has_spare = has_spare
        self._capacity = capacity
        self._waiting: list[_Slot] = []
        self._running: list[_Slot] = []
        self._timer: asyncio.TimerHandle | None = None
        # Seconds that pages have had beyond what analyses have, within the credit.
        self._pages_ahead = 0.0

    @asynccontextmanager
    async def slot(self, usage: Usage) -> AsyncIterator[None]:
        """Wait for a worker, and hold it."""
        slot = _Slot(usage)
        self._waiting.append(slot)
        try:
            self.grant()
            await slot.granted.wait()
            yield
        finally:
            if slot.granted.is_set():
                self._running.remove(slot)
                self._charge(usage, time.monotonic() - slot.began)
                # Not at once: the same analysis may be about to ask for its next slot.
                asyncio.get_running_loop().call_soon(self.grant)
            else:
                self._waiting.remove(slot)

    def grant(self) -> None:
        """Start whatever may start now."""
        capacity = self._capacity()
        while self._waiting and len(self._running) < capacity:
            self._start_first(self._waiting)
        if self._timer:
            self._timer.cancel()
        if self._has_spare and self._waiting and 0 < capacity == len(self._running):
            until_long = self._running[-1].began + LONG_TASK_SECONDS - time.monotonic()
            if until_long > 0:
                self._timer = asyncio.get_running_loop().call_later(until_long, self.grant)
            elif small := [slot for slot in self._waiting if slot.usage.is_small()]:
                self._start_first(small)

    def _charge(self, usage: Usage, seconds: float) -> None:
        usage.running -= 1
        usage.spent_seconds += seconds
        ahead = self._pages_ahead + (seconds if usage.is_page else -seconds)
        self._pages_ahead = max(-CREDIT_SECONDS, min(ahead, CREDIT_SECONDS))

    def _start_first(self, candidates: list[_Slot]) -> None:
        pages_first = self._pages_ahead <= 0
        slot = min(candidates, key=lambda slot: (slot.usage.is_page != pages_first, slot.usage.place()))
        self._waiting.remove(slot)
        self._running.append(slot)
        slot.usage.running += 1
        slot.began = time.monotonic()
        slot.granted.set()
