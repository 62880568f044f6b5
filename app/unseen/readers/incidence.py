"""Presence in sampling units: whether a tally holds it, and how many units there are."""

import re
from dataclasses import replace

import numpy as np

from unseen.errors import InputError, Offer, Question
from unseen.readers.account import Intake, quote
from unseen.readers.tally import Tally
from unseen.readers.vocabulary import plain
from unseen.rounding import counted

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


def with_units(tally: Tally, intake: Intake) -> Tally:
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


def as_incidence(tally: Tally, intake: Intake) -> Tally:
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
