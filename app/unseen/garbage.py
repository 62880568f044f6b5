"""Python's collector of reference cycles, held back while a large result is built."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager

# By default it runs after every 700 new objects, and walks all the old ones again each time they grow by a quarter.
# A study's result is a great many objects and no cycles, so those walks took a fifth of the time and freed nothing.
OBJECTS_BETWEEN_COLLECTIONS = 1_000_000


@contextmanager
def collecting_seldom() -> Iterator[None]:
    usual = gc.get_threshold()[0]
    # Zero means never. If it is high already, an outer call or another thread raised it, and will lower it.
    if not 0 < usual < OBJECTS_BETWEEN_COLLECTIONS:
        yield
        return
    gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS)
    try:
        yield
    finally:
        gc.set_threshold(usual)
