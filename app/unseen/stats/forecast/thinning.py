"""Random subsamples of a frequency table, at a cost that follows its rows and not its categories."""

from collections.abc import Iterator

import numpy as np
from scipy import special

from unseen.stats.table import FrequencyTable, Integers

# A row with more categories than this, and than it has likely outcomes, is one multinomial draw.
CROWDED = 256
# A category that expects to keep more items than this stays above every count that the forecast learns from.
COMMON = 700
MOST_COMMON_DRAWS = 100_000


def thin(table: FrequencyTable, share: float, rng: np.random.Generator) -> FrequencyTable:
    """Keep each item with chance `share`, 0 < share < 1: a count j becomes Binomial(j, share).

    Where common categories would take too many draws, each of their rows draws its total and shares it out evenly.
    The items, the categories and the low counts that are kept still have their exact law.
    """
    reach = 8 * np.sqrt(table.j * share * (1 - share)) + 8
    draws = np.minimum(table.f, np.maximum(CROWDED, 2 * reach))
    common = table.j * share > COMMON
    pooled = common & (draws[common].sum() > MOST_COMMON_DRAWS)
    crowded = ~pooled & (table.f > draws)
    lone = ~pooled & ~crowded

    singly = rng.binomial(np.repeat(table.counts[lone], table.categories[lone]), share)
    rows = [np.column_stack([singly, np.ones_like(singly)])]
    for count, categories, within in zip(table.counts[crowded], table.categories[crowded], reach[crowded], strict=True):
        rows.append(_thin_crowd(count, categories, share, within, rng))
    rows += _thin_totals(table.counts[pooled], table.categories[pooled], share, rng)
    return FrequencyTable.from_pairs(np.concatenate(rows))


def _thin_crowd(count: int, categories: int, share: float, reach: float, rng: np.random.Generator) -> Integers:
    """How many of one row's categories end at each count within `reach` of the mean."""
    kept = np.arange(max(0, int(count * share - reach)), min(count, int(count * share + reach)) + 1)
    log_ratios = np.log((count - kept[:-1]) / kept[1:]) + special.logit(share)
    chances = special.softmax(np.r_[0.0, np.cumsum(log_ratios)])
    return np.column_stack([kept, rng.multinomial(categories, chances)])


def _thin_totals(counts: Integers, categories: Integers, share: float, rng: np.random.Generator) -> Iterator[Integers]:
    each, left_over = np.divmod(rng.binomial(counts * categories, share), categories)
    yield np.column_stack([each, categories - left_over])
    yield np.column_stack([each + 1, left_over])
