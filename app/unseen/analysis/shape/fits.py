"""The models that a sample is compared with by likelihood, and which of them it rules out."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from unseen.analysis.shape.result import LikelihoodFit, ModelName
from unseen.results import Interval
from unseen.stats.intervals import normal_quantile
from unseen.stats.likelihood import ANY_R, GEOMETRIC, LOG_SERIES, POWER_LAW, Counts, Fit, poisson_lognormal
from unseen.stats.rivals import Law, NegativeBinomial, PoissonLognormal, PowerLaw
from unseen.stats.table import Floats, FrequencyTable

BINS_PER_DOUBLING = 3
TWO_PARAMETERS = ("poisson_lognormal", "power_law_cutoff", "negative_binomial")


@dataclass(frozen=True, eq=False)
class Rivals:
    """The six laws, fitted to a table whose counts are all `least` or more."""

    table: FrequencyTable
    least: int

    @cached_property
    def fits(self) -> dict[ModelName, Fit]:
        counts = Counts.condensed(self.table.j, self.table.f[None], self.least, BINS_PER_DOUBLING)
        families = (poisson_lognormal(counts), POWER_LAW, LOG_SERIES, GEOMETRIC, ANY_R)
        lognormal, power_law, log_series, geometric, any_r = (Fit(family, self.table, counts) for family in families)
        # The two sides of r = 0 are one family. On the side without its maximum, the best is the log-series.
        below = any_r.peak[0][0, 0] < 0
        return {
            "log_series": log_series,
            "geometric": geometric,
            "negative_binomial": log_series if below else any_r,
            "poisson_lognormal": lognormal,
            "power_law": power_law,
            "power_law_cutoff": any_r if below else log_series,
        }

    def estimates(self, name: ModelName) -> dict[str, float]:
        return {key: value.item() for key, value in self._named(name, self.fits[name].law).items()}

    def described(self, name: ModelName, level: float) -> LikelihoodFit:
        fit, parameters = self.fits[name], {}
        points = fit.contour(level)
        # A limit is open if it is still moving where the search for it ends.
        further = points + (points >= fit.family.high)
        edge, beyond = (self._named(name, fit.family.law(*each.T)) for each in (points, further))
        for key, estimate in self.estimates(name).items():
            lower, upper = min(estimate, edge[key].min()), max(estimate, edge[key].max())
            if key == "alpha":
                # It grows with k, whose Poisson error the likelihood of the counts leaves out.
                arms = np.hypot(
                    np.log([lower / estimate, upper / estimate]), normal_quantile(level) / self.table.k**0.5
                )
                lower, upper = estimate * np.exp(arms * [-1, 1])
            slack = (upper - lower) / 100
            known = slack > 0 and beyond[key].min() > lower - slack, slack > 0 and beyond[key].max() < upper + slack
            parameters[key] = Interval.of(estimate, lower if known[0] else None, upper if known[1] else None)
        return LikelihoodFit(
            model=name,
            parameters=parameters,
            log_likelihood=fit.log_likelihood,
            aic=2 * (1 + (name in TWO_PARAMETERS) - fit.log_likelihood),
            same_as="log_series" if name != "log_series" and fit is self.fits["log_series"] else None,
        )

    def _named(self, name: ModelName, law: Law) -> dict[str, Floats]:
        """As SciPy's distributions of the same names take them; alpha is Fisher's."""
        match name, law:
            case _, PoissonLognormal(mu, sigma):
                return {"mu": mu, "sigma": sigma}
            case _, PowerLaw(s):
                return {"exponent": s}
            case "power_law_cutoff", NegativeBinomial(r, odds):
                return {"exponent": np.maximum(1 - r, 1), "cutoff": 1 / np.log1p(1 / odds)}
            case "log_series", NegativeBinomial(_, odds):
                return {"p": odds / (1 + odds), "alpha": self.table.k / np.exp(law.log_tail(np.array(self.least)))}
            case "negative_binomial", NegativeBinomial(r, odds):
                return {"r": np.maximum(r, 0), "p": 1 / (1 + odds)}
            case _, NegativeBinomial(_, odds):
                return {"p": 1 / (1 + odds)}
        raise TypeError(law)


def judged(fits: list[LikelihoodFit], level: float) -> list[LikelihoodFit]:
    """By AIC. A model is ruled out if it trails by z^2, which is 3.84 at 95%.

    Of two fixed laws, the true one trails so far with a chance of about (1 - level) / 2 at the worst. A true tree does
    so often, and is ruled out only if Cox's test also rejects it, with that same chance.
    """
    fits = sorted(fits, key=lambda fit: fit.aic)
    for fit in fits:
        excused = fit.p_value is not None and not rejects(2 * fit.p_value, level)
        fit.ruled_out = fit.aic - fits[0].aic > normal_quantile(level) ** 2 and not excused
    return fits


def rejects(p_value: float, level: float) -> bool:
    # Rounded, since 1 - 0.9 falls short of 0.1 in floating point.
    return p_value <= round(1 - level, 12)
