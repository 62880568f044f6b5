"""Which columns hold the counts, if any do."""

import re

from unseen.readers.cells import stem
from unseen.readers.profile import (
    ColumnProfile,
    TableProfile,
)
from unseen.readers.reading import Reading
from unseen.readers.rules.scoring import MAX_MEASUREMENTS, REPEATING, rule
from unseen.readers.vocabulary import (
    CATEGORY_NAME,
    COUNT_WORDS,
    SAMPLE_NAME,
    Word,
    mostly,
)


def _only(table: TableProfile, reading: Reading) -> ColumnProfile | None:
    return table[reading.counts[0]] if reading.layout == "table" and len(reading.counts) == 1 else None


def _unnamed(table: TableProfile) -> list[ColumnProfile]:
    return [column for column in table.countable if column.word not in COUNT_WORDS]


def is_export(table: TableProfile) -> bool:
    """Whether the columns are a database's fields: mostly words, or with words among the numbers."""
    words = [c for c in table.texts if c.word not in (Word.RANK, Word.TAXON, Word.FEATURE, Word.LINEAGE, Word.OTHER)]
    numbers = _unnamed(table)
    among = [c for c in words if numbers and numbers[0].number < c.number < numbers[-1].number and not any(c.numbers)]
    scattered = len(words) >= 3 and len(among) >= 2
    return scattered or len(words + table.dates) > max(4, 2 * len(numbers)) or bool(table.named(Word.TRANSACTION))


def lists_items(table: TableProfile) -> bool:
    """Whether a category comes in many rows, as in records and long tables, and not in one, as in a matrix."""
    numbers = _unnamed(table)[:10]
    empty = sum(column.numbers.count(0) for column in numbers) / max(1, len(numbers) * len(table.rows))
    names = [column.name for column in numbers]
    if mostly(SAMPLE_NAME, names) or mostly(CATEGORY_NAME, names) or (len(numbers) > 2 and empty >= 0.2):
        return False
    named = table.named(Word.FEATURE, Word.TAXON, Word.NAME)
    measured = table.texts if 2 * sum(column.fractions > 0 for column in numbers) > len(numbers) else []
    return min((column.repeats for column in named[:1] or measured), default=0) >= REPEATING


def _are_often_small(column: ColumnProfile) -> bool:
    """Counts of things are often 1 or 2."""
    return 10 * sum(value in (1, 2) for value in column.numbers) >= sum(map(bool, column.numbers))


def are_measurements(table: TableProfile, columns: list[ColumnProfile]) -> bool:
    """Of columns of numbers in records. One whole number for each distinct record could well be its count."""
    whole = [column for column in columns if not column.fractions and max(column.numbers, default=0) > 1]
    described = len(whole) > 1 and len(table.columns) > 5
    repeated = len(table.columns) > 2 and table.repeats(table.worded or [0]) >= REPEATING
    measured = not whole or ((described or repeated) and not any(map(_are_often_small, whole)))
    return measured and (lists_items(table) or is_export(table))


@rule("counts", 20)
def headed_as_a_frequency_table(table: TableProfile, reading: Reading) -> bool:
    return reading.layout == "frequencies"


@rule("counts", 8)
def called_count(table: TableProfile, reading: Reading) -> bool:
    column = _only(table, reading)
    return column is not None and bool(re.fullmatch(r"(?:individual ?)?count(?: templates reads)?", column.plain))


@rule("counts", 6)
def named_as_counts(table: TableProfile, reading: Reading) -> bool:
    column = _only(table, reading)
    return column is not None and column.word is Word.COUNT


@rule("counts", 5)
def named_as_a_number(table: TableProfile, reading: Reading) -> bool:
    """Such as 'n', 'freq' or 'quantity', unless it is one among several samples or species."""
    column = _only(table, reading)
    few = len(_unnamed(table)) < 2 or lists_items(table)
    return column is not None and column.word in (Word.NUMBER, Word.QUANTITY) and few


@rule("counts", 3)
def the_only_numbers(table: TableProfile, reading: Reading) -> bool:
    """Unless they may as well be prices or sizes: in an export, or in dated or repeated records with none small."""
    if table.countable != [_only(table, reading)]:
        return False
    records = bool(table.dates or table.repeats(table.worded or [0]) >= REPEATING) and len(table.columns) > 2
    doubtful = records and any(column.repeats >= REPEATING for column in table.texts) and bool(_unnamed(table))
    return not is_export(table) and not (doubtful and not _are_often_small(table.countable[0]))


@rule("counts", 4)
def numbers_beside_distinct_labels(table: TableProfile, reading: Reading) -> bool:
    """Shares, or a column called 'No.' or 'amount', where nothing else could be counted and no label repeats."""
    column = _only(table, reading)
    if column is None or table.countable or lists_items(table):
        return False
    beside = len(table.columns) == 2 and column is table.columns[1] and not table.columns[0].repeats
    return column.word is Word.SHARE or (beside and column.plain in ("no", "nr", "amount"))


@rule("counts", -6)
def holds_fractions(table: TableProfile, reading: Reading) -> bool:
    """'Sales' may be money. Where it is all there is, though, it is taken, and refused for what it is."""
    column = _only(table, reading)
    return column is not None and column.fractions > 0.1 and len(table.countable) > 1


@rule("counts", -9)
def quantity_on_an_order_line(table: TableProfile, reading: Reading) -> bool:
    """An order line is one draw, however many units it is for."""
    column = _only(table, reading)
    return column is not None and column.word is Word.QUANTITY and bool(table.dates or table.named(Word.TRANSACTION))


@rule("counts", -18)
def count_seldom_given(table: TableProfile, reading: Reading) -> bool:
    """In a wide export of occurrences, the rows with no count are occurrences all the same."""
    column = _only(table, reading)
    return column is not None and len(table.columns) > 8 and len(table.texts) > 3 and column.blanks > 0.5


@rule("counts", -6)
def counts_of_other_things(table: TableProfile, reading: Reading) -> bool:
    """An export that counts each record's comments, photos and likes does not say how many items the record is."""
    column = _only(table, reading)
    return column is not None and len(table.named(Word.COUNT)) > 2 and is_export(table)


@rule("counts", 1)
def each_row_is_an_item(table: TableProfile, reading: Reading) -> bool:
    return reading.layout == "records"


@rule("counts", 3)
def several_columns_of_numbers(table: TableProfile, reading: Reading) -> bool:
    """Unless they are of different sorts: counts beside rates, in a table with few zeros."""
    if not reading.is_matrix or lists_items(table) or is_export(table):
        return False
    full = [table[column] for column in reading.counts[:20] if table[column].zeros < 0.2]
    return not (any(c.fractions > 0.5 for c in full) and any(not c.fractions and sum(c.numbers) > 101 for c in full))


@rule("counts", 4)
def too_many_to_be_measurements(table: TableProfile, reading: Reading) -> bool:
    many = sum(table[column].word not in COUNT_WORDS for column in reading.counts[:20]) > MAX_MEASUREMENTS
    return many and several_columns_of_numbers(table, reading)


@rule("counts", 9)
def counts_named_alike(table: TableProfile, reading: Reading) -> bool:
    """Such as 'count 2019, count 2020'. 'Count' and 'Good reads' are two counts of the same rows."""
    columns = [table[column] for column in reading.counts[:20]]
    if not reading.is_matrix or is_export(table) or any(column.word is not Word.COUNT for column in columns):
        return False
    return bool(set.intersection(*({word.rstrip("s") for word in stem(column.plain).split()} for column in columns)))
