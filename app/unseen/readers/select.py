"""`skip_rows` and `where` keep some rows or samples, and `pool_by` adds samples together."""

import operator
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from math import inf
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from unseen.errors import InputError, Question
from unseen.readers.account import Intake, listing, quote
from unseen.readers.cells import ORDERS, TIME, Clock, Kind, Memo, decimal_mark, is_comment, kind_of, number, spell
from unseen.readers.grid import Chunk, Grid
from unseen.readers.levels import MISSING, Values, check_spellings, folded, with_one_spelling
from unseen.readers.load import load
from unseen.readers.metadata import sample_headings
from unseen.readers.options import Layout, ReadOptions
from unseen.readers.profile import TableProfile
from unseen.readers.reading import Reading
from unseen.readers.tally import Codes, Tally
from unseen.readers.vocabulary import plain
from unseen.rounding import counted

_CONDITION = re.compile(r"\s*(.+?)\s*(!=|<=|>=|==?|<|>)\s*(.*?)\s*", re.DOTALL)
_SIGNS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
_WITH_SAMPLES: dict[Layout, Layout] = {"table": "long", "counts": "long", "log": "records"}


class NothingKept(InputError):
    """Among several files, such a one is left out."""


class Condition(Memo[bool]):
    """Whether each cell meets it."""

    def __init__(self, text: str, cells: Values, options: ReadOptions, day_first: bool | None = None) -> None:
        """`cells` are the column's, or its first. They show how it writes numbers and, unless that is known, dates."""
        self.text, self.merge = text, options.merge_spellings
        self.column, self.sign, wanted = _parts(text)
        super().__init__(self._is_ordered if self.sign in _SIGNS else self._is_allowed)
        self.wanted = [re.sub(r"""^(['"])(.*)\1$""", r"\2", value.strip()) for value in wanted.split("|")]
        if day_first is None:
            day_first = self.sign in _SIGNS and _has_day_first(self.column, [*filter(None, cells), wanted], options)
        self.mark, self.clock = decimal_mark(filter(None, cells), "") or ".", Clock(day_first)
        # Each wanted value that was met, with its spellings.
        self.met: dict[str, dict[str, None]] = {}

    def _is_allowed(self, cell: str) -> bool:
        size = number(cell, self.mark) if len(cell) < 16 else None
        for value in self.wanted:
            is_equal = size is not None and size == _typed(value)
            if cell == value or (self.merge is not False and (is_equal or folded(cell) == folded(value))):
                self.met.setdefault(value, {})[value if is_equal else cell] = None
                return self.sign != "!="
        return self.sign == "!="

    def _is_ordered(self, cell: str) -> bool:
        """A missing value is neither above nor below. A day with no time holds all its hours."""
        limit = "|".join(self.wanted)
        if MISSING[""].fullmatch(cell):
            return False
        if kind_of(limit) is kind_of(cell) is Kind.DATE and max(self.clock[cell], self.clock[limit]) < np.inf:
            moment = self.clock[cell if TIME.search(limit) else TIME.sub("", cell)]
            return bool(_SIGNS[self.sign](moment, self.clock[limit]))
        if (size := number(cell, self.mark)) is None or (bound := _typed(limit)) is None:
            raise InputError(
                f"`where` has {quote(self.text)}, but {quote(cell)} cannot be compared with {quote(limit)}. "
                "Compare two numbers, or two dates such as 2024-03-31."
            )
        return bool(_SIGNS[self.sign](size, bound))

    def check(self, is_whole: bool = True) -> None:
        """A value that is nowhere in the column is most likely mistyped, and would silently keep or drop everything."""
        check_spellings({self.column: [cell for each in self.met.values() for cell in each]}, [self.column], self.merge)
        if is_whole and self.sign not in _SIGNS and (unmet := [v for v in self.wanted if v and v not in self.met]):
            held = f" It holds {listing(filter(None, self))}." * any(self)
            raise InputError(f"`where` names {quote(unmet[0])}, which is not in the column {quote(self.column)}.{held}")


def _has_day_first(column: str, cells: list[str], options: ReadOptions) -> bool:
    dates = [cell for cell in set(cells) if kind_of(cell) is Kind.DATE]
    by_day, by_month = ([clock[date] for date in dates] for clock in (Clock(True), Clock(False)))
    if options.date_order is None and by_day != by_month and np.inf not in (*by_day, *by_month):
        raise Question(f"The dates in {quote(column)} can be read either way round. Set `date_order`.", [*ORDERS])
    return np.inf not in by_day and options.date_order != "month_first"


def _typed(value: str) -> float | None:
    return size if (size := number(value, ".")) is not None else number(value, ",")


def _parts(text: str) -> tuple[str, ...]:
    if not (found := _CONDITION.fullmatch(text)):
        raise InputError(f"`where` has {quote(text)}. Write a condition such as soil=clay, soil!=sand|peat or n>0.")
    return found.groups()


def named_in(where: Iterable[str]) -> list[str]:
    """The columns that the conditions use, as they were typed."""
    return [found[1] for found in map(_CONDITION.fullmatch, where) if found]


def _find(name: str, names: Iterable[str]) -> str | None:
    known = list(names)
    return name if name in known else next((each for each in known if folded(each) == folded(name)), None)


def load_kept(table: TableProfile, reading: Reading, intake: Intake) -> Tally:
    """Loads the rows that `where` keeps, with the table's columns that `pool_by` names as metadata."""
    options, titles = intake.options, [column.title for column in table.all]
    numbers = {
        name: titles.index(title)
        for name in (*named_in(options.where), *options.pool_by)
        if (title := _find(name, titles))
    }
    if not numbers:
        return load(table, reading, intake)
    pool = [numbers[name] for name in options.pool_by if name in numbers]
    tests = [
        (at, Condition(text, table[at].values, options, reading.day_first if at == reading.order else None))
        for text in options.where
        if (at := numbers.get(_parts(text)[0])) is not None
    ]
    if reading.samples_in_rows:
        # Its rows are samples, which are chosen once the totals have been found among them.
        counts = tuple(column for column in reading.counts if column not in pool)
        described = {*reading.metadata, *pool, *(column for column, _ in tests)}
        # Cell by cell, since a column may be both counted and compared.
        table = replace(table, grid=replace(table.grid, source=table.grid.chunks))
        return load(table, replace(reading, counts=counts, metadata=tuple(sorted(described))), intake)
    if pool and (len(reading.counts) > 1 and reading.sample is None and reading.layout != "frequencies"):
        raise InputError(
            f"`pool_by` names {table.listed(pool)}, but the samples of this table are its columns. "
            "Name a column of their metadata."
        )
    return _load_rows(table, reading, tests, pool, intake)


def _load_rows(
    table: TableProfile, reading: Reading, tests: list[tuple[int, Condition]], pool: list[int], intake: Intake
) -> Tally:
    """Those that pass the tests. For pooling, each gets a last cell that is the same for rows of one sample."""
    width, texts = len(table.names), listing(condition.text for _, condition in tests)
    parts = pool if reading.sample is None else [*pool, reading.sample]
    dates = [column for column in pool if table[column].kind is Kind.DATE]
    above, passed = "", Counter[bool]()

    def change(line: int, row: Sequence[Any]) -> list[Any] | None:
        nonlocal above
        cells = [*row, *[""] * (width - len(row))]
        if line < table.first_line or not any(map(spell, cells)) or is_comment(cells):
            return None
        if reading.fill_down and reading.sample is not None:
            above = cells[reading.sample] = spell(cells[reading.sample]) or above
        # Each condition sees every row, so that it knows which of its values occur.
        passes = not sum(not condition[spell(cells[column])] for column, condition in tests)
        passed[passes] += 1
        if passes and pool:
            for column in dates:
                cells[column] = TIME.sub("", spell(cells[column]))
            cells.insert(width, ", ".join(repr(spell(cells[column])) for column in parts))
        return cells if passes else None

    def chunks() -> Iterator[Chunk]:
        yield from table.grid.changed(change).chunks()
        for _, condition in tests:
            # Of several files, any one may hold a value.
            condition.check(is_whole=not intake.is_one_of_several)
            intake.met[condition.text] = set(condition.met)
        if not passed[True]:
            raise NothingKept(f"No row meets {texts}. Change `where`.")

    rest, followed = replace(table, grid=replace(table.grid, source=chunks)), reading
    if pool:
        rest = replace(rest, names=[*table.names, "pool"], kinds=[*table.kinds, Kind.TEXT])
        layout, metadata = _WITH_SAMPLES.get(reading.layout, reading.layout), tuple(sorted({*reading.metadata, *parts}))
        followed = replace(reading, layout=layout, sample=width, metadata=metadata)
    tally = load(rest, followed, intake)
    if passed[False]:
        intake.leave_out(f"{counted(passed[False], 'rows')} outside {texts}")
    if pool and reading.sample is not None:
        # Under their own names, by which the metadata know them.
        tally = replace(tally, samples=[name or "(no sample)" for name in tally.metadata[table[reading.sample].title]])
    return tally


def _column(name: str, option: str, tally: Tally, intake: Intake) -> tuple[str, Values]:
    """A column of the metadata, or the samples' own names."""
    if title := _find(name, tally.metadata):
        return title, tally.metadata[title]
    if plain(name) in {"sample", plain(intake.account.metadata_key or "sample"), *sample_headings(intake)}:
        return name, tally.samples
    shown = [column.name for column in intake.account.preview.columns] if intake.account.preview else []
    known = dict.fromkeys(each for each in [*tally.metadata, "sample", *shown] if each and each != name)
    raise InputError(f"`{option}` names {quote(name)}, which is not a column. The columns are {listing(known, 12)}.")


def kept(tally: Tally, intake: Intake) -> Tally:
    """Without the samples that `where` drops, and without the categories that only they had."""
    options = intake.options
    spelled = {name: with_one_spelling(values, options.merge_spellings) for name, values in tally.metadata.items()}
    tally, keep = replace(tally, metadata=spelled), np.ones(len(tally.samples), dtype=bool)
    on_samples = [text for text in options.where if text not in intake.met]
    for text in options.where:
        values = _column(_parts(text)[0], "where", tally, intake)[1] if text in on_samples else []
        condition = Condition(text, values, options)
        condition.met = {value: {} for value in intake.met.get(text, ())}
        keep &= [condition[value or ""] for value in values] or True
        condition.check()
    if keep.all():
        return tally
    texts = listing(on_samples)
    if not keep.any():
        raise InputError(f"No sample meets {texts}. Change `where`.")
    intake.leave_out(f"{counted(int((~keep).sum()), 'samples')} outside {texts}")
    rest = tally.without_samples(np.flatnonzero(~keep).tolist())
    rest = rest.without_categories((rest.sums() == 0) & (tally.sums() > 0))
    return replace(rest, poolable=tally.poolable or len(rest.samples) == 1)


def pooled(tally: Tally, intake: Intake) -> Tally:
    """Samples that agree in every column of `pool_by` as one. It keeps the metadata in which they all agree."""
    columns = dict(_column(name, "pool_by", tally, intake) for name in intake.options.pool_by)
    check_spellings(columns, columns, intake.options.merge_spellings)
    if not tally.poolable or tally.weights is not None:
        raise InputError("`pool_by` needs each category's label, to know which counts to add together. Leave it unset.")
    keys = list(zip(*columns.values(), strict=True))
    if lacking := [row for row, key in enumerate(keys) if None in key]:
        if len(lacking) == len(keys):
            raise InputError(f"No sample has a value in {listing(columns)}. Change `pool_by`.")
        intake.leave_out(f"{counted(len(lacking), 'samples')} with no value in {listing(columns)}")
        tally = tally.without_samples(lacking)
    pools = Codes()
    codes = pools.of([" / ".join(map(str, key)) for key in keys if None not in key])
    adding = csr_array((np.ones(codes.size), (codes, np.arange(codes.size))))
    intake.describe(f"Those that agree in {listing(columns)} were added together.")
    metadata = {name: shared for name, values in tally.metadata.items() if (shared := _shared(values, codes.tolist()))}
    timeline = tally.timeline
    if timeline and timeline.sample is not None:
        timeline = replace(timeline, sample=codes[timeline.sample].astype(np.int64) if len(pools) > 1 else None)
    counts = csr_array(adding @ tally.counts)
    return replace(tally, counts=counts, samples=pools.labels(), metadata=metadata, timeline=timeline)


def _shared(values: Values, codes: Sequence[int]) -> list[str | None] | None:
    own: dict[int, str | None] = {}
    agree = all(own.setdefault(code, value) == value for code, value in zip(codes, values, strict=True))
    return list(own.values()) if agree else None


def without_rows(grid: Grid, intake: Intake) -> Grid:
    """Less those that `skip_rows` names, before anything is judged by them."""
    if not (entries := list(dict.fromkeys(map(str.strip, intake.options.skip_rows)))):
        return grid
    runs = {entry: re.fullmatch(r"([0-9]{1,15})(?: ?([-–]) ?([0-9]{0,15}))?", entry) for entry in entries}
    spans = {entry: (int(run[1]), int(run[3] or 0 if run[2] else run[1]) or inf) for entry, run in runs.items() if run}
    texts = {entry.casefold(): entry for entry, run in runs.items() if not run}
    unmet = set(entries)

    def is_named(line: int, cells: list[str]) -> bool:
        met = {entry for entry, (first, last) in spans.items() if first <= line <= last}
        met.update(texts[text] for cell in cells if texts and (text := spell(cell).casefold()) in texts)
        unmet.difference_update(met)
        return bool(met)

    rest = grid.without(is_named)
    # A mistyped entry would silently leave out nothing.
    if not any(not unmet for _ in rest.chunks()) and not intake.is_one_of_several:
        raise InputError(f"`skip_rows` names {listing(sorted(unmet))}, which no row has as its number or in a cell.")
    intake.obeyed.add("skip_rows")
    intake.leave_out(f"the rows {listing(entries)}, as asked")
    return rest
