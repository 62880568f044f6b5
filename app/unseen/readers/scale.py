"""Counts that were scaled: shares of a total, and multiples of a factor."""

import math

import numpy as np

from unseen.errors import InputError, Offer, Preview
from unseen.readers.account import Intake, quote
from unseen.readers.body import not_a_count
from unseen.readers.incidence import MIN_UNITS
from unseen.readers.tally import Tally
from unseen.rounding import counted
from unseen.stats.table import Floats

# Rounded shares miss their whole by up to this much.
SUM_TOLERANCE = 0.03
MAX_DECIMALS = 12
MAX_TOTALS_TRIED, MAX_TOTALS_ASKED = 2000, 500
# k counts share a factor g by chance about once in g**k times.
FACTOR_ODDS = 50


def as_whole_counts(tally: Tally, intake: Intake) -> Tally:
    """Refuse fractions, or rebuild counts from them where the user gives the totals."""
    options, sizes = intake.options, tally.sample_sizes()
    if tally.weights is not None or tally.incidence or not any((tally.fraction, options.total, options.totals)):
        if tally.fraction:
            raise not_a_count(tally.fraction, 0.5)
        return tally
    intake.obeyed |= {"totals" if options.totals else "total"}
    if 1 < sizes.size <= MAX_TOTALS_ASKED:
        preview = intake.account.preview = intake.account.preview or Preview(columns=[], width=0, editable=False)
        preview.sample_names = tally.samples
    totals = np.array(options.totals or [options.total or 0] * sizes.size, dtype=float)
    if totals.size != sizes.size:
        raise InputError(
            f"`totals` has {counted(totals.size, 'numbers')} for {counted(sizes.size, 'samples')}. Give one for each.",
            needs="totals",
        )
    filled = sizes > 0
    whole = next((whole for whole in (1, 100) if (abs(sizes[filled] / whole - 1) <= SUM_TOLERANCE).all()), None)
    if not tally.fraction and (whole != 100 or (totals == 100).all()):
        if (sizes != totals)[filled].any():
            raise InputError(
                f"`total` is for proportions and percentages, but these are whole counts that add up to "
                f"{sizes[filled][0]:,.0f}. Leave `total` unset. If {totals[0]:,.0f} items are known to exist, set "
                "`population`.",
                [Offer(label="Read the values as counts", options={"total": None, "totals": []})],
            )
        return tally
    rows = np.split(tally.counts.data, tally.counts.indptr[1:-1])
    if not totals.any():
        raise _ask_for_totals(tally, rows, whole) if whole else _refusal(tally)
    return _rebuilt(tally, rows, totals, whole, intake)


def _rebuilt(tally: Tally, rows: list[Floats], totals: Floats, whole: int | None, intake: Intake) -> Tally:
    options, sizes, parts, exact = intake.options, tally.sample_sizes(), [], True
    for name, shares, total, size in zip(tally.samples, rows, totals, sizes, strict=True):
        scale = total / (whole or size or 1)
        slack = scale * _rounding(shares)
        exact &= bool((slack < 0.5).all())
        if (wrong := _misfits(shares * scale, slack)).any():
            share = shares[wrong][0]
            raise InputError(
                f"With a total of {total:,.0f}, the share {share:g} in {quote(name)} would be {share * scale:.2f} "
                f"items. Give the true {'`totals`, one a sample' if sizes.size > 1 else '`total`'}, or the raw counts.",
                needs="totals" if sizes.size > 1 else "total",
            )
        parts.append(np.rint(shares * scale))
    caveat = "" if exact else " The shares are too coarsely rounded to give the rarest counts exactly."
    of = "each sample's total" if options.totals else f"a total of {options.total:,}"
    intake.note("rebuilt_from_proportions", f"Counts were rebuilt from shares of {of}.{caveat}")
    return tally.with_values(np.concatenate(parts))


def _refusal(tally: Tally) -> InputError:
    error = not_a_count(str(tally.fraction), 0.5)
    if len(tally.samples) >= MIN_UNITS and tally.poolable:
        error.readings.append(Offer(label="Use only presence in each sample", options={"incidence": True}))
    return error


def _rounding(shares: Floats) -> Floats:
    """How far each share may be from the truth, if all were written to so many decimals or significant digits."""
    decimals = np.full(shares.size, MAX_DECIMALS)
    for places in reversed(range(MAX_DECIMALS)):
        decimals[abs(shares - shares.round(places)) <= 1e-13 * shares] = places
    magnitudes = np.floor(np.log10(shares))
    digits = (decimals + magnitudes).max(initial=0)
    return np.asarray(0.5 * 10.0 ** np.maximum(-decimals.max(initial=0), magnitudes - digits))


def _misfits(counts: Floats, slack: Floats) -> np.ndarray:
    return np.asarray((abs(counts - np.rint(counts)) > slack + 1e-6) | (np.rint(counts) == 0))


def _fitting_totals(shares: Floats, whole: int) -> list[int]:
    """Those with which the rarest category was seen once, and every other a whole number of times."""
    if not shares.size:
        return [1]
    rounding, rarest = _rounding(shares), int(shares.argmin())
    low, high = (min(whole / (shares[rarest] + sign * 0.99 * rounding[rarest]), 1e15) for sign in (1, -1))
    likeliest = round(min(whole / shares[rarest], 1e15))
    reach = MAX_TOTALS_TRIED * 1000 // (1000 + shares.size)
    tried = range(max(1, math.floor(low), likeliest - reach), min(math.ceil(high), likeliest + reach) + 1)
    fitting = [
        total
        for total in tried
        if np.rint(counts := shares * (total / whole)).sum() == total
        and not _misfits(counts, rounding * (total / whole)).any()
    ]
    return sorted(fitting, key=lambda total: abs(total - likeliest))


def _ask_for_totals(tally: Tally, rows: list[Floats], whole: int) -> InputError:
    several, offers = len(rows) > 1, []
    fitting = [_fitting_totals(shares, whole) for shares in rows] if len(rows) <= 100 else [[]]
    if all(fitting):
        totals = [each[0] for each in fitting]
        spelled = "; ".join(f"{total:,}" for total in totals[:6]) + "…" * (len(totals) > 6)
        label = f"A guess, if the rarest was seen once: the total{'s were' if several else ' was'} {spelled}"
        offers.append(Offer(label=label, options={"totals": list(totals)} if several else {"total": totals[0]}))
    return InputError(
        f"These are {'percentages' if whole == 100 else 'proportions'}, not counts: {tally.fraction}, and the values "
        f"add up to {whole}. Every estimate rests on what was seen once or twice, so give the raw counts, or the "
        f"`total` number of items to rebuild them from{' (in `totals`, if the samples differ)' * several}.",
        offers + _refusal(tally).readings,
        needs="total",
    )


def divided(tally: Tally, intake: Intake) -> Tally:
    """By `divide_by`. A factor that remains common to all counts is pointed out."""
    if tally.incidence or tally.units:
        return tally
    intake.obeyed.add("divide_by")
    if (divisor := intake.options.divide_by or 1) > 1:
        undo = Offer(label="Do not divide the counts", options={"divide_by": None})
        quotients, remainders = np.divmod(tally.counts.data, divisor)
        if remainders.any():
            raise InputError(
                f"The count {tally.counts.data[remainders > 0][0]:,.0f} is not a multiple of {divisor:,}. "
                "Set `divide_by` to a factor of every count, or leave it unset.",
                [undo],
            )
        intake.describe(f"Every count was divided by {divisor:,}.")
        intake.account.readings.append(undo)
        tally = tally.with_values(quotients)
    values = tally.counts.data
    factor = 1 if (values == 1).any() else int(np.gcd.reduce(values.astype(np.int64)))
    categories = values.size if tally.weights is None else tally.weights[tally.counts.indices].sum(dtype=float)
    if categories >= 3 and categories * math.log(factor) >= math.log(FACTOR_ODDS):
        intake.note(
            "common_factor",
            f"Every count is a multiple of {factor:,}, so the data may have been scaled. If so, divide the factor "
            "out: the estimates rest on what was really seen once or twice.",
        )
        intake.offer(f"Divide every count by {factor:,}", divide_by=factor * divisor)
    return tally
