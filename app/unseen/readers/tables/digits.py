"""Reads cells such as 12 and 12.0, which are nearly all of any table, four digits at a time."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from unseen.readers.tables.cells import Cells

Flags = NDArray[np.bool_]
MAX_DIGITS = 15
POINT_ZERO = int.from_bytes(b".0", "little")


def plain_digits(cells: Cells) -> tuple[NDArray[Any], Flags, Flags]:
    """The value of each cell, whether it is plain digits and so has been read, and whether it is empty."""
    padded = np.concatenate([np.zeros(4, dtype=np.uint8), cells.data])
    # words[i] holds the four bytes before position i, the last of them highest.
    words = np.ndarray(cells.data.size, dtype="<u4", buffer=padded.data, strides=1).astype(np.uint32)
    ends = np.ascontiguousarray(cells.ends)
    lengths = np.subtract(ends, cells.starts, out=np.empty(ends.shape, dtype=np.uint32), casting="unsafe")
    tails = words.take(ends, mode="clip")
    if (cells.data == ord(".")).any() and (decimal := (tails >> 16 == POINT_ZERO) & (lengths > 2)).any():
        cut = 2 if decimal.all() else decimal.view(np.uint8) * 2
        lengths -= cut
        tails = words.take(ends := ends - cut, mode="clip")
    values, plain = _four_digits(tails, lengths)
    longer = np.flatnonzero(lengths > 4)
    if longer.size:
        ends, sizes = ends.take(longer), lengths.take(longer)
        whole, valid = values.take(longer).astype(np.uint64), plain.take(longer) & (sizes <= MAX_DIGITS)
        for place in range(4, min(int(sizes.max()), MAX_DIGITS), 4):
            digits, are_digits = _four_digits(words.take(ends - place, mode="clip"), np.maximum(sizes, place) - place)
            whole += digits * np.uint64(10**place)
            valid &= are_digits
        values = values.astype(np.promote_types(values.dtype, np.min_scalar_type(whole.max())), copy=False)
        values.put(longer, whole)
        plain.put(longer, valid)
    return values, plain, lengths == 0


def _four_digits(words: NDArray[Any], lengths: NDArray[Any]) -> tuple[NDArray[Any], Flags]:
    """The number that the last `lengths` bytes of each word spell, and whether they are all digits."""
    words ^= 0x30303030
    words &= ~(np.uint32(0xFFFFFFFF) >> (lengths << 3))  # Bytes before the cell become zeros.
    # Adding 118 sets the top bit of any byte above 9.
    carried = words + 0x76767676
    carried |= words
    carried &= 0x80808080
    # Multiplying by 10 * 2**8 + 1 adds ten times each digit to the next; the same then joins the two pairs.
    words *= 10 * 2**8 + 1
    words >>= 8
    words &= 0x00FF00FF
    words *= 100 * 2**16 + 1
    words >>= 16
    return words, carried == 0
