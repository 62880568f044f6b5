"""What a count may be."""

from collections.abc import Callable, Sequence
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from unseen.errors import InputError
from unseen.limits import MAX_ITEMS
from unseen.readers.ledger import quote

# Whole numbers in the narrowest type that holds them, or floats where some are fractions.
Counts = NDArray[Any]
CHUNK = 1 << 20


def not_a_count(found: str, value: float | None) -> InputError:
    """The refusal of a value. `found` is a clause such as "line 3 holds 'x'"."""
    if value is None or value != value:
        return InputError(
            f"A count is not a number: {found}. Correct it, write 0 for none, or choose other `count_columns`."
        )
    if value < 0:
        return InputError(f"A count cannot be negative: {found}. Correct or remove it.")
    if value > MAX_ITEMS:
        return InputError(f"A count cannot be above {MAX_ITEMS:.0e}: {found}. Check that it is not an identifier.")
    return InputError(
        f"Counts must be whole numbers, but {found}, a fraction. Rates, means and normalised values do not say what "
        "was seen once or twice, so give the raw counts. If these are proportions, give the `total` of items."
    )


def compact(values: Counts) -> Counts:
    """Checked values in their narrowest type: a large table of small counts then takes a byte a cell."""
    if values.max(initial=0) > MAX_ITEMS:  # A sum, which is refused later.
        return values
    narrow = values.astype(np.min_scalar_type(int(values.max(initial=0))), copy=False)
    return narrow if values.dtype.kind != "f" or (narrow == values).all() else values


def checked(values: Sequence[Any] | Counts, place: Callable[[int], str]) -> tuple[Counts, str | None]:
    """Typed values as counts, and a clause that names the first fraction among them."""
    parts, fraction = [np.zeros(0, dtype=np.uint8)], None
    for start in range(0, len(values), CHUNK):
        chunk = values[start : start + CHUNK]
        if not (isinstance(chunk, np.ndarray) and chunk.dtype.kind in "biuf") and set(map(type, chunk)) - {int}:
            for index, value in enumerate(chunk):
                if isinstance(value, bool) or not isinstance(value, Real):
                    raise not_a_count(f"{place(start + index)} holds {quote('null' if value is None else value)}", None)
        try:
            array = np.asarray(chunk, dtype=np.float64)
        except OverflowError:
            array = np.array([max(-1, min(value, 2 * MAX_ITEMS)) for value in chunk], dtype=np.float64)
        if (wrong := np.flatnonzero(~((array >= 0) & (array <= MAX_ITEMS)))).size:
            raise not_a_count(f"{place(start + int(wrong[0]))} holds {array[wrong[0]]:g}", array[wrong[0]])
        parts.append(compact(array))
        if not fraction and parts[-1].dtype.kind == "f":
            first = int(np.argmax(array % 1 > 0))
            fraction = f"{place(start + first)} holds {float(array[first])}"
    return np.concatenate(parts), fraction
