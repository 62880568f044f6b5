"""Proposes the whole readings that a table could have, and finds the columns that follow from each."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise, product

from unseen.readers.cells import Kind, rises
from unseen.readers.profile import ColumnProfile, TableProfile, has_histogram_shape
from unseen.readers.reading import Columns, Reading
from unseen.readers.score import as_category, as_count, as_sample, odd_edges
from unseen.readers.vocabulary import CATEGORY_WORDS, HOW_MANY, TIMES, Word

# Of a wide table, this many columns are weighed for a role, and the best few of them are proposed.
MAX_WEIGHED, MAX_PROPOSED = 40, 5
MAX_METADATA_COLUMNS = 200


def numbers(columns: list[ColumnProfile]) -> Columns:
    return tuple(column.number for column in columns)


def proposals(table: TableProfile, given: Reading) -> Iterator[Reading]:
    """`given` has the columns that options name. No proposal puts them to another use."""
    every = numbers(table.columns)
    yield from (Reading("counts"), Reading("log", labels=given.labels or every))
    if len(every) == 1:
        yield Reading("frequencies")
        return
    yield from (Reading("baskets"), Reading("lists", labels=numbers(table.texts)))
    yield from frequency_tables(table, given)
    taken = {*given.labels, given.sample, given.order}
    for counts in [given.counts] if given.counts else _counts(table, taken):
        free = [c for c in table.columns if c.number not in (*counts, *taken) and c.kind is not Kind.BLANK]
        reading = replace(given, layout="table" if counts else "records", counts=counts)
        if len(counts) > 1:
            yield from _matrices(table, reading, free)
        else:
            yield from _lists(table, reading, free)


def frequency_tables(table: TableProfile, given: Reading) -> Iterator[Reading]:
    """A pair of columns, one with others beside it, several stacked under their names, or several side by side."""
    first = table.columns[0]
    if len(given.counts) > 1:
        yield Reading("frequencies", given.counts, sample=given.sample)
    if table.is_pair:
        yield from (Reading("frequencies", numbers(table.columns[::step])) for step in (1, -1))
    for times, many in pairwise(table.columns[:3]) if 2 < len(table.columns) <= 6 else ():
        stacked = times is not first and first.repeats > 0
        if _head_frequencies(times, many) and (stacked or times is first or not first.name):
            yield Reading("frequencies", (times.number, many.number), sample=first.number if stacked else None)
            return
    counts = (first.whole or []) if TIMES.fullmatch(first.plain) else []
    if (
        len(table.columns) > 2
        and rises(counts)
        and all(has_histogram_shape(counts, c.whole or counts) for c in table.columns[1:])
    ):
        yield Reading("frequencies", numbers(table.columns))


def _head_frequencies(times: ColumnProfile, many: ColumnProfile) -> bool:
    named = TIMES.fullmatch(times.plain) and (HOW_MANY.fullmatch(many.plain) or times.plain == "var1")
    return bool(named) and {times.kind, many.kind} == {Kind.NUMBER}


def _counts(table: TableProfile, taken: set[int | None]) -> Iterator[Columns]:
    """No counts, one column of them, or a run."""
    yield ()
    numeric = [column for column in table.numeric if column.number not in taken]
    likely = [c for c in numeric if c.word is not Word.UNKNOWN][:MAX_WEIGHED] + numeric[:MAX_WEIGHED]
    ranked = sorted(dict.fromkeys(likely), key=lambda column: -as_count(table, column))
    yield from ((column.number,) for column in ranked[:MAX_PROPOSED])
    left, right = odd_edges(table)
    runs = [table.run[start : len(table.run) - end] for start, end in product({0, left, max(0, left - 1)}, {0, right})]
    named = [column for column in table.countable if column.word is Word.COUNT]
    for run in (*runs, table.countable, named, numeric[1:], numeric):
        if len(counts := tuple(column for column in numbers(run) if column not in taken)) > 1:
            yield counts


def _matrices(table: TableProfile, reading: Reading, free: list[ColumnProfile]) -> Iterator[Reading]:
    if reading.sample is not None:
        # The counts of a sample's category are added together. With no category, the samples name the rows.
        labels = reading.labels or numbers(
            [c for c in free if c.word in (Word.FEATURE, Word.TAXON, Word.NAME) and c.repeats][:1]
        )
        turned = replace(reading, labels=(reading.sample,), sample=None, samples_in_rows=True)
        yield replace(reading, labels=labels) if labels else turned
        return
    free = [column for column in free if column.word is not Word.SHARE and not column.fractions][:MAX_WEIGHED]
    ranked = sorted(free, key=lambda column: (column.repeats > 0, -as_category(table, column)))
    names = [(), *((column.number,) for column in ranked[:MAX_PROPOSED] + table.columns[:1] if column in free)]
    for labels in [reading.labels] if reading.labels else [*names, *_paths(table, free), _key(table, free)]:
        yield from (replace(reading, labels=labels, samples_in_rows=in_rows) for in_rows in (False, True))


def _key(table: TableProfile, free: list[ColumnProfile]) -> Columns:
    """As few columns as tell the rows apart, such as a site and a date."""
    key: Columns = ()
    for column in sorted(free, key=lambda column: column.word is not Word.SAMPLE):
        if column.word is not Word.MEASURE and (not key or table.repeats((*key, column.number)) < table.repeats(key)):
            key = (*key, column.number)
    return tuple(sorted(key[:4]))


def _paths(table: TableProfile, free: list[ColumnProfile]) -> Iterator[Columns]:
    """The sets of columns that could be the levels of one label."""
    levels = [column for column in free if column.word in (Word.LEVEL, Word.RANK) and column.kind is Kind.TEXT]
    ends = [column for column in free if column.word in (Word.TAXON, Word.NAME) and column.kind is Kind.TEXT]
    ranks = [column for column in levels if column.word is Word.RANK]
    paths = [ranks, levels, *([*(c for c in ranks or levels if c.number < end.number), end] for end in ends[:3])]
    return (numbers(path) for path in paths if len(path) > 1)


def _lists(table: TableProfile, reading: Reading, free: list[ColumnProfile]) -> Iterator[Reading]:
    """Rows that each give a category, with its count or as one item."""
    ranked = sorted(free[:MAX_WEIGHED] + table.named(*CATEGORY_WORDS), key=lambda column: -as_category(table, column))
    names = [numbers([column]) for column in dict.fromkeys(ranked) if column in free][: 2 * MAX_PROPOSED]
    if reading.counts:
        names += [(), numbers([column for column in free if column in table.texts][:4])]
    samples = sorted(free[:MAX_WEIGHED], key=lambda column: -as_sample(table, column))[:3]
    for labels in [reading.labels] if reading.labels else [*names, *_paths(table, free)]:
        yield replace(reading, labels=labels)
        if reading.sample is None:
            yield from (replace(reading, labels=labels, sample=c.number) for c in samples if c.number not in labels)
        if reading.counts and labels and len(table.columns) == 2:
            yield replace(reading, labels=labels, samples_in_rows=True)


def with_date(table: TableProfile, reading: Reading) -> Reading:
    """Records are put in order by their first date."""
    used = (*reading.labels, *reading.counts, *reading.ignored, reading.sample)
    dates = [date for date in numbers(table.dates) if date not in used]
    return replace(reading, order=dates[0]) if dates and reading.takes_dates and reading.order is None else reading


def completed(table: TableProfile, reading: Reading) -> Reading:
    """With the columns of taxonomy and metadata, which follow from the others."""
    if not reading.has_roles:
        return reading
    reading = replace(reading, taxonomy=() if reading.samples_in_rows else _taxonomy_columns(table, reading))
    return replace(reading, metadata=_metadata_columns(table, reading))


def _taxonomy_columns(table: TableProfile, reading: Reading) -> Columns:
    """The columns that make each category's path, where its label does not."""
    used = {*reading.labels, *reading.counts, *reading.ignored, reading.sample}
    texts = [column for column in table.texts if column.number not in used]
    strings = [c for c in texts if c.word is Word.LINEAGE or any("__" in v and ";" in v for v in c.values[:5])]
    if strings or len(reading.labels) != 1:
        return numbers(strings[:1])
    label = table[reading.labels[0]]
    ranks = [column for column in texts if column.word is Word.RANK]
    if ranks and label.word is not Word.RANK:
        return numbers(ranks + [column for column in (*texts, label) if column.word is Word.TAXON][:1])
    above = [column for column in texts if column.word in (Word.LEVEL, Word.RANK) and column.number < label.number]
    return numbers([*above, label]) if above else ()


def _metadata_columns(table: TableProfile, reading: Reading) -> Columns:
    """The other columns that have one value for each sample."""
    used = {*reading.counts, *reading.labels, *reading.taxonomy, *reading.ignored, reading.sample, reading.order}
    named = [c.number for c in table.columns if c.name and c.kind is not Kind.BLANK and c.number not in used]
    if reading.samples_in_rows:
        # A site that comes in several rows is something to pool by, or to test within.
        parts = [column for column in reading.labels if len(reading.labels) > 1 or table[column].repeats]
        return tuple(sorted([*parts, *named[:MAX_METADATA_COLUMNS]]))
    if (sample := reading.sample) is None:
        return ()
    return tuple(c for c in named[:MAX_METADATA_COLUMNS] if table.repeats([sample, c]) == table[sample].repeats)
