"""Which columns of numbers are explained as something other than counts: those that score below zero."""

import re
from itertools import pairwise
from statistics import median, mode

from unseen.readers.cells import stem
from unseen.readers.profile import ColumnProfile, TableProfile
from unseen.readers.rules.scoring import MAX_MEASUREMENTS, REPEATING, rule
from unseen.readers.vocabulary import (
    CATEGORY_NAME,
    CATEGORY_WORDS,
    COUNT_WORDS,
    SAMPLE_NAME,
    Word,
    mostly,
)


@rule("numbers", -1)
def named_as_something_else(table: TableProfile, column: ColumnProfile) -> bool:
    return column.word not in (*COUNT_WORDS, Word.UNKNOWN, Word.GROUP)


@rule("numbers", 1)
def in_the_midst_of_counts(table: TableProfile, column: ColumnProfile) -> bool:
    """Among many categories, one may be called 'date' or 'class'."""
    unnamed = [other.number for other in table.outer if other.word is Word.UNKNOWN]
    inside = len(unnamed) >= 10 and unnamed[2] < column.number < unnamed[-2] and len(unnamed) > 0.9 * len(table.outer)
    return inside and column.word not in (Word.UNKNOWN, Word.SHARE)


@rule("numbers", 1)
def day_beside_night(table: TableProfile, column: ColumnProfile) -> bool:
    """A sample may be called Day."""
    return column.plain == "day" and any(other.plain == "night" for other in table.outer)


@rule("numbers", -2)
def row_numbers(table: TableProfile, column: ColumnProfile) -> bool:
    leads = column is table.columns[0] and len(table.rows) >= 3 and (len(table.rows) > 3 or bool(table.texts))
    return (leads or len(table.rows) > 8) and column.word not in COUNT_WORDS and column.is_index


@rule("numbers", -2)
def leading_codes(table: TableProfile, column: ColumnProfile) -> bool:
    """Labels such as 85123A and 71053: some have letters, or all are distinct and larger than any count."""
    if column is not table.columns[0] or len(table.numeric) < 2 or column.word in COUNT_WORDS:
        return False
    large = len(table.rows) >= 5 and min(column.numbers, default=0) > max(
        99, 2 * max(table.numeric[1].numbers, default=0)
    )
    return column.has_codes or (large and not column.repeats and not is_named_like_the_rest(table, column))


def is_named_like_the_rest(table: TableProfile, column: ColumnProfile) -> bool:
    """In a table that is sorted by abundance, the first category's counts are large and distinct too."""
    others = [other.name for other in table.outer if other is not column]
    numbered = re.compile(re.sub(r"\d+", r"\\d+", re.escape(column.name)))
    patterns = (CATEGORY_NAME, SAMPLE_NAME, numbered)
    return bool(column.name) and any(each.fullmatch(column.name) and mostly(each, others) for each in patterns)


@rule("numbers", -2)
def key_before_the_labels(table: TableProfile, column: ColumnProfile) -> bool:
    """Years or visits stand, in order, before the labels, where counts come after."""
    if not table.texts or column.word in COUNT_WORDS or len(table.rows) < 3:
        return False
    label = next((other for other in table.texts if other.word in CATEGORY_WORDS), table.texts[0])
    before = [other for other in table.outer if other.number < label.number]
    few = column in before[:MAX_MEASUREMENTS] and 2 * len(before) <= len(table.outer) + 1
    in_records = (label.word in CATEGORY_WORDS or not table.has_header) and label.repeats >= REPEATING
    return few and before != table.outer and (in_records or column.numbers == sorted(column.numbers))


@rule("numbers", -2)
def serial_numbers(table: TableProfile, column: ColumnProfile) -> bool:
    """In dated records, numbers that only ever rise count the receipts, and not what is on them."""
    dated = column.word is Word.UNKNOWN and len(table.worded) > len(table.texts) > 0
    return dated and len(column.distinct) >= 10 and column.numbers == sorted(column.numbers)


@rule("numbers", -2)
def cut_off_from_the_counts(table: TableProfile, column: ColumnProfile) -> bool:
    """Where most numbers stand in one long run, those that columns of words or dates part from it describe the row."""
    words = table.worded
    if len(table.numeric) < 15 or len(words) < 2:
        return False
    start, end = max(pairwise([-1, *words, len(table.names)]), key=lambda gap: gap[1] - gap[0])
    between = sum(column.number < word <= start or end <= word < column.number for word in words)
    return between >= 2 and end - start > 0.6 * len(table.numeric)


@rule("numbers", -2)
def years(table: TableProfile, column: ColumnProfile) -> bool:
    recent = column.word is Word.UNKNOWN and all(1900 <= value <= 2100 for value in column.whole or [0])
    return recent and len(table.rows) >= 3 and len(table.columns) > 2


@rule("numbers", -2)
def apart_from_the_taxa(table: TableProfile, column: ColumnProfile) -> bool:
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


@rule("numbers", -2)
def odd_one_out(table: TableProfile, column: ColumnProfile) -> bool:
    """At the edge of a sparse table, a column that is named in another style and is hardly ever zero."""
    if (
        len(table.outer) < 6
        or len(table.rows) < 10
        or column in table.outer[10:-10]
        or column.zeros > 0.05
        or column.word in COUNT_WORDS
    ):
        return False
    styles = [_style(other.name) for other in table.outer]
    usual = mode(styles)
    peers = [other for other, style in zip(table.outer, styles, strict=True) if style == usual]
    outside = len(peers) > 0.7 * len(styles) and not peers[0].number <= column.number <= peers[-1].number
    return outside and median(peer.zeros for peer in peers) > 0.3


@rule("numbers", -2)
def padded_with_zeros(table: TableProfile, column: ColumnProfile) -> bool:
    padded = sum(value[:1] == "0" and value[1:].isdigit() for value in column.values)
    return column.word is Word.UNKNOWN and len(table.columns) > 2 and 5 * padded > len(table.rows)


@rule("numbers", -2)
def decimals_beside_whole_numbers(table: TableProfile, column: ColumnProfile) -> bool:
    if column.fractions < 0.5 or column.word in COUNT_WORDS or sum(map(bool, column.numbers)) < 3:
        return False
    unnamed = [other for other in table.outer if other.word is Word.UNKNOWN]
    whole = [other.number for other in unnamed if not other.fractions]
    inside = sum(number < column.number for number in whole) > len(whole) / 10 < sum(n > column.number for n in whole)
    return 2 * len(whole) >= len(unnamed) > 1 and not inside and round(sum(column.numbers)) not in (1, 100)


@rule("numbers", -2)
def often_negative(table: TableProfile, column: ColumnProfile) -> bool:
    """One negative count is a mistake to refuse. Many are coordinates or scores."""
    negative = sum(value < 0 for value in column.numbers)
    return column.word is Word.UNKNOWN and len(table.numeric) > 1 and negative >= max(2, len(table.rows) / 5)


@rule("numbers", -2)
def nameless_in_the_margin(table: TableProfile, column: ColumnProfile) -> bool:
    """Row names and sums beside the table have none. A name in a merged cell stands for the columns after it too."""
    named = [other.number for other in table.outer if other.name]
    if column.name or not named:
        return False
    return column.number < named[0] or all(other.name for other in table.outer if named[0] < other.number < named[-1])
