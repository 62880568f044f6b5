"""What an input has, and so which options it can serve. The others are refused by name."""

from collections.abc import Collection, Iterable
from typing import Any

from unseen.analysis.options import OptionError, Options
from unseen.data import CountTable
from unseen.declared import Need, PartName, use_of

LACKING: dict[Need, str] = {
    "counts": "It needs counts of individuals, and these are presences in sampling units.",
    "samples": "It needs several samples, and these data make one.",
    "rows": "It needs several samples or sampling units, and there is only one sample.",
    "pool": "It needs a table of counts in several samples with the same categories. "
    "For presences, give the further sampling units as the further size.",
    "matched": "It needs two or more samples, with each category's count in each.",
    "dates": "It needs counts or records with at least two different dates.",
    "paths": "It needs counts with a taxonomy, or with labels that are paths.",
}
OF_PART: dict[PartName, Need] = {"shape": "counts", "pitman_yor": "counts", "turnover": "matched", "hierarchy": "paths"}


def can_match(table: CountTable) -> bool:
    """Whether the rows are samples or sampling units whose categories can be matched."""
    return len(table.samples) > 1 and table.poolable and table.weights is None and table.units is None


def met_by(table: CountTable) -> list[Need]:
    counts, rows, log = not table.incidence and table.units is None, len(table.samples) > 1, table.timeline
    met: dict[Need, object] = {
        "counts": counts,
        "samples": rows and not table.incidence,
        "rows": rows or not counts,
        "pool": rows and counts and table.poolable,
        "matched": can_match(table),
        "dates": counts and log and log.dates is not None and log.step[0] != log.step[-1],
        "paths": counts and table.taxonomy,
    }
    return [need for need, is_met in met.items() if is_met]


def check_needs(options: Options, met: Collection[Need]) -> None:
    given = filter(options.changes, Options.model_fields)
    faults = {name: fault for name in given if (fault := _lacking(use_of(Options.model_fields[name]).needs, met))}
    for part in options.parts if options.changes("parts") else ():
        if not can_make(part, met):
            faults.setdefault("parts", f"The part {part} cannot be made. {LACKING[OF_PART[part]]}")
    if faults:
        raise OptionError(faults)


def can_make(part: PartName, met: Collection[Need]) -> bool:
    return part not in OF_PART or OF_PART[part] in met


def served(met: Collection[Need]) -> list[str]:
    """The names of the options that such an input can serve."""
    return [name for name, field in Options.model_fields.items() if not _lacking(use_of(field).needs, met)]


def passed_on(options: Options, met: Collection[Need]) -> dict[str, Any]:
    """Those of the given options that another input can serve."""
    given = options.model_dump(include=set(served(met)), exclude_defaults=True)
    if "parts" in given:
        given["parts"] = [part for part in options.parts if can_make(part, met)]
    return given


def _lacking(needs: Iterable[Need], met: Collection[Need]) -> str | None:
    return next((LACKING[need] for need in needs if need not in met), None)
