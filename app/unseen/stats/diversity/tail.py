"""Other ways that a sample might go on, for the limits of an extrapolation.

Chao's extrapolation takes the unseen categories to be equally rare, which gives the fewest discoveries that f1 and f2
allow. Sampling error alone would therefore make a band that sits too low. Here their rates follow a gamma law, and
with t the further effort as a multiple of the sample, discoveries slow down as f1 (1 + s t)^(-r/s). r is about
2 f2 / f1. The unevenness s is 0 for Chao's curve and 1 for a power law, and is estimated by 3 f3 / f2 - r.
"""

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
    f1: Floats
    rate: Floats
    unevenness: Floats
    total: Floats
    # The rise in entropy per unit of ln(size), at the sample.
    entropy_slope: Floats

    @classmethod
    def of(cls, survey: Survey) -> Self:
        """With s one standard error above its estimate.

        Where Chao's estimator finds nothing unseen, this goes on as if there had been a singleton and a doubleton.
        """
        effort, (f1, f2, f3) = survey.effort, np.split(survey.rare[..., :3], 3, axis=-1)
        some_f2, complete = np.maximum(f2, 1), survey.f0.value == 0
        f1, f2 = np.where(complete, 1.0, f1), np.where(complete, some_f2, f2)
        rate = effort * discovery_rate(f1, unseen(f1, f2, effort), effort)
        # A category found in one of few units has fewer left to be found in again.
        next_rate = 3 * (f3 + 1) / some_f2 * effort / np.maximum(effort - 2, 1)
        error = np.sqrt(next_rate**2 / (f3 + 1) + (next_rate + rate) ** 2 / some_f2 + rate**2 / f1)
        unevenness = np.clip(next_rate - rate + error, 0, MAX_UNEVENNESS)
        return cls(f1, rate, unevenness, survey.total.value, last_entropy_step(survey).value * (effort - 1))

    def even(self) -> Self:
        """Chao's curve."""
        return replace(self, unevenness=np.zeros_like(self.unevenness))

    def progress(self, t: Floats) -> Floats:
        """The further effort in which Chao's curve gains the coverage that this one gains in t."""
        return np.asarray(t / exprel(np.log1p(self.unevenness * t)))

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
        efforts = np.expm1(np.multiply.outer((GAUSS_POINTS + 1) / 2, span))
        discoveries = self.f1 * np.tensordot(GAUSS_WEIGHTS, np.exp(-self.rate * self.progress(efforts)), 1) * span / 2
        start = self.entropy_slope * self.total - self.f1 / 2
        gain = (start * t - self.new_categories(t) / 2) / (1 + t) + discoveries
        return np.asarray(np.maximum(gain, 0) / self.total)
