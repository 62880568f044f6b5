"""Values on another scale than counts: proportions, percentages and multiples."""

import math
from dataclasses import replace

import numpy as np

from unseen.errors import InputError, Offer
from unseen.readers.ledger import Ledger, quote
from unseen.readers.tally import Column, Tally
from unseen.readers.values import Counts, not_a_count
from unseen.stats.table import FrequencyTable

# Rounded shares miss their whole by up to this much.
SUM_TOLERANCE = 0.03
MAX_DECIMALS = 9
# k counts share a factor g by chance about once in g**k times.
FACTOR_ODDS = 50


def as_whole_counts(tally: Tally, ledger: Ledger) -> Tally:
    """Refuse fractions, or rebuild counts from them where the user gives the total."""
    total = ledger.options.total
    if not tally.fraction and not total:
        return tally
    if tally.weights:
        if tally.fraction:
            raise not_a_count(tally.fraction, 0.5)
        return tally
    sizes = tally.sample_sizes()
    filled = sizes[sizes > 0]
    whole = next((whole for whole in (1, 100) if (abs(filled / whole - 1) <= SUM_TOLERANCE).all()), None)
    if not tally.fraction and (whole != 100 or total == 100):
        if (filled != total).any():
            raise InputError(
                f"`total` is for proportions and percentages, but these are whole counts that add up to "
                f"{filled[0]:,.0f}. Leave `total` unset. If {total:,} items are known to exist, set `population`.",
                [Offer(label="Read the values as counts", options={"total": None})],
            )
        return tally
    if not total:
        if whole is None:
            raise not_a_count(str(tally.fraction), 0.5)
        raise _ask_for_total(tally, whole)
    columns, exact = [], True
    for name, (where, shares), size in zip(tally.names, tally.columns, sizes, strict=True):
        scale = total / (whole or size or 1)
        unrounded = shares * float(scale)
        counts = np.rint(unrounded)
        slack = scale * 0.5 * 10.0 ** -_decimals(shares) + 1e-6
        exact &= bool(slack < 0.5)
        if (wrong := np.flatnonzero((abs(unrounded - counts) > slack) | ((counts == 0) & (shares > 0)))).size:
            raise InputError(
                f"With a total of {total:,}, the share {shares[wrong[0]]:g} in {quote(name)} would be "
                f"{unrounded[wrong[0]]:.2f} items. Give the true `total`, or the raw counts.",
                needs="total",
            )
        columns.append(Column(where, counts))
    caveat = "" if exact else " The shares are too coarsely rounded to give the rarest counts exactly."
    ledger.note("rebuilt_from_proportions", f"Counts were rebuilt from shares of a total of {total:,}.{caveat}")
    return replace(tally, columns=columns, fraction=None, arrivals=None)


def _decimals(shares: Counts) -> int:
    for decimals in range(MAX_DECIMALS):
        scaled = shares * 10.0**decimals
        if (abs(scaled - np.rint(scaled)) < 1e-6).all():
            return decimals
    return MAX_DECIMALS


def _ask_for_total(tally: Tally, whole: int) -> InputError:
    readings = []
    shares = tally.columns[0].counts.astype(np.float64)
    if len(tally.columns) == 1 and shares.any():
        # If the rarest category was seen once, every share is a multiple of its share.
        multiples = shares / max(shares[shares > 0].min(), 1e-9)
        if (abs(multiples - np.rint(multiples)) < 0.02).all():
            total = int(np.rint(multiples).sum())
            readings.append(Offer(label=f"The total was {total:,}", options={"total": total}))
    return InputError(
        f"These are {'percentages' if whole == 100 else 'proportions'}, not counts: {tally.fraction}, and the values "
        f"add up to {whole}. Every estimate rests on what was seen once or twice, so give the raw counts, or the "
        "`total` number of items to rebuild them from.",
        readings,
        needs="total",
    )


def divided(tally: Tally, ledger: Ledger) -> Tally:
    divisor = ledger.options.divide_by
    if not divisor or divisor == 1:
        return tally
    undo = Offer(label="Do not divide the counts", options={"divide_by": None})
    columns = []
    for where, counts in tally.columns:
        quotients, remainders = np.divmod(counts.astype(np.int64), divisor)
        if remainders.any():
            raise InputError(
                f"The count {int(counts[remainders > 0][0]):,} is not a multiple of {divisor:,}. "
                "Set `divide_by` to a factor of every count, or leave it unset.",
                [undo],
            )
        columns.append(Column(where, quotients))
    ledger.describe(f"Every count was divided by {divisor:,}.")
    ledger.account.readings.append(undo)
    return replace(tally, columns=columns, arrivals=None)


def note_common_factor(tables: list[FrequencyTable], ledger: Ledger) -> None:
    factor = 0
    for table in tables:
        factor = math.gcd(factor, int(np.gcd.reduce(table.counts)))
        if factor == 1:
            return
    categories = sum(table.k for table in tables)
    if categories >= 3 and categories * math.log(factor) >= math.log(FACTOR_ODDS):
        ledger.note(
            "common_factor",
            f"Every count is a multiple of {factor:,}, so the data may have been scaled. If so, divide the factor "
            "out: the estimates rest on what was really seen once or twice.",
        )
        ledger.offer(f"Divide every count by {factor:,}", divide_by=factor * (ledger.options.divide_by or 1))
