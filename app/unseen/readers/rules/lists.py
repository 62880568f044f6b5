"""One column or one run of values, and a pair of columns of numbers: counts, items or a frequency table."""

import re
from itertools import accumulate, pairwise
from math import gcd
from statistics import mean, median, pvariance

from unseen.readers.cells import Kind, kind_of, rises, whole_numbers
from unseen.readers.profile import (
    MIN_TRENDING,
    ColumnProfile,
    TableProfile,
    has_histogram_shape,
    is_ranking,
    smoothness,
)
from unseen.readers.reading import Reading
from unseen.readers.rules.scoring import rule
from unseen.readers.vocabulary import (
    CATEGORY_WORDS,
    COUNT_WORDS,
    HOW_MANY,
    TIMES,
    Word,
)


@rule("list", 2)
def numbers_are_counts(table: TableProfile, reading: Reading) -> bool:
    return reading.layout == "counts" and table.columns[0].kind in (Kind.NUMBER, Kind.BLANK)


@rule("list", 1)
def words_are_items(table: TableProfile, reading: Reading) -> bool:
    return reading.layout == "log"


@rule("list", 9)
def headed_as_counts(table: TableProfile, reading: Reading) -> bool:
    return reading.layout == "counts" and table.columns[0].word in COUNT_WORDS


@rule("list", 2)
def identifiers_that_repeat(table: TableProfile, reading: Reading) -> bool:
    column = table.columns[0]
    return reading.layout == "log" and column.word in (*CATEGORY_WORDS, Word.ID) and column.repeats > 0


@rule("list", 2)
def codes_among_the_numbers(table: TableProfile, reading: Reading) -> bool:
    """Many words, or leading zeros, are not slips of the pen."""
    cells = table.columns[0].values
    words = sum(kind_of(cell) in (Kind.TEXT, Kind.DATE) for cell in cells)
    padded = sum(cell[:1] == "0" and cell[1:].isdigit() for cell in cells)
    return reading.layout == "log" and (words >= max(5, len(cells) / 20) or padded > 2)


def _unsorted_repeats(column: ColumnProfile) -> list[int]:
    numbers = whole_numbers(cell for cell in column.values if kind_of(cell) is Kind.NUMBER) or []
    in_order = numbers in (sorted(numbers), sorted(numbers, reverse=True))
    return [] if in_order or len(set(numbers)) > 0.9 * len(numbers) or gcd(*numbers) > 1 else numbers


@rule("list", 2)
def large_numbers_that_repeat(table: TableProfile, reading: Reading) -> bool:
    """Large counts do not repeat, and come with small ones."""
    numbers = _unsorted_repeats(table.columns[0]) if reading.layout == "log" else []
    return len(numbers) >= 6 and min(numbers) >= (1000 if len(numbers) < 50 else 100)


@rule("list", 2)
def codes_handed_out_in_turn(table: TableProfile, reading: Reading) -> bool:
    peaks = list(accumulate(_unsorted_repeats(table.columns[0]) if reading.layout == "log" else [], max))
    return len(peaks) > 20 and peaks[0] <= 1 and peaks[-1] >= 20 and all(b <= a + 1 for a, b in pairwise(peaks))


@rule("list", 1)
def alternating_pairs(table: TableProfile, reading: Reading) -> float:
    """SpadeR writes a frequency table as 1 f1 2 f2 ... Six pairs in such order are not chance, and four may be."""
    values = (table.columns[0].whole or []) if reading.layout == "frequencies" else []
    odd = len(values) % 2
    counts, categories = values[odd::2], values[odd + 1 :: 2]
    if len(counts) < 3 or not rises([0, *counts]) or not has_histogram_shape(counts, categories):
        return 0
    if (odd and values[0] < counts[-1]) or (len(counts) < 12 and (counts[0] > 2 or categories[0] < 2)):
        return 0
    return 12 if len(counts) >= 6 else 2 if len(counts) >= 4 else 1


@rule("list", 2)
def histogram_of_one_row(table: TableProfile, reading: Reading) -> float:
    """Such as '1 50000', where nothing was seen twice. Unless a histogram is expected, it could be two counts."""
    values = table.columns[0].whole or []
    if reading.layout != "frequencies" or not table.is_run or len(values) != 2 or values[0] != 1:
        return 0
    return 2 if table.expects_histogram else values[1] >= 100


# A pair of columns of numbers: a frequency table, labels with their counts, or two samples.


def _sides(table: TableProfile, reading: Reading) -> tuple[ColumnProfile, ColumnProfile]:
    """The counts of a frequency table and its categories, the labels and their counts, or the two samples."""
    first, second = (*reading.labels, *reading.counts)
    return table[first], table[second]


def _rows(first: ColumnProfile, second: ColumnProfile) -> tuple[list[int], list[int]]:
    if first.whole is not None and second.whole is not None:
        return first.whole, second.whole
    pairs = list(filter(None, map(whole_numbers, zip(first.values, second.values, strict=True))))
    return [a for a, _ in pairs], [b for _, b in pairs]


@rule("pair", 20)
def headed_as_frequencies(table: TableProfile, reading: Reading) -> bool:
    times, many = _sides(table, reading)
    named = TIMES.fullmatch(times.plain) and HOW_MANY.fullmatch(many.plain)
    return reading.layout == "frequencies" and bool(named) and (times.number < many.number or not times.repeats)


@rule("pair", 10)
def counts_of_counts(table: TableProfile, reading: Reading) -> bool:
    """Such as 'abundance, frequency' and 'count, species', over counts that are each listed once."""
    times, many = _sides(table, reading)
    named = TIMES.fullmatch(times.plain) and many.word in (*COUNT_WORDS, Word.TAXON, Word.FEATURE)
    if reading.layout != "frequencies" or not named or times.number > many.number:
        return False
    return rises(_rows(times, many)[0]) or has_histogram_shape(*_rows(times, many))


@rule("pair", 10)
def expected_to_be_a_histogram(table: TableProfile, reading: Reading) -> bool:
    """By its file's name, or as one of many files of one sample each."""
    times = _sides(table, reading)[0]
    rising = times is table.columns[0] and rises(times.numbers) and min(times.numbers, default=0) <= 2
    return reading.layout == "frequencies" and table.expects_histogram and not table.has_header and rising


@rule("pair", 8)
def one_is_named_as_labels(table: TableProfile, reading: Reading) -> bool:
    labels = _sides(table, reading)[0]
    return bool(reading.labels) and labels not in table.countable and table.has_header


@rule("pair", 3)
def codes_are_labels(table: TableProfile, reading: Reading) -> bool:
    labels, counts = _sides(table, reading)
    a, b = _rows(labels, counts)
    large = len(a) >= 5 and len(set(a)) == len(a) and min(a) > max(99, 10 * median(b))
    return reading.labels == (table.columns[0].number,) and (labels.has_codes or large)


@rule("pair", 2)
def only_the_second_is_named_as_counts(table: TableProfile, reading: Reading) -> bool:
    labels, counts = _sides(table, reading)
    return bool(reading.labels) and labels.number < counts.number and counts.word in COUNT_WORDS


@rule("pair", 12)
def twin_names(table: TableProfile, reading: Reading) -> bool:
    """Such as 'site1, site2'."""
    names = {column.plain for column in _sides(table, reading)}
    stems = {re.sub(r"\w$|\d+", "", name) for name in names}
    # pandas heads the counts of counts 'count, count'.
    return reading.is_matrix and len(stems) == 1 and all(stems) and names != {"count"}


@rule("pair", 4)
def ordered_like_a_histogram(table: TableProfile, reading: Reading) -> bool:
    times, many = _sides(table, reading)
    a, b = _rows(times, many)
    usual = times.number == (table.columns[1] if table.grid.from_uniq else table.columns[0]).number
    ordered = (rises(a) and (usual or not table.grid.from_uniq)) or (usual and rises(a[::-1]) and not rises(b))
    return reading.layout == "frequencies" and ordered and has_histogram_shape(a, b)


@rule("pair", 4)
def could_be_a_ranking(table: TableProfile, reading: Reading) -> bool:
    """A ranking ends in ties, where a histogram has gaps, and a short histogram does not peak late."""
    a, b = _rows(*_sides(table, reading))
    if reading.labels != (table.columns[0].number,) or not rises(a) or not has_histogram_shape(a, b):
        return False
    ranked = is_ranking(a, b) and (len(a) > 15 or a[0] == 0 or (len(a) > 4 and b[-1] == b[-2]))
    return ranked or (a[-1] - a[0] == len(a) - 1 < MIN_TRENDING and max(b) > max(b[:3]))


@rule("pair", 3)
def noise_beside_rising_numbers(table: TableProfile, reading: Reading) -> bool:
    """The rows of a flat histogram vary by chance alone, with a variance near their mean."""
    a, b = _rows(*_sides(table, reading))
    long = bool(reading.labels) and len(a) > MIN_TRENDING and rises(a)
    return long and smoothness(b) < 0.3 and pvariance(b) > 5 * mean(b)


@rule("pair", 3)
def counted_by_uniq(table: TableProfile, reading: Reading) -> bool:
    return table.grid.from_uniq and reading.labels == (1,)


@rule("pair", 1)
def two_columns_in_no_order(table: TableProfile, reading: Reading) -> bool:
    a, b = _rows(*_sides(table, reading))
    in_order = len(a) >= 5 and (rises(a) or rises(b))
    return reading.is_matrix and not in_order and (table.has_header or len(set(a)) < len(a))
