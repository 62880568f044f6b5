"""Which of several labellings marks samples that are repeats of one subject, and so no replicates of each other."""

from collections.abc import Mapping

import numpy as np
from scipy import sparse

from unseen.stats.study.design import Design, averaging, basis, firsts, lie_within, residuals, shuffles
from unseen.stats.study.dissimilarity import proportions
from unseen.stats.table import Floats, Integers

COMMONEST = 100
PERMUTATIONS = 199
ALIKE = 0.05


def subjects(
    counts: sparse.csr_array, design: Design, candidates: Mapping[str, Integers], rng: np.random.Generator
) -> str | None:
    """The candidate whose samples are most alike, if they are clearly so once the design's terms are taken out.

    Where those subjects in turn are alike within another, as mice in cages, it is that one. Likeness is judged by
    Hellinger's distance on the commonest categories, whose cost does not grow as the square of the samples.
    """
    roots = proportions(counts).sqrt()
    common = roots[:, np.argsort(-roots.sum(axis=0), kind="stable")[:COMMONEST]].toarray()
    left = residuals(common, basis(design.columns(design.terms)))
    cells = design.labels([place for place, each in enumerate(design.variables) if each.is_factor])
    chosen, units = None, np.arange(len(left))
    while True:
        first, points = firsts(units), averaging(units) @ left
        wider = {name: of[first] for name, of in candidates.items() if of.max() < units.max() and lie_within(units, of)}
        observed = {name: _likeness(points, labels, np.arange(first.size)[None])[0] for name, labels in wider.items()}
        for name in sorted(wider, key=lambda name: -observed[name]):
            shuffled = _likeness(points, wider[name], shuffles(first.size, PERMUTATIONS, cells[first], rng))
            if 1 + np.count_nonzero(shuffled >= observed[name] - 1e-12) <= ALIKE * (1 + PERMUTATIONS):
                chosen, units = name, candidates[name]
                break
        else:
            return chosen


def _likeness(points: Floats, labels: Integers, orders: Integers) -> Floats:
    """For each order, the mean product of two points that share a label."""
    sizes, means = np.bincount(labels), averaging(labels)
    sums = np.array([sizes**2 @ ((means @ points[order]) ** 2).sum(axis=1) for order in orders])
    return np.asarray((sums - (points**2).sum()) / (sizes @ (sizes - 1)))
