"""Paths to a tree, and whether they are a hierarchy at all.

There may be millions of paths, so a node is a few numbers. Its name is read from a path only when it is shown.
"""

import re
from bisect import bisect_right
from collections.abc import Sequence
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from unseen.data import Taxonomy
from unseen.readers.account import shorten
from unseen.stats.table import Flags, Floats, Integers

Indices = NDArray[np.int32]

# Below this depth, a branch's categories are counted but not divided further.
MAX_DEPTH = 12
MAX_LABEL = 120
PATHS_AT_ONCE = 20_000
# How taxonomies write a rank that has no name: nothing, "g__", "D_5__", "NA", "(unassigned)".
NO_NAME = re.compile(r"(?:(?:[A-Za-z]|sk|D_\d+)?__|NA|\(unassigned\))?")
DAY = r"(?:[0-2]?\d|3[01]|(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec))"
# A date with or without a time; or two numbers, as in a fraction, a month or a season.
DATE_OR_RATIO = re.compile(rf"(?:{DAY}/{DAY}/(?:\d\d)?\d\d|(?:19|20)\d\d/{DAY}/{DAY})(?:[ T,:].*)?|[\d.]+/[\d.]+")
PATHS_EXAMINED = 2000


class PathTree:
    """Node 0 is the root. Nodes are numbered level by level, so a parent comes before its children."""

    def __init__(self, taxonomy: Taxonomy, counts: Integers) -> None:
        # For each category: its items, and the node at which its path ends.
        self.taxonomy, self.counts, self.home = taxonomy, counts, np.zeros(counts.size, dtype=np.int32)
        # The first node of each depth, and then the number of nodes.
        self.level_starts = [0, 1]
        # For each node: its parent, the first category whose path leads through it, and whether it has a name.
        self.parent, self.founder, self.has_name = map(np.concatenate, self._grow())
        self.height = len(self.level_starts) - 2
        self.items = self.total(counts)
        self.categories, self.singletons = (self.total(each).astype(np.int32) for each in (None, counts == 1))
        # Whether a path names a group of categories, as a taxonomy does for OTUs, and not a category itself.
        self.paths_repeat = bool(np.bincount(self.home).max() > 1)
        # Whether a new category could lie within each node. One that is itself a category has no room.
        self.is_group = np.full(self.parent.size, self.paths_repeat)
        self.is_group[self.parent[1:]] = True

    def _grow(self) -> tuple[list[NDArray[Any]], ...]:
        """Names lose their padding, paths lose the nameless ranks at their ends, and a shared start becomes `root`."""
        paths, separator, home = self.taxonomy.paths, self.taxonomy.separator, self.home
        (keys, starts, lengths), skipped = _split(paths, separator), 0
        while (shared := keys[starts[lengths > skipped] + skipped]).size and (shared == shared[0]).all():
            skipped += 1
        self.root = [shorten(_cleaned(name), MAX_LABEL) for name in paths[lengths.argmax()].split(separator)[:skipped]]
        parents, founders, named = [np.full(1, -1, np.int32)], [np.zeros(1, np.int32)], [np.array([False])]
        for position in range(skipped, min(int(lengths.max()), skipped + MAX_DEPTH)):
            rows = np.flatnonzero(lengths > position).astype(np.int32)
            first = _first_alike(keys[starts[rows] + position] + home[rows])
            founds = first == np.arange(rows.size, dtype=np.int32)
            founders.append(rows[founds])
            parents.append(home[founders[-1]])
            named.append(keys[starts[founders[-1]] + position] != 0)
            home[rows] = founds.cumsum(dtype=np.int32)[first] + (self.level_starts[-1] - 1)
            self.level_starts.append(self.level_starts[-1] + founders[-1].size)
        return parents, founders, named

    def level(self, depth: int) -> slice:
        return slice(*self.level_starts[depth : depth + 2])

    def depth(self, node: int) -> int:
        return bisect_right(self.level_starts, node) - 1

    def total(self, of_categories: Floats | Integers | Flags | None) -> Floats:
        """For each node, the sum over the categories in and under it. Floats hold sums of counts exactly."""
        sums = np.bincount(self.home, of_categories, self.parent.size).astype(float, copy=False)
        for depth in range(self.height, 0, -1):
            level = self.level(depth)
            sums[: level.start] += np.bincount(self.parent[level], sums[level], level.start)
        return sums

    def children(self, node: int) -> Integers:
        return np.flatnonzero(self.parent == node)

    def path(self, node: int) -> list[str]:
        names = self.taxonomy.paths[self.founder[node]].split(self.taxonomy.separator)[len(self.root) :]
        return [shorten(_cleaned(name), MAX_LABEL) or "(unassigned)" for name in names[: self.depth(node)]]


def hierarchy_of(taxonomy: Taxonomy, counts: Integers) -> PathTree | None:
    """None where the labels only look like paths."""
    if not counts.size or _are_dates_or_ratios(taxonomy):
        return None
    tree = PathTree(taxonomy, counts)
    return tree if tree.height and _groups_categories(tree) else None


def _split(paths: Sequence[str], separator: str) -> tuple[Integers, Integers, Indices]:
    """A 64-bit hash of each name (0 for none), where each path starts among them, and how many of its names count."""
    sizes = np.fromiter((path.count(separator) + 1 for path in paths), np.int32, len(paths))
    starts = sizes.cumsum(dtype=np.int64) - sizes
    keys, lengths = np.empty(sizes.sum(), dtype=np.int64), np.empty_like(sizes)
    for first in range(0, len(paths), PATHS_AT_ONCE):
        some = slice(first, first + PATHS_AT_ONCE)
        names = list(chain.from_iterable(path.split(separator) for path in paths[some]))
        key_of = {name: hash(_cleaned(name)) for name in set(names)}
        own, within = keys[starts[first] :][: len(names)], starts[some] - starts[first]
        own[:] = np.fromiter(map(key_of.__getitem__, names), np.int64, len(names))
        ends = np.where(own != 0, np.arange(1, own.size + 1), 0)
        lengths[some] = np.maximum(np.maximum.reduceat(ends, within) - within, 0)
    return keys, starts, lengths


def _first_alike(keys: Integers) -> Indices:
    """For each key, the place of the first that equals it. It sorts `keys`, in half the memory of `np.unique`."""
    order = keys.argsort().astype(np.int32)
    keys.sort()
    is_new = np.append(True, keys[1:] != keys[:-1])
    first = np.empty_like(order)
    first[order] = np.minimum.reduceat(order, np.flatnonzero(is_new))[is_new.cumsum(dtype=np.int32) - 1]
    return first


def _cleaned(name: str) -> str:
    name = name.strip()
    return "" if NO_NAME.fullmatch(name) else name


def _are_dates_or_ratios(taxonomy: Taxonomy) -> bool:
    """Nearly all must be: a numbered classification, such as 3/10/20, has a few paths that look like dates."""
    some = taxonomy.paths[:: 1 + len(taxonomy.paths) // PATHS_EXAMINED]
    alike = sum(bool(DATE_OR_RATIO.fullmatch(path.strip())) for path in some)
    return not taxonomy.level_names and alike >= 0.9 * len(some)


def _groups_categories(tree: PathTree) -> bool:
    """Whether the tree says more than the list of its categories does.

    Where the input declares its ranks, one branch that holds two categories is enough. Otherwise most labels must be
    paths, and a fair share of them must have a branch in common: "salt/pepper" among plain labels is no hierarchy.
    """
    top = tree.level(1)
    sizes = tree.categories[top]
    grouped, k = int(sizes[sizes > 1].sum()), tree.home.size
    if tree.taxonomy.level_names:
        return grouped > 0
    paths = np.count_nonzero(tree.home >= top.stop) + (grouped if tree.paths_repeat else 0)
    return bool(paths >= k / 2 and grouped >= k / 5)
