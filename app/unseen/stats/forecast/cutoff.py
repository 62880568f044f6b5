"""Telling a table whose low counts were removed from one that has none.

Whatever the population, counts scatter as Poisson counts do, so the frequencies thin out softly at the low end. A
filter leaves a hard edge. The counts around each likely edge are weighed under some hundreds of populations, with a
filter and without one. The odds that result decide both the verdict and how far the forecast moves.
"""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from itertools import product
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import special

from unseen.stats.forecast.projection import Projection
from unseen.stats.forecast.window import MAX_MIN_COUNT
from unseen.stats.table import Floats, FrequencyTable

Verdict = Literal["unfiltered", "filtered", "census", "cannot_tell"]

# The log odds, before the counts are seen, that singletons were removed. Those of a cut at c fall as 1 / c^2.
PRIOR = -1.6
# From these log odds up the verdict is `filtered`; from 0 up it is `cannot_tell`.
CONVINCING = 3
# A table with no singletons is in doubt from these log odds up.
DOUBTFUL = -0.5
# As the ratio of singletons to doubletons rises through these, the evidence that singletons were removed fades out.
PLENTIFUL = (1.5, 3)
# Bins about an edge, as multiples of it.
BINS = np.array([0.3, 0.6, 0.8, 0.9, 1, 1.1, 1.25, 1.5, 2, 2.5, 3.5, 5, 8, 12])
# Shares of the categories below an edge that may have slipped through. The least one falls as the edge rises.
LEAKS = (0.05, 0.15)
# A blurred filter passes at least (count / edge)^BLUR of each lower count. A sharp filter gets only SHARP times
# its weight, because its odds hang on the lowest category: one item added there would make or break the edge.
BLUR, SHARP = 7, 0.01
# The share of categories that may be stray singletons, with a higher edge or without.
STRAYS, SINGLETONS_LEAN = 0.04, 6
# No shape fits a vast table exactly, so at most this many categories are weighed.
MOST_WEIGHED = 400
EDGES_TRIED = 3
# A unit of log odds is worth about one category below the edge, and so about as many items as the edge is high, up to
# MOST_ITEMS. For each such item, ln(forecast + CUSHION) moves by PACE.
PACE, CUSHION, MOST_ITEMS = 0.1, 5, 10
LOG_RATES = np.arange(-9, 3.2, 0.04)


class Cutoff(NamedTuple):
    verdict: Verdict
    # The least count to take as recorded: the likeliest edge, or 1.
    min_count: int
    # The log odds that there is a filter.
    log_odds: float = -math.inf
    # Where those are positive: the edges that the forecast allows for, likeliest first, with their shares.
    edges: tuple[tuple[int, float], ...] = ()

    @property
    def suspect(self) -> bool:
        """Whether low counts were, or may have been, removed."""
        return self.verdict in ("filtered", "cannot_tell")

    @property
    def min_counts(self) -> list[int]:
        """Those of the fits that the forecast needs."""
        return [1, *(edge for edge, _ in self.edges)] if self.edges else [self.min_count]

    def weights(self, doublings: Floats) -> Floats:
        """How to mix forecasts: a row for the estimate and each limit, a column for each of `min_counts`.

        `doublings` are those forecasts for n items more. They may differ a hundredfold, so the estimate moves by a
        step for each item that the low end lacks. The upper limit moves as soon as a filter is likely.
        """
        edges, shares = np.array(self.edges).T
        shares /= shares.sum()
        trusting, allowing = doublings[0] + CUSHION, shares @ doublings[1:] + CUSHION
        # It starts slowly, since complete samples often have odds a little over even.
        lacking = self.log_odds * math.tanh(self.log_odds / 2) * float(shares @ np.minimum(edges, MOST_ITEMS))
        gap, reach = math.log(allowing / trusting), PACE * lacking
        moved = 1 if reach >= abs(gap) else math.expm1(math.copysign(reach, gap)) / math.expm1(gap)
        rows = np.array([[moved], [moved], [max(moved, -math.expm1(-self.log_odds))]])
        return np.hstack([1 - rows, rows * shares])


def mix(parts: Sequence[tuple[Projection, Floats]]) -> Projection:
    """Forecasts at the same sizes, each with its column of `Cutoff.weights`."""
    new, chance = np.sum([weights[:, None] * [each.new, each.chance] for each, weights in parts], axis=0)
    return replace(parts[0][0], new=new, chance=chance)


def find_cutoff(table: FrequencyTable) -> Cutoff:
    """From the counts alone."""
    return judge(table, edge_odds(table))


def judge(table: FrequencyTable, odds: dict[int, float]) -> Cutoff:
    """From the log odds of a filter at each edge."""
    each = np.array([-math.inf, *odds.values()])
    total = float(np.logaddexp.reduce(each))
    if total <= 0:
        if table.counts[0] == 1:
            return Cutoff("unfiltered", 1, total)
        return Cutoff("cannot_tell" if total > DOUBTFUL else "census", 1, total)
    # Long shots fade out, since each edge costs a fit.
    shares = np.maximum(np.exp(each[1:] - each.max()) - 0.1, 0)
    edges = sorted(zip(odds, shares.tolist(), strict=True), key=lambda edge: -edge[1])
    verdict: Verdict = "filtered" if total > CONVINCING else "cannot_tell"
    return Cutoff(verdict, edges[0][0], total, tuple(edge for edge in edges if edge[1] > 0))


def edge_odds(table: FrequencyTable) -> dict[int, float]:
    """The log odds of a filter at each count that could be an edge. An ordinary sample has none."""
    counts = table.j[:30]
    below, below_twice = table.fewer_than([counts, 2 * counts])
    jumps = (below_twice - 3 * below) / np.sqrt(below_twice) * (counts > 1)
    edges = {int(table.counts[row]) for row in np.argsort(-jumps)[:EDGES_TRIED] if jumps[row] > 0}
    edges |= {int(table.counts[0])} - {1}
    f1, f2, f3, f4 = np.diff(table.fewer_than([1, 2, 3, 4, 5]))
    # Any mixture of rates expects f1 >= 2 f2^2 / (3 f3).
    if f1 < max(f2 + f3 + f4, 2 * f2 * f2 / (3 * f3 + 1)):
        edges.add(2)
    if not edges:
        return {}
    tried = np.array(sorted(edges))
    priors = PRIOR - 2 * np.log(np.minimum(tried, MAX_MIN_COUNT) / 2)
    either, sharp = np.array([_evidence(table, edge) for edge in sorted(edges)]).T + priors
    # A blurred filter cannot say where its edge is, so the sharp ones share out the odds.
    each = sharp - _log_sum(sharp) + _log_sum(either)
    # A high cut-off does not leave a fair share of the categories as singletons.
    each -= (tried > 2) * SINGLETONS_LEAN * f1 / table.k
    # A quota or a rota piles categories on one or two counts. What a filter leaves has a tail.
    tails = np.where(tried > 2, table.k - table.fewer_than(tried + 2), np.inf)
    odds = dict(zip(tried.tolist(), np.minimum(each, 3 * (tails - 1)).tolist(), strict=True))
    if 2 in odds:
        # Singletons that far outnumber doubletons were not removed, however oddly the next few counts fall.
        scarce = float(np.interp(f1 / max(f2, 1), PLENTIFUL, (1, 0)))
        odds[2] = min(odds[2], scarce * odds[2] + (1 - scarce) * PRIOR)
    if odds.get(2, DOUBTFUL) > DOUBTFUL / 2:
        # Items recorded in pairs make every odd count scarce, with no filter.
        odds[2] = max(DOUBTFUL / 2, odds[2] - max(float(min(f2, f4) - 2 * f3 - 5), 0) / 2)
    return odds


def _evidence(table: FrequencyTable, edge: int) -> Floats:
    """Log Bayes factors for any filter at this edge, and for a sharp one. Very high counts are scaled down."""
    bins, log_chances, log_prior, log_above = _models(min(edge, MAX_MIN_COUNT))
    observed = np.diff(table.fewer_than(np.append(1, bins[1:] * max(edge, MAX_MIN_COUNT) / MAX_MIN_COUNT)))
    surplus = math.hypot(1, observed.sum() / MOST_WEIGHED)
    observed /= surplus
    # If no population fits the counts from the edge up, they are weak evidence either way.
    above = observed[-log_above.shape[1] :]
    deviance = 2 * (special.xlogy(above, above / above.sum()).sum() - (log_above @ above).max())
    misfit = max(1, deviance / (1.5 * observed.size))
    scores = log_chances @ observed / misfit + log_prior
    unfiltered, sharp, blurred = map(_log_sum, (scores[0], scores[1 : 1 + len(LEAKS)], scores[1 + len(LEAKS) :]))
    evidence = np.array([np.logaddexp(sharp + math.log(SHARP) / misfit, blurred), sharp]) - unfiltered
    # Beyond what a misfit could fake, the categories that were not weighed count too.
    return np.asarray(evidence + (surplus - 1) * np.maximum(evidence - 2 * CONVINCING, 0))


def _log_sum(logs: Floats) -> float:
    top = float(logs.max())
    return top + math.log(np.exp(logs[logs > top - 20] - top).sum())


@cache
def _models(edge: int) -> tuple[Floats, Floats, Floats, Floats]:
    """The bins' limits; log chances by filter, population and bin; the log prior; and log chances from the edge up.

    The filters are none, then a sharp one for each leak, then a blurred one for each.
    """
    densities, prior, bells = _populations()
    bins = np.unique(np.append(1, np.round(edge * BINS).clip(1)))
    chances = densities @ -np.diff(special.gammainc(bins, edge * np.exp(LOG_RATES)[:, None])) + 1e-300
    below, middles = bins[:-1] < edge, (bins[:-1] + bins[1:] - 1) / 2
    above = chances[:, ~below] / chances[:, ~below].sum(axis=1, keepdims=True)
    sharp = np.where(below, np.array([[LEAKS[0] * (2 / edge) ** 2], [LEAKS[1]]]), 1)
    # One item cannot move a high edge far, so the blur stops widening.
    blurred = np.maximum(sharp, np.minimum(middles / edge, 1) ** (BLUR * max(edge / MOST_ITEMS, 1)))
    chances = chances * np.vstack([np.ones(below.size), sharp, blurred])[:, None]
    chances /= chances.sum(axis=2, keepdims=True)
    if edge > 2:
        chances *= 1 - STRAYS
        chances[..., 0] += STRAYS
    # Nobody sets a high cut-off through the middle of a bell.
    filtered = np.where(bells & (edge > 4), 1e-300, prior) / len(LEAKS)
    return bins, np.log(chances + 1e-5), np.log([prior, *[filtered] * 2 * len(LEAKS)]), np.log(above + 1e-5)


@cache
def _populations() -> tuple[Floats, Floats, NDArray[np.bool_]]:
    """Densities over log rates, with 0 at the edge; their prior weights; and which of them are narrow bells."""
    u = LOG_RATES - 0.5
    slopes, bends = np.array(list(product(np.arange(-3, 3, 0.2), (0, 0.1, 0.25, 0.6, 1.5)))).T
    curved = np.outer(slopes, u) - np.outer(bends, u * u) / 2
    # Most real populations are near a power law in which the density is inverse to the rate.
    usual = (1 + (slopes + 1) ** 2) ** -2 / (1 + 4 * bends**2)
    ending = [
        np.where(u >= floor, slope * u, -np.inf)
        for slope, floor in product((-2.2, -1.7, -1.3, -1, -0.7, -0.4, 0), np.arange(-2.11, 0.8, 0.12))
    ]
    centres = np.r_[np.arange(-4.5, -0.9, 0.2), np.arange(-0.9, 1.9, 0.08)]
    bells = [-(((u - centre) / width) ** 2) / 2 for centre, width in product(centres, (0.03, 0.2, 0.5))]
    logs = np.vstack([curved, *ending, *bells])
    prior = np.r_[usual / usual.sum(), np.full(len(ending), 0.06 / len(ending)), np.full(len(bells), 0.04 / len(bells))]
    return np.exp(logs - logs.max(axis=1, keepdims=True)), prior, np.arange(prior.size) >= prior.size - len(bells)


def singletons_in_excess(table: FrequencyTable) -> bool:
    """Whether f1 is over six times what f2, f3 and f4 suggest, by the estimate of Chiu and Chao (2016).

    Where f2 dwarfs f3 too the sample is merely shallow, and that estimate does not hold.
    """
    f1, f2, f3, f4 = np.diff(table.fewer_than([1, 2, 3, 4, 5])).tolist()
    if min(f2, f3, f4) < 10 or f2 > 3 * f3:
        return False
    return bool(f1 > 6 * f2 * max(1, 2 * f2 / (3 * f3) + 2 * max(f2 / (3 * f3) - f3 / (4 * f4), 0)))
