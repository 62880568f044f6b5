"""What m more items bring under Pitman-Yor: the law of the number of new categories, its limit, and their counts.

Up to `EXACT_UP_TO` items the law (equations 32 and 34) is exact. Past that it has the exact mean and variance, and very
nearly the exact skew.
"""

import math
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from unseen.stats.gibbs.pitman_yor import PitmanYorPrior
from unseen.stats.special import log_rising, log_rising_ratio, rising_differences
from unseen.stats.table import Floats

EXACT_UP_TO = 2000
DRAWS_AT_ONCE, NEGLIGIBLE = 16, 1e-30
# Past this variance a continuous law is as good as one on whole numbers.
CONTINUOUS_FROM = 1e4
# The limit's grid of ln Z spans SPAN standard deviations. Its left tail may be as long as an exponential's.
POINTS, SPAN = 8192, 48
# A narrower law than this, relative to its mean, is lost in the rounding of its characteristic function.
LEAST_SPREAD = 1e-10


class Tabulated(NamedTuple):
    """The probabilities of ascending whole numbers."""

    values: Floats
    probabilities: Floats

    def cdf(self, new: Floats) -> Floats:
        return np.append(0, self.probabilities.cumsum())[np.searchsorted(self.values, new, side="right")]

    def quantile(self, share: Floats) -> Floats:
        return self.values[np.searchsorted(self.probabilities.cumsum(), share)]


class CubedNormal(NamedTuple):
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


class NewLaw(NamedTuple):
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


class LimitLaw:
    """The law of Z, the large-sample limit of new categories / `scale` (equation 36), on a grid.

    Z = B U, for a beta variable B and a tilted Mittag-Leffler one U. With a = k + theta/sigma their moments multiply to
    E[Z^r] = (a)_r / (theta+n)_(r sigma). At imaginary r that is the characteristic function of ln Z, inverted here.
    """

    def __init__(self, prior: PitmanYorPrior) -> None:
        sigma, total, log_dispersion = prior.sigma, prior.total_mass, 0.0
        self.sigma, self.mean = sigma, prior.theta
        if sigma:
            a = prior.new_mass / sigma
            self.mean = a / math.exp(log_rising(total, sigma))
            # ln(E[Z^2] / E[Z]^2), from the second difference of ln Gamma at theta + n.
            log_dispersion = math.log1p(1 / a) + sigma**2 * float(rising_differences(total, sigma, 1e300, orders=2)[1])
        # One point where Z is constant, as it is theta where sigma = 0.
        self.values, self.cumulative = np.array([self.mean]), np.ones(1)
        if log_dispersion >= LEAST_SPREAD**2:
            width = SPAN * math.sqrt(log_dispersion)
            start, r = math.log(self.mean) - 0.7 * width, -2j * np.pi * np.arange(POINTS // 2 + 1) / width
            transform = np.exp(log_rising(a, r) - log_rising(total, r * sigma) - r * start)
            # The taper quiets the ripples of a law with a sharp edge, as when sigma is near one.
            masses = np.fft.irfft(transform * np.exp(-36 * np.linspace(0, 1, r.size) ** 8)).clip(min=0)
            self.values = np.exp(start + (np.arange(POINTS) + 0.5) * (width / POINTS))
            self.cumulative = masses.cumsum() / masses.sum()

    def scale(self, m: int) -> float:
        """What the number of new categories grows like: m^sigma, or ln m where sigma = 0."""
        return math.pow(m, self.sigma) if self.sigma else math.log(max(m, 1))

    def cdf(self, value: ArrayLike) -> Floats:
        return np.asarray(np.interp(np.asarray(value, dtype=float), self.values, self.cumulative, left=0, right=1))

    def quantile(self, share: ArrayLike) -> Floats:
        return np.asarray(np.interp(np.asarray(share, dtype=float), self.cumulative, self.values))


def variety(prior: PitmanYorPrior, m: int, most: int) -> Floats:
    """By count j up to `most`, after m more items: the old categories expected, the new, and the chance that the next
    item is of one of them (equations 37, 38 and 43). Column 0 has only the chance of a new category.

    With x = theta + n and BB(d; m, a) the beta-binomial law with parameters a and x - a:
    old O_j = sum_r f_r BB(j - r; m, r - sigma), and the chance is (j - sigma) (O_j + N_j) / (x + m). New N_j is
    (m / j) (theta + k sigma) / x times BB(j - 1; m - 1, 1 - sigma) with x + 1 for x.
    """
    table, sigma = prior.table, prior.sigma
    j = np.arange(most + 1.0)
    old, new = np.zeros(most + 1), np.zeros(most + 1)
    rare = table.counts <= most
    counts = table.j[rare]
    gains = _beta_binomial(m, counts - sigma, table.n - counts + (prior.theta + sigma), most)
    for count, categories, gain in zip(table.counts[rare], table.f[rare], gains, strict=True):
        old[count:] += categories * gain[: most + 1 - count]
    if m > 0:
        (gain,) = _beta_binomial(m - 1, np.array([1 - sigma]), np.array([prior.total_mass + sigma]), most)
        new[1:] = prior.next_is_new * m / j[1:] * gain
    probability = (j - sigma) * (old + new) / (prior.total_mass + m)
    probability[0] = prior.discovery_probability(m)
    return np.array([old, new, probability])


def _beta_binomial(trials: int, a: Floats, b: Floats, outcomes: int) -> Floats:
    """P(0), ..., P(outcomes - 1), a row for each (a, b): from P(0) = (b)_m / (a+b)_m and the ratios of neighbours."""
    m = float(trials)
    d = np.arange(min(outcomes - 1, trials), dtype=float)
    ratios = (m - d) / (d + 1) * (a[:, None] + d) / (b[:, None] + (m - d - 1))
    logs = np.column_stack([-log_rising_ratio(b, a, m), np.log(ratios)]).cumsum(axis=1)
    return np.pad(np.exp(logs), ((0, 0), (0, outcomes - 1 - d.size)))
