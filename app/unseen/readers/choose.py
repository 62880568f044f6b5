"""Proposes and ranks the whole readings that the options allow. A clear lead decides, and a small one is a doubt."""

from collections.abc import Hashable, Iterable, Iterator
from dataclasses import replace
from itertools import pairwise, product

from unseen.errors import InputError
from unseen.readers.cells import PRESENT, Kind, decimal_mark, rises
from unseen.readers.options import COLUMN_OPTIONS, ReadOptions
from unseen.readers.profile import ColumnProfile, TableProfile, has_histogram_shape
from unseen.readers.reading import Columns, Reading, completed, edited, numbers, roles_given, with_columns
from unseen.readers.score import CLEAR, UNLIKELY, WEAK, as_category, as_count, as_sample, odd_edges, score
from unseen.readers.vocabulary import CATEGORY_WORDS, HOW_MANY, TIMES, Word

# Of a wide table, this many columns are weighed for a role, and the best few of them are proposed.
MAX_WEIGHED, MAX_PROPOSED = 40, 5
MAX_ANSWERS = 6
_SAME_IN_ONE_COLUMN = {"records": "log", "table": "counts"}


def _proposals(table: TableProfile, given: Reading) -> Iterator[Reading]:
    """`given` has the columns that options name. No proposal puts them to another use."""
    every = numbers(table.columns)
    yield from (Reading("counts"), Reading("log", labels=given.labels or every))
    if len(every) == 1:
        yield Reading("frequencies")
        return
    yield from (Reading("baskets"), Reading("lists", labels=numbers(table.texts)))
    yield from _frequency_tables(table, given)
    taken = {*given.labels, given.sample, given.order}
    for counts in [given.counts] if given.counts else _counts(table, taken):
        free = [c for c in table.columns if c.number not in (*counts, *taken) and c.kind is not Kind.BLANK]
        reading = replace(given, layout="table" if counts else "records", counts=counts)
        if len(counts) > 1:
            yield from _matrices(table, reading, free)
        else:
            yield from _lists(table, reading, free)


def _frequency_tables(table: TableProfile, given: Reading) -> Iterator[Reading]:
    """A pair of columns, one with others beside it, several stacked under their names, or several side by side."""
    first = table.columns[0]
    if len(given.counts) > 1:
        yield Reading("frequencies", given.counts, sample=given.sample)
    if table.is_pair:
        yield from (Reading("frequencies", numbers(table.columns[::step])) for step in (1, -1))
    for times, many in pairwise(table.columns[:3]) if len(table.columns) <= 6 and not table.is_pair else ():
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
    if many.may_be_codes and times.whole and many.whole:
        is_count = bool(TIMES.fullmatch(times.plain)) or times.word is Word.NUMBER
        return is_count and rises(times.whole) and has_histogram_shape(times.whole, many.whole)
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


def _with_date(table: TableProfile, reading: Reading) -> Reading:
    """Records are put in order by their first date."""
    used = (*reading.labels, *reading.counts, *reading.ignored, reading.sample)
    dates = [date for date in numbers(table.dates) if date not in used]
    return replace(reading, order=dates[0]) if dates and reading.takes_dates and reading.order is None else reading


def is_guess(options: ReadOptions) -> bool:
    return not (options.layout or options.roles or options.label_columns or options.count_columns)


def holds(stated: Reading, options: ReadOptions) -> bool:
    """Whether the options leave a format's reading standing. Otherwise the table is read like any other."""
    remade = options.label_columns or (options.count_columns and stated.layout in ("frequencies", "baskets"))
    return not remade and options.layout in (None, stated.layout)


def choose(table: TableProfile, options: ReadOptions) -> tuple[list[Reading], bool]:
    """The readings, of which no two would count alike, likeliest first; and whether that has a clear lead."""
    if (
        options.layout in ("table", "long", "records", "lists")
        and len(roles_given(table, options)) == len(table.names) > 1
    ):
        stated = Reading(options.layout, samples_in_rows=options.orientation == "samples_in_rows")
        return [edited(stated, table, options)], True
    given = with_columns(Reading("frequencies" if options.layout == "frequencies" else "table"), table, options)
    scores = {
        reading: score(table, reading)
        for reading in dict.fromkeys(_proposals(table, given))
        if _fits(table, reading, given, options)
    }
    if not scores:
        names = " and ".join(f"`{name}`" for name in options.given() if name in COLUMN_OPTIONS)
        raise InputError(
            f"The table, with the columns {table.listed(numbers(table.columns))}, cannot be read as {names} would have "
            "it. Name its columns in `label_columns` and `count_columns`, or choose another `layout`."
        )
    ranked = _distinct(table, scores, options)
    (best, _), *rest = ranked
    is_clear = not rest or (best - rest[0][0] >= CLEAR and (best > WEAK or not is_guess(options)))
    return [completed(table, reading) for _, reading in ranked], is_clear


def _distinct(table: TableProfile, scores: dict[Reading, float], options: ReadOptions) -> list[tuple[float, Reading]]:
    """The best, and those not far behind that would count otherwise once the roles that were given are set."""
    found: dict[Hashable, tuple[float, Reading]] = {}
    floor = max(scores.values()) + UNLIKELY
    for proposal in sorted(scores, key=scores.__getitem__, reverse=True):
        if scores[proposal] <= floor or len(found) == MAX_ANSWERS:
            break
        reading = _with_date(table, proposal)
        try:
            reading = edited(reading, table, options) if options.roles else reading
            found.setdefault(_outcome(table, reading), (scores[proposal], reading))
        except InputError:
            if not found:
                raise
    return list(found.values())


def _fits(table: TableProfile, reading: Reading, given: Reading, options: ReadOptions) -> bool:
    """Whether a proposal is of the layout and orientation that were asked for, with the columns that were named."""
    layout = options.layout or ""
    if len(table.columns) == 1:
        wanted = _SAME_IN_ONE_COLUMN.get(layout, layout) or ("log" if given.labels else "counts" * bool(given.counts))
        return wanted in ("", reading.layout)
    if not reading.has_roles:
        # A frequency table may be given by its column of counts alone.
        same = reading.layout != "frequencies" or reading.counts[: len(given.counts)] == given.counts
        return same and (layout == reading.layout or not (layout or given != Reading("table") or options.orientation))
    if options.orientation and reading.samples_in_rows != (options.orientation == "samples_in_rows"):
        return False
    if layout == "long":
        return reading.sample is not None
    # Whoever names the categories, or calls it a table, names any samples too.
    adds_sample = reading.sample not in (None, given.sample) and (given.labels or layout == "table")
    return layout in ("", reading.layout) and not adds_sample and bool(reading.labels + reading.counts)


def _outcome(table: TableProfile, reading: Reading) -> Hashable:
    """Readings count alike if their labels part the rows alike, as a common name and a scientific one do."""
    labels = zip(*(table[column].values for column in reading.labels), strict=True)
    rows = range(len(table.rows)) if reading.samples_in_rows or not reading.labels else labels
    codes: dict[Hashable, int] = {}
    parts = tuple(codes.setdefault(row, len(codes)) for row in rows)
    return reading.layout, reading.counts, reading.samples_in_rows, parts


def neighbours(table: TableProfile, reading: Reading) -> list[Reading]:
    """The likeliest readings that differ from this one in one respect, and keep all else that was chosen."""
    kept = replace(reading, taxonomy=(), metadata=())
    if reading.has_roles and not table.is_pair:
        edits = [replace(kept, samples_in_rows=not kept.samples_in_rows)] * (kept.is_matrix or kept.samples_in_rows)
        for free in ("labels",) if kept.is_matrix else ("labels", "counts", "sample"):
            found = _proposals(table, replace(kept, **{free: getattr(Reading, free)}))
            edits += _likeliest(table, (each for each in found if _is_edit(table, each, kept, free)), 1.5 * UNLIKELY)
        edits += _likeliest(table, _frequency_tables(table, Reading("table")), 0)
    else:
        edits = _likeliest(table, _proposals(table, Reading("table")), score(table, kept) + 1.5 * UNLIKELY)
    same = _outcome(table, reading), reading.sample
    return [each for each in dict.fromkeys(edits) if (_outcome(table, each), each.sample) != same]


def _is_edit(table: TableProfile, one: Reading, other: Reading, respect: str) -> bool:
    """Whether it differs in that respect alone, and by a column that is not plainly something else."""
    if respect == "counts" and any(as_count(table, table[column]) < WEAK for column in one.counts[:1]):
        return False
    if respect == "sample" and one.sample is not None and as_sample(table, table[one.sample]) < -1:
        return False
    same = {"labels", "counts", "sample", "samples_in_rows"} - {respect}
    return one.has_roles and one != other and all(getattr(one, name) == getattr(other, name) for name in same)


def _likeliest(table: TableProfile, readings: Iterable[Reading], floor: float) -> list[Reading]:
    scores = {reading: score(table, reading) for reading in readings if _is_sound(table, reading)}
    return [each for each in sorted(scores, key=scores.__getitem__, reverse=True)[:3] if scores[each] > floor]


def _is_sound(table: TableProfile, reading: Reading) -> bool:
    """Whether the first rows can be read so, and give neither one category nor as many as there are items."""
    if {*reading.labels, *reading.counts, reading.sample} & set(reading.ignored):
        return False
    counts = [table[column] for column in reading.counts[:50]] or table.columns[:50] * (not reading.labels)
    if reading.is_matrix and not {*table.run, *table.countable}.issuperset(counts):
        return False
    if reading.layout != "baskets" and not all(column.whole for column in counts):
        return False
    if not reading.labels or reading.samples_in_rows or reading.layout == "lists":
        return True
    return len(table[reading.labels[-1]].distinct) > 1 and bool(reading.counts or table.repeats(reading.labels))


def settled(table: TableProfile, reading: Reading, options: ReadOptions) -> Reading:
    """With what is the same whichever reading wins: where the rows start, and how their numbers are spelled."""
    if options.incidence and not options.units and reading.takes_dates and reading.sample is None:
        reading = _with_units(table, reading)
    # In a long file, a label that comes again and again is added up as it comes.
    is_long = reading.takes_dates and not table.grid.is_short and table.repeats(reading.labels) > 0.5
    is_long = is_long or reading.sample is not None or (reading.takes_dates and reading.order is not None)
    names = [] if reading.sample is None else table[reading.sample].values
    filled = list(filter(None, names))
    reading = replace(
        reading,
        layout="long" if reading.layout == "table" and is_long else reading.layout,
        # Merged cells and pivot tables name a sample only in its first row, so no name comes twice.
        fill_down=len(names) > len(filled) == len(set(filled)) and bool(names[0]),
    )
    return _with_numbers(table, reading, options)


def _with_units(table: TableProfile, reading: Reading) -> Reading:
    """Presence needs sampling units: the samples, or else the days."""
    free = [c for c in table.columns[:50] if c.number not in (*reading.labels, *reading.counts, *reading.ignored)]
    units = [c for c in free if as_sample(table, c) > 0] + [c for c in free if c.kind is Kind.DATE]
    units += [c for c in free if as_sample(table, c) > -1]
    order = None if units and units[0].number == reading.order else reading.order
    return replace(reading, sample=units[0].number, order=order) if units else reading


def _with_numbers(table: TableProfile, reading: Reading, options: ReadOptions) -> Reading:
    """With the decimal mark, and what a mark such as X means among the counts."""
    counts = [table[column] for column in reading.counts[:50]] or table.columns[:50] * (not reading.labels)
    cells = sorted({cell for column in counts for cell in column.distinct})
    mark = {"point": ".", "comma": ",", None: None if table.grid.origin == "text" else "."}[options.decimal_mark]
    reading = replace(reading, decimal_mark=mark or decimal_mark(cells, table.grid.separator))
    # The records of a survey have an X where the birds were not counted.
    surveyed = reading.layout == "long" and not {*PRESENT, "?"}.isdisjoint(map(str.lower, cells))
    if table.is_checklist or (surveyed and options.incidence):
        return replace(reading, marks="presence")
    return replace(reading, marks="uncounted") if surveyed else reading
