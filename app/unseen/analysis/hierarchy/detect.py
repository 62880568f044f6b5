"""Whether labels that hold a separator are really paths."""

import numpy as np

from unseen.analysis.hierarchy.tree import Lineages, Tree

DAY = r"(?:[0-2]?\d|3[01]|(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec))"
# A date with or without a time; or two numbers, as in a fraction, a month or a season.
DATE_OR_RATIO = rf"^\s*(?:(?:{DAY}/{DAY}/(?:\d\d)?\d\d|(?:19|20)\d\d/{DAY}/{DAY})(?:[ T,:].*)?|[\d.]+/[\d.]+)\s*$"
EXAMINED = 2000


def are_dates_or_ratios(lineages: Lineages) -> bool:
    """Nearly all must be: a numbered classification, such as 3/10/20, has a few paths that look like dates."""
    if lineages.level_names:
        return False
    some = lineages.paths.gather_every(1 + lineages.paths.len() // EXAMINED)
    return int(some.str.contains(DATE_OR_RATIO).sum()) >= 0.9 * some.len()


def groups_categories(tree: Tree, declared: bool) -> bool:
    """Whether the tree says more than the list of its categories does.

    Where the input declares its ranks, one branch that holds two categories is enough. Otherwise most labels must be
    paths, and a fair share of them must have a branch in common: "salt/pepper" among plain labels is no hierarchy.
    """
    sizes = tree.categories[tree.level(1)]
    grouped, k = int(sizes[sizes > 1].sum()), tree.home.size
    if declared:
        return grouped > 0
    paths = np.count_nonzero(tree.depth[tree.home] > 1) + (grouped if tree.paths_repeat else 0)
    return bool(paths >= k / 2 and grouped >= k / 5)
