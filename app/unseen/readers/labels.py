"""Columns of text, held by Polars. It is imported on use, so a file without labels never pays for it."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, TypeAlias

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    import polars as pl

Labels: TypeAlias = "pl.Series"
# Joins the levels of a path that came in several columns or nested keys. No label holds it by accident.
LEVEL = " \u203a "
# Grouping takes a hundred bytes a label, so more than this many are grouped in parts.
MAX_GROUPED = 2_000_000


def labels_of(values: Iterable[object]) -> Labels:
    import polars as pl

    strings = [str(value) for value in values]
    try:
        return pl.Series(strings, dtype=pl.String)
    except UnicodeError:  # JSON can spell half of a surrogate pair.
        return labels_of(text.encode(errors="backslashreplace").decode() for text in strings)


def split_labels(joined: list[str], separator: str) -> Labels:
    return labels_of(joined).str.split(separator).explode().str.strip_chars()


def join_levels(columns: list[Labels]) -> Labels:
    """One path a row, less any empty levels at its end."""
    import polars as pl

    if len(columns) == 1:
        return columns[0]
    paths = pl.select(pl.concat_str([pl.lit(column) for column in columns], separator=LEVEL)).to_series()
    return paths.str.replace(f"(?:{LEVEL})+$", "")


def encode(batches: Iterable[Labels]) -> tuple[NDArray[np.intp], Labels]:
    """A code for each label of each batch, and the distinct labels. Only one batch is held in full at a time."""
    import polars as pl

    parts, distinct = [], []
    for batch in batches:
        codes, firsts = factorize(batch)
        parts.append(codes.astype(np.min_scalar_type(firsts.size)))
        distinct.append(batch.gather(firsts))
    candidates = pl.concat(distinct)
    merged, firsts = factorize(candidates)
    codes = np.empty(sum(part.size for part in parts), dtype=np.intp)
    start = offset = 0
    for part, labels in zip(parts, distinct, strict=True):
        codes[start : start + part.size] = merged[offset:][part]
        start, offset = start + part.size, offset + len(labels)
    return codes, candidates.gather(firsts)


def all_distinct(labels: Labels) -> bool:
    """True only if no label repeats. Sorting hashes takes a fraction of the time and memory of a hash table."""
    if labels.head(1000).is_duplicated().any():
        return False
    hashes = labels.hash().sort().to_numpy()
    return bool((hashes[1:] != hashes[:-1]).all())


def factorize(labels: Labels) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """A code for each label, in order of first appearance, and the position of each code's first label."""
    import polars as pl

    frame = labels.to_frame("label").with_row_index()
    first = np.empty(len(labels), dtype=np.uint32)
    parts = len(labels) // MAX_GROUPED + 1
    part_of = (labels.hash() % parts).cast(pl.UInt16)
    for part in range(parts):
        rows = frame.filter(part_of == part)
        first[rows["index"].to_numpy()] = rows.select(pl.col("index").min().over("label")).to_series().to_numpy()
    is_first = first == np.arange(first.size, dtype=np.uint32)
    return (np.cumsum(is_first) - 1)[first], np.flatnonzero(is_first)
