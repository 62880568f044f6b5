"""The one scorer of whole readings.

Names give whole points. Values alone seldom prove what a column is, so they mostly give fractions of a point: enough
to put the answers to a question in order, and too little for the lead that would spare it.
"""

import re
from collections import Counter
from itertools import pairwise
from math import log
from statistics import mean, median
from string import digits

import numpy as np

from unseen.readers.cells import Kind, kind_of, rises, stem, whole_numbers
from unseen.readers.profile import REPEATING, ColumnProfile, TableProfile, has_histogram_shape, once, smoothness
from unseen.readers.reading import Reading
from unseen.readers.vocabulary import (
    CATEGORY_NAME,
    CATEGORY_WORDS,
    COUNT_WORDS,
    HOW_MANY,
    PLAIN_TOTAL,
    SAMPLE_NAME,
    TIMES,
    Word,
    mostly,
)

CLEAR = 1.0
# A reading below this has nothing in its favour, however far it leads.
WEAK = -2.5
# Below this, a reading is made only if options ask for it.
UNLIKELY = -5.0
NEVER = -20.0
_CATEGORY_POINTS = {
    **{Word.FEATURE: 4.5, Word.TAXON: 4, Word.NAME: 2, Word.LINEAGE: 2, Word.RANK: 0.5, Word.LEVEL: 0.1},
    **{Word.UNKNOWN: 0, Word.ID: -0.1, Word.NUMBER: -0.1, Word.SAMPLE: -2, Word.GROUP: -2},
}
_VAGUE = re.compile("description|file.*|path|url|title|name|key")
_COUNT_POINTS = {Word.COUNT: 3, Word.NUMBER: 2.5, Word.QUANTITY: 2.5, Word.TOTAL: 0.2}


def score(table: TableProfile, reading: Reading) -> float:
    if len(table.columns) == 1:
        return _as_one_column(table, reading)
    if reading.layout in ("baskets", "lists"):
        return _as_items_in_cells(table, reading)
    if reading.layout in ("counts", "log"):
        return NEVER
    if table.is_pair and reading.counts and reading.sample is None and len(reading.counts + reading.labels) == 2:
        return _as_pair(table, reading) + 4
    if reading.layout == "frequencies" and table[reading.counts[-1]].may_be_codes:
        # A tie with the lists that take them for codes, so that the user is asked.
        lists = (Reading("table", counts, reading.counts[-1:]) for counts in (reading.counts[:1], ()))
        return max(_as_list(table, each) for each in lists)
    if reading.layout == "frequencies":
        return 10 * bool(TIMES.fullmatch(table[reading.counts[0]].plain) and not table.named(Word.TAXON)) - 1
    if reading.is_matrix:
        lean = _lean_to_rows(table) * (1 if reading.samples_in_rows else -1)
        return _as_run(table, reading) + _as_names_of_rows(table, reading) + min(0, lean)
    return _as_list(table, reading)


# One column for each role.


@once
def as_count(table: TableProfile, column: ColumnProfile) -> float:
    values = [value for value in column.numbers if value] or [1]
    # Counts are often 1 or 2, and a few are far above the rest.
    looks = 0.35 * (1 - median(values) / (mean(values) or 1)) + 0.3 * min(1, 2 * column.ones) - 0.2 * column.zeros
    return max(-0.3, min(0.6, looks)) - 0.25 - 0.3 * (len(column.distinct) < 3) + _named_as_count(table, column)


def _named_as_count(table: TableProfile, column: ColumnProfile) -> float:
    is_wide = len(table.columns) > 4
    vague = is_wide and column.plain in ("size", "value")
    points = 5 if re.fullmatch(r"(?:individual ?)?count", column.plain) else _COUNT_POINTS.get(column.word, 0)
    if column not in table.countable:
        return -1 if column.word is Word.SHARE and not table.countable else -4
    if column.fractions > 0.1:
        return -2 if is_wide and not points else -0.3
    if column.word is Word.QUANTITY and table.has_orders:
        return -1.5  # An order line is one draw, however many units it is for.
    if points < 1 and not column.ones and len(table.rows) >= 20:
        return -1.5 if len(table.texts + table.dates) > 2 else -0.3
    if vague or (is_wide and column.blanks > 0.5):
        return 0
    return points or (0.1 if re.search("count|total", column.plain) else -0.3 * (len(table.columns) > 12))


@once
def as_category(table: TableProfile, column: ColumnProfile) -> float:
    tallies = list(Counter(column.values).values())
    # Categories are many and have names, and some come far more often than others.
    named = mean(sum(map(str.isalpha, value)) > 0.7 * len(value) for value in column.values[:50])
    many = min(1, log(len(tallies)) / log(20)) - (len(tallies) < 5)
    looks = 0.25 * (many + 1 - median(tallies) / mean(tallies) + named - 2 * column.blanks)
    points = _CATEGORY_POINTS.get(column.word, -4)
    if column.values.count("") > 0.7 * len(table.rows) or (len(tallies) == 1 and len(table.rows) >= 10):
        return looks - 3
    # Among many columns of words, a 'name' or a 'description' need not be what is counted.
    if len(table.texts) > 3 and (_VAGUE.fullmatch(column.plain) or column.blanks > 0.6):
        return looks + min(0, points)
    if column.kind is not Kind.TEXT and points <= 0:
        return looks + points - (2 if column.word is Word.UNKNOWN and table.texts else 0.2)
    taxa = (
        column.word in (Word.UNKNOWN, Word.TAXON)
        and len(tallies) > 3
        and mostly(CATEGORY_NAME, sorted(column.distinct))
    )
    return looks + (max(3.5, points + 0.2) if taxa else points)


def as_sample(table: TableProfile, column: ColumnProfile) -> float:
    """Above zero for a column that parts the rows into samples. That changes no total, so it is never asked about."""
    if column.word is Word.SAMPLE and (column.repeats >= 0.25 or len(table.texts) <= 2):
        return 0.04
    if column.word is Word.GROUP and column.repeats:
        return 0.02
    return -0.02 if column.repeats >= REPEATING and (column in table.texts or column.word is Word.PERIOD) else -2


def _as_list(table: TableProfile, reading: Reading) -> float:
    first, last = table.columns[0], table.columns[-1]
    if reading.samples_in_rows:
        # Such as 'quadrat, fern', with a 0 or a 1 in each row.
        return 3 if (first.word, last.word) == (Word.SAMPLE, Word.UNKNOWN) and last.has_only_marks else NEVER
    points = _as_labels(table, reading) - _best_category(table) + sum(as_count(table, table[c]) for c in reading.counts)
    if reading.sample is None:
        return points
    sample, keys = table[reading.sample], (*reading.labels, reading.sample)
    if not reading.labels and len(table.columns) == 2:
        # A sample and a count: each row is a category of its own.
        return points + (3 if sample.word is Word.SAMPLE and sample.repeats > 0.5 else -1)
    # Where nothing is named, a long table is known by samples that share their categories, and list each once.
    is_long = all(table[column].word is Word.UNKNOWN for column in keys) and not table.repeats(keys)
    if is_long and reading.counts and reading.labels and table.repeats(reading.labels) >= REPEATING:
        # The keys of a mapping, or of an index, come in that order.
        points += 1.5 if table.names == ["", "", "count"] and sample is first else 0.03
    return points + as_sample(table, sample)


@once
def _best_category(table: TableProfile) -> float:
    columns = table.columns[:1] + table.texts[:40] + table.named(*CATEGORY_WORDS)
    return max(0, *(_as_labels(table, Reading("table", (-1,), (column.number,))) for column in columns))


def _as_labels(table: TableProfile, reading: Reading) -> float:
    if not reading.labels:
        return -2 if len(table.texts) == 1 else -0.3
    *above, last = (table[column] for column in reading.labels)
    points, repeats = _as_path(table, above, last) if above else as_category(table, last), table.repeats(reading.labels)
    if not reading.counts:
        # Items come again. Where they hardly do, the numbers beside them are their counts.
        is_list = table.countable and repeats < (0.5 if len(table.columns) == 2 else REPEATING)
        return points - (6 if not repeats and (table.numeric or len(table.rows) >= 10) else 2 * bool(is_list))
    names_each_row = not (repeats or above or table.dates or last in table.countable or last.is_index)
    return points + 2 * (names_each_row and points < 1 and last.word is not Word.SAMPLE)


def _as_path(table: TableProfile, above: list[ColumnProfile], last: ColumnProfile) -> float:
    points = as_category(table, last)
    if not {column.word for column in above} <= {Word.RANK, Word.LEVEL}:
        return min(points, 0.5) - 0.5
    if last.word is not Word.TAXON:
        return points + (0.2 if last.word is Word.NAME else 1.5)
    # An epithet needs its genus, which a whole name starts with.
    pairs = zip(above[-1].values, last.values, strict=True)
    whole = sum(len(genus) > 2 and name.startswith(genus) for genus, name in pairs)
    epithets = above[-1].plain == "genus" or not any(" " in name for name in last.distinct)
    return points + (1.3 if epithets and 10 * whole < len(last.values) else -2)


# A matrix: a run of counts, the names of its rows, and which way it lies.


def _style(column: ColumnProfile) -> tuple[bool, ...]:
    return column.name.isupper(), column.name[:1].isupper(), any(map(str.isdigit, column.name)), "__" in column.name


def _are_alike(columns: list[ColumnProfile]) -> list[bool]:
    """Whether each is named in a pattern that most of them follow: a taxon's, a sample's, or one stem."""
    names = [column.name for column in columns]
    usual = Counter(map(stem, names)).most_common(1)[0][0]
    tests = [[stem(name) == usual and "0" in usual for name in names]]
    tests += ([bool(pattern.fullmatch(name)) for name in names] for pattern in (CATEGORY_NAME, SAMPLE_NAME))
    return next((test for test in tests if 2 * sum(test) > len(test)), [False] * len(names))


@once
def odd_edges(table: TableProfile) -> tuple[int, int]:
    """How many columns at each end of the run could be site variables, or numbers of the rows."""
    run = table.run if len(table.run) <= 80 else table.run[:40] + table.run[-40:]
    if len(run) < 3:
        return 0, 0
    alike, zeros = _are_alike(run), median(column.zeros for column in run)
    ((style, styled),) = Counter(map(_style, run)).most_common(1)
    measured = {c.number + side for c in table.numeric if c.word is Word.MEASURE or c.fractions for side in (-1, 1)}

    def is_odd(column: ColumnProfile, is_alike: bool) -> bool:
        steady = max(column.numbers, default=0) < 5 * median(column.numbers or [0])
        dense = column.zeros <= 0.05 and zeros > (0.2 if steady else 0.5) and len(table.rows) >= 10
        unlike = (
            styled > 0.7 * len(run) and _style(column) != style and column.zeros < (0.9 if any(alike) else zeros / 2)
        )
        beside = column.number in measured and not column.fractions and column.zeros < 0.3
        named = column.word not in (Word.UNKNOWN, Word.PERIOD, Word.GROUP, run[len(run) // 2].word)
        large = column is table.columns[0] and min(column.numbers, default=0) > max(99, *run[1].numbers)
        serial = not column.repeats and len(table.rows) >= 5 and (large or rises(column.numbers))
        is_total = PLAIN_TOTAL.fullmatch(column.name)
        return not (is_alike or is_total) and (unlike or beside or named or serial or dense)

    def depth(flags: list[bool]) -> int:
        end = next((i for i, pair in enumerate(pairwise(flags)) if not any(pair)), len(flags))
        return min(end, len(flags) // 2) * (flags[0] or len(table.columns) > len(table.run) + 1)

    odd = list(map(is_odd, run, alike))
    return depth(odd), depth(odd[::-1])


def _as_run(table: TableProfile, reading: Reading) -> float:
    counts, columns = set(reading.counts), [table[column] for column in reading.counts[:40]]
    if all(column.word is Word.COUNT for column in columns) and len(table.texts) < 4:
        # 'Count 2019' and 'Count 2020' are samples. 'Count' and 'Good reads' are two counts of the same rows.
        shared = set.intersection(*(set(stem(column.plain).split()) for column in columns))
        return 6 if shared and columns[0].name != columns[1].name else -1
    run = [column.number for column in table.run]
    if counts - {*run, *(column.number for column in table.countable)}:
        return -3.6
    # A column of numbers that nothing explains leaves a doubt, whether it is taken or left.
    left, right = odd_edges(table)
    core = set(run[left : len(run) - right])
    doubt = 2 * bool(core - counts) + (0.3 if counts == set(run) else 0.4) * bool(counts - core)
    if not _has_fields(table) and 2 * len(run) > len(counts):
        is_wide = (
            any(_are_alike(table.run[:40])) or sum(column.word not in COUNT_WORDS for column in table.run[:40]) > 4
        )
        return (7 if is_wide else 2) - doubt
    is_full = len(run) >= max(4, len(table.columns) / 2)
    return (0.5 if is_full else min(0, max(as_count(table, column) for column in columns)) - 0.2) - doubt


@once
def _has_fields(table: TableProfile) -> bool:
    """Whether the rows look like records, whose categories come again, and whose numbers may be anything."""
    named = table.named(Word.FEATURE, Word.TAXON, Word.NAME)
    run = table.run or table.columns
    unique = any(not c.repeats and (c in named or mostly(CATEGORY_NAME, c.values)) for c in table.texts[:20])
    if unique and len(run) >= 0.2 * len(table.columns):
        return False
    is_narrow = len(run) < 0.45 * len(table.columns) or (len(run) <= 10 and not all(_are_alike(run)))
    loose = [c for c in table.texts + table.dates if is_narrow and c.word in (Word.UNKNOWN, Word.DATE)]
    return any(column.repeats >= REPEATING for column in named[:1] + loose)


def _as_names_of_rows(table: TableProfile, reading: Reading) -> float:
    """Each row should have a name of its own. Rows that share one are added together, which is a doubt."""
    if not reading.labels:
        return -0.5 if reading.samples_in_rows or table.texts else -0.1
    last, repeats = table[reading.labels[-1]], table.repeats(reading.labels)
    if last in table.countable:
        return -0.4 if rises(last.numbers) and last is table.columns[0] else -3
    first = 0.03 * (last.kind is Kind.TEXT) * (1 + (last is table.columns[0]))
    if reading.samples_in_rows:
        known = mean(name in table.known_samples for name in last.values[:50])
        return first + known + 0.04 * (last.word is Word.SAMPLE) - 0.3 * bool(repeats) - 0.02 * len(reading.labels)
    if repeats and any(not column.repeats for column in table.texts + table.named(Word.FEATURE)):
        return -3
    return first + 0.005 * _as_labels(table, reading) - 0.02 * (len(reading.labels) - 1) - 0.6 * bool(repeats)


@once
def _lean_to_rows(table: TableProfile) -> float:
    """The points for samples in rows, less those for samples in columns."""
    run = table.run if len(table.run) > 1 else table.numeric
    others = [c for c in table.columns[:20] if c not in run and c.kind is not Kind.BLANK]
    corner = sorted(others, key=lambda column: column.kind is not Kind.TEXT)[:1]
    rows, columns = corner[0].values[:50] if corner else [], [c.name for c in run[:50] if c.name]
    points = _as_samples(table, rows, True) - _as_samples(table, columns, False)
    words, corner_words = {column.word for column in others}, {column.word for column in corner}
    points += 4.5 * bool(words & {Word.SAMPLE, Word.DATE, Word.PERIOD} or table.dates or Word.GROUP in corner_words)
    points += 1.5 * (Word.MEASURE in words) - 4 * bool(words & {Word.RANK, Word.LINEAGE})
    return points - 2.5 * bool(corner_words & {*CATEGORY_WORDS}) + _shape(table, run)


def _as_samples(table: TableProfile, names: list[str], are_rows: bool) -> float:
    """S1 is for a sample or a site, but sometimes for a species. R numbers the rows, which are then often samples."""
    few = not are_rows or len(table.rows) < 5 * len(table.run)
    numbered = are_rows and names == [str(number) for number in range(1, len(names) + 1)] != []
    like = max(4 * mostly(SAMPLE_NAME, names), few * max(2 * numbered, 3 * mostly(re.compile(r"[sS]\d+"), names)))
    known = sum(name in table.known_samples for name in names) / max(1, len(names))
    return 20 * known + like - 5 * mostly(CATEGORY_NAME, names)


def _shape(table: TableProfile, run: list[ColumnProfile]) -> float:
    """Samples are fewer than categories, and more alike in size. Either alone is not enough."""
    if len(table.rows) == 1 or (not table.has_header and len(table.rows) <= 5 and len(run) > 2 * len(table.rows)):
        return 3
    if all(column.name in ("", f"V{number}") for number, column in enumerate(run, 1)):
        return -3  # With no names it is species by samples, as for SpadeR and iNEXT.
    height = len(table.rows) if table.grid.is_short else 2 * max(len(table.rows), len(run))
    points = (1.2 if min(len(run), height) <= 3 else 0.6) * float(np.sign(len(run) - height))
    some = [column.numbers for column in run[:: 1 + len(run) // 150] if len(column.numbers) == len(table.rows)]
    cells = np.abs(some or [[0.0]]).clip(max=1e15)
    columns, rows = (np.log(totals[totals > 0]) for totals in (cells.sum(axis=1), cells.sum(axis=0)))
    if (size := min(rows.size, columns.size)) < 4 or not table.grid.is_short:
        return points
    return points + float(1.5 * np.clip(np.log((columns.std() + 0.1) / (rows.std() + 0.1)), -1, 1) * (1 - 3 / size))


# Tables with no roles: one column, two columns of numbers, or an item in every cell.


def _as_one_column(table: TableProfile, reading: Reading) -> float:
    column = table.columns[0]
    if reading.layout == "counts":
        return 9 if column.word in COUNT_WORDS else UNLIKELY * 2 * (column.kind in (Kind.TEXT, Kind.DATE))
    if reading.layout == "frequencies":
        return _as_alternating(table, column.whole or [])
    words = sum(kind_of(cell) in (Kind.TEXT, Kind.DATE) for cell in column.values)
    padded = sum(cell[:1] == "0" and cell[1:].isdigit() for cell in column.values)
    named = column.word in (*CATEGORY_WORDS, Word.ID) and column.repeats
    if table.is_run or named or words >= max(5, len(column.values) / 20) or padded > 2 or are_codes(column):
        return NEVER if table.is_run else 2
    return -2 if len(column.values) >= 20 or words else UNLIKELY


def are_codes(column: ColumnProfile) -> bool:
    """Large counts do not repeat, and come with small ones."""
    values = whole_numbers(cell for cell in column.values if kind_of(cell) is Kind.NUMBER) or []
    if len(values) < 6 or values in (sorted(values), sorted(values, reverse=True)) or np.gcd.reduce(values) > 1:
        return False
    return len(set(values)) <= 0.9 * len(values) and min(values) >= (1000 if len(values) < 50 else 100)


def _as_alternating(table: TableProfile, values: list[int]) -> float:
    """SpadeR writes a frequency table as 1 f1 2 f2 ... Six pairs in such order are not chance, and four may be."""
    if table.is_run and len(values) == 2 and values[0] == 1:
        return 2 if table.expects_histogram else 0 if values[1] >= 100 else -2
    odd = len(values) % 2
    counts, categories = values[odd::2], values[odd + 1 :: 2]
    if len(counts) < 3 or not rises([0, *counts]) or not has_histogram_shape(counts, categories):
        return NEVER
    if (odd and values[0] < counts[-1]) or (len(counts) < 12 and (counts[0] > 2 or categories[0] < 2)):
        return NEVER
    return 10 if len(counts) >= 6 else 0 if len(counts) >= 4 else -1


def _as_pair(table: TableProfile, reading: Reading) -> float:
    """A frequency table, labels with their counts, or two samples."""
    first, second = (table[column] for column in (*reading.labels, *reading.counts))
    pairs = list(filter(None, map(whole_numbers, zip(first.values, second.values, strict=True))))
    a, b = [pair[0] for pair in pairs], [pair[1] for pair in pairs]
    usual = (first.number < second.number) != table.grid.from_uniq
    if reading.layout == "frequencies":
        return _as_histogram(table, first, second, usual and (rises(a) or rises(a[::-1])), has_histogram_shape(a, b))
    if reading.samples_in_rows:
        return NEVER
    if reading.is_matrix:
        twins = (
            first.plain != second.plain and first.plain.rstrip(digits)[:-1] == second.plain.rstrip(digits)[:-1] != ""
        )
        return 8 * twins + 0.2 * table.has_header - 0.1 - 4 * (len(table.countable) < 2)
    return _as_numbered(table, first, second, b) if usual or first not in table.countable else -1


def _as_numbered(table: TableProfile, first: ColumnProfile, second: ColumnProfile, counts: list[int]) -> float:
    if first not in table.countable and (table.has_header or not first.is_index):
        return 6 - 2 * bool(first.repeats) - 4 * (second not in table.countable)
    if first.repeats:
        return -2
    # A ranking falls like a histogram, but has no gaps and ends in ties. A histogram is never mere noise.
    ranked = (
        first.is_index and counts == sorted(counts, reverse=True) and (len(counts) > 15 or counts[-2:-1] == counts[-1:])
    )
    noise = len(counts) > 20 and rises(first.numbers) and smoothness(counts) < 0.3
    return 3 * (ranked or table.grid.from_uniq) + 2 * noise + 0.5 * (second.word in COUNT_WORDS)


def _as_histogram(table: TableProfile, times: ColumnProfile, many: ColumnProfile, ordered: bool, falls: bool) -> float:
    if TIMES.fullmatch(times.plain) and HOW_MANY.fullmatch(many.plain) and not times.repeats:
        return 20
    if TIMES.fullmatch(times.plain) and many.word in (*COUNT_WORDS, Word.TAXON, Word.FEATURE):
        # 'species, count' is a list. Repeated codes, or counts that run 1, 2, 3, put that in doubt.
        odd_list = falls and rises(times.numbers) and (many.repeats or times not in table.countable)
        return 10 if times.number < many.number and (ordered or falls) else 4 if odd_list else -3
    if ordered and table.expects_histogram and times.word is Word.UNKNOWN and min(times.numbers, default=0) <= 2:
        return 10
    return (3.2 + table.grid.from_uniq if falls else 0) if ordered else -1 - 2 * (times.number > many.number)


def _as_items_in_cells(table: TableProfile, reading: Reading) -> float:
    """The same words turn up in different columns."""
    if table.numeric or len(table.texts) < 2:
        return NEVER
    places = Counter(value for column in table.texts[:60] for value in column.distinct - {""})
    shared = sum(number > 1 for number in places.values()) / len(places)
    # Lists are of unlike lengths, and name nothing twice.
    lists = all(len(c.distinct - {""}) > 0.9 * (len(c.values) - c.values.count("")) for c in table.texts[:60])
    return NEVER if shared < 0.1 else 0.5 * (lists == (reading.layout == "lists")) + 3 * lists
