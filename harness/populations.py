"""Known populations, and how often the limits of the diversity part hold the truth in samples from them."""

from collections import defaultdict
from typing import NamedTuple

import numpy as np
from scipy import special, stats

from unseen.stats.diversity.standardise import asymptotic_q1, asymptotic_q2, at_coverages, at_sizes, new_categories
from unseen.stats.diversity.survey import Survey
from unseen.stats.intervals import Estimates, difference
from unseen.stats.table import Floats, FrequencyTable

MULTIPLES = (0.25, 1, 2, 3)
FURTHER_MULTIPLES = (1, 9)
QUANTITIES = ("coverage", "q0", "q1", "q2")


class Population(NamedTuple):
    """The chance of each category in one item, or in one sampling unit, and the size of a sample."""

    chances: Floats
    effort: int
    incidence: bool = False

    def draw(self, rng: np.random.Generator, effort: int) -> np.ndarray:
        return rng.binomial(effort, self.chances) if self.incidence else rng.multinomial(effort, self.chances)

    def survey(self, counts: np.ndarray) -> Survey:
        return Survey(FrequencyTable.from_counts(counts), self.effort if self.incidence else None)

    def coverage(self, size: float) -> float:
        return float(1 - self.chances @ (1 - self.chances) ** size / self.chances.sum())

    def truth(self, size: int) -> list[float]:
        """Coverage and Hill numbers of the expected frequency table at this size."""
        counts, categories = np.arange(1, size + 1), np.zeros(size)
        for chances in np.array_split(np.sort(self.chances), 30):
            reach = int(2 * size * chances[-1]) + 50
            categories[:reach] += stats.binom.pmf(counts[:reach], size, chances[:, None]).sum(axis=0)
        shares = counts / (size * self.chances.sum())
        entropy = categories @ special.entr(shares)
        return [self.coverage(size), categories.sum(), np.exp(entropy), 1 / (categories @ shares**2)]


def _shares(weights: Floats) -> Floats:
    return weights / weights.sum()


def _lognormal(categories: int, sigma: float) -> Floats:
    return _shares(np.exp(sigma * special.ndtri((np.arange(categories) + 0.5) / categories)))


POPULATIONS = {
    "even, 200, n = 300": Population(_shares(np.ones(200)), 300),
    "geometric, 30, n = 60": Population(_shares(0.8 ** np.arange(30)), 60),
    "lognormal, 300, n = 500": Population(_lognormal(300, 1.5), 500),
    "lognormal, 300, n = 20,000": Population(_lognormal(300, 2), 20_000),
    "lognormal, 5,000, n = 10,000": Population(_lognormal(5000, 1.5), 10_000),
    "Zipf, 10,000, n = 3,000": Population(_shares(1 / np.arange(1, 10_001)), 3000),
    "incidence, 100, T = 12": Population(1 - np.exp(-20 * _lognormal(100, 1.2)), 12, incidence=True),
    "incidence, 400, T = 150": Population(1 - np.exp(-15 * _lognormal(400, 2)), 150, incidence=True),
}


def hit_rates(population: Population, samples: int, seed: int = 0) -> dict[str, float]:
    """Differences are between successive samples, and so are truly zero."""
    rng, effort = np.random.default_rng(seed), population.effort
    sizes = [round(multiple * effort) for multiple in MULTIPLES]
    by_size = np.array([population.truth(size) for size in sizes]).T
    # At the coverage of half the sample, and of one and a half times it.
    matched = [effort // 2, 3 * effort // 2]
    by_coverage = np.array([population.truth(size) for size in matched]).T
    shares = _shares(population.chances)
    hits, previous = defaultdict(list), None

    def record(names: list[str], limits: Estimates, truth: Floats | float) -> None:
        for name, held in zip(names, (limits.lower <= truth) & (truth <= limits.upper), strict=True):
            hits[name].append(held)

    for _ in range(samples):
        counts = population.draw(rng, effort)
        survey = population.survey(counts)
        sized, covered = at_sizes(survey, sizes), at_coverages(survey, by_coverage[0])
        for index, quantity in enumerate(QUANTITIES):
            record([f"{quantity} at size ×{m}" for m in MULTIPLES], getattr(sized, quantity), by_size[index])
        for index, order in enumerate(QUANTITIES[1:], 1):
            names = [f"{order} at coverage, {side}" for side in ("inside", "beyond")]
            record(names, getattr(covered, order), by_coverage[index])
            if previous:
                record(
                    [f"difference in {name}" for name in names], difference(covered[index + 1], previous[index + 1]), 0
                )
        previous = covered
        record(["asymptotic q1"], asymptotic_q1(survey), np.exp(special.entr(shares).sum()))
        record(["asymptotic q2"], asymptotic_q2(survey), 1 / (shares @ shares))
        further = [multiple * effort for multiple in FURTHER_MULTIPLES]
        found = np.array([np.count_nonzero(population.draw(rng, more)[counts == 0]) for more in further])
        record([f"new in {m} more samples" for m in FURTHER_MULTIPLES], new_categories(survey, further), found)
    return {name: float(np.mean(held)) for name, held in hits.items()}
