"""Other ways that a sample might go on, for the limits of an extrapolation.

Chao's extrapolation takes the unseen categories to be equally rare, which gives the fewest discoveries that f1 and f2
allow. Sampling error alone would therefore make a band that sits too low. Here their rates follow a gamma law, and
with t the further effort as a multiple of the sample, discoveries slow down as f1 (1 + s t)^(-r/s). r is about
2 f2 / f1. The unevenness s is 0 for Chao's curve and 1 for a power law, and is estimated by 3 f3 / f2 - r.
"""

import math
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.special import exprel

from unseen.stats.diversity.chao import discovery_rate, unseen
from unseen.stats.diversity.hill import last_entropy_step
from unseen.stats.diversity.survey import Survey
from unseen.stats.table import Floats

MAX_UNEVENNESS = 1.5
MAX_LOG_GROWTH = 50.0
GAUSS_POINTS, GAUSS_WEIGHTS = np.polynomial.legendre.leggauss(32)


@dataclass(frozen=True)
class Tail:
    f1: float
    rate: float
    unevenness: float
    total: float
    # The rise in entropy per unit of ln(size), at the sample.
    entropy_slope: float

    @classmethod
    def of(cls, survey: Survey) -> Self:
        """With s one standard error above its estimate.

        Where Chao's estimator finds nothing unseen, this goes on as if there had been a singleton and a doubleton.
        """
        f1, f2, f3 = (float(survey.table.seen(times)) for times in (1, 2, 3))
        if float(survey.f0) == 0:
            f1, f2 = 1.0, max(f2, 1.0)
        rate = survey.effort * float(discovery_rate(f1, unseen(f1, f2, survey.effort), survey.effort))
        # A category found in one of few units has fewer left to be found in again.
        next_rate = 3 * (f3 + 1) / max(f2, 1) * survey.effort / max(survey.effort - 2, 1)
        error = math.sqrt(next_rate**2 / (f3 + 1) + (next_rate + rate) ** 2 / max(f2, 1) + rate**2 / f1)
        unevenness = min(max(next_rate - rate + error, 0.0), MAX_UNEVENNESS)
        return cls(f1, rate, unevenness, survey.table.n, float(last_entropy_step(survey)) * (survey.effort - 1))

    def even(self) -> Self:
        """Chao's curve."""
        return replace(self, unevenness=0.0)

    def progress(self, t: Floats) -> Floats:
        """The further effort in which Chao's curve gains the coverage that this one gains in t."""
        return np.log1p(self.unevenness * t) / self.unevenness if self.unevenness else t

    def effort_for(self, progress: Floats) -> Floats:
        """The inverse of `progress`."""
        return np.asarray(progress * exprel(np.minimum(self.unevenness * progress, MAX_LOG_GROWTH)))

    def new_categories(self, t: Floats) -> Floats:
        progress = self.progress(t)
        return np.asarray(self.f1 * progress * exprel((self.unevenness - self.rate) * progress))

    def entropy_gain(self, t: Floats) -> Floats:
        """The rise in the sample's entropy over further effort t.

        Per unit of ln(size), entropy rises by about (categories + singletons) / (2 total). This integrates that,
        starting from the exact slope at the sample.
        """
        span = np.log1p(t)
        efforts = np.expm1(span[:, None] * (GAUSS_POINTS + 1) / 2)
        discoveries = self.f1 * np.exp(-self.rate * self.progress(efforts)) @ GAUSS_WEIGHTS * span / 2
        start = self.entropy_slope * self.total - self.f1 / 2
        gain = (start * t - self.new_categories(t) / 2) / (1 + t) + discoveries
        return np.asarray(np.maximum(gain, 0) / self.total)
