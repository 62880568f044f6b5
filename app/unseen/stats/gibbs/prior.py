"""What every Gibbs-type prior shares (De Blasi et al. 2015).

A prior is a sigma < 1 and weights with V(n,k) = (n - k sigma) V(n+1,k) + V(n+1,k+1). A partition of n items into k
categories then has probability V(n,k) prod_j ((1 - sigma)_(j-1))^f_j.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property

from scipy import special

from unseen.stats.special import log_rising_ratio
from unseen.stats.table import FrequencyTable


@dataclass(frozen=True)
class GibbsPrior(ABC):
    """A prior, and the sample that it has seen."""

    table: FrequencyTable
    sigma: float

    @abstractmethod
    def log_weight(self, n: int, k: int) -> float:
        """ln [V(n,k) (n-1)!]. The factorial removes a term of size n ln n, which would swamp the rest."""

    @property
    @abstractmethod
    def next_is_new(self) -> float:
        """V(n+1,k+1) / V(n,k), in closed form: a ratio of weights loses its digits at large k."""

    @cached_property
    def support(self) -> float:
        """The log-likelihood less a term that all priors share. Compare priors by this: it keeps its digits."""
        table = self.table
        return self.log_weight(table.n, table.k) + float(table.f @ log_rising_ratio(1, -self.sigma, table.j - 1))

    @property
    def log_likelihood(self) -> float:
        """The log probability of the partition."""
        table = self.table
        return self.support + float(table.f @ special.gammaln(table.j) - special.gammaln(float(table.n)))
