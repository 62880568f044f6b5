"""Presence in sampling units, from a table or from frequencies."""

import re
from dataclasses import replace

import numpy as np

from unseen.errors import InputError, Offer
from unseen.readers.ledger import Ledger, counted, quote
from unseen.readers.tally import Tally

MIN_UNITS = 3
# More unlabelled columns than this are sampling units, whatever their first row holds.
MAX_FREQUENCY_LISTS = 10
_UNITS_LABEL = re.compile(r"(?:(?:n|no\.?|number of|#) ?)?(?:t|(?:sampling )?units|plots|traps|samples|quadrats)", re.I)
_AS_ABUNDANCE = Offer(label="Read the values as counts of items", options={"incidence": False, "units": None})


def as_incidence(tally: Tally, ledger: Ledger, explicit: bool) -> Tally:
    """The tally with `units` set if it is to be read as incidence. Nothing is guessed of an `explicit` one."""
    options = ledger.options
    if options.incidence is False:
        tally = replace(tally, units=[])
    elif options.units:
        tally = replace(tally, units=[options.units] * len(tally.names))
    elif options.incidence and not tally.units and not explicit:
        tally = _with_leading_units(tally)
    several = len(tally.names) > 1 and tally.poolable
    if several and (options.units == len(tally.names) or (options.incidence and not tally.units)):
        tally = _presence(tally)
    elif several and not (explicit or tally.units) and options.incidence is None and _is_checklist(tally):
        ledger.note("read_as_incidence", "The table holds only 0 and 1, so it was read as presence and absence.")
        tally = _presence(tally)
    if not tally.units:
        if options.incidence:
            raise InputError(
                "Incidence frequencies need the number of sampling units (traps, plots or days). Give it as `units`.",
                [_AS_ABUNDANCE],
                needs="units",
            )
        if several and len(tally.names) >= MIN_UNITS:
            ledger.offer("Treat the samples as sampling units (incidence)", incidence=True, units=len(tally.names))
        return tally
    for name, (_, counts), units in zip(tally.names, tally.columns, tally.units, strict=True):
        if (most := counts.max(initial=0)) > units:
            raise InputError(
                f"A category of {quote(name)} is in {counted(most, 'sampling unit')}, but there are only {units:,}. "
                "Correct `units`, or give for each category the number of units in which it was found.",
                [_AS_ABUNDANCE],
                needs="units",
            )
    sizes = " or ".join(f"{units:,}" for units in sorted(set(tally.units))[:6])
    ledger.describe(f"Read as incidence: presence in {sizes} sampling units.")
    ledger.account.readings.append(_AS_ABUNDANCE)
    ledger.account.items_name = None
    return replace(tally, arrivals=None, poolable=False)


def _is_checklist(tally: Tally) -> bool:
    only_ones = not tally.fraction and all(counts.max(initial=0) <= 1 for _, counts in tally.columns)
    return only_ones and len(tally.names) >= MIN_UNITS and tally.arrivals is None and tally.pooled.max(initial=0) > 1


def _presence(tally: Tally) -> Tally:
    """Any amount above zero is presence, a cover or a rate as much as a count."""
    found = np.zeros(tally.size, dtype=np.int64)
    for where, counts in tally.columns:
        found[where] += counts > 0
    return Tally.of_counts(found, labels=tally.labels, units=[len(tally.names)], by_unit=tally)


def _with_leading_units(tally: Tally) -> Tally:
    """iNEXT and SpadeR put the number of units before the frequencies."""
    if tally.size < 2 or tally.weights or not all(isinstance(where, slice) for where, _ in tally.columns):
        return tally
    named = tally.labels is not None and _UNITS_LABEL.fullmatch(tally.labels[0])
    unlabelled = (tally.labels is None or tally.labels[0] in ("0", "1")) and len(tally.names) <= MAX_FREQUENCY_LISTS
    if (named or unlabelled) and all(1 < counts[0] == counts.max() for _, counts in tally.columns):
        return replace(tally.without_categories([0]), units=[int(counts[0]) for _, counts in tally.columns])
    return tally
