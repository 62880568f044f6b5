"""Frequency tables, and the other things that two columns of numbers can be."""

import re
from itertools import pairwise
from statistics import mean, median, pvariance
from typing import Literal

import numpy as np

from unseen.errors import InputError, Offer
from unseen.readers.ledger import quote
from unseen.readers.tables.body import read_body
from unseen.readers.tables.grid import COUNT_THEN_LABEL, Grid
from unseen.readers.tables.header import extent
from unseen.readers.tables.names import COUNT_ROLES, LABEL_ROLES, Role, plain
from unseen.readers.tables.records import read_unlabelled
from unseen.readers.tables.spelling import Kind, kind_of, rises, whole_numbers
from unseen.readers.tables.table import Table
from unseen.readers.tally import Tally
from unseen.readers.values import checked

Meaning = Literal["frequencies", "labels", "samples"]
_TIMES = re.compile(
    r"[ijkmrx]|counts?|abundances?|freq(?:uency)?|(?:number of |no of )?(?:times|individuals|occurrences|reads|copies)"
    r"(?: seen| observed)?|multiplicity|(?:clone |cluster |family )?size|coverage|depth|seen|duplicat\w+(?: \w+)?"
)
_HOW_MANY = re.compile(
    r"[nfqv] ?[ijkmrx]|f|categories|types|freq\w* of freq\w*|(?:n|no|num|number) (?:of )?"
    r"(?:species|otus|taxa|words|types|categories|kmers|k mers|clones|clonotypes|skus)|distinct \w+|species count"
)
# Ranked rows fall like a histogram, but a histogram this long has a gap or a rise somewhere.
MAX_UNBROKEN = 15
MIN_TRENDING = 20
MAX_BESIDE = 6
# So many numbers in a row with no name do not rise by chance.
MIN_ACROSS = 6


def has_histogram_shape(counts: list[int], categories: list[int]) -> bool:
    """Whether the counts are distinct, and fewer categories have the larger ones."""
    if len(counts) < 2 or len(set(counts)) < len(counts):
        return False
    ordered = [number for _, number in sorted(zip(counts, categories, strict=True))]
    if len(ordered) > MIN_TRENDING:
        del ordered[-1]  # It may lump all larger counts.
    third = max(1, len(ordered) // 3)
    low, high = ordered[:third], ordered[-third:]
    if 2 * ordered.count(1) > len(ordered) and max(high) <= 3 and max(counts) > 2 * len(counts):
        return True
    falls = median(low) > median(high) and (len(ordered) < MIN_TRENDING or _smoothness(ordered) > 0.5)
    return min(counts) <= 10 and falls


def _smoothness(values: list[int]) -> float:
    """Near 1 where each value is close to the last, as down a histogram, and near 0 where their order is chance."""
    logs = np.log1p(np.array(values, dtype=np.float64))
    return float(1 - np.mean(np.diff(logs) ** 2) / (2 * logs.var() + 1e-9))


def number_pair(table: Table) -> tuple[int, int] | None:
    """The two columns, if the table is two columns of numbers, or a frequency table with others beside it."""
    columns = table.columns
    if 2 < len(columns) <= MAX_BESIDE:
        for position, (left, right) in enumerate(pairwise(columns[:3])):
            first, second = plain(table.names[left]), plain(table.names[right])
            named = (_TIMES.fullmatch(first) and _HOW_MANY.fullmatch(second)) or (first, second) == ("var1", "freq")
            numbered_rows = position and not table.names[columns[0]]
            if named and (numbered_rows or not position) and not table.with_role(columns[position + 2 :], *LABEL_ROLES):
                columns = [left, right]
                break
    if len(columns) == 2 and all(table.kinds[column] is Kind.NUMBER for column in columns):
        return columns[0], columns[1]
    return None


def judge_pair(table: Table, left: int, right: int) -> tuple[Meaning, int, int]:
    """What two columns of numbers are, and the columns again with a frequency table's counts first."""
    ledger, options = table.grid.ledger, table.grid.ledger.options
    from_uniq = table.grid.spaced_label == COUNT_THEN_LABEL
    if from_uniq:
        left, right = right, left
    pairs = [whole_numbers(list(pair)) for pair in zip(table.values(left), table.values(right), strict=True)]
    a, b = ([pair[side] for pair in pairs if pair] for side in (0, 1))
    named = _by_names(table, left, right, a, b)
    usual, swapped = named or _by_values(a, b, any(table.names))
    if from_uniq and (usual != "frequencies" or swapped):
        usual = None if usual == "frequencies" else "labels"
    meaning = usual
    if options.layout == "frequencies":
        meaning = "frequencies"
        if options.count_columns:
            swapped = table.find(options.count_columns[0], "count_columns") == right
    elif options.layout or options.label_columns or options.count_columns or options.orientation:
        several = len(options.count_columns) > 1 or (options.orientation and not named) or usual == "samples"
        meaning = "samples" if several and not options.label_columns else "labels"
    both = [table.key(left), table.key(right)]
    choices: dict[Meaning, Offer] = {
        "frequencies": _reading("A frequency table: count, then categories", "frequencies", [], []),
        "labels": _reading("Labels, then their counts", "table", both[:1], both[1:]),
        "samples": _reading("Two samples, one in each column", "table", [], both),
    }
    if meaning is None:
        readings = list(choices.values())
        if table.grid.separator in (b",", b" ") and all(len(cell) == 3 for cell in table.values(right)):
            readings.append(Offer(label="One number a line, with thousands", options={"separator": "none"}))
        raise InputError(
            "Two columns of numbers can be a frequency table (a count, and how many categories have it), numbered "
            "labels with their counts, or two samples. Choose one, or add a header such as 'count,categories' or "
            "'label,count'.",
            readings,
        )
    if meaning == "frequencies" and not (named or options.layout) and (any(table.names) or _is_ranking(a, b)):
        ledger.note(
            "frequencies_guessed",
            "The two columns were read as a frequency table: a count, and how many categories have it. If they are "
            "ranks with their counts, or two samples, read them another way.",
        )
    distinct, settled = len(set(a)) == len(a), _HOW_MANY.fullmatch(plain(table.names[right]))
    plausible = {
        "frequencies": distinct and has_histogram_shape(a, b),
        "labels": distinct and not settled,
        "samples": not (named or from_uniq) and (any(table.names) or not rises(a)),
    }
    ledger.account.readings += [
        reading
        for other, reading in choices.items()
        if other != meaning and (plausible[other] or usual in (other, None))
    ]
    return (meaning, right, left) if swapped and meaning == "frequencies" else (meaning, left, right)


def _reading(label: str, layout: str, labels: list[str], counts: list[str]) -> Offer:
    return Offer(label=label, options={"layout": layout, "label_columns": [*labels], "count_columns": [*counts]})


def _by_names(table: Table, left: int, right: int, a: list[int], b: list[int]) -> tuple[Meaning, bool] | None:
    first, second = plain(table.names[left]), plain(table.names[right])
    if _TIMES.fullmatch(first) and _HOW_MANY.fullmatch(second):
        return "frequencies", False
    if any(re.fullmatch(r"0\d+|[^\W_]*[a-df-zA-DF-Z]\w*", cell) for cell in table.values(left)) and not (
        rises(a) and has_histogram_shape(a, b)
    ):
        return "labels", False  # Codes such as 007 and 85123A are not numbers.
    if _HOW_MANY.fullmatch(first) and _TIMES.fullmatch(second) and len(set(b)) == len(b):
        return "frequencies", True
    counts_right = table.roles[right] in (*COUNT_ROLES, Role.TAXON, Role.FEATURE)
    if _TIMES.fullmatch(first) and counts_right and len(set(a)) == len(a) and (rises(a) or has_histogram_shape(a, b)):
        return "frequencies", False
    if table.roles[left] not in (*COUNT_ROLES, Role.UNKNOWN, Role.GROUP) or (second and not first):
        return "labels", False
    if table.roles[left] in COUNT_ROLES and table.roles[right] not in (*COUNT_ROLES, Role.UNKNOWN):
        return "labels", False
    if len(first) > 1 and re.sub(r"\w$|\d+", "", first) == re.sub(r"\w$|\d+", "", second):
        return "samples", False
    if table.roles[right] in COUNT_ROLES and table.roles[left] is Role.UNKNOWN:
        return "frequencies" if rises(a) and has_histogram_shape(a, b) else "labels", False
    return None


def _by_values(a: list[int], b: list[int], named: bool) -> tuple[Meaning | None, bool]:
    if len(a) < 2:
        return "samples" if named else None, False
    if rises(a) and has_histogram_shape(a, b):
        # A ranking ends in ties, its rarest categories, where a histogram would have gaps. pandas numbers from 0.
        ranked = _is_ranking(a, b) and (len(a) > MAX_UNBROKEN or a[0] == 0 or (len(a) > 4 and b[-1] == b[-2]))
        peaks_late = a[-1] - a[0] == len(a) - 1 and len(a) <= MIN_TRENDING and max(b) > max(b[:3])
        return None if ranked or peaks_late else "frequencies", False
    # The rows of a flat histogram vary by chance alone, with a variance near their mean.
    if rises(a) and len(a) > MIN_TRENDING and _smoothness(b) < 0.3 and pvariance(b) > 5 * mean(b):
        return "labels", False
    if rises(b) and has_histogram_shape(b, a):
        return "frequencies", True
    if rises(a[::-1]) and has_histogram_shape(a, b):
        return "frequencies", False
    distinct = len(set(a)) == len(a)
    if distinct and len(a) >= 5 and min(a) >= 100 and min(a) > 10 * median(b):
        return "labels", False
    in_order = len(a) >= 5 and (rises(a) or rises(b))
    return None if in_order or (distinct and not named) else "samples", False


def _is_ranking(a: list[int], b: list[int]) -> bool:
    return len(a) > 2 and a == list(range(a[0], a[0] + len(a))) and b == sorted(b, reverse=True)


def read_frequencies(table: Table, count: int, categories: int) -> Tally:
    body = read_body(table, [], sorted([count, categories]), required=count)
    table.grid.ledger.describe(
        f"A frequency table: {quote(table.title(count))} holds counts, and {quote(table.title(categories))} the "
        "number of categories with each."
    )
    if unused := [column for column in table.columns if column not in (count, categories)]:
        table.leave_out(unused)
    counts, weights = body.counts.T if count < categories else body.counts.T[::-1]
    return Tally.of_counts(counts, weights=[weights], fraction=body.fraction)


def read_across(grid: Grid) -> Tally | None:
    """A frequency table in two rows, as papers and R's `table` print it."""
    options = grid.ledger.options
    if len(grid.head) != 2 or grid.head_text != grid.text or options.layout not in (None, "frequencies"):
        return None
    top, bottom = (row.cells[: extent(row.cells)] for row in grid.head)
    named = kind_of(top[0]) is Kind.TEXT
    if named and not _TIMES.fullmatch(plain(top[0])):
        return None
    counts, categories = whole_numbers(top[named:]), whole_numbers(bottom[named:])
    if not (counts and categories and len(counts) == len(categories) >= (3 if named else MIN_ACROSS)):
        return None
    if options.orientation or not (rises(counts) and has_histogram_shape(counts, categories)):
        return None
    grid.ledger.describe("A frequency table: the first row holds counts, and the second the categories with each.")
    grid.ledger.offer("Each row is a sample", layout="table", orientation="samples_in_rows")
    values, _ = checked(counts + categories, lambda i: grid.place(grid.head[i // len(counts)].line))
    return Tally.of_counts(values[: len(counts)], weights=[values[len(counts) :]])


def read_several(table: Table) -> Tally | None:
    """Frequency tables that share a column of counts, or that are stacked under their samples' names."""
    if len(table.columns) < 3:
        return None
    ledger = table.grid.ledger
    first, *rest = table.columns
    if len(rest) == 2 and table.roles[first] not in LABEL_ROLES:
        stacked = _TIMES.fullmatch(plain(table.names[rest[0]])) and _HOW_MANY.fullmatch(plain(table.names[rest[1]]))
        if stacked and table.repeats([first]):
            return read_unlabelled(table, first, rest)
    if not (ledger.options.layout or _TIMES.fullmatch(plain(table.names[first]))):
        return None
    counts, *others = (whole_numbers(table.values(column)) for column in table.columns)
    if not (counts and rises(counts) and all(other and has_histogram_shape(counts, other) for other in others)):
        return None
    ledger.check_samples(len(rest))
    body = read_body(table, [], table.columns, required=first)
    ledger.describe(f"Frequency tables: {table.titles([first])} holds counts, and each other column is a sample.")
    values, *weights = body.counts.T
    return Tally.of_lists(list(map(table.title, rest)), [values] * len(rest), weights=weights, fraction=body.fraction)
