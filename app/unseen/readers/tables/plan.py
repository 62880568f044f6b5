"""Decides what each column of a table is for. Options come first, then names, then values."""

from collections import Counter
from dataclasses import dataclass
from typing import Any

from unseen.errors import InputError, Reading
from unseen.readers.tables.names import COUNT_ROLES, Role
from unseen.readers.tables.spelling import Kind, is_spoilt_number, whole_numbers
from unseen.readers.tables.table import Table

_MAY_COUNT = (*COUNT_ROLES, Role.UNKNOWN, Role.GROUP)
_NOT_LABELS = (Role.DATE, Role.TRANSACTION, Role.OTHER, Role.SHARE, *COUNT_ROLES)
# Beside a column called 'count', this many others may be measurements. More are samples or species.
MAX_MEASUREMENTS = 4
MAX_OFFERS = 8
MIN_RUN = 10


@dataclass(frozen=True)
class Plan:
    labels: list[int]
    # None at all where each row is one item.
    counts: list[int]
    sample: int | None = None
    order: int | None = None
    # The columns that make each category's path, where the labels do not.
    parents: tuple[int, ...] = ()

    def options(self, table: Table) -> dict[str, Any]:
        """The options that ask for this plan."""
        return {
            "layout": "records" if not self.counts else "table" if self.sample is None else "long",
            "label_columns": [table.key(column) for column in self.labels],
            "count_columns": [table.key(column) for column in self.counts],
            "sample_column": None if self.sample is None else table.key(self.sample),
        }


def make_plan(table: Table) -> Plan:
    options = table.grid.ledger.options
    labels = [table.find(key, "label_columns") for key in options.label_columns]
    counts = sorted({table.find(key, "count_columns") for key in options.count_columns})
    sample = table.find(options.sample_column, "sample_column") if options.sample_column else None
    order = table.find(options.order_column, "order_column") if options.order_column else None
    chosen = [*labels, *counts, sample]
    if twice := [column for column, uses in Counter(chosen).items() if uses > 1 and column is not None]:
        raise InputError(
            f"{table.titles(twice)} is given twice in `label_columns`, `count_columns` and `sample_column`. "
            "Give each column one use."
        )
    taken = {*chosen, order}
    free = [c for c in table.columns if c not in taken and (table.is_filled(c) or table.roles[c] is Role.UNKNOWN)]
    if options.layout == "records":
        counts = []
    elif not counts:
        counts = _count_columns(table, free, labelled=bool(labels))
    free = sorted(set(free) - set(counts))
    if (
        not counts
        and (empty := [c for c in _with_role(table, table.columns, Role.COUNT) if not table.is_filled(c)])
        and not options.layout
    ):
        counts = empty
    if len(counts) > 1:
        if not (labels or options.count_columns):
            _refuse_side_by_side(table, counts, free)
        labels = labels or ([] if sample is None else [sample]) or _row_names(table, free)
        return Plan(labels, counts, parents=_parents(table, labels, free))
    if sample is None and (options.layout == "long" or not (labels or options.layout == "table")):
        sample = _sample_column(table, free, bool(labels), bool(counts))
    free = [column for column in free if column != sample]
    labels = labels or _label_columns(table, free, bool(counts))
    if order is None:
        dates = [column for column in free if table.kinds[column] is Kind.DATE and column not in labels]
        numbered = [
            column for column in free if table.roles[column] is Role.DATE and table.kinds[column] is Kind.NUMBER
        ]
        order = next(iter(dates + numbered), None)
    if options.incidence and sample is None and not options.units:
        sample, order = order, None
    if not labels and (sample is not None or not counts):
        raise _which_label(table, free)
    return Plan(labels, counts, sample, order, _parents(table, labels, free))


def _refuse_side_by_side(table: Table, counts: list[int], free: list[int]) -> None:
    """Lists that stand side by side have labels of their own, so their rows do not line up."""
    texts = _texts(table, free)
    between = [column for column in texts if counts[0] < column < counts[-1] and column + 1 in counts]
    if between and texts[0] < counts[0] and table.names[between[0]].casefold() == table.names[texts[0]].casefold():
        raise InputError(
            f"There are several lists side by side, with labels in columns {texts[0] + 1} and {between[0] + 1}. "
            "Read one with `label_columns` and `count_columns`, or stack them as sample, label and count.",
            [
                Reading(
                    label=f"Read the list in column {column + 1}", options=Plan([column], [column + 1]).options(table)
                )
                for column in texts[:MAX_OFFERS]
                if column + 1 in counts
            ],
        )


def _with_role(table: Table, columns: list[int], *roles: Role) -> list[int]:
    return [column for column in columns if table.roles[column] in roles]


def repeats(table: Table, columns: list[int]) -> float:
    """The share of the first rows whose values in these columns were seen before."""
    return 1 - len(set(zip(*map(table.values, columns), strict=True))) / len(table.rows)


def _is_index(table: Table, column: int) -> bool:
    values = table.values(column)
    return values[0] in ("0", "1") and values == [str(int(values[0]) + row) for row in range(len(values))]


def _count_columns(table: Table, free: list[int], labelled: bool) -> list[int]:
    kinds = table.kinds
    numeric = [c for c in free if kinds[c] is Kind.NUMBER or (table.roles[c] is Role.COUNT and kinds[c] is Kind.TEXT)]
    candidates = _with_role(table, numeric, *_MAY_COUNT)
    if len(candidates) > 1 and not labelled and candidates[0] == table.columns[0] and _holds_labels(table, candidates):
        del candidates[0]
    if any(table.names):
        candidates = [column for column in candidates if table.names[column]] or candidates[-1:]
    named = _with_role(table, candidates, Role.COUNT) or _with_role(table, candidates, Role.QUANTITY)
    if named and len(candidates) - len(named) <= MAX_MEASUREMENTS:
        # An order line is one draw, however many units it is for.
        events = _with_role(table, free, Role.DATE, Role.TRANSACTION) or Kind.DATE in kinds
        by_line = events and table.roles[named[0]] is Role.QUANTITY and not table.grid.ledger.options.layout
        return [] if by_line else named
    if _with_role(table, candidates, Role.NUMBER) and len(candidates) <= 1 + MAX_MEASUREMENTS:
        candidates = [column for column in candidates if whole_numbers(table.values(column)) is not None] or candidates
    if len(candidates) > 1 or (candidates and table.roles[candidates[0]] is Role.UNKNOWN):
        empty = [column for column in _with_role(table, free, Role.UNKNOWN) if kinds[column] is Kind.BLANK]
        candidates = sorted(candidates + empty + _among_counts(table, free, candidates))
    return candidates or _with_role(table, numeric, Role.SHARE)


def _among_counts(table: Table, free: list[int], counts: list[int]) -> list[int]:
    """Columns in the midst of counts that are counts too: categories called 'date' or 'class', or mistyped ones."""
    inner = sorted(set(free).intersection(range(counts[0], counts[-1])) - set(counts))
    return [
        column
        for column in inner
        if (table.kinds[column] is Kind.NUMBER and len(counts) >= MIN_RUN and table.roles[column] is not Role.SHARE)
        or (table.kinds[column] is Kind.TEXT and any(v.isdigit() or is_spoilt_number(v) for v in table.values(column)))
    ]


def _holds_labels(table: Table, numeric: list[int]) -> bool:
    """Whether the first of several columns of numbers is of row names."""
    first = numeric[0]
    if table.roles[first] in COUNT_ROLES:
        return False
    if any(table.names) and not table.names[first]:
        return True
    numbers = whole_numbers(table.values(first))
    if numbers is None:
        return any(character.isalpha() for character in "".join(table.values(first)))
    distinct = len(set(numbers)) == len(numbers) >= 5
    others = whole_numbers(table.values(numeric[1])) or [0]
    return (len(numbers) >= 4 and _is_index(table, first)) or (distinct and min(numbers) > max(99, 2 * max(others)))


def _texts(table: Table, free: list[int]) -> list[int]:
    """The columns that could be labels."""
    return [
        column
        for column in free
        if table.roles[column] not in _NOT_LABELS
        and (
            table.kinds[column] is Kind.TEXT
            or (table.kinds[column] is Kind.NUMBER and table.roles[column] is not Role.UNKNOWN)
        )
    ]


def _named_labels(table: Table, free: list[int]) -> list[int]:
    texts = _texts(table, free)
    if features := _with_role(table, texts, Role.FEATURE):
        return features[:1]
    ranks = [column for column in _with_role(table, texts, Role.RANK) if table.kinds[column] is Kind.TEXT]
    if taxa := _with_role(table, texts, Role.TAXON):
        # An epithet names a species only together with its genus.
        epithets = ranks and not any(" " in value for value in table.values(taxa[0]))
        return [*ranks, taxa[0]] if epithets else taxa[:1]
    return ranks if len(ranks) > 1 or ranks == texts else []


def _row_names(table: Table, free: list[int]) -> list[int]:
    """The labels of a table with several columns of counts."""
    first = table.columns[0]
    if first in free and not repeats(table, [first]) and not (_is_index(table, first) and _texts(table, free[1:])):
        if table.roles[first] is not Role.RANK and (table.kinds[first] is not Kind.DATE or not _texts(table, free)):
            return (
                _named_labels(table, free)
                if table.roles[first] is Role.OTHER and _named_labels(table, free)
                else [first]
            )
    texts = _texts(table, free)
    if named := _named_labels(table, free) or _with_role(table, texts, Role.SAMPLE):
        return named
    before_counts = [column for position, column in enumerate(free) if column == first + position]
    return [column for column in texts if column in before_counts] or texts[:1] or before_counts[:1]


def _sample_column(table: Table, free: list[int], labelled: bool, with_counts: bool) -> int | None:
    texts = _texts(table, free)
    if len(texts) < 2 - labelled and not (with_counts and len(free) == 2):
        return None
    if len(texts) >= 2 - labelled and (
        named := _with_role(table, texts, Role.SAMPLE) or _with_role(table, texts, Role.GROUP)
    ):
        return named[0]
    if table.grid.ledger.options.layout == "long":
        return min(texts or free, key=lambda column: -repeats(table, [column]), default=None)
    if not with_counts or len(texts) != 2 or len(_named_labels(table, texts)) > 1:
        return None
    # Samples share their categories, while the branches of a hierarchy hardly do.
    sample, label = sorted(texts, key=lambda column: (column in _named_labels(table, texts), -repeats(table, [column])))
    crossed = min(repeats(table, [sample]), repeats(table, [label])) - repeats(table, texts) >= 0.2
    return sample if crossed and table.roles[sample] is Role.UNKNOWN else None


def _label_columns(table: Table, free: list[int], with_counts: bool) -> list[int]:
    texts = _texts(table, free)
    first = table.columns[0]
    identifies = with_counts and first in free and not _is_index(table, first) and not repeats(table, [first])
    if identifies and (not table.names[first] or table.roles[first] is Role.OTHER) and any(table.names):
        return _with_role(table, texts, Role.FEATURE, Role.TAXON)[:1] or [first]
    if named := _named_labels(table, free):
        return named
    levels, names = _with_role(table, texts, Role.LEVEL, Role.RANK), _with_role(table, texts, Role.NAME, Role.LINEAGE)
    if not with_counts:
        codes = [column for column in free if table.kinds[column] in (Kind.TEXT, Kind.NUMBER)]
        return names[:1] or levels or (texts if len(texts) == 1 else codes if len(codes) == 1 else [])
    if names:
        return [column for column in levels if column < names[0]] + names[:1]
    # Columns after a complete label describe it.
    complete = next((end for end in range(1, len(texts)) if not repeats(table, texts[:end]) and not levels), None)
    return texts[:complete] or [c for c in free if table.is_filled(c) and (table.roles[c] is not Role.SHARE)][:1]


def _parents(table: Table, labels: list[int], free: list[int]) -> tuple[int, ...]:
    texts = [column for column in free if column not in labels and table.kinds[column] is Kind.TEXT]
    strings = [column for column in texts if "__" in (value := table.values(column)[0]) and ";" in value]
    if lineage := _with_role(table, texts, Role.LINEAGE) or strings:
        return (lineage[0],)
    ranks = _with_role(table, texts, Role.RANK)
    levels = ranks or [column for column in _with_role(table, texts, Role.LEVEL) if labels and column < labels[0]]
    if not levels or len(labels) != 1:
        return ()
    return (*levels, *_with_role(table, [*texts, *labels], Role.TAXON)[:1]) if ranks else (*levels, *labels)


def _which_label(table: Table, free: list[int]) -> InputError:
    columns = sorted(free, key=lambda column: table.kinds[column] is not Kind.TEXT)[:MAX_OFFERS]
    readings = [
        Reading(label=f"Count by '{table.title(column)}'", options={"label_columns": [table.key(column)]})
        for column in columns
    ]
    if table.grid.origin == "text":
        readings.append(Reading(label="Each whole line is one item", options={"layout": "log"}))
    return InputError(
        f"It is not clear which column names the categories: there are {table.titles(table.columns)}. "
        "Choose one with `label_columns`.",
        readings,
    )
