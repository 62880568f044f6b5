"""The readings that could hold at each step of the choice, and the columns that follow from the rest."""

from collections.abc import Iterator
from dataclasses import replace

from unseen.readers.cells import Kind, is_spoilt_number, rises
from unseen.readers.profile import ColumnProfile, TableProfile, has_histogram_shape
from unseen.readers.reading import Columns, Reading
from unseen.readers.vocabulary import CATEGORY_WORDS, COUNT_WORDS, HOW_MANY, TIMES, Word

# Of each kind of column, this many are tried.
MAX_TRIED = 30
MAX_METADATA_COLUMNS = 200
_NOT_LABELS = (Word.DATE, Word.TRANSACTION, Word.SHARE, Word.MEASURE, Word.EFFORT, Word.OTHER, *COUNT_WORDS)


def numbers(columns: list[ColumnProfile]) -> Columns:
    return tuple(column.number for column in columns)


def for_a_list(table: TableProfile) -> Iterator[Reading]:
    yield Reading("counts")
    yield Reading("frequencies")
    if not table.is_run:
        yield Reading("log", labels=numbers(table.columns))


def for_a_pair(table: TableProfile) -> Iterator[Reading]:
    left, right = numbers(table.columns)
    yield Reading("frequencies", (left, right))
    yield Reading("table", (right,), (left,))
    yield Reading("table", (left, right))
    yield Reading("frequencies", (right, left))
    yield Reading("table", (left,), (right,))


def for_counts(table: TableProfile, taken: set[int]) -> Iterator[Reading]:
    """`taken` are the columns that options have put to another use."""
    yield from _frequency_tables(table)
    countable = [column for column in table.countable if column.number not in taken]
    named = [column for column in countable if column.word in COUNT_WORDS]
    # A column of counts that is empty is refused, rather than its rows counted.
    empty = [c for c in table.columns if c.word is Word.COUNT and c.kind is Kind.BLANK and len(table.columns) <= 3]
    for column in dict.fromkeys(named[:MAX_TRIED] + countable[:MAX_TRIED] + table.numeric[:MAX_TRIED] + empty):
        if column.number not in taken:
            yield Reading("table", (column.number,))
    yield Reading("records")
    if len(matrix := _with_gaps(table, countable, taken)) > 1:
        yield Reading("table", matrix)
    if 1 < len(alike := [c for c in named if c.word is Word.COUNT and not c.fractions]) < len(matrix):
        yield Reading("table", numbers(alike))


def _with_gaps(table: TableProfile, countable: list[ColumnProfile], taken: set[int]) -> Columns:
    """With the samples or categories that are empty so far, and those whose counts are mistyped."""
    if not any(column.word not in COUNT_WORDS for column in countable):
        return numbers(countable)
    first, last = countable[0].number, countable[-1].number
    after_labels = max((column.number for column in table.texts if column.number < first), default=-1)
    empty = [c for c in table.columns if c.kind is Kind.BLANK and c.word is Word.UNKNOWN and c.number > after_labels]
    mistyped = [
        column
        for column in table.texts
        if first < column.number < last and column.word is Word.UNKNOWN
        if any(value.isdigit() or is_spoilt_number(value) for value in column.distinct)
    ]
    return tuple(sorted({*numbers(countable + empty + mistyped)} - taken))


def _frequency_tables(table: TableProfile) -> Iterator[Reading]:
    """One with other columns beside it, several stacked under their samples' names, or several side by side."""
    first, second, *rest = table.columns
    for times, many in ((first, second), (second, rest[0])) if 0 < len(rest) <= 4 else ():
        named = TIMES.fullmatch(times.plain) and (HOW_MANY.fullmatch(many.plain) or times.plain == "var1")
        beside = [column for column in table.named(*CATEGORY_WORDS) if column not in (times, many)]
        if named and not beside and {times.kind, many.kind} == {Kind.NUMBER}:
            stacked = times is second and first.repeats > 0
            if stacked or times is first or not first.name:
                yield Reading("frequencies", (times.number, many.number), sample=first.number if stacked else None)
                return
    counts = (first.whole or []) if TIMES.fullmatch(first.plain) else []
    if rises(counts) and all(has_histogram_shape(counts, c.whole or counts) for c in table.columns[1:]):
        yield Reading("frequencies", numbers(table.columns))


def for_labels(table: TableProfile, reading: Reading, taken: set[int]) -> Iterator[Reading]:
    used = {*taken, *reading.counts}
    free = [column for column in table.columns if column.number not in used and column.kind is not Kind.BLANK]
    texts = [column for column in free if column.kind is Kind.TEXT and column.word not in _NOT_LABELS]
    coded = [column for column in free if column.word in (*CATEGORY_WORDS, Word.ID, Word.SAMPLE)]
    singly = texts[:MAX_TRIED] + coded[:MAX_TRIED] + free[:MAX_TRIED] * bool(reading.counts or not texts)
    samples = [column for column in free if column.word is Word.SAMPLE] * reading.is_matrix
    for columns in [
        *([column] for column in singly if column.word is not Word.SHARE),
        *_paths(texts, reading),
        samples,
    ]:
        if columns:
            yield replace(reading, labels=numbers(columns))
    if reading.counts:
        yield replace(reading, labels=())


def _paths(texts: list[ColumnProfile], reading: Reading) -> Iterator[list[ColumnProfile]]:
    """The sets of columns that could be the levels of one label."""
    ranks = [column for column in texts if column.word is Word.RANK]
    levels = [column for column in texts if column.word in (Word.LEVEL, Word.RANK)]
    yield from (ranks, levels)
    yield from ([*ranks, taxon] for taxon in texts if taxon.word is Word.TAXON)
    for name in [column for column in texts if column.word is Word.NAME][:1]:
        yield [*(level for level in levels if level.number < name.number), name]
    words = [column for column in texts if column.word in (*CATEGORY_WORDS, Word.UNKNOWN) or reading.is_matrix][:20]
    yield from (words[:end] for end in range(2, len(words) + 1) if reading.counts)


def for_sample(table: TableProfile, reading: Reading, taken: set[int]) -> Iterator[Reading]:
    yield reading
    if reading.counts and reading.labels and not table.repeats(reading.labels):
        yield replace(reading, samples_in_rows=True)
    used = {*taken, *reading.counts, *reading.labels}
    named = table.named(Word.SAMPLE) + table.named(Word.GROUP)
    periods = [column for column in table.named(Word.PERIOD) if column.repeats]
    others = [c for c in table.texts[:MAX_TRIED] if c.repeats >= 0.2 and c.word not in CATEGORY_WORDS[:2]]
    keys = [c for c in table.outer if c not in table.countable and c.repeats and c.word in (Word.UNKNOWN, Word.ID)]
    for column in dict.fromkeys(named + periods + others + keys):
        if column.number not in used:
            yield replace(reading, sample=column.number)


def taxonomy_columns(table: TableProfile, reading: Reading) -> Columns:
    """The columns that make each category's path, where its label does not."""
    texts = [column for column in table.texts if column.number not in (*reading.labels, reading.sample)]
    strings = [c for c in texts if c.word is Word.LINEAGE or any("__" in v and ";" in v for v in c.values[:5])]
    if strings or len(reading.labels) != 1:
        return numbers(strings[:1])
    label = table[reading.labels[0]]
    ranks = [column for column in texts if column.word is Word.RANK]
    if ranks and label.word is not Word.RANK:
        return numbers(ranks + [column for column in (*texts, label) if column.word is Word.TAXON][:1])
    above = [column for column in texts if column.word in (Word.LEVEL, Word.RANK) and column.number < label.number]
    return numbers([*above, label]) if above else ()


def metadata_columns(table: TableProfile, reading: Reading) -> Columns:
    """The other columns that have one value for each sample."""
    used = {*reading.counts, *reading.labels, *reading.taxonomy, reading.sample, reading.order}
    named = [c.number for c in table.columns if c.name and c.kind is not Kind.BLANK and c.number not in used]
    if reading.samples_in_rows:
        parts = reading.labels if len(reading.labels) > 1 else ()
        return tuple(sorted([*parts, *named[:MAX_METADATA_COLUMNS]]))
    if (sample := reading.sample) is None:
        return ()
    return tuple(c for c in named[:MAX_METADATA_COLUMNS] if table.repeats([sample, c]) == table[sample].repeats)
