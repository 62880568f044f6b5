"""The law of the number of new categories in m more items, under Pitman-Yor (equations 32 and 34).

Up to `EXACT_UP_TO` items it is exact. Past that it has the exact mean and variance, and very nearly the exact skew.
"""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from unseen.stats.gibbs.pitman_yor import PitmanYorPrior
from unseen.stats.special import rising_differences
from unseen.stats.table import Floats

EXACT_UP_TO = 2000
DRAWS_AT_ONCE, NEGLIGIBLE = 16, 1e-30
# Past this variance a continuous law is as good as one on whole numbers.
CONTINUOUS_FROM = 1e4


@dataclass(frozen=True)
class Tabulated:
    """The probabilities of ascending whole numbers."""

    values: Floats
    probabilities: Floats

    def cdf(self, new: Floats) -> Floats:
        return np.append(0, self.probabilities.cumsum())[np.searchsorted(self.values, new, side="right")]

    def quantile(self, share: Floats) -> Floats:
        return self.values[np.searchsorted(self.probabilities.cumsum(), share)]


@dataclass(frozen=True)
class CubedNormal:
    """A shifted gamma law in Wilson and Hilferty's form, rounded to whole numbers. It holds down to zero skew."""

    mean: float
    deviation: float
    skew: float

    def cdf(self, new: Floats) -> Floats:
        standard = (np.floor(new) + 0.5 - self.mean) / self.deviation
        root = np.cbrt(1 + self.skew * standard / 2)
        return np.asarray(special.ndtr(3 * standard / (root**2 + root + 1) + self.skew / 6))

    def quantile(self, share: Floats) -> Floats:
        normal = special.ndtri(share) - self.skew / 6
        root = 1 + self.skew * normal / 6
        return np.asarray(np.rint(self.mean + self.deviation * normal * (root**2 + root + 1) / 3))


@dataclass(frozen=True)
class NewLaw:
    additional: int
    mean: float
    deviation: float
    form: Tabulated | CubedNormal

    @property
    def exact(self) -> bool:
        return self.additional <= EXACT_UP_TO

    def cdf(self, new: ArrayLike) -> Floats:
        new = np.asarray(new, dtype=float)
        return np.where(new < 0, 0.0, np.where(new >= float(self.additional), 1.0, self.form.cdf(new)))

    def interval(self, level: float) -> tuple[float, float]:
        """Equal tails, in whole numbers. A limit moves out to the mean where nearly all the mass is on one number."""
        lower, upper = self.form.quantile(np.array([(1 - level) / 2, (1 + level) / 2])).tolist()
        return min(max(lower, 0.0), self.mean), max(min(upper, float(self.additional)), self.mean)


def laws_for_each(priors: Sequence[PitmanYorPrior], sizes: Sequence[Sequence[int]]) -> list[list[NewLaw]]:
    """For each prior, the law for each of its further sizes. One run of the urns serves all the small ones."""
    urns = run_urns(priors, [{m for m in own if m <= EXACT_UP_TO} for own in sizes])
    return [
        [
            NewLaw(m, mean, math.sqrt(variance), exact.get(m) or _match(mean, variance, third))
            for m, (mean, variance, third) in zip(own, moments(prior, own).T.tolist(), strict=True)
        ]
        for prior, own, exact in zip(priors, sizes, urns, strict=True)
    ]


def moments(prior: PitmanYorPrior, m: ArrayLike) -> Floats:
    """Three rows: the mean (equation 35), the variance and the third central moment.

    With a = k + theta/sigma, E[(a + new)_r] = (a)_r (theta+n+r sigma)_m / (theta+n)_m. Central moments are written
    here in differences over r of that ratio's logarithm, so that the large terms and every 1/sigma cancel on paper.
    """
    sigma = prior.sigma
    d1, d2, d3 = rising_differences(prior.total_mass, sigma, m, orders=3)

    def grown(rate: Floats, power: int) -> Floats:
        """(exp(sigma^power rate) - 1) / sigma^power."""
        return np.asarray(rate * special.exprel(sigma**power * rate))

    ratio, bend = np.exp(sigma * d1), np.exp(sigma**2 * d2)
    mass = prior.new_mass * ratio
    single, double = grown(d1 + sigma * d2, 1), grown(d2, 2)
    third = (
        mass**3 * (bend**3 * grown(d3, 3) + sigma * double**2 * (bend + 2))
        + 3 * mass**2 * (ratio * bend * grown(2 * d2 + sigma * d3, 2) - double)
        + mass * (2 * grown(2 * d1 + 3 * sigma * d2 + sigma**2 * d3, 1) - 3 * single)
    )
    mean = np.minimum(prior.new_mass * grown(d1, 1), np.asarray(m, dtype=float))
    return np.array([mean, np.maximum(mass**2 * double + mass * single, 0), third])


def run_urns(priors: Sequence[PitmanYorPrior], sizes: Sequence[set[int]]) -> list[dict[int, Tabulated]]:
    """After i draws of which h were new, the next is new with chance (theta + sigma (k+h)) / (theta+n+i).

    The urns run side by side, one a column, and each leaves when it reaches the last of its sizes.
    """
    found: list[dict[int, Tabulated]] = [{} for _ in priors]
    wanted = defaultdict(list)
    for urn, own in enumerate(sizes):
        for m in own:
            wanted[m].append(urn)
    lasts = np.array([max(own, default=-1) for own in sizes], dtype=np.int64)
    new_mass, sigma, total_mass = np.reshape([(p.new_mass, p.sigma, p.total_mass) for p in priors], (-1, 3)).T
    urns, chances, least = np.arange(len(priors)), np.ones((1, len(priors))), 0
    for start in range(0, lasts.max(initial=-1) + 1, DRAWS_AT_ONCE):
        # Follow only the outcomes that can matter, with room for those of the next few draws.
        running = lasts[urns] >= start
        urns, chances = urns[running], chances[:, running] * (chances[:, running] >= NEGLIGIBLE)
        first, last = np.flatnonzero(chances.any(axis=1))[[0, -1]]
        chances, least = np.vstack([chances[first : last + 1], np.zeros((DRAWS_AT_ONCE, urns.size))]), least + first
        new = least + np.arange(len(chances), dtype=float)
        masses, totals = new_mass[urns] + sigma[urns] * new[:-1, None], total_mass[urns]
        for drawn in range(start, start + DRAWS_AT_ONCE):
            for urn in wanted.get(drawn, ()):
                column = chances[:, urns.searchsorted(urn)]
                found[urn][drawn] = Tabulated(new[column > 0], column[column > 0])
            moving = chances[:-1] * masses
            moving /= totals + drawn
            chances[:-1] -= moving
            chances[1:] += moving
    return found


def _match(mean: float, variance: float, third: float) -> Tabulated | CubedNormal:
    # Where all but a few of 1e15 items are new, rounding can leave moments that no count could have.
    variance = max(variance, mean % 1 * (1 - mean % 1), 1e-300)
    lean = min(abs(third) / variance, 1 + 2 * math.sqrt(variance))
    if variance >= CONTINUOUS_FROM:
        return CubedNormal(mean, math.sqrt(variance), math.copysign(lean, third) / math.sqrt(variance))
    if third >= 0:
        return _shifted_katz(mean, variance, lean)
    mirrored = _shifted_katz(-mean, variance, lean)
    return Tabulated(-mirrored.values[::-1], mirrored.probabilities[::-1])


def _shifted_katz(mean: float, variance: float, lean: float) -> Tabulated:
    """A binomial, Poisson or negative binomial law, moved by the whole number that best matches the third moment.

    `lean` is that moment over the variance. All three have P(h+1) / P(h) = (a + b h) / (h + 1).
    """
    shift = min(round(mean - 2 * variance / (1 + lean)), math.floor(mean))
    centre = mean - shift
    reach = 10 * math.sqrt(variance) + 30 * (1 + lean)
    h = np.arange(max(0, math.floor(centre - reach)), centre + reach, dtype=float)
    ratios = (h + (centre - h) * (centre / variance)) / (h + 1)
    logs = np.concatenate([[0], np.log(ratios[np.logical_and.accumulate(ratios > 0)]).cumsum()])
    weights = np.exp(logs - logs.max())
    return Tabulated(float(shift) + h[0] + np.arange(logs.size), weights / weights.sum())
