"""Paths to a tree, built a level at a time with no loop over the paths."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from unseen.data import CountTable, Timeline
from unseen.stats.table import Floats, Integers

Flags = NDArray[np.bool_]

# Below this depth, a branch's categories are counted but not divided further.
MAX_DEPTH = 12
MAX_LABEL = 120
# How taxonomies write a rank that has no name: nothing, "g__", "D_5__", "NA", "(unassigned)".
NO_NAME = r"^(?:(?:[A-Za-z]|sk|D_\d+)?__|NA|\(unassigned\))?$"


@dataclass(frozen=True, eq=False)
class Lineages:
    """The path and the count of each category seen in the only sample, or in the pool."""

    paths: pl.Series
    counts: Integers
    separator: str
    level_names: tuple[str, ...] = ()
    # Its categories are indices into `paths`.
    timeline: Timeline | None = None

    @classmethod
    def of(cls, table: CountTable) -> Self | None:
        if (taxonomy := table.taxonomy) is None:
            return None
        counts, timeline = table.totals(), table.timeline
        seen = counts > 0
        if timeline:
            timeline = replace(timeline, category=(np.cumsum(seen) - 1)[timeline.category], sample=None)
        paths = pl.Series(taxonomy.paths, dtype=pl.String)
        return cls(paths.filter(seen), counts[seen], taxonomy.separator, taxonomy.level_names, timeline)


@dataclass(frozen=True, eq=False)
class Tree:
    """Node 0 is the root. Nodes are numbered level by level, so a parent comes before its children."""

    root: list[str]
    names: pl.Series
    parent: Integers
    depth: Integers
    # For each category: the node at which its path ends, and its items.
    home: Integers
    counts: Integers

    @property
    def height(self) -> int:
        return int(self.depth[-1])

    @cached_property
    def items(self) -> Integers:
        return self.total(self.counts).astype(np.int64)

    @cached_property
    def categories(self) -> Integers:
        return self.total(np.ones(self.home.size)).astype(np.int64)

    @cached_property
    def singletons(self) -> Integers:
        return self.total(self.counts == 1).astype(np.int64)

    @cached_property
    def paths_repeat(self) -> bool:
        """Whether a path names a group of categories, as a taxonomy does for OTUs, and not a category itself."""
        return bool(np.bincount(self.home).max() > 1)

    @cached_property
    def is_group(self) -> Flags:
        """Whether a new category could lie within each node. One that is itself a category has no room."""
        return (np.bincount(self.parent[1:], minlength=self.parent.size) > 0) | self.paths_repeat

    def level(self, depth: int) -> slice:
        return slice(*np.searchsorted(self.depth, [depth, depth + 1]).tolist())

    def total(self, of_categories: Floats | Integers | Flags) -> Floats:
        """For each node, the sum over the categories in and under it. Floats hold sums of counts exactly."""
        sums = np.bincount(self.home, of_categories, self.parent.size).astype(float)
        for depth in range(self.height, 0, -1):
            level = self.level(depth)
            np.add.at(sums, self.parent[level], sums[level].copy())
        return sums

    def children(self, node: int) -> Integers:
        return np.flatnonzero(self.parent == node)

    def label(self, node: int) -> str:
        return _shortened(self.names[node] or "(unassigned)")

    def path(self, node: int) -> list[str]:
        return [*self.path(int(self.parent[node])), self.label(node)] if node else []


def grow(lineages: Lineages) -> Tree:
    """Names lose their padding, paths lose the nameless ranks at their ends, and a shared start becomes the root."""
    names, starts, lengths = _split(lineages)
    skipped = 0
    while (shared := names.gather(starts[lengths > skipped] + skipped)).len() and (shared == shared[0]).all():
        skipped += 1
    longest = int(starts[lengths.argmax()])

    home = np.zeros(starts.size, dtype=np.int64)
    level_names, parents = [pl.Series([""])], [np.array([-1])]
    nodes = 1
    for position in range(skipped, min(int(lengths.max()), skipped + MAX_DEPTH)):
        rows = np.flatnonzero(lengths > position)
        steps = pl.DataFrame({"parent": home[rows], "name": names.gather(starts[rows] + position)}).with_row_index()
        first = steps.select(pl.col("index").min().over("parent", "name")).to_series().to_numpy()
        founders = first == np.arange(rows.size)
        level_names.append(steps["name"].filter(founders))
        parents.append(home[rows[founders]])
        home[rows] = nodes + founders.cumsum()[first] - 1
        nodes += int(founders.sum())

    return Tree(
        root=[_shortened(name) for name in names.slice(longest, skipped)],
        names=pl.concat(level_names),
        parent=np.concatenate(parents),
        depth=np.repeat(np.arange(len(parents)), [level.size for level in parents]),
        home=home,
        counts=lineages.counts,
    )


def _split(lineages: Lineages) -> tuple[pl.Series, Integers, Integers]:
    """All the names in one series, where each path starts in it, and how many of its names count."""
    parts = lineages.paths.fill_null("").str.split(lineages.separator)
    sizes = parts.list.len().to_numpy().astype(np.int64)
    starts = sizes.cumsum() - sizes
    names = parts.explode().str.strip_chars().str.replace(NO_NAME, "")
    ends = np.where((names != "").to_numpy(), np.arange(1, names.len() + 1), 0)
    return names, starts, np.maximum(np.maximum.reduceat(ends, starts) - starts, 0)


def _shortened(name: str) -> str:
    return name if len(name) <= MAX_LABEL else name[: MAX_LABEL - 1] + "…"
