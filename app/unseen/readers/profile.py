"""What the first rows of a table show of it, and of each of its columns."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, wraps
from itertools import groupby
from statistics import median
from typing import Any, TypeVar, cast

import numpy as np

from unseen.errors import InputError
from unseen.readers.account import listing, quote
from unseen.readers.cells import (
    ABSENT,
    MISSING,
    PRESENT,
    SPOILT,
    UNIX_TIME,
    Kind,
    decimal_mark,
    is_comment,
    is_index,
    kind_of,
    number,
    rough_number,
    spell,
    whole_numbers,
)
from unseen.readers.grid import Batch, Grid, Row
from unseen.readers.vocabulary import CATEGORY_WORDS, COUNT_WORDS, HOW_MANY, PLAIN_TOTAL, TIMES, Word, plain, word_of

# A histogram this long shows a trend, and its last row may lump all larger counts.
MIN_TRENDING = 20
# Values repeat when this share of them were seen before.
REPEATING = 0.2
EDGE = 60
Finder = TypeVar("Finder", bound=Callable[..., object])
_MARKS = PRESENT | ABSENT | MISSING | {"0", "1"}


@dataclass(eq=False)
class ColumnProfile:
    number: int
    name: str
    kind: Kind
    rows: Sequence[Row]

    @cached_property
    def values(self) -> list[str]:
        return [cells[self.number] if self.number < len(cells) else "" for _, cells in self.rows]

    @cached_property
    def plain(self) -> str:
        return plain(self.name)

    @cached_property
    def word(self) -> Word:
        """What its name says, unless its values say otherwise: samples may be called '10% glucose' or 'L1'."""
        word = word_of(self.name)
        if word is Word.UNKNOWN and len(self.rows) > 3 and all(map(UNIX_TIME.fullmatch, self.values)):
            return Word.DATE
        if word is Word.UNKNOWN and self.kind is Kind.TEXT:
            if all(re.fullmatch(r"\d\d?:\d\d[:\d. APMapm]*", value) for value in self.values[:20]):
                return Word.DATE
            return Word.TAXON if self.plain.endswith((" species", " scientific name", " latin name")) else word
        if self.kind is Kind.NUMBER and self.number and re.fullmatch("words|tokens|items|genes|otus|pages", self.plain):
            return Word.NUMBER
        if word is Word.SHARE and not re.fullmatch("%|percent(?:age)?|cum.*", self.plain):
            counts = self.whole is not None and sum(self.whole) != 100
            return Word.UNKNOWN if counts else word
        return Word.UNKNOWN if self.kind is Kind.NUMBER and re.fullmatch(r"l ?\d", self.plain) else word

    @cached_property
    def numbers(self) -> list[float]:
        """Those cells that are numbers, with blanks as zeros."""
        mark = decimal_mark(self.distinct, "")
        values = {cell: (mark and number(cell, mark)) or rough_number(cell) for cell in self.distinct}
        return [value for value in map(values.__getitem__, self.values) if value is not None]

    @cached_property
    def whole(self) -> list[int] | None:
        return whole_numbers(self.values)

    @cached_property
    def fractions(self) -> float:
        """The share of its numbers above zero that are not whole."""
        return sum(value % 1 > 0 for value in self.numbers) / max(1, sum(map(bool, self.numbers)))

    @cached_property
    def ones(self) -> float:
        """The share of its numbers above zero that are 1 or 2."""
        return sum(value in (1, 2) for value in self.numbers) / max(1, sum(map(bool, self.numbers)))

    @cached_property
    def zeros(self) -> float:
        return self.numbers.count(0) / max(1, len(self.numbers))

    @cached_property
    def distinct(self) -> set[str]:
        return set(self.values)

    @property
    def repeats(self) -> float:
        """The share of its cells whose value was seen before."""
        return 1 - len(self.distinct) / len(self.values)

    @cached_property
    def blanks(self) -> float:
        return sum(value.lower() in MISSING for value in self.values) / len(self.values)

    @cached_property
    def is_index(self) -> bool:
        return is_index(self.values)

    @cached_property
    def has_codes(self) -> bool:
        """Such as 007 and 85123A, which are not numbers."""
        return any(re.fullmatch(r"0\d+|\d\w*[a-df-zA-DF-Z]\w*|[a-zA-Z]+\d+\w*", value) for value in self.distinct)

    @property
    def may_be_codes(self) -> bool:
        """Numbers headed 'species' may name the species, or say how many there are."""
        return self.word in (Word.TAXON, Word.FEATURE) and not HOW_MANY.fullmatch(self.plain)

    @property
    def has_only_marks(self) -> bool:
        return all(value.lower() in _MARKS for value in self.distinct)

    @property
    def title(self) -> str:
        return self.name or f"column {self.number + 1}"


@dataclass(eq=False)
class TableProfile:
    grid: Grid
    # One for each column; all empty if there is no header.
    names: list[str]
    kinds: list[Kind]
    # The first rows of data, and the lines of text above the table.
    rows: list[Row]
    titles: list[Row] = field(default_factory=list)
    header_line: int | None = None
    # The first line where the header stands again. Such lines are left out.
    header_again: int | None = None
    # Numbers on one line, or wrapped over several, which the rows hold as one column.
    is_run: bool = False
    # Its cells are marks such as x or TRUE.
    is_checklist: bool = False
    # The names that a metadata file gives to samples.
    known_samples: frozenset[str] = frozenset()
    expects_histogram: bool = False
    found: dict[object, Any] = field(default_factory=dict, init=False)

    @cached_property
    def all(self) -> list[ColumnProfile]:
        return [ColumnProfile(i, name, self.kinds[i], self.rows) for i, name in enumerate(self.names)]

    @cached_property
    def columns(self) -> list[ColumnProfile]:
        """Those with a name or a value."""
        return [column for column in self.all if column.name or column.kind is not Kind.BLANK] or self.all[:1]

    @cached_property
    def has_header(self) -> bool:
        return any(self.names)

    @cached_property
    def numeric(self) -> list[ColumnProfile]:
        """A column that is called a count is one, whatever has been typed in it."""
        return [c for c in self.columns if c.kind is Kind.NUMBER or (c.word is Word.COUNT and c.kind is Kind.TEXT)]

    @cached_property
    def countable(self) -> list[ColumnProfile]:
        """The columns of numbers that nothing explains as anything but counts."""
        # Deep in a wide table, a column is like its neighbours.
        inner = set(self.numeric[EDGE:-EDGE])
        unnamed = [c for c in self.numeric if c not in inner and c.word is Word.UNKNOWN]
        is_whole = 2 * sum(not column.fractions for column in unnamed) >= len(unnamed) > 1
        return [
            c for c in self.numeric if c in inner or not (self._named_otherwise(c) or self._unlike_counts(c, is_whole))
        ]

    def _named_otherwise(self, column: ColumnProfile) -> bool:
        """A species may be called 'Rank' and a sample 'Day', so a name counts for less among many like columns."""
        if not column.name and column.word is Word.UNKNOWN:
            return self.has_header and column is self.columns[0]
        if column.word is Word.TOTAL and len(self.numeric) > 10:
            return not PLAIN_TOTAL.fullmatch(column.name)
        if column.word in (*COUNT_WORDS, Word.UNKNOWN, Word.GROUP):
            return False
        first = self.columns[0]
        if column.word is Word.PERIOD and first.word in (Word.TAXON, Word.FEATURE) and not first.repeats:
            return False
        return not (len(self.numeric) > 10 and column.zeros - column.blanks >= 0.3 and not column.fractions)

    def _unlike_counts(self, column: ColumnProfile, among_whole: bool) -> bool:
        values = column.numbers
        if among_whole and column.fractions >= 0.5 and column.zeros < 0.5 and round(sum(values)) not in (1, 100):
            return True
        if column.is_index and len(values) > 8:
            return True
        if column.word in COUNT_WORDS or len(self.rows) < 3 or not values or len(self.columns) == 1:
            return False
        years = 1900 <= min(values) <= max(values) <= 2100
        negative = 5 * sum(value < 0 for value in values) >= max(10, len(values))
        return (len(self.columns) > 2 and (years or negative)) or (
            column is self.columns[0] and self._starts_with_codes()
        )

    def _starts_with_codes(self) -> bool:
        first, second, *rest = self.columns
        large = not rest and len(self.rows) >= 5 and min(first.numbers) > max(99, 2 * max(second.numbers, default=1e15))
        return first.has_codes or large or (first.is_index and (len(self.rows) > 3 or bool(self.texts)))

    @property
    def has_orders(self) -> bool:
        return bool(self.dates or self.named(Word.TRANSACTION))

    @cached_property
    def run(self) -> list[ColumnProfile]:
        """The longest unbroken stretch of those, with the columns in it that are empty so far or hold a slip."""
        countable = set(self.countable)

        def belongs(column: ColumnProfile) -> bool:
            if column.kind is Kind.NUMBER or column.word is not Word.UNKNOWN:
                return column in countable
            counts = (kind_of(cell) in (Kind.NUMBER, Kind.BLANK) or SPOILT.fullmatch(cell) for cell in column.distinct)
            return column.kind is Kind.BLANK or (column.number > 0 and all(counts))

        stretches = [list(stretch) for within, stretch in groupby(self.columns, belongs) if within]
        return max(stretches, key=lambda stretch: len(countable.intersection(stretch)), default=[])

    @cached_property
    def is_pair(self) -> bool:
        if not len(self.columns) == len(self.numeric) == 2:
            return False
        # The counts of a frequency table with no gap look like row numbers, which only a letter would head.
        gapless = (c.is_index and len(c.plain) > 1 and TIMES.fullmatch(c.plain) for c in self.columns)
        return bool(self.countable or (any(gapless) and self.named(*CATEGORY_WORDS)))

    @cached_property
    def texts(self) -> list[ColumnProfile]:
        return [column for column in self.columns if column.kind is Kind.TEXT and column.word not in COUNT_WORDS]

    @cached_property
    def dates(self) -> list[ColumnProfile]:
        """When each row came, likeliest first."""
        spelled = [column for column in self.columns if column.kind is Kind.DATE]
        spelled.sort(key=lambda column: bool(re.search("edit|modif|updat|identif|birth|interpret", column.plain)))
        return spelled + [c for c in self.named(Word.DATE) if len(c.numbers) == len(self.rows) and not c.zeros]

    @property
    def first_line(self) -> int:
        return self.rows[0].line

    def batches(self) -> Iterator[Batch]:
        return self.grid.batches(self.first_line, len(self.names))

    def only(self, column: int, values: set[str]) -> "TableProfile":
        """To be loaded without the rows that have any other value in the column."""

        def is_other(_: int, row: Sequence[Any]) -> bool:
            return len(row) <= column or not (spell(row[column]) in values or is_comment(row))

        return replace(self, grid=self.grid.without(is_other))

    def __getitem__(self, number: int) -> ColumnProfile:
        return self.all[number]

    def named(self, *words: Word) -> list[ColumnProfile]:
        return [column for column in self.columns if column.word in words and column.kind is not Kind.BLANK]

    def called(self, *names: str) -> int | None:
        """The first of these names, as `plain` spells them, that a column with values has."""
        numbers = {column.plain: column.number for column in self.columns[::-1] if column.kind is not Kind.BLANK}
        return next((numbers[name] for name in names if name in numbers), None)

    def repeats(self, columns: Iterable[int]) -> float:
        """The share of the rows whose values in these columns were seen before."""
        if (key := tuple(columns)) not in self.found:
            self.found[key] = len(set(zip(*(self[column].values for column in key), strict=True)))
        return 1 - int(self.found[key]) / len(self.rows)

    def listed(self, columns: Iterable[int]) -> str:
        return listing(self[column].title for column in columns)

    def key(self, column: int) -> str:
        """How an option names the column."""
        name = self.names[column]
        return name if name and self.names.count(name) == 1 and not name.isdigit() else f"column {column + 1}"

    def find(self, key: str, option: str) -> int:
        wanted = key.strip().casefold()
        if key and key in self.names:
            return self.names.index(key)
        if (name := wanted.lstrip("#")) and name in (folded := [name.casefold() for name in self.names]):
            return folded.index(name)
        number = wanted.removeprefix("column ")
        if number.isascii() and number.isdigit() and len(number) < 10 and 1 <= int(number) <= len(self.names):
            return int(number) - 1
        raise InputError(
            f"`{option}` names {quote(key)}, which is not a column. The columns are "
            f"{listing(column.title for column in self.columns)}. Give a column's name, or its number from 1."
        )


def once(find: Finder) -> Finder:
    """What many readings ask of a table, or of one of its columns, is worked out once."""

    @wraps(find)
    def found(table: TableProfile, *column: ColumnProfile) -> Any:
        if (key := (find, *column)) not in table.found:
            table.found[key] = find(table, *column)
        return table.found[key]

    return cast(Finder, found)


def has_histogram_shape(counts: Sequence[int], categories: Sequence[int]) -> bool:
    """Whether the counts are distinct, and fewer categories have the larger ones."""
    if len(counts) < 2 or len(set(counts)) < len(counts):
        return False
    ordered = [number for _, number in sorted(zip(counts, categories, strict=True))]
    if len(ordered) > MIN_TRENDING:
        del ordered[-1]
    third = max(1, len(ordered) // 3)
    low, high = ordered[:third], ordered[-third:]
    return (
        min(counts) <= 10 and median(low) > median(high) and (len(ordered) < MIN_TRENDING or smoothness(ordered) > 0.5)
    )


def smoothness(values: Sequence[int]) -> float:
    """Near 1 where each value is close to the last, as down a histogram, and near 0 where their order is chance."""
    logs = np.log1p(np.array(values, dtype=np.float64))
    return float(1 - np.mean(np.diff(logs) ** 2) / (2 * logs.var() + 1e-9))
