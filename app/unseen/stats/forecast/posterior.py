"""The forecast: every family of populations fitted, then averaged by how well each explains the sample.

`posteriors` and `projections` take many samples at once, and give each the numbers that it would get alone.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy import special
from scipy.sparse import csr_array

from unseen.stats.forecast.families import families
from unseen.stats.forecast.laplace import Fit, climb, fits, spread
from unseen.stats.forecast.lists import allowing_for_lists
from unseen.stats.forecast.mixture import Mixture
from unseen.stats.forecast.priors import PRIORS, UNIT_PRIORS, Priors, UnitPriors
from unseen.stats.forecast.projection import HORIZON, Projection, most_new
from unseen.stats.forecast.repeats import reaching
from unseen.stats.forecast.units import discount, extra_bend, unevenness
from unseen.stats.forecast.window import Kernel, Window
from unseen.stats.intervals import enclosing, with_counting_noise
from unseen.stats.table import Floats, FrequencyTable, NoEstimate

NEGLIGIBLE = 1e-4
# Carrying a curve across unrecorded counts leans harder on the priors, so intervals need this much more room.
GAP_WIDENING = 1.25
# However large the sample, ln(new) is in doubt by this times ln(1 + t)^2 at t times its size: no family is exact.
LEAST_DOUBT = 0.002
# Enough samples to spread the cost of a call, and few enough to stay in the processor's cache.
FITTED_AT_ONCE, PROJECTED_AT_ONCE = 256, 64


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
        kernel = Kernel(min_counts[batch[0]])
        fitted.update(zip(batch, _fit([tables[i] for i in batch], kernel, priors), strict=True))
    return [fitted[i] for i in range(len(tables))]


def unit_posterior(
    table: FrequencyTable, units: int, by_unit: csr_array | None = None, priors: UnitPriors = UNIT_PRIORS
) -> Posterior:
    """Fit a table of how many of the units held each category. `by_unit` has the counts, units by categories."""
    if units < 2:
        raise NoEstimate("One sampling unit cannot show how units differ. The forecast needs at least two.")
    (fitted,) = _fit([table], Kernel(units=units), priors, extra_bend(table, units, by_unit, priors))
    shown, assumed = (0.0, priors.usual_unevenness / units) if by_unit is None else (unevenness(by_unit), 0.0)
    share = discount(table, shown, priors)
    discounted = [fit._replace(categories=share * fit.categories) for fit in fitted.fits]
    return replace(fitted, fits=discounted, unevenness=shown + assumed + priors.few_units / units**2)


def projections(fitted: Sequence[Posterior], sizes: Sequence[Floats], level: float) -> list[Projection]:
    """The forecast of each posterior at its own further sizes."""
    kinds = [(each.kernel.units, additional.size) for each, additional in zip(fitted, sizes, strict=True)]
    found: dict[int, Projection] = {}
    for batch in _batches(kinds, PROJECTED_AT_ONCE):
        new, chance = _bands([fitted[i] for i in batch], np.array([sizes[i] for i in batch], dtype=float), level)
        for row, i in enumerate(batch):
            found[i] = Projection(sizes[i], new[:, row], chance[:, row], in_units=bool(fitted[i].kernel.units))
            if fitted[i].kernel == Kernel():
                found[i] = allowing_for_lists(fitted[i].table, found[i], level)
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
        projected[:, batch] = _project(stacked, kernel, additional[mixture.sample[batch]])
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


def _project(fit: Fit, kernel: Kernel, additional: Floats) -> Floats:
    """For stacked fits: new categories, their squared relative error, and the same for the chance of one next."""
    items, size_errors = fit.items[:, :1, None], fit.items[:, 1:, None] / fit.items[:, :1, None]
    t = additional[:, None] / (kernel.units or items)
    hazard, mean = kernel.hazard(fit.rates)[:, None], kernel.mean(fit.rates)[:, None]
    missed = fit.categories * np.exp(-hazard.clip(max=200))
    exposure = np.maximum(hazard.mT * -t, -200)
    new, still_missed = -missed @ np.expm1(exposure), np.exp(exposure)
    rate = (missed * mean) @ still_missed
    if not kernel.units:
        # A deviation also changes the size of the sample, and so t.
        new[:, 1:] -= rate[:, :1] * t * size_errors
    rate[:, 1:] -= rate[:, :1] * size_errors
    total_rate, rate_variance = spread(rate)
    # Which categories happen to be missed varies too.
    luck = ((missed[:, :1] * mean**2) @ still_missed)[:, 0] / total_rate**2
    return np.array([*spread(new), total_rate / items[:, 0], rate_variance + luck])
