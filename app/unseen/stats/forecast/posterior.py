"""The forecast: every family of populations fitted, then averaged by how well each explains the sample.

`posteriors` and `projections` take many samples at once, and give each the numbers that it would get alone.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy import special
from scipy.sparse import csr_array

from unseen.stats import good_toulmin
from unseen.stats.forecast.families import families
from unseen.stats.forecast.laplace import Fit, climb, fits, project, reaching, spread
from unseen.stats.forecast.priors import PRIORS, UNIT_PRIORS, Priors, UnitPriors
from unseen.stats.forecast.projection import HORIZON, Projection, most_new
from unseen.stats.forecast.window import Kernel, Window
from unseen.stats.intervals import enclosing, normal_quantile, with_counting_noise
from unseen.stats.table import Floats, FrequencyTable

NEGLIGIBLE = 1e-4
# Carrying a curve across unrecorded counts leans harder on the priors, so intervals need this much more room.
GAP_WIDENING = 1.25
# However large the sample, ln(new) is in doubt by this times ln(1 + t)^2 at t times its size: no family is exact.
LEAST_DOUBT = 0.002
# Enough samples to spread the cost of a call, and few enough to stay in the processor's cache.
FITTED_AT_ONCE, PROJECTED_AT_ONCE = 256, 64
# Families are averaged on the scale x^POWER: near enough the log to act as a median, but not ruled by one zero.
POWER = 0.25
NEWTON_STEPS = 7
# Categories in a unit, at which the regimes hold as they are written.
TYPICAL_RICHNESS = 10
# In deviations. The lower limit allows for such a list as the counts come within these of what it would give, and
# the estimate follows as they pass these beyond what any Poisson mixture would.
POSSIBLE, SHOWN = (-2.5, -1.5), (2.5, 4.5)


class Mixture:
    """One estimate and its limits, from the lognormal posteriors of each sample's families.

    Methods take a row for each family of each sample, and give one a sample.
    """

    def __init__(self, weights: Sequence[Floats]) -> None:
        """Each sample has a row of weights for the estimate, and a row for the limits."""
        families = [each.shape[1] for each in weights]
        self.weights, self.limit_weights = np.hstack(weights)[..., None]
        self.starts = np.cumsum(families) - families
        self.sample = np.repeat(np.arange(len(families)), families)

    def mean(self, values: Floats) -> Floats:
        return self._sum(self.weights * values)

    def _sum(self, values: Floats) -> Floats:
        return np.add.reduceat(values, self.starts, axis=-2)

    def average(self, values: Floats) -> Floats:
        """A power mean of rising, concave curves below m is rising, concave and below m."""
        return np.asarray(self.mean(values**POWER) ** (1 / POWER))

    def slope(self, values: Floats, slopes: Floats) -> Floats:
        """The derivative of the average."""
        return self.mean(slopes * (self.average(values)[self.sample] / values) ** (1 - POWER))

    def band(self, values: Floats, variances: Floats, level: float) -> Floats:
        return np.concatenate([self.average(values)[None], self.limits(values, variances, level)])

    def limits(self, values: Floats, variances: Floats, level: float) -> Floats:
        """Both quantiles, given squared relative errors for both or for each.

        Newton's method on the probit scale, kept within a bracket.
        """
        # A squared relative error overstates the variance of the log where it is large.
        centre, deviation = np.log(values), np.sqrt(np.log1p(variances)) + 1e-9
        goal = normal_quantile(level) * np.array([-1.0, 1.0])[:, None, None]
        own = centre + goal * deviation
        low, high = (extreme.reduceat(own, self.starts, axis=1) for extreme in (np.minimum, np.maximum))
        limits = self._sum(self.limit_weights * own)
        for _ in range(NEWTON_STEPS):
            scores = ((limits[:, self.sample] - centre) / deviation).clip(-8, 8)
            probit = special.ndtri(self._sum(self.limit_weights * special.ndtr(scores)).clip(max=1 - 1e-15))
            density = self._sum(self.limit_weights / deviation * np.exp(-scores * scores / 2))
            low, high = np.where(probit < goal, limits, low), np.where(probit < goal, high, limits)
            newton = limits + (goal - probit) / (density * np.exp(probit * probit / 2))
            limits = np.where((low - 1e-9 <= newton) & (newton <= high + 1e-9), newton, (low + high) / 2)
        return np.asarray(np.exp(limits))


@dataclass(frozen=True, eq=False)
class Posterior:
    """What one sample says about its population. Sizes, `n` among them, are in units if the kernel has units."""

    table: FrequencyTable
    kernel: Kernel
    fits: list[Fit]
    # Of the fits: a row for the estimate, and a row for the limits.
    weights: Floats
    priors: Priors
    # The squared relative error that comes from which units happened to be sampled.
    unevenness: float = 0.0

    @property
    def n(self) -> int:
        return self.kernel.units or self.table.n

    @property
    def widening(self) -> float:
        return self.priors.widening * (GAP_WIDENING if self.kernel.min_count > 1 else 1)

    def projection(self, additional: Floats, level: float) -> Projection:
        return projections([self], [additional], level)[0]

    def at_least(self, times: int, additional: Floats, level: float) -> Floats:
        """The band for the categories seen `times` times or more, or units, after each further size.

        `times` is a recorded count, and at most 300: higher ones come too near the top of the grid of rates.
        """
        already = self.table.k - self.table.fewer_than(times)
        if times == 1:
            return np.asarray(already + self.projection(additional, level).new)
        each = [reaching(fit, self.kernel, self.table, times, additional) for fit in self.fits]
        values, variances, noises = np.stack(each, axis=1)
        mixture, most = Mixture([self.weights]), most_new(additional, bool(self.kernel.units))
        variances = variances * self.widening**2 + _with_further_units(self.unevenness, self.n, additional)
        band = enclosing(mixture.band(values, variances, level)[:, 0], most)
        band = enclosing(with_counting_noise(band, mixture.mean(noises / values)[0].clip(0, 1), level), most)
        band[2] *= np.maximum(1, additional / (HORIZON * self.n))
        return np.asarray(already + band)

    def unrecorded(self, level: float) -> Floats:
        """The band, of one column, for the categories that were drawn too seldom to be recorded."""
        values, variances = np.stack([spread(fit.unrecorded[:, None]) for fit in self.fits], axis=1)
        band = Mixture([self.weights]).band(values, variances * self.widening**2, level)[:, 0]
        return with_counting_noise(enclosing(band), 1.0, level)


def posterior(table: FrequencyTable, min_count: int = 1, priors: Priors = PRIORS) -> Posterior:
    """Fit the table, taking counts below `min_count` as not recorded."""
    return posteriors([table], [min_count], priors)[0]


def posteriors(tables: Sequence[FrequencyTable], min_counts: Sequence[int], priors: Priors = PRIORS) -> list[Posterior]:
    fitted: dict[int, Posterior] = {}
    for batch in _batches(min_counts, FITTED_AT_ONCE):
        fitted.update(zip(batch, _fit([tables[i] for i in batch], Kernel(min_counts[batch[0]]), priors), strict=True))
    return [fitted[i] for i in range(len(tables))]


def unit_posterior(
    table: FrequencyTable, units: int, by_unit: csr_array | None = None, priors: UnitPriors = UNIT_PRIORS
) -> Posterior:
    """Fit a table of how many of two or more units held each category. `by_unit` has the counts, units by categories.

    A unique is a category that only one unit holds. Where units are rich, or their uniques are strays and not colonies,
    the list is more often open-ended. And units differ, so that which of them were sampled is much of the doubt.
    """
    # What richness adds to g'' levels off on both sides of the typical one.
    bend = priors.richness_bend * (table.n / units - TYPICAL_RICHNESS) / (table.n / units + TYPICAL_RICHNESS)
    shown, assumed = 0.0, priors.usual_unevenness / units
    if by_unit is not None:
        bend, shown, assumed = bend + priors.stray_bend * strays(by_unit), unevenness(by_unit), 0.0
    (fitted,) = _fit([table], Kernel(units=units), priors, bend)
    # Uniques that are few, or that come from a few odd units, promise less than their number suggests.
    share = np.exp(-priors.discount * np.sqrt(shown + 1 / (table.seen(1) + 1)))
    discounted = [fit._replace(categories=share * fit.categories) for fit in fitted.fits]
    return replace(fitted, fits=discounted, unevenness=shown + assumed + priors.few_units / units**2)


def strays(by_unit: csr_array) -> float:
    """How much more often a unique is a lone item than any presence is. It is 0 for a table of presences."""
    present = by_unit.data > 0
    categories, lone = by_unit.indices[present], by_unit.data[present] == 1
    unique = np.bincount(categories)[categories] == 1
    # Two imagined uniques keep a handful from saying much.
    return float((lone[unique] - lone.mean()).sum() / (unique.sum() + 2))


def unevenness(by_unit: csr_array) -> float:
    """The squared relative error of the number of uniques, from their spread by unit, less the Poisson part."""
    present = by_unit > 0
    uniques = present @ (present.sum(axis=0) == 1).astype(float)
    total = uniques.sum()
    return float(max(uniques.size * np.var(uniques, ddof=1) - total, 0) / (total + 1) ** 2)


def projections(fitted: Sequence[Posterior], sizes: Sequence[Floats], level: float) -> list[Projection]:
    """The forecast of each posterior at its own further sizes."""
    kinds = [(each.kernel.units, additional.size) for each, additional in zip(fitted, sizes, strict=True)]
    found: dict[int, Projection] = {}
    for batch in _batches(kinds, PROJECTED_AT_ONCE):
        new, chance = _bands([fitted[i] for i in batch], np.array([sizes[i] for i in batch], dtype=float), level)
        for row, i in enumerate(batch):
            found[i] = Projection(sizes[i], new[:, row], chance[:, row], bool(fitted[i].kernel.units), level)
            if fitted[i].kernel == Kernel():
                found[i] = allowing_for_lists(fitted[i].table, found[i])
    return [found[i] for i in range(len(fitted))]


def _batches(kinds: Iterable[Hashable], most: int) -> Iterator[list[int]]:
    """Positions that are of one kind, up to `most` at a time."""
    positions = defaultdict(list)
    for position, kind in enumerate(kinds):
        positions[kind].append(position)
    for alike in positions.values():
        yield from (alike[start : start + most] for start in range(0, len(alike), most))


def _fit(tables: list[FrequencyTable], kernel: Kernel, priors: Priors, bend: float = 0) -> list[Posterior]:
    window, tried = Window.of(tables, kernel), []
    scores = np.full((len(tables), len(candidates := families(priors, bend))), -np.inf)
    for column, (weight, family) in enumerate(candidates):
        modes = climb(family, window, to_beat=scores.max(axis=1) - np.log(weight))
        scores[:, column] = modes.log_evidence + np.log(weight)
        tried.append((family, modes))
    caution = np.log(priors.abrupt_caution) * np.array([family.abrupt for family, _ in tried])
    weights = special.softmax(np.stack([scores, scores + caution], axis=1), axis=2)
    kept = weights.max(axis=1) > NEGLIGIBLE
    weights *= kept[:, None]
    weights /= weights.sum(axis=2, keepdims=True)
    fitted: list[list[Fit]] = [[] for _ in tables]
    for (family, modes), wanted in zip(tried, kept.T, strict=True):
        if (samples := np.flatnonzero(wanted)).size:
            for sample, fit in zip(samples, fits(family, window, modes, samples), strict=True):
                fitted[sample].append(fit)
    return [
        Posterior(table, kernel, own, shares[:, wanted], priors)
        for table, own, shares, wanted in zip(tables, fitted, weights, kept, strict=True)
    ]


def _bands(fitted: list[Posterior], additional: Floats, level: float) -> tuple[Floats, Floats]:
    """New categories and the chance of one next, each by estimate and limits, by sample, and by size."""
    kernel, mixture = fitted[0].kernel, Mixture([each.weights for each in fitted])
    every_fit = [fit for each in fitted for fit in each.fits]
    projected = np.empty((4, len(every_fit), additional.shape[1]))
    for batch in _batches((fit.categories.shape for fit in every_fit), PROJECTED_AT_ONCE):
        stacked = Fit(*map(np.array, zip(*(every_fit[i] for i in batch), strict=True)))
        projected[:, batch] = project(stacked, kernel, additional[mixture.sample[batch]])
    news, new_variances, chances, chance_variances = projected

    n, widening, uneven = np.array([(each.n, each.widening, each.unevenness) for each in fitted]).T[..., None]
    beyond_fits = _with_further_units(uneven, n, additional) + (LEAST_DOUBT * np.log1p(additional / n) ** 2) ** 2
    rigid = np.array([fit.doubt for fit in every_fit]).T[..., None] * np.log1p(additional / n)[mixture.sample]
    variances = new_variances * widening[mixture.sample] ** 2 + beyond_fits[mixture.sample] + rigid**2
    new = mixture.band(news, variances, level)
    chance = np.where(additional > 0, mixture.slope(news, chances), mixture.average(chances))
    # As odds, so that the limits of a chance stay below 1.
    coverages = np.maximum(1 - chances, 1e-15)
    variances = chance_variances * (widening[mixture.sample] / coverages) ** 2 + uneven[mixture.sample]
    odds = mixture.limits(chances / coverages, variances, level)

    # With the number of items fixed, a count of discoveries varies less than a Poisson count.
    dispersion = 1.0 if kernel.units else np.clip(1 - additional * chance**2 / new[0], 0, 1)
    most = most_new(additional, bool(kernel.units))
    new = enclosing(with_counting_noise(enclosing(new, most), dispersion, level), most)
    # Past the horizon the upper limit goes on in a straight line, which no discovery curve can outrun.
    new[2] *= np.maximum(1, additional / (HORIZON * n))
    return new, enclosing(np.concatenate([chance[None], odds / (1 + odds)]), 1)


def _with_further_units(uneven: Floats | float, units: Floats | int, additional: Floats) -> Floats:
    """The units in hand are a chance selection, and so are those to come."""
    return np.asarray(uneven * (1 + units / np.maximum(additional, 1)))


def allowing_for_lists(table: FrequencyTable, mixed: Projection) -> Projection:
    """Allow for a finite list whose categories are about equally large, such as records that each stand twice.

    A sample of one varies less than any mixture of Poisson counts can, so the families forecast too many discoveries.
    The sample and the further items make the list, and Chao and Lin's (2012) bound on it is exact for equal categories.
    """
    pairs = table.f * table.j * (table.j - 1)
    f1, f2, others = table.seen(1), table.seen(2), pairs.sum() / table.n
    # Poisson counts have at least `least` ordered triples in a category, with a variance of six times as many.
    least = pairs.sum() * others
    if not f1 or not f2 or (evenness := (least - pairs @ (table.j - 2)) / np.sqrt(6 * least)) < POSSIBLE[0]:
        return mixed
    t, z = mixed.additional / table.n, normal_quantile(mixed.level)
    if_list = np.sqrt(least / 6) * np.minimum(1 / ((1 + t) * others), 1)
    shown = np.interp(evenness, SHOWN, (0, 1))
    # Equal categories would give an evenness of `if_list`, and those of a few sizes about half of that.
    possible = np.maximum(np.interp(evenness - if_list / 2, POSSIBLE, (0, 1)), shown)

    slowed = f1 / (f1 + 2 * f2 * t)
    new = f1 * t * slowed
    error = np.sqrt(new**2 * ((2 - slowed) ** 2 / f1 + (1 - slowed) ** 2 / f2) + new)
    lower = new * np.exp(-z * error / np.maximum(new, 1e-9))
    # Up to a doubling, Good and Toulmin's sum is unbiased for any list.
    near = np.minimum(t, 1)
    unbiased = good_toulmin.expected_new(table, near * table.n)
    reach = z * np.sqrt(near[:, None] ** (2 * table.j) @ table.f + new)
    upper = np.where(t <= 1, unbiased + reach, np.maximum(mixed.new[2], unbiased + reach))

    listed = np.array([np.maximum(new, unbiased - reach), np.minimum(lower, mixed.new[1]), upper])
    band = mixed.new + np.array(np.broadcast_arrays(shown, possible, shown)) * (listed - mixed.new)
    chance = mixed.chance + np.outer([shown, 0, 0], f1 / table.n * slowed**2 - mixed.chance[0])
    return replace(mixed, new=enclosing(band, mixed.additional), chance=enclosing(chance, 1))
