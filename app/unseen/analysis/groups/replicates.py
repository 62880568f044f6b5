"""Which metadata columns can be groups, and which samples enter a test between them."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from unseen.analysis.comparison.matching import depth_of, sizes_of
from unseen.analysis.comparison.result import LeftOut
from unseen.analysis.context import Context
from unseen.data import CountTable
from unseen.stats.study.depth import TOLERABLE_LOSS, depth_for_groups, evenly_kept, losses
from unseen.stats.study.permutation import Design
from unseen.stats.table import Integers, NoEstimate

Values = Sequence[str | None]

MOST_GROUPS = 50
MOST_GROUPS_OFFERED = 12
MOST_GROUPS_FOR_PAIRS = 10
# In a smaller group, the share of samples lost is mostly chance.
LEAST_FOR_A_SHARE = 8


@dataclass(frozen=True, eq=False)
class Replicates:
    """The rows of the table that are tested, in `design`'s order, and the name of each of its groups."""

    rows: Integers
    names: list[str]
    design: Design
    # Why each other row is set aside.
    left_out: dict[int, str]
    # Rows that are deep enough, but were set aside so that every group loses the same share.
    trimmed: int
    # The groups lose unequal shares, at a depth or coverage that the user chose.
    uneven: bool


def group_columns(metadata: Mapping[str, Values]) -> list[str]:
    """The columns in which most samples share one of a few values with another.

    Those of words come first, and of these, those with no group of one or two.
    """

    def suits(values: Values) -> bool:
        sizes = Counter(filter(None, values))
        shared = [size for size in sizes.values() if size > 1]
        return len(shared) > 1 and len(sizes) <= MOST_GROUPS_OFFERED and sum(shared) > 0.75 * sizes.total()

    def drawbacks(name: str) -> tuple[bool, bool]:
        sizes = Counter(filter(None, metadata[name]))
        return not any(letter.isalpha() for value in sizes for letter in value), min(sizes.values()) <= 2

    return sorted((name for name, values in metadata.items() if suits(values)), key=drawbacks)


def in_order(values: Iterable[str | None]) -> list[str]:
    """The distinct values, with 'day 9' before 'day 10'."""
    distinct = {value for value in values if value is not None}
    return sorted(distinct, key=lambda name: (re.sub(r"\d+", lambda run: run[0].zfill(20), name.casefold()), name))


def study_depth(table: CountTable, context: Context) -> int:
    """The one depth of the groups and the turnover."""
    depth, by = depth_of(table, context), context.options.group_by
    if by is None or context.options.depth:
        return depth
    groups = _numbered(table.metadata[by])[1]
    return depth_for_groups(groups[groups >= 0], sizes_of(table)[groups >= 0], depth)


def replicates(table: CountTable, unusable: dict[int, str], context: Context, *, trim: bool) -> Replicates:
    """`unusable` are the rows that cannot reach the common depth or coverage. With `trim`, losses are evened out."""
    by, within = context.options.group_by or "", context.options.within
    names, groups = _numbered(table.metadata[by])
    blocks = _numbered(table.metadata[within])[1] if within else np.arange(groups.size)
    left_out = dict.fromkeys(np.flatnonzero(blocks < 0).tolist(), f"It has no value for {within}.")
    left_out |= dict.fromkeys(np.flatnonzero(groups < 0).tolist(), f"It has no value for {by}.")

    rows = np.flatnonzero((groups >= 0) & (blocks >= 0))
    usable = ~np.isin(rows, list(unusable))
    kept, share = evenly_kept(groups[rows], sizes_of(table)[rows], usable) if trim else (usable, 1.0)
    lost = losses(groups[rows], usable)[np.bincount(groups[rows])[groups[rows]] >= LEAST_FOR_A_SHARE]
    uneven = not trim and lost.size > 0 and bool(np.ptp(lost) > TOLERABLE_LOSS)
    trimmed = rows[usable & ~kept].tolist()
    for row in trimmed:
        left_out[row] = (
            "It is among the smallest of its group, and every group sets aside the same share of its samples."
            if groups[row] in groups[rows[kept]]
            else "Most samples of its group are too small."
        )
    rows = rows[kept]

    # Where each block lies in one group, a group's replicates are its blocks.
    whole = rows.size and within and Design.of(groups[rows], blocks[rows]).scheme == "whole_blocks"
    distinct = rows[np.unique(blocks[rows], return_index=True)[1]] if whole else rows
    enough = np.bincount(groups[distinct], minlength=len(names)) > 1
    replicate = f"value of {within}" if whole else "usable sample"
    if enough.sum() < 2:
        raise NoEstimate(f"Fewer than two groups of {by} have more than one {replicate}, so they cannot be compared.")
    left_out |= dict.fromkeys(rows[~enough[groups[rows]]].tolist(), f"Its group has only one {replicate}.")
    rows = rows[enough[groups[rows]]]
    design = Design.of(groups[rows], blocks[rows] if within else None, share)
    tested = [name for name, is_tested in zip(names, enough, strict=True) if is_tested]
    return Replicates(rows, tested, design, unusable | left_out, len(trimmed), uneven)


def listed(table: CountTable, reasons: dict[int, str]) -> list[LeftOut]:
    return [LeftOut(name=table.samples[row], reason=reasons[row]) for row in sorted(reasons)]


def _numbered(values: Values) -> tuple[list[str], Integers]:
    """The distinct values, and each row's place among them, or -1."""
    names = in_order(values)
    places: dict[str | None, int] = {name: place for place, name in enumerate(names)}
    return names, np.array([places.get(value, -1) for value in values], dtype=np.int64)
