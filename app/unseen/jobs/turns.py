"""Whose task goes to a worker next, so that a large analysis does not starve small ones, nor they it."""

import asyncio
import time
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from dataclasses import dataclass, field

# Analyses that need less worker time than this go in order of arrival.
SMALL_SECONDS = 3.0
# Each further second moves an analysis this many seconds back in the line, so it keeps a quarter of a worker at worst.
SETBACK = 4.0
# When every worker has held its task this long, a small analysis gets the spare.
LONG_TASK_SECONDS = 0.5


@dataclass(eq=False)
class Share:
    """One analysis's use of the workers."""

    arrived: float = field(default_factory=time.monotonic)
    spent_seconds: float = 0.0
    running: int = 0

    def place(self) -> float:
        return self.arrived + SETBACK * max(0.0, self.spent_seconds - SMALL_SECONDS)

    def is_small(self) -> bool:
        return not self.running and self.spent_seconds < SMALL_SECONDS


@dataclass(eq=False)
class _Turn:
    share: Share
    granted: asyncio.Event = field(default_factory=asyncio.Event)
    began: float = 0.0


class Turns:
    def __init__(self, capacity: Callable[[], int], has_spare: bool = True) -> None:
        self._has_spare = has_spare
        self._capacity = capacity
        self._waiting: list[_Turn] = []
        self._running: list[_Turn] = []
        self._timer: asyncio.TimerHandle | None = None

    @asynccontextmanager
    async def take(self, share: Share) -> AsyncIterator[None]:
        turn = _Turn(share)
        self._waiting.append(turn)
        try:
            self.grant()
            await turn.granted.wait()
            yield
        finally:
            if turn.granted.is_set():
                self._running.remove(turn)
                share.running -= 1
                share.spent_seconds += time.monotonic() - turn.began
                # Not at once: the same analysis may be about to ask for its next turn.
                asyncio.get_running_loop().call_soon(self.grant)
            else:
                self._waiting.remove(turn)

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
            elif small := [turn for turn in self._waiting if turn.share.is_small()]:
                self._start_first(small)

    def _start_first(self, candidates: list[_Turn]) -> None:
        turn = min(candidates, key=lambda turn: turn.share.place())
        self._waiting.remove(turn)
        self._running.append(turn)
        turn.share.running += 1
        turn.began = time.monotonic()
        turn.granted.set()
