"""The metadata's columns as groups, gradients and subjects."""

import difflib
import re
from collections import Counter
from collections.abc import Mapping

import numpy as np

from unseen.analysis.options import OptionError, Options
from unseen.data import CountTable
from unseen.readers.levels import Values, in_order, numbers_in
from unseen.stats.table import Floats, Integers

MOST_GROUPS = 50
MOST_GROUPS_OFFERED = 12
MOST_ADJUSTED_FOR = 10
# The last word of a name for numbers that only label things.
LABEL = re.compile(
    r"(?:\b|_|(?<=[a-z])(?=[A-Z]))(?i:id|no|num|number|index|code|plot|site|trap|subject|rep|replicate)$"
)


def tested(options: Options) -> list[str]:
    return [*options.factors, *filter(None, [options.along])]


def modelled(options: Options) -> list[str]:
    return [*tested(options), *options.adjust_for]


def blocks(options: Options) -> str | None:
    return None if options.within == "none" else options.within


def check(table: CountTable, options: Options) -> None:
    """Refuses a column that is unknown, used twice, or unfit for its part."""
    uses: list[Values] = [options.factors, [options.along], options.adjust_for, [blocks(options)]]
    used = []
    for option, names in zip(("group_by", "along", "adjust_for", "within"), uses, strict=True):
        if options.changes(option) and not tested(options):
            raise OptionError({option: "It serves a test. Choose the column of groups, or a gradient, too."})
        for name in filter(None, names):
            twice = f"{name!r} is used twice. A column can have only one part." if name in used else None
            if fault := twice or _unknown(name, table) or _unfit(option, name, table.metadata[name]):
                raise OptionError({option: fault})
            used.append(name)
    if len(options.adjust_for) > MOST_ADJUSTED_FOR:
        raise OptionError({"adjust_for": f"At most {MOST_ADJUSTED_FOR} columns can be adjusted for."})


def lacking(table: CountTable, options: Options) -> dict[int, str]:
    """Why each row that lacks a value of the design is set aside."""
    used = filter(None, [blocks(options), *options.adjust_for, *tested(options)])
    return {
        row: f"It has no value for {name}."
        for name in used
        for row, value in enumerate(table.metadata[name])
        if value is None
    }


def variable(table: CountTable, options: Options, name: str, rows: Integers) -> tuple[Floats, bool]:
    """Its values, and whether they number groups. Numbers are a gradient, unless they were chosen to name groups."""
    if name not in options.factors and (numbers := numbers_in(table.metadata[name])):
        return np.array(numbers, dtype=np.float64)[rows], False
    places = {value: place for place, value in enumerate(in_order(table.metadata[name]))}
    return np.array([places[table.metadata[name][row] or ""] for row in rows], dtype=np.float64), True


def labels(values: Values, rows: Integers) -> Integers:
    """Numbers the values. A row without one has a number of its own."""
    places: dict[object, int] = {}
    return np.array([places.setdefault(values[row] or row, len(places)) for row in rows.tolist()])


def rows_by_group(table: CountTable, column: str) -> dict[str, list[int]]:
    members: dict[str, list[int]] = {name: [] for name in in_order(table.metadata[column])}
    for row, value in enumerate(table.metadata[column]):
        if value is not None:
            members[value].append(row)
    return members


def group_columns(metadata: Mapping[str, Values]) -> list[str]:
    """The columns in which most samples share one of a few values with another.

    Those of words come first, and of these, those with no group of one or two.
    """
    sizes = {name: Counter(filter(None, values)) for name, values in metadata.items()}
    suited = [name for name, own in sizes.items() if len(own) <= MOST_GROUPS_OFFERED and _are_shared(own)]
    return sorted(suited, key=lambda name: (bool(numbers_in(list(sizes[name]))), min(sizes[name].values()) <= 2))


def gradient_columns(metadata: Mapping[str, Values]) -> list[str]:
    distinct = {name: list(set(filter(None, values))) for name, values in metadata.items()}
    return [
        name for name, values in distinct.items() if len(values) > 2 and numbers_in(values) and not LABEL.search(name)
    ]


def _are_shared(sizes: Counter[str]) -> bool:
    shared = [size for size in sizes.values() if size > 1]
    return len(shared) > 1 and sum(shared) > 0.75 * sizes.total()


def _unknown(column: str, table: CountTable) -> str | None:
    if column in table.metadata:
        return None
    if not table.metadata:
        return "There is no metadata. Add a table with a row for each sample and a column that names its group."
    near = difflib.get_close_matches(column, table.metadata, n=1) or group_columns(table.metadata) or table.metadata
    return f"The metadata has no column {column!r}. Try {', '.join(map(repr, list(near)[:5]))}."


def _unfit(option: str, name: str, values: Values) -> str | None:
    if option == "within":
        return None
    sizes = Counter(filter(None, values))
    is_number = bool(numbers_in(list(sizes)))
    if len(sizes) < 2:
        return f"{name!r} does not have two different values."
    if option == "group_by":
        if is_number and 1 in sizes.values() and (len(sizes) > MOST_GROUPS_OFFERED or not _are_shared(sizes)):
            return f"{name!r} holds {len(sizes):,} different numbers, not groups. Test it as a gradient with `along`."
        if sum(size > 1 for size in sizes.values()) < 2:
            return f"{name!r} does not make two groups of two or more samples, and a test needs those."
    elif is_number:
        return None
    elif (words := [each for each in sizes if not numbers_in([each])]) and (
        option == "along" or 2 * len(words) < len(sizes)
    ):
        return f"{name!r} holds {words[0]!r}, which is not a number. Leave such cells blank, or take it as `group_by`."
    elif option == "along":
        return f"{name!r} mixes decimal points and decimal commas. Write its numbers in one way."
    if len(sizes) > MOST_GROUPS:
        remedy = "Test it as a gradient with `along`." if is_number else "Subjects and blocks belong in `within`."
        return f"{name!r} makes {len(sizes):,} groups, and at most {MOST_GROUPS} can be compared. {remedy}"
    return None
