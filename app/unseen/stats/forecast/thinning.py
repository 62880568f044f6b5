"""Random subsamples of a frequency table."""

import numpy as np
from scipy import special

from unseen.stats.table import FrequencyTable

# Rows with more categories than this are thinned at once, so that cost does not follow k.
CROWDED = 256


def thin(table: FrequencyTable, share: float, rng: np.random.Generator) -> FrequencyTable:
    """Keep each item with chance `share`, 0 < share < 1: a count j becomes Binomial(j, share)."""
    spread = 8 * np.sqrt(table.j * share * (1 - share)) + 8
    crowded = table.categories > np.maximum(CROWDED, 2 * spread)
    singly = rng.binomial(np.repeat(table.counts[~crowded], table.categories[~crowded]), share)
    rows = [np.column_stack([singly, np.ones_like(singly)])]
    for count, categories, reach in zip(table.counts[crowded], table.categories[crowded], spread[crowded], strict=True):
        kept = np.arange(max(0, int(count * share - reach)), min(count, int(count * share + reach)) + 1)
        log_ratios = np.log((count - kept[:-1]) / kept[1:]) + special.logit(share)
        chances = special.softmax(np.r_[0.0, np.cumsum(log_ratios)])
        rows.append(np.column_stack([kept, rng.multinomial(categories, chances)]))
    return FrequencyTable.from_pairs(np.concatenate(rows))
