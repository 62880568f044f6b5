"""The one table of rules by which readings are scored.

A rule has a name, a reason, the step of the choice that it speaks to, and a weight. It gives its weight, or a share
of it, to each candidate that it holds for. A candidate wins clearly when it is a whole point ahead of the next.
"""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise
from math import gcd
from statistics import mean, median, mode, pvariance
from typing import Any, Literal, TypeVar

import numpy as np

from unseen.readers.cells import Kind, kind_of, rises, stem, whole_numbers
from unseen.readers.profile import MIN_TRENDING, Column, Table, has_histogram_shape, is_ranking, smoothness
from unseen.readers.reading import Reading
from unseen.readers.vocabulary import (
    CATEGORY_NAME,
    CATEGORY_WORDS,
    COUNT_WORDS,
    HOW_MANY,
    SAMPLE_NAME,
    TIMES,
    Word,
    mostly,
)

Step = Literal["numbers", "list", "pair", "counts", "labels", "sample", "orientation"]
Test = TypeVar("Test", bound=Callable[[Table, Any], object])
# Beside a column called 'reads', this many others may be measurements. More are samples or species.
MAX_MEASUREMENTS = 4
# Values repeat, for a rule's purposes, when this share of them were seen before.
REPEATING = 0.2


@dataclass(frozen=True)
class Rule:
    name: str
    step: Step
    weight: float
    holds: Callable[[Table, Any], Any]


RULES: list[Rule] = []


def rule(step: Step, weight: float) -> Callable[[Test], Test]:
    def enter(test: Test) -> Test:
        RULES.append(Rule(test.__name__, step, weight, test))
        return test

    return enter


def score(step: Step, table: Table, candidate: Reading | Column) -> float:
    return sum(each.weight * float(each.holds(table, candidate)) for each in RULES if each.step == step)


# Numbers: a column that scores below zero is explained as something other than counts.


@rule("numbers", -1)
def named_as_something_else(table: Table, column: Column) -> bool:
    return column.word not in (*COUNT_WORDS, Word.UNKNOWN, Word.GROUP)


@rule("numbers", 1)
def in_the_midst_of_counts(table: Table, column: Column) -> bool:
    """Among many categories, one may be called 'date' or 'class'."""
    unnamed = [other.number for other in table.outer if other.word is Word.UNKNOWN]
    inside = len(unnamed) >= 10 and unnamed[2] < column.number < unnamed[-2] and len(unnamed) > 0.9 * len(table.outer)
    return inside and column.word not in (Word.UNKNOWN, Word.SHARE)


@rule("numbers", 1)
def day_beside_night(table: Table, column: Column) -> bool:
    """A sample may be called Day."""
    return column.plain == "day" and any(other.plain == "night" for other in table.outer)


@rule("numbers", -2)
def row_numbers(table: Table, column: Column) -> bool:
    leads = column is table.columns[0] and len(table.rows) >= 3 and (len(table.rows) > 3 or bool(table.texts))
    return (leads or len(table.rows) > 8) and column.word not in COUNT_WORDS and column.is_index


@rule("numbers", -2)
def leading_codes(table: Table, column: Column) -> bool:
    """Labels such as 85123A and 71053: some have letters, or all are distinct and larger than any count."""
    if column is not table.columns[0] or len(table.numeric) < 2 or column.word in COUNT_WORDS:
        return False
    large = len(table.rows) >= 5 and min(column.numbers, default=0) > max(
        99, 2 * max(table.numeric[1].numbers, default=0)
    )
    return column.has_codes or (large and not column.repeats)


@rule("numbers", -2)
def key_before_the_labels(table: Table, column: Column) -> bool:
    """Years or visits stand, in order, before the labels, where counts come after."""
    if not table.texts or column.word in COUNT_WORDS or len(table.rows) < 3:
        return False
    label = next((other for other in table.texts if other.word in CATEGORY_WORDS), table.texts[0])
    before = [other for other in table.outer if other.number < label.number]
    few = column in before[:MAX_MEASUREMENTS] and 2 * len(before) <= len(table.outer) + 1
    in_records = (label.word in CATEGORY_WORDS or not table.has_header) and label.repeats >= REPEATING
    return few and before != table.outer and (in_records or column.numbers == sorted(column.numbers))


@rule("numbers", -2)
def serial_numbers(table: Table, column: Column) -> bool:
    """In dated records, numbers that only ever rise count the receipts, and not what is on them."""
    dated = column.word is Word.UNKNOWN and len(table.worded) > len(table.texts) > 0
    return dated and len(column.distinct) >= 10 and column.numbers == sorted(column.numbers)


@rule("numbers", -2)
def cut_off_from_the_counts(table: Table, column: Column) -> bool:
    """Where most numbers stand in one long run, those that columns of words or dates part from it describe the row."""
    words = table.worded
    if len(table.numeric) < 15 or len(words) < 2:
        return False
    start, end = max(pairwise([-1, *words, len(table.names)]), key=lambda gap: gap[1] - gap[0])
    between = sum(column.number < word <= start or end <= word < column.number for word in words)
    return between >= 2 and end - start > 0.6 * len(table.numeric)


@rule("numbers", -2)
def years(table: Table, column: Column) -> bool:
    recent = column.word is Word.UNKNOWN and all(1900 <= value <= 2100 for value in column.whole or [0])
    return recent and len(table.rows) >= 3 and len(table.columns) > 2


@rule("numbers", -2)
def apart_from_the_taxa(table: Table, column: Column) -> bool:
    """Site variables stand at the edge of a run of taxa, and are named, or range, unlike them."""
    taxa = [other for other in table.outer if CATEGORY_NAME.fullmatch(other.name)]
    if 2 * len(taxa) < len(table.outer) or taxa[0].number <= column.number <= taxa[-1].number:
        return False
    lower = column.name[:1].islower() and all(taxon.name[0].isupper() for taxon in taxa)
    never_rare = len(table.rows) >= 10 and min(column.numbers, default=0) > 2 and not column.name.istitle()
    coded = "__" in taxa[0].name or len({stem(taxon.name) for taxon in taxa}) == 1
    return (lower or never_rare or coded) and not column.name.lower().startswith(("un", "other"))


def _style(name: str) -> tuple[bool, ...]:
    return name.isupper(), name[:1].isupper(), any(map(str.isdigit, name))


def _emptiness(column: Column) -> float:
    return column.numbers.count(0) / max(1, len(column.numbers))


@rule("numbers", -2)
def odd_one_out(table: Table, column: Column) -> bool:
    """At the edge of a sparse table, a column that is named in another style and is hardly ever zero."""
    if (
        len(table.outer) < 6
        or len(table.rows) < 10
        or column in table.outer[10:-10]
        or _emptiness(column) > 0.05
        or column.word in COUNT_WORDS
    ):
        return False
    styles = [_style(other.name) for other in table.outer]
    usual = mode(styles)
    peers = [other for other, style in zip(table.outer, styles, strict=True) if style == usual]
    outside = len(peers) > 0.7 * len(styles) and not peers[0].number <= column.number <= peers[-1].number
    return outside and median(map(_emptiness, peers)) > 0.3


@rule("numbers", -2)
def padded_with_zeros(table: Table, column: Column) -> bool:
    padded = sum(value[:1] == "0" and value[1:].isdigit() for value in column.values)
    return column.word is Word.UNKNOWN and len(table.columns) > 2 and 5 * padded > len(table.rows)


@rule("numbers", -2)
def decimals_beside_whole_numbers(table: Table, column: Column) -> bool:
    if column.fractions < 0.5 or column.word in COUNT_WORDS or sum(map(bool, column.numbers)) < 3:
        return False
    unnamed = [other for other in table.outer if other.word is Word.UNKNOWN]
    whole = [other.number for other in unnamed if not other.fractions]
    inside = sum(number < column.number for number in whole) > len(whole) / 10 < sum(n > column.number for n in whole)
    return 2 * len(whole) >= len(unnamed) > 1 and not inside and round(sum(column.numbers)) not in (1, 100)


@rule("numbers", -2)
def often_negative(table: Table, column: Column) -> bool:
    """One negative count is a mistake to refuse. Many are coordinates or scores."""
    negative = sum(value < 0 for value in column.numbers)
    return column.word is Word.UNKNOWN and len(table.numeric) > 1 and negative >= max(2, len(table.rows) / 5)


@rule("numbers", -2)
def nameless_in_the_margin(table: Table, column: Column) -> bool:
    """Row names and sums beside the table have none. A name in a merged cell stands for the columns after it too."""
    named = [other.number for other in table.outer if other.name]
    if column.name or not named:
        return False
    return column.number < named[0] or all(other.name for other in table.outer if named[0] < other.number < named[-1])


# A list: one column, or one run, of numbers or words.


@rule("list", 2)
def numbers_are_counts(table: Table, reading: Reading) -> bool:
    return reading.layout == "counts" and table.columns[0].kind in (Kind.NUMBER, Kind.BLANK)


@rule("list", 1)
def words_are_items(table: Table, reading: Reading) -> bool:
    return reading.layout == "log"


@rule("list", 9)
def headed_as_counts(table: Table, reading: Reading) -> bool:
    return reading.layout == "counts" and table.columns[0].word in COUNT_WORDS


@rule("list", 2)
def identifiers_that_repeat(table: Table, reading: Reading) -> bool:
    column = table.columns[0]
    return reading.layout == "log" and column.word in (*CATEGORY_WORDS, Word.ID) and column.repeats > 0


@rule("list", 2)
def codes_among_the_numbers(table: Table, reading: Reading) -> bool:
    """Many words, or leading zeros, are not slips of the pen."""
    cells = table.columns[0].values
    words = sum(kind_of(cell) in (Kind.TEXT, Kind.DATE) for cell in cells)
    padded = sum(cell[:1] == "0" and cell[1:].isdigit() for cell in cells)
    return reading.layout == "log" and (words >= max(5, len(cells) / 20) or padded > 2)


def _unsorted_repeats(column: Column) -> list[int]:
    numbers = whole_numbers(cell for cell in column.values if kind_of(cell) is Kind.NUMBER) or []
    in_order = numbers in (sorted(numbers), sorted(numbers, reverse=True))
    return [] if in_order or len(set(numbers)) > 0.9 * len(numbers) or gcd(*numbers) > 1 else numbers


@rule("list", 2)
def large_numbers_that_repeat(table: Table, reading: Reading) -> bool:
    """Large counts do not repeat, and come with small ones."""
    numbers = _unsorted_repeats(table.columns[0]) if reading.layout == "log" else []
    return len(numbers) >= 6 and min(numbers) >= (1000 if len(numbers) < 50 else 100)


@rule("list", 2)
def codes_handed_out_in_turn(table: Table, reading: Reading) -> bool:
    peaks = list(accumulate(_unsorted_repeats(table.columns[0]) if reading.layout == "log" else [], max))
    return len(peaks) > 20 and peaks[0] <= 1 and peaks[-1] >= 20 and all(b <= a + 1 for a, b in pairwise(peaks))


@rule("list", 1)
def alternating_pairs(table: Table, reading: Reading) -> float:
    """SpadeR writes a frequency table as 1 f1 2 f2 ... Six pairs in such order are not chance, and four may be."""
    values = (table.columns[0].whole or []) if reading.layout == "frequencies" else []
    odd = len(values) % 2
    counts, categories = values[odd::2], values[odd + 1 :: 2]
    if len(counts) < 3 or not rises([0, *counts]) or not has_histogram_shape(counts, categories):
        return 0
    if (odd and values[0] < counts[-1]) or (len(counts) < 12 and (counts[0] > 2 or categories[0] < 2)):
        return 0
    return 12 if len(counts) >= 6 else 2 if len(counts) >= 4 else 1


# A pair of columns of numbers: a frequency table, labels with their counts, or two samples.


def _sides(table: Table, reading: Reading) -> tuple[Column, Column]:
    """The counts of a frequency table and its categories, the labels and their counts, or the two samples."""
    first, second = (*reading.labels, *reading.counts)
    return table[first], table[second]


def _rows(first: Column, second: Column) -> tuple[list[int], list[int]]:
    if first.whole is not None and second.whole is not None:
        return first.whole, second.whole
    pairs = list(filter(None, map(whole_numbers, zip(first.values, second.values, strict=True))))
    return [a for a, _ in pairs], [b for _, b in pairs]


@rule("pair", 20)
def headed_as_frequencies(table: Table, reading: Reading) -> bool:
    times, many = _sides(table, reading)
    named = TIMES.fullmatch(times.plain) and HOW_MANY.fullmatch(many.plain)
    return reading.layout == "frequencies" and bool(named) and (times.number < many.number or not times.repeats)


@rule("pair", 10)
def counts_of_counts(table: Table, reading: Reading) -> bool:
    """Such as 'abundance, frequency' and 'count, species', over counts that are each listed once."""
    times, many = _sides(table, reading)
    named = TIMES.fullmatch(times.plain) and many.word in (*COUNT_WORDS, Word.TAXON, Word.FEATURE)
    if reading.layout != "frequencies" or not named or times.number > many.number:
        return False
    return rises(_rows(times, many)[0]) or has_histogram_shape(*_rows(times, many))


@rule("pair", 10)
def expected_to_be_a_histogram(table: Table, reading: Reading) -> bool:
    """By its file's name, or as one of many files of one sample each."""
    times = _sides(table, reading)[0]
    rising = times is table.columns[0] and rises(times.numbers) and min(times.numbers, default=0) <= 2
    return reading.layout == "frequencies" and table.expects_histogram and not table.has_header and rising


@rule("pair", 8)
def one_is_named_as_labels(table: Table, reading: Reading) -> bool:
    labels, counts = _sides(table, reading)
    return bool(reading.labels) and labels not in table.countable and counts in table.countable and table.has_header


@rule("pair", 3)
def codes_are_labels(table: Table, reading: Reading) -> bool:
    labels, counts = _sides(table, reading)
    a, b = _rows(labels, counts)
    large = len(a) >= 5 and len(set(a)) == len(a) and min(a) > max(99, 10 * median(b))
    return reading.labels == (table.columns[0].number,) and (labels.has_codes or large)


@rule("pair", 2)
def only_the_second_is_named_as_counts(table: Table, reading: Reading) -> bool:
    labels, counts = _sides(table, reading)
    return bool(reading.labels) and labels.number < counts.number and counts.word in COUNT_WORDS


@rule("pair", 12)
def twin_names(table: Table, reading: Reading) -> bool:
    """Such as 'site1, site2'."""
    first, second = (re.sub(r"\w$|\d+", "", column.plain) for column in _sides(table, reading))
    return reading.is_matrix and len(first) > 0 and first == second


@rule("pair", 4)
def ordered_like_a_histogram(table: Table, reading: Reading) -> bool:
    times, many = _sides(table, reading)
    a, b = _rows(times, many)
    usual = times.number == (table.columns[1] if table.grid.from_uniq else table.columns[0]).number
    ordered = (rises(a) and (usual or not table.grid.from_uniq)) or (usual and rises(a[::-1]) and not rises(b))
    return reading.layout == "frequencies" and ordered and has_histogram_shape(a, b)


@rule("pair", 4)
def could_be_a_ranking(table: Table, reading: Reading) -> bool:
    """A ranking ends in ties, where a histogram has gaps, and a short histogram does not peak late."""
    a, b = _rows(*_sides(table, reading))
    if reading.labels != (table.columns[0].number,) or not rises(a) or not has_histogram_shape(a, b):
        return False
    ranked = is_ranking(a, b) and (len(a) > 15 or a[0] == 0 or (len(a) > 4 and b[-1] == b[-2]))
    return ranked or (a[-1] - a[0] == len(a) - 1 < MIN_TRENDING and max(b) > max(b[:3]))


@rule("pair", 3)
def noise_beside_rising_numbers(table: Table, reading: Reading) -> bool:
    """The rows of a flat histogram vary by chance alone, with a variance near their mean."""
    a, b = _rows(*_sides(table, reading))
    long = bool(reading.labels) and len(a) > MIN_TRENDING and rises(a)
    return long and smoothness(b) < 0.3 and pvariance(b) > 5 * mean(b)


@rule("pair", 3)
def counted_by_uniq(table: Table, reading: Reading) -> bool:
    return table.grid.from_uniq and reading.labels == (1,)


@rule("pair", 1)
def two_columns_in_no_order(table: Table, reading: Reading) -> bool:
    a, b = _rows(*_sides(table, reading))
    in_order = len(a) >= 5 and (rises(a) or rises(b))
    return reading.is_matrix and not in_order and (table.has_header or len(set(a)) < len(a))


# Counts: which columns hold them, if any do.


def _only(table: Table, reading: Reading) -> Column | None:
    return table[reading.counts[0]] if reading.layout == "table" and len(reading.counts) == 1 else None


def _unnamed(table: Table) -> list[Column]:
    return [column for column in table.countable if column.word not in COUNT_WORDS]


def is_export(table: Table) -> bool:
    """Whether the columns are a database's fields: mostly words, or with words among the numbers."""
    words = [c for c in table.texts if c.word not in (Word.RANK, Word.TAXON, Word.FEATURE, Word.LINEAGE, Word.OTHER)]
    numbers = _unnamed(table)
    among = [c for c in words if numbers and numbers[0].number < c.number < numbers[-1].number and not any(c.numbers)]
    scattered = len(words) >= 3 and len(among) >= 2
    return scattered or len(words + table.dates) > max(4, 2 * len(numbers)) or bool(table.named(Word.TRANSACTION))


def lists_items(table: Table) -> bool:
    """Whether a category comes in many rows, as in records and long tables, and not in one, as in a matrix."""
    numbers = _unnamed(table)[:10]
    empty = sum(column.numbers.count(0) for column in numbers) / max(1, len(numbers) * len(table.rows))
    names = [column.name for column in numbers]
    if mostly(SAMPLE_NAME, names) or mostly(CATEGORY_NAME, names) or (len(numbers) > 2 and empty >= 0.2):
        return False
    named = table.named(Word.FEATURE, Word.TAXON, Word.NAME)
    measured = table.texts if 2 * sum(column.fractions > 0 for column in numbers) > len(numbers) else []
    return min((column.repeats for column in named[:1] or measured), default=0) >= REPEATING


def _are_often_small(column: Column) -> bool:
    """Counts of things are often 1 or 2."""
    return 10 * sum(value in (1, 2) for value in column.numbers) >= sum(map(bool, column.numbers))


def are_measurements(table: Table, columns: list[Column]) -> bool:
    """Of columns of numbers in records. One whole number for each distinct record could well be its count."""
    whole = [column for column in columns if not column.fractions and max(column.numbers, default=0) > 1]
    described = len(whole) > 1 and len(table.columns) > 5
    repeated = len(table.columns) > 2 and table.repeats(table.worded or [0]) >= REPEATING
    measured = not whole or ((described or repeated) and not any(map(_are_often_small, whole)))
    return measured and (lists_items(table) or is_export(table))


@rule("counts", 20)
def headed_as_a_frequency_table(table: Table, reading: Reading) -> bool:
    return reading.layout == "frequencies"


@rule("counts", 8)
def called_count(table: Table, reading: Reading) -> bool:
    column = _only(table, reading)
    return column is not None and bool(re.fullmatch(r"(?:individual ?)?count(?: templates reads)?", column.plain))


@rule("counts", 6)
def named_as_counts(table: Table, reading: Reading) -> bool:
    column = _only(table, reading)
    return column is not None and column.word is Word.COUNT


@rule("counts", 5)
def named_as_a_number(table: Table, reading: Reading) -> bool:
    """Such as 'n', 'freq' or 'quantity', unless it is one among several samples or species."""
    column = _only(table, reading)
    few = len(_unnamed(table)) < 2 or lists_items(table)
    return column is not None and column.word in (Word.NUMBER, Word.QUANTITY) and few


@rule("counts", 3)
def the_only_numbers(table: Table, reading: Reading) -> bool:
    """Unless they may as well be prices or sizes: in an export, or in dated or repeated records with none small."""
    if table.countable != [_only(table, reading)]:
        return False
    records = bool(table.dates or table.repeats(table.worded or [0]) >= REPEATING) and len(table.columns) > 2
    doubtful = records and any(column.repeats >= REPEATING for column in table.texts) and bool(_unnamed(table))
    return not is_export(table) and not (doubtful and not _are_often_small(table.countable[0]))


@rule("counts", 4)
def numbers_beside_distinct_labels(table: Table, reading: Reading) -> bool:
    """Shares, or a column called 'No.' or 'amount', where nothing else could be counted and no label repeats."""
    column = _only(table, reading)
    if column is None or table.countable or lists_items(table):
        return False
    beside = len(table.columns) == 2 and column is table.columns[1] and not table.columns[0].repeats
    return column.word is Word.SHARE or (beside and column.plain in ("no", "nr", "amount"))


@rule("counts", -6)
def holds_fractions(table: Table, reading: Reading) -> bool:
    """'Sales' may be money. Where it is all there is, though, it is taken, and refused for what it is."""
    column = _only(table, reading)
    return column is not None and column.fractions > 0.1 and len(table.countable) > 1


@rule("counts", -9)
def quantity_on_an_order_line(table: Table, reading: Reading) -> bool:
    """An order line is one draw, however many units it is for."""
    column = _only(table, reading)
    return column is not None and column.word is Word.QUANTITY and bool(table.dates or table.named(Word.TRANSACTION))


@rule("counts", -18)
def count_seldom_given(table: Table, reading: Reading) -> bool:
    """In a wide export of occurrences, the rows with no count are occurrences all the same."""
    column = _only(table, reading)
    return column is not None and len(table.columns) > 8 and len(table.texts) > 3 and column.blanks > 0.5


@rule("counts", -6)
def counts_of_other_things(table: Table, reading: Reading) -> bool:
    """An export that counts each record's comments, photos and likes does not say how many items the record is."""
    column = _only(table, reading)
    return column is not None and len(table.named(Word.COUNT)) > 2 and is_export(table)


@rule("counts", 1)
def each_row_is_an_item(table: Table, reading: Reading) -> bool:
    return reading.layout == "records"


@rule("counts", 3)
def several_columns_of_numbers(table: Table, reading: Reading) -> bool:
    """Unless they are of different sorts: counts beside rates, in a table with few zeros."""
    if not reading.is_matrix or lists_items(table) or is_export(table):
        return False
    full = [table[column] for column in reading.counts[:20] if _emptiness(table[column]) < 0.2]
    return not (any(c.fractions > 0.5 for c in full) and any(not c.fractions and sum(c.numbers) > 101 for c in full))


@rule("counts", 4)
def too_many_to_be_measurements(table: Table, reading: Reading) -> bool:
    many = sum(table[column].word not in COUNT_WORDS for column in reading.counts[:20]) > MAX_MEASUREMENTS
    return many and several_columns_of_numbers(table, reading)


@rule("counts", 9)
def counts_named_alike(table: Table, reading: Reading) -> bool:
    """Such as 'count 2019, count 2020'. 'Count' and 'Good reads' are two counts of the same rows."""
    columns = [table[column] for column in reading.counts[:20]]
    if not reading.is_matrix or is_export(table) or any(column.word is not Word.COUNT for column in columns):
        return False
    return bool(set.intersection(*({word.rstrip("s") for word in stem(column.plain).split()} for column in columns)))


# Labels: which columns name a row.


def _label(table: Table, reading: Reading) -> Column | None:
    return table[reading.labels[0]] if len(reading.labels) == 1 else None


def _is_vague(table: Table, column: Column) -> bool:
    """Among many columns of words, a 'description' or a 'file name' need not be what is counted."""
    return len(table.texts) > 3 and bool(re.fullmatch("description|file.*|path|url|title|name|key", column.plain))


def _is_called(table: Table, reading: Reading, *words: Word) -> bool:
    column = _label(table, reading)
    return column is not None and column.word in words


@rule("labels", 16)
def first_column_names_the_rows(table: Table, reading: Reading) -> bool:
    """Of a matrix, unless it only dates or numbers rows that have names of their own."""
    column = _label(table, reading)
    if not reading.is_matrix or column is not table.columns[0] or column.repeats or column.word is Word.RANK:
        return False
    incidental = column.kind is Kind.DATE or column.word is Word.ID or column.is_index
    return not (incidental and any(not other.repeats for other in table.texts if other is not column))


@rule("labels", 14)
def named_as_features(table: Table, reading: Reading) -> bool:
    return _is_called(table, reading, Word.FEATURE)


@rule("labels", 10)
def named_as_taxa(table: Table, reading: Reading) -> bool:
    return _is_called(table, reading, Word.TAXON)


@rule("labels", 5)
def named_as_items(table: Table, reading: Reading) -> bool:
    return _is_called(table, reading, Word.NAME, Word.LINEAGE) and not _is_vague(table, table[reading.labels[0]])


@rule("labels", 7)
def holds_latin_names(table: Table, reading: Reading) -> bool:
    column = _label(table, reading)
    unnamed = column is not None and column.word is Word.UNKNOWN and not table.named(Word.TAXON, Word.FEATURE)
    return (
        column is not None and unnamed and mostly(CATEGORY_NAME, sorted(column.distinct)) and len(column.distinct) > 3
    )


@rule("labels", 1)
def first_of_its_kind(table: Table, reading: Reading) -> bool:
    """Of several columns that name taxa, or items: the first in words that is filled in."""
    column = _label(table, reading)
    if column is None or column.word not in (Word.FEATURE, Word.TAXON, Word.NAME) or _is_vague(table, column):
        return False
    kin = [other for other in table.named(column.word) if not _is_vague(table, other)] or [column]
    return len(kin) > 1 and column is min(kin, key=lambda other: (other.kind is not Kind.TEXT, other.blanks > 0.5))


@rule("labels", 6)
def path_of_ranks(table: Table, reading: Reading) -> bool:
    ranks = [column.number for column in table.texts if column.word is Word.RANK]
    return list(reading.labels) == ranks != [] and len(ranks) >= min(2, len(table.texts))


@rule("labels", 13)
def epithet_needs_its_genus(table: Table, reading: Reading) -> bool:
    if len(reading.labels) < 2:
        return False
    last, above = table[reading.labels[-1]], table[reading.labels[-2]]
    whole = sum(
        len(genus) > 2 and name.startswith(genus) for genus, name in zip(above.values, last.values, strict=True)
    )
    epithets = 10 * whole < len(table.rows) and (
        above.plain == "genus" or not any(" " in name for name in last.distinct)
    )
    return last.word is Word.TAXON and above.word is Word.RANK and epithets


@rule("labels", 3)
def path_of_levels(table: Table, reading: Reading) -> float:
    """Such as 'category, subcategory', and twice as much where counts follow an item's name below them."""
    words = [table[column].word for column in reading.labels]
    if not words or not set(words[:-1]) <= {Word.LEVEL, Word.RANK}:
        return 0
    if words[-1] is Word.NAME:
        return 2 * (len(words) > 1 and bool(reading.counts))
    levels = sum(column.word in (Word.LEVEL, Word.RANK) for column in table.texts)
    return len(words) == levels > len(table.texts) - 3 and Word.LEVEL in words


@rule("labels", 7)
def identifiers_of_counts(table: Table, reading: Reading) -> bool:
    column = _label(table, reading)
    if column is not table.columns[0] or not reading.counts or column.repeats or column.is_index:
        return False
    return table.has_header and (not column.name or column.word is Word.ID)


@rule("labels", 6)
def samples_name_the_rows(table: Table, reading: Reading) -> bool:
    samples = [column.number for column in table.named(Word.SAMPLE)]
    return reading.is_matrix and list(reading.labels) == samples != []


@rule("labels", 3)
def words_before_counts(table: Table, reading: Reading) -> bool:
    """As few of them as tell most rows apart: later ones describe the label."""
    texts = [c.number for c in table.texts if c.word in (*CATEGORY_WORDS, Word.UNKNOWN) or reading.is_matrix][:20]
    enough = next((end for end in range(1, len(texts)) if table.repeats(texts[:end]) < REPEATING), None)
    if not reading.is_matrix and len(texts) > 3 and enough != 1:
        return False
    return bool(reading.counts) and list(reading.labels) == texts[:enough] != []


def crossed(table: Table, label: Column, sample: Column) -> bool:
    """Samples share their categories, while the branches of a hierarchy hardly do."""
    shared = min(label.repeats, sample.repeats) - table.repeats([label.number, sample.number]) >= REPEATING
    return shared and sample.word in (Word.UNKNOWN, Word.NAME) and len(_keys(table)) <= 2


def _keys(table: Table) -> list[Column]:
    """The columns of words, and of codes that have no name and repeat."""
    codes = [column for column in table.outer if not column.name and column not in table.countable and column.repeats]
    return table.texts + codes


@rule("labels", 5)
def crossed_with_samples(table: Table, reading: Reading) -> bool:
    column = _label(table, reading)
    if column is None or len(reading.counts) != 1 or len(keys := _keys(table)) != 2 or column not in keys:
        return False
    sample = max(keys, key=lambda other: other.repeats)
    return sample is not column and crossed(table, column, sample)


@rule("labels", 1)
def could_be_a_label(table: Table, reading: Reading) -> float:
    """Words that are not known to be something else count twice. A sample does not count."""
    column = _label(table, reading)
    if column is None or column.word in (Word.SAMPLE, Word.GROUP):
        return 0
    return 1 + (column.kind is Kind.TEXT and column.word in (Word.UNKNOWN, Word.ID, Word.NAME, Word.LEVEL))


@rule("labels", 2)
def samples_of_bare_counts(table: Table, reading: Reading) -> bool:
    """A sample and a count: each row is a category of its own."""
    grouped = len(table.columns) == 2 and any(column.repeats > 0.5 for column in table.named(Word.SAMPLE))
    return grouped and not reading.labels


@rule("labels", -10)
def items_never_repeat(table: Table, reading: Reading) -> bool:
    """In records, a column in which nothing repeats identifies the row."""
    column = _label(table, reading)
    return column is not None and not reading.counts and len(table.rows) >= 10 and not column.repeats


@rule("labels", -2)
def hardly_varies(table: Table, reading: Reading) -> float:
    """A constant column loses clearly. One with two or three values only comes last among the answers to a question."""
    column = _label(table, reading)
    return {1: 1, 2: 0.3, 3: 0.2}.get(len(column.distinct), 0) if column is not None and len(table.rows) >= 10 else 0


@rule("labels", -10)
def mostly_empty(table: Table, reading: Reading) -> bool:
    column = _label(table, reading)
    return column is not None and column.values.count("") > 0.7 * len(table.rows)


# The sample of each row. Reading all rows as one scores nothing, and wins a tie.


@rule("sample", 4)
def named_as_samples(table: Table, reading: Reading) -> bool:
    if reading.sample is None or (column := table[reading.sample]).word is not Word.SAMPLE:
        return False
    # In a list that is sorted by species, the first rows need not repeat a plot.
    return bool(reading.counts) or column.repeats >= 0.25 or (len(table.texts) <= 2 and not table.grid.is_short)


@rule("sample", 2)
def named_as_groups(table: Table, reading: Reading) -> bool:
    return (
        reading.sample is not None and table[reading.sample].word is Word.GROUP and table.repeats([reading.sample]) > 0
    )


@rule("sample", 1)
def crossed_with_categories(table: Table, reading: Reading) -> bool:
    label = _label(table, reading)
    return bool(
        label and reading.counts and reading.sample is not None and crossed(table, label, table[reading.sample])
    )


@rule("sample", 1)
def one_category_in_many_units(table: Table, reading: Reading) -> bool:
    """Such as 'quadrat, fern', with a 0 or a 1 in each row."""
    if not reading.samples_in_rows or not _is_called(table, reading, Word.SAMPLE):
        return False
    column = table[reading.counts[0]]
    return column.word is Word.UNKNOWN and (column.has_only_marks or bool(CATEGORY_NAME.fullmatch(column.name)))


# Orientation: whether the samples of a matrix are its rows or its columns.


def _axes(table: Table, reading: Reading) -> tuple[list[str], list[str]]:
    """Some names of the samples, and of the categories."""
    rows = table[reading.labels[-1]].values[:50] if reading.labels else []
    columns = [table[c].name for c in reading.counts[:50] if table[c].word not in COUNT_WORDS and table.has_header]
    return (rows, columns) if reading.samples_in_rows else (columns, rows)


def _are_numbered(names: Sequence[str], prefix: str = "") -> bool:
    return len(names) > 0 and all(name == f"{prefix}{number}" for number, name in enumerate(names, 1))


@rule("orientation", 20)
def samples_in_the_metadata(table: Table, reading: Reading) -> float:
    samples = _axes(table, reading)[0]
    return sum(name in table.known_samples for name in samples) / max(1, len(samples))


@rule("orientation", 4)
def names_like_samples(table: Table, reading: Reading) -> float:
    """S1 is for a sample or a site, but sometimes for a species. Plain numbers say less still."""
    samples = _axes(table, reading)[0]
    short = mostly(re.compile(r"[sS]\d+"), samples)
    # Many numbered rows under a few names may as well be categories with no labels.
    few = not reading.samples_in_rows or len(table.rows) < 5 * len(reading.counts)
    return 1 if mostly(SAMPLE_NAME, samples) else 0.625 if short else 0.5 * (_are_numbered(samples) and few)


@rule("orientation", 4)
def names_like_categories(table: Table, reading: Reading) -> bool:
    return mostly(CATEGORY_NAME, _axes(table, reading)[1])


@rule("orientation", 4.5)
def corner_names_samples(table: Table, reading: Reading) -> bool:
    if not reading.labels or not reading.samples_in_rows:
        return False
    corner = table[reading.labels[-1]]
    named = corner.word in (Word.SAMPLE, Word.GROUP, Word.DATE, Word.PERIOD) or corner.plain in ("night", "survey")
    return named or corner.kind is Kind.DATE


@rule("orientation", 2.5)
def corner_names_categories(table: Table, reading: Reading) -> float:
    word = table[reading.labels[-1]].word if reading.labels and not reading.samples_in_rows else None
    return 0.8 if word is Word.NAME else word in CATEGORY_WORDS


@rule("orientation", 6)
def rows_have_a_taxonomy(table: Table, reading: Reading) -> bool:
    return bool(reading.taxonomy) and not reading.samples_in_rows


@rule("orientation", 1)
def fewer_samples_than_categories(table: Table, reading: Reading) -> bool:
    rows, columns = len(table.rows), len(reading.counts)
    fewer = rows < columns and table.grid.is_short if reading.samples_in_rows else columns < rows
    return fewer and (table.has_header or bool(reading.labels))


@rule("orientation", 2.5)
def samples_are_alike_in_size(table: Table, reading: Reading) -> float:
    """Categories range from common to rare, far more than samples differ in size. A larger table shows it better."""
    some = [table[column].numbers for column in reading.counts[:: 1 + len(reading.counts) // 150]]
    cells = np.abs([numbers for numbers in some if len(numbers) == len(table.rows)] or [[0.0]]).clip(max=1e15)
    columns, rows = (np.log(totals[totals > 0]) for totals in (cells.sum(axis=1), cells.sum(axis=0)))
    # The first rows of a ranked table are alike for being first.
    if (size := min(rows.size, columns.size)) < 4 or (
        not table.grid.is_short and rows[:20].mean() > rows.mean() + rows.std()
    ):
        return 0
    lean = np.log((columns.std() + 0.1) / (rows.std() + 0.1)) * (1 if reading.samples_in_rows else -1)
    return float(np.clip(lean, 0, 1) * (1 - 3 / size))


@rule("orientation", 4)
def bare_matrix(table: Table, reading: Reading) -> bool:
    """With no names, or R's V1, V2..., it is species by samples, as for SpadeR and iNEXT, or a few typed lists."""
    rows = len(table.rows)
    nameless = not table.has_header or _are_numbered([table[column].name for column in reading.counts], "V")
    lists = len(reading.counts) > 2 * rows if reading.labels else rows <= 5 and len(reading.counts) >= 4 * rows
    return nameless and reading.samples_in_rows == (rows == 1 or (lists and not table.has_header))


@rule("orientation", 2)
def one_row_is_one_sample(table: Table, reading: Reading) -> bool:
    return len(table.rows) == 1 and reading.samples_in_rows
