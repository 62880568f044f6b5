"""Coverage: the share of the population that belongs to categories already seen."""

from unseen.stats.diversity.chao import chao_unseen
from unseen.stats.table import FrequencyTable


def sample_coverage(table: FrequencyTable, units: int | None = None) -> float:
    """iNEXT's estimator, 1 - f1/n · T f0 / (T f0 + f1), of a sample that is not empty."""
    f1, scaled_unseen = table.seen(1), (units or table.n) * chao_unseen(table, units)
    return 1 - f1 / table.n * scaled_unseen / (scaled_unseen + f1) if f1 else 1.0
