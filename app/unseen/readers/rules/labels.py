"""Which columns name a row, and which names its sample."""

import re

from unseen.readers.cells import Kind
from unseen.readers.profile import (
    ColumnProfile,
    TableProfile,
)
from unseen.readers.reading import Reading
from unseen.readers.rules.scoring import REPEATING, rule
from unseen.readers.vocabulary import (
    CATEGORY_NAME,
    CATEGORY_WORDS,
    Word,
    mostly,
)


def _label(table: TableProfile, reading: Reading) -> ColumnProfile | None:
    return table[reading.labels[0]] if len(reading.labels) == 1 else None


def _is_vague(table: TableProfile, column: ColumnProfile) -> bool:
    """Among many columns of words, a 'description' or a 'file name' need not be what is counted."""
    return len(table.texts) > 3 and bool(re.fullmatch("description|file.*|path|url|title|name|key", column.plain))


def _is_called(table: TableProfile, reading: Reading, *words: Word) -> bool:
    column = _label(table, reading)
    return column is not None and column.word in words


@rule("labels", 16)
def first_column_names_the_rows(table: TableProfile, reading: Reading) -> bool:
    """Of a matrix, unless it only dates or numbers rows that have names of their own."""
    column = _label(table, reading)
    if not reading.is_matrix or column is not table.columns[0] or column.repeats or column.word is Word.RANK:
        return False
    incidental = column.kind is Kind.DATE or column.word is Word.ID or column.is_index
    return not (incidental and any(not other.repeats for other in table.texts if other is not column))


@rule("labels", 14)
def named_as_features(table: TableProfile, reading: Reading) -> bool:
    return _is_called(table, reading, Word.FEATURE)


@rule("labels", 10)
def named_as_taxa(table: TableProfile, reading: Reading) -> bool:
    return _is_called(table, reading, Word.TAXON)


@rule("labels", 5)
def named_as_items(table: TableProfile, reading: Reading) -> bool:
    return _is_called(table, reading, Word.NAME, Word.LINEAGE) and not _is_vague(table, table[reading.labels[0]])


@rule("labels", 7)
def holds_latin_names(table: TableProfile, reading: Reading) -> bool:
    column = _label(table, reading)
    unnamed = column is not None and column.word is Word.UNKNOWN and not table.named(Word.TAXON, Word.FEATURE)
    return (
        column is not None and unnamed and mostly(CATEGORY_NAME, sorted(column.distinct)) and len(column.distinct) > 3
    )


@rule("labels", 1)
def first_of_its_kind(table: TableProfile, reading: Reading) -> bool:
    """Of several columns that name taxa, or items: the first in words that is filled in."""
    column = _label(table, reading)
    if column is None or column.word not in (Word.FEATURE, Word.TAXON, Word.NAME) or _is_vague(table, column):
        return False
    kin = [other for other in table.named(column.word) if not _is_vague(table, other)]
    return len(kin) > 1 and column is min(kin, key=lambda other: (other.kind is not Kind.TEXT, other.blanks > 0.5))


@rule("labels", 6)
def path_of_ranks(table: TableProfile, reading: Reading) -> bool:
    ranks = [column.number for column in table.texts if column.word is Word.RANK]
    return list(reading.labels) == ranks != [] and len(ranks) >= min(2, len(table.texts))


@rule("labels", 13)
def epithet_needs_its_genus(table: TableProfile, reading: Reading) -> bool:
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
def path_of_levels(table: TableProfile, reading: Reading) -> float:
    """Such as 'category, subcategory', and twice as much where counts follow an item's name below them."""
    words = [table[column].word for column in reading.labels]
    if not words or not set(words[:-1]) <= {Word.LEVEL, Word.RANK}:
        return 0
    if words[-1] is Word.NAME:
        return 2 * (len(words) > 1 and bool(reading.counts))
    levels = sum(column.word in (Word.LEVEL, Word.RANK) for column in table.texts)
    return len(words) == levels > len(table.texts) - 3 and Word.LEVEL in words


@rule("labels", 7)
def identifiers_of_counts(table: TableProfile, reading: Reading) -> bool:
    column = _label(table, reading)
    if column is not table.columns[0] or not reading.counts or column.repeats or column.is_index:
        return False
    return table.has_header and (not column.name or column.word is Word.ID)


@rule("labels", 6)
def samples_name_the_rows(table: TableProfile, reading: Reading) -> bool:
    samples = [column.number for column in table.named(Word.SAMPLE)]
    return reading.is_matrix and list(reading.labels) == samples != []


@rule("labels", 3)
def words_before_counts(table: TableProfile, reading: Reading) -> bool:
    """As few of them as tell most rows apart: later ones describe the label."""
    texts = [c.number for c in table.texts if c.word in (*CATEGORY_WORDS, Word.UNKNOWN) or reading.is_matrix][:20]
    enough = next((end for end in range(1, len(texts)) if table.repeats(texts[:end]) < REPEATING), None)
    if not reading.is_matrix and len(texts) > 3 and enough != 1:
        return False
    return bool(reading.counts) and list(reading.labels) == texts[:enough] != []


def crossed(table: TableProfile, label: ColumnProfile, sample: ColumnProfile) -> bool:
    """Samples share their categories, while the branches of a hierarchy hardly do."""
    shared = min(label.repeats, sample.repeats) - table.repeats([label.number, sample.number]) >= REPEATING
    return shared and sample.word in (Word.UNKNOWN, Word.NAME) and len(_keys(table)) <= 2


def _keys(table: TableProfile) -> list[ColumnProfile]:
    """The columns of words, and of codes that have no name and repeat."""
    codes = [column for column in table.outer if not column.name and column not in table.countable and column.repeats]
    return table.texts + codes


@rule("labels", 5)
def crossed_with_samples(table: TableProfile, reading: Reading) -> bool:
    column = _label(table, reading)
    if column is None or len(reading.counts) != 1 or len(keys := _keys(table)) != 2 or column not in keys:
        return False
    sample = max(keys, key=lambda other: other.repeats)
    return sample is not column and crossed(table, column, sample)


@rule("labels", 1)
def could_be_a_label(table: TableProfile, reading: Reading) -> float:
    """Words that are not known to be something else count twice. A sample does not count."""
    column = _label(table, reading)
    if column is None or column.word in (Word.SAMPLE, Word.GROUP):
        return 0
    return 1 + (column.kind is Kind.TEXT and column.word in (Word.UNKNOWN, Word.ID, Word.NAME, Word.LEVEL))


@rule("labels", 2)
def samples_of_bare_counts(table: TableProfile, reading: Reading) -> bool:
    """A sample and a count: each row is a category of its own."""
    grouped = len(table.columns) == 2 and any(column.repeats > 0.5 for column in table.named(Word.SAMPLE))
    return grouped and not reading.labels


@rule("labels", -10)
def items_never_repeat(table: TableProfile, reading: Reading) -> bool:
    """In records, a column in which nothing repeats identifies the row."""
    column = _label(table, reading)
    return column is not None and not reading.counts and len(table.rows) >= 10 and not column.repeats


@rule("labels", -2)
def hardly_varies(table: TableProfile, reading: Reading) -> float:
    """A constant column loses clearly. One with two or three values only comes last among the answers to a question."""
    column = _label(table, reading)
    return {1: 1, 2: 0.3, 3: 0.2}.get(len(column.distinct), 0) if column is not None and len(table.rows) >= 10 else 0


@rule("labels", -10)
def mostly_empty(table: TableProfile, reading: Reading) -> bool:
    column = _label(table, reading)
    return column is not None and column.values.count("") > 0.7 * len(table.rows)


# The sample of each row. Reading all rows as one scores nothing, and wins a tie.


@rule("sample", 4)
def named_as_samples(table: TableProfile, reading: Reading) -> bool:
    if reading.sample is None or (column := table[reading.sample]).word is not Word.SAMPLE:
        return False
    # In a list that is sorted by species, the first rows need not repeat a plot.
    return bool(reading.counts) or column.repeats >= 0.25 or (len(table.texts) <= 2 and not table.grid.is_short)


@rule("sample", 2)
def named_as_groups(table: TableProfile, reading: Reading) -> bool:
    return (
        reading.sample is not None and table[reading.sample].word is Word.GROUP and table.repeats([reading.sample]) > 0
    )


@rule("sample", 1)
def crossed_with_categories(table: TableProfile, reading: Reading) -> bool:
    label = _label(table, reading)
    return bool(
        label and reading.counts and reading.sample is not None and crossed(table, label, table[reading.sample])
    )


@rule("sample", 1)
def one_category_in_many_units(table: TableProfile, reading: Reading) -> bool:
    """Such as 'quadrat, fern', with a 0 or a 1 in each row."""
    if not reading.samples_in_rows or not _is_called(table, reading, Word.SAMPLE):
        return False
    column = table[reading.counts[0]]
    return column.word is Word.UNKNOWN and column.has_only_marks
