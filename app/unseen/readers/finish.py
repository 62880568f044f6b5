"""From what was loaded to a count table: shares, multiples and presence, and the other steps that all formats take."""

import math
import re
import unicodedata
from collections import Counter, defaultdict
from dataclasses import fields, replace

import numpy as np

from unseen.data import ONLY_SAMPLE, POOLED, CountTable
from unseen.errors import InputError, LimitError, Offer, Preview, Question
from unseen.limits import MAX_ITEMS
from unseen.readers import select
from unseen.readers.account import Intake, listing, quote
from unseen.readers.load import not_a_count
from unseen.readers.options import DataKind
from unseen.readers.tally import Codes, Tally
from unseen.readers.taxonomy import at_rank, with_taxonomy
from unseen.readers.totals import without_totals, without_unclassified
from unseen.readers.values import NO_COUNTS
from unseen.readers.vocabulary import mostly, plain
from unseen.rounding import counted
from unseen.stats.table import Floats

MAX_NAME_LENGTH = 200
# Past this many labels, spellings are not compared: in so long a list, case is meant.
MAX_COMPARED_LABELS = 5000
_SEQUENCE = re.compile(r"(?:z?otu|asv|denovo)[ _.-]?\d+|[acgtn]{30,}|[0-9a-f]{32}", re.IGNORECASE)
# Rounded shares miss their whole by up to this much.
SUM_TOLERANCE = 0.03
MAX_DECIMALS = 12
MAX_TOTALS_TRIED, MAX_TOTALS_ASKED = 2000, 500
# k counts share a factor g by chance about once in g**k times.
FACTOR_ODDS = 50
MIN_UNITS = 3
# A smaller count may well be the same in every sample by chance.
MIN_CONSTANT_UNITS = 5
# More unlabelled columns than this are sampling units, whatever their first row holds.
MAX_FREQUENCY_LISTS = 10
_UNITS_LABEL = re.compile(
    r"t|(?:(?:n|no|num|number)(?: of)? ?)?(?:(?:sampling )?unit|plot|trap|sample|quadrat)s?(?: (?:n|no|num|number))?"
)
_AS_UNITS = Offer(label="Treat the samples as sampling units (incidence)", options={"incidence": True})
_AS_ABUNDANCE = Offer(label="Read the values as counts of items", options={"incidence": False, "units": None})


def tidied(tally: Tally, intake: Intake) -> Tally:
    """One file's tally, without its totals and with each label once."""
    if not tally.samples or not tally.size:
        raise InputError(NO_COUNTS)
    tally = without_totals(tally, intake)
    labels = tally.labels
    # Sorting hashes takes a fraction of the memory of a set.
    if labels and not np.diff(np.sort(np.fromiter(map(hash, labels), np.int64, len(labels)))).all():
        intake.hold_labels(labels, overhead=32)
        tally = tally.regrouped(Codes().of(labels).astype(np.int64))
        intake.describe(f"{counted(len(labels) - tally.size, 'repeated labels')} had the counts added to the first.")
    labels = tally.labels or []
    # The literature writes f1 for the number of categories seen once, f2 for those seen twice, and so on.
    as_written = tally.is_exact or tally.timeline or len(tally.samples) > 1 or intake.options.layout
    if as_written or labels[:2] != ["f1", "f2"] or not all(re.fullmatch("f[0-9]{1,15}", label) for label in labels):
        return tally
    intake.describe("f1 is the number of categories seen once, f2 of those seen twice, and so on.")
    intake.offer("f1, f2, ... are the names of categories", layout="table")
    pairs = [int(label[1:]) for label in labels], tally.sums()
    return Tally.of_frequencies(tally.samples, [pairs], fraction=tally.fraction)


def finish(tally: Tally, intake: Intake) -> CountTable:
    """The format and the labels propose a kind of data, and `kind` stands over them."""
    account, given = intake.account, intake.options.kind
    if given == "libraries" and account.categories_name is None:
        intake.recognise(account.format, "reads", "molecules")
    elif given not in (None, "libraries") and account.categories_name == "molecules":
        intake.recognise(account.format, "reads" if given == "sequences" else None)
    # Shares are of a whole that includes what was not classified.
    tally = _as_counts(tally, intake)
    sequences = account.items_name in ("reads", "sequences") or mostly(_SEQUENCE, tally.labels or [""])
    tally = _without_zeros(without_unclassified(tally, intake), intake)
    tally = at_rank(with_taxonomy(tally, intake), intake)
    tally = _divided(_as_incidence(tally, intake), intake)
    proposed: DataKind = "sequences" if sequences else "general"
    account.kind = given or ("libraries" if account.categories_name == "molecules" else proposed)
    return _as_table(replace(tally, sequences=account.kind != "general"), intake)


def _as_table(tally: Tally, intake: Intake) -> CountTable:
    intake.check_samples(len(tally.samples), as_units=tally.incidence)
    sizes = tally.sample_sizes()
    if (sizes.sum() if tally.poolable else sizes.max()) > MAX_ITEMS:
        raise LimitError(
            f"The counts add up to more than {MAX_ITEMS:.0e} items, the most that can be analysed. "
            "Check that no column of identifiers was read as counts."
        )
    tally = replace(tally, counts=tally.counts.astype(np.int64), samples=_distinct(tally.samples))
    _report(tally, intake)
    if preview := intake.account.preview:
        preview.samples, preview.items = len(tally.samples), int(sizes.sum()) + sum(tally.wasted or [])
        preview.categories = tally.size if tally.weights is None else int(tally.weights.sum())
    return CountTable(**{field.name: getattr(tally, field.name) for field in fields(CountTable)})


def _as_counts(tally: Tally, intake: Intake) -> Tally:
    """Whole counts in the samples that `pool_by` makes. Shares cannot be added, and presence stays presence."""
    options = intake.options
    if not options.pool_by:
        return _as_whole_counts(_with_units(tally, intake), intake)
    if not (tally.incidence or options.incidence or options.units):
        tally = _as_whole_counts(tally, intake)
    return _with_units(select.pooled(tally, intake), intake)


def _without_zeros(tally: Tally, intake: Intake) -> Tally:
    empty = tally.sums() == 0
    zeros = int(empty.sum() if tally.weights is None else tally.weights[empty].sum(dtype=float))
    # A sample with nothing in it was given a row with no label.
    if zeros := zeros - (tally.labels is not None and zeros > 0 and "" in tally.labels):
        where = " in every sample" if len(tally.samples) > 1 and tally.poolable else ""
        intake.leave_out(f"{counted(zeros, 'categories')} with a count of zero{where}")
    return tally.without_categories(empty)


def _distinct(names: list[str]) -> list[str]:
    """Samples are asked for by name, so a repeated name gets a number."""
    uses, distinct = Counter([POOLED]), []
    for position, given in enumerate(names, 1):
        name = stem = given[:MAX_NAME_LENGTH] or f"sample {position}"
        while uses[name]:
            uses[stem] += 1
            name = f"{stem} ({uses[stem]})"
        uses[name] += 1
        distinct.append(name)
    return distinct


def _report(tally: Tally, intake: Intake) -> None:
    samples = [ONLY_SAMPLE] if tally.incidence else tally.samples
    intake.describe(f"{counted(len(samples), 'samples')}{f': {listing(samples)}' if len(samples) > 1 else ''}.")
    if len(samples) > 1 and not tally.poolable and not tally.units and intake.account.categories_name != "molecules":
        intake.note(
            "not_pooled",
            "The samples were not pooled: nothing says which of their categories are the same. For a pool, give "
            "each category's label.",
        )
    for noun, names in (("category", tally.labels or []), ("sample", tally.samples)):
        spellings = defaultdict(list)
        for name in names if len(names) <= MAX_COMPARED_LABELS else []:
            spellings[unicodedata.normalize("NFKC", name).lower().rstrip(".")].append(name)
        if len(alike := max(spellings.values(), key=len, default=[])) > 1:
            intake.note(
                "similar_labels",
                f"Some labels differ only in letter case, encoding or a full stop, such as {listing(alike, 2)}. "
                f"Each spelling was counted as a {noun} of its own. If they are the same, correct the file.",
            )


def _as_whole_counts(tally: Tally, intake: Intake) -> Tally:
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


def _divided(tally: Tally, intake: Intake) -> Tally:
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


def _with_units(tally: Tally, intake: Intake) -> Tally:
    """With the sampling units that the options, or the first value of each list, state."""
    options = intake.options
    if options.incidence is False:
        return replace(tally, units=None, incidence=False)
    if options.units:
        intake.obeyed.add("units")
        tally = replace(tally, units=[options.units] * len(tally.samples))
    elif options.incidence and not tally.units and not tally.is_exact:
        tally = _with_leading_units(tally)
    elif not (tally.units or tally.is_exact or tally.incidence):
        _ask_about_leading_units(tally)
    several = len(tally.samples) > 1 and tally.poolable
    if tally.incidence or (
        several and (options.units == len(tally.samples) or (options.incidence and not tally.units))
    ):
        if options.units not in (None, len(tally.samples)):
            raise InputError(
                f"The table has {len(tally.samples):,} sampling units. Correct `units`, or leave it unset."
            )
        return _presence(tally)
    return tally


def _presence(tally: Tally) -> Tally:
    """Any amount above zero is presence, a cover or a rate as much as a count."""
    return replace(tally.with_values(np.ones(tally.counts.nnz)), incidence=True, units=None)


def _starts_with_units(tally: Tally) -> bool:
    """Whether the first category is called as a number of units is, or has one value in three samples or more."""
    if not tally.labels:
        return False
    firsts = tally.counts.data[tally.counts.indptr[:-1][np.diff(tally.counts.indptr) > 0]]
    constant = firsts.size >= MIN_UNITS and firsts.min() == firsts.max() >= MIN_CONSTANT_UNITS
    return bool(constant or _UNITS_LABEL.fullmatch(plain(tally.labels[0])))


def _ask_about_leading_units(tally: Tally) -> None:
    if tally.labels and tally.timeline is None and _starts_with_units(tally) and _with_leading_units(tally).units:
        raise Question(
            f"No count exceeds that of {quote(tally.labels[0])}, which comes first. It may be the number of sampling "
            "units, as iNEXT and SpadeR write incidence frequencies, or a category. Set `incidence`.",
            [Offer(label="It is the number of sampling units", options={"incidence": True}), _AS_ABUNDANCE],
        )


def _with_leading_units(tally: Tally) -> Tally:
    """iNEXT and SpadeR put the number of units before the frequencies."""
    counts, labels = tally.counts, tally.labels
    if tally.weights is not None or (np.diff(counts.indptr) < 2).any():
        return tally
    firsts = counts.indices[counts.indptr[:-1]]
    unlabelled = (labels is None or labels[0] in ("0", "1")) and len(tally.samples) <= MAX_FREQUENCY_LISTS
    units = counts.data[counts.indptr[:-1]]
    leading = (
        not (tally.poolable and firsts.any()) and (units == counts.max(axis=1).toarray()).all() and units.min() > 1
    )
    if not ((unlabelled or _starts_with_units(tally)) and leading):
        return tally
    return replace(tally.without_categories(firsts.tolist()), units=units.astype(int).tolist())


def _as_checklist(tally: Tally, intake: Intake) -> Tally:
    values = tally.counts.data
    strays = int((values > 1).sum())
    if not strays and tally.sums().max(initial=0) > 1:
        intake.note("read_as_incidence", "No category comes twice in a sample, so this was read as presence.")
        return _presence(tally)
    if strays and values.size >= 8 * strays**2 and strays <= 1 + values.size / 100 and tally.sums().max() > 2:
        sample = tally.samples[int(np.searchsorted(tally.counts.indptr, values.argmax(), side="right")) - 1]
        raise Question(
            f"The table holds only 0 and 1, but for {counted(strays, 'values')}, such as {values.max():,.0f} in "
            f"{quote(sample)}. It may record presence, with a slip, or counts. Set `incidence`.",
            [_AS_UNITS, _AS_ABUNDANCE],
        )
    return tally


def _as_incidence(tally: Tally, intake: Intake) -> Tally:
    """A checklist as presence in its units, and incidence frequencies checked against theirs."""
    options, values = intake.options, tally.counts.data
    several = len(tally.samples) >= MIN_UNITS and tally.poolable and not tally.units
    if several and options.incidence is None and not (tally.is_exact or tally.incidence):
        tally = _as_checklist(tally, intake)
    if tally.incidence:
        tally = _presence(tally)
    elif not tally.units:
        if options.incidence:
            raise InputError(
                "Incidence frequencies need the number of sampling units (traps, plots or days). Give it as `units`.",
                [_AS_ABUNDANCE],
                needs="units",
            )
        if several:
            intake.offer(_AS_UNITS.label, incidence=True, units=len(tally.samples))
        return tally
    units = tally.units or [len(tally.samples)]
    if tally.units and (over := np.flatnonzero(values > np.repeat(units, np.diff(tally.counts.indptr)))).size:
        row = int(np.searchsorted(tally.counts.indptr, over[0], side="right")) - 1
        raise InputError(
            f"A category of {quote(tally.samples[row])} is in {counted(values[over].max(), 'sampling units')}, but "
            f"there are only {units[row]:,}. Correct `units`, or give for each category the number of units in which "
            "it was found.",
            [_AS_ABUNDANCE],
            needs="units",
        )
    sizes = " or ".join(f"{size:,}" for size in sorted(set(units))[:6])
    intake.describe(f"Read as incidence: presence in {sizes} sampling units.")
    intake.account.readings.append(_AS_ABUNDANCE)
    intake.account.items_name = None
    return replace(tally, timeline=None, poolable=tally.incidence)
