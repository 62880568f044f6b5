"""Ranks the readings that the options allow. A clear winner is taken, and a small lead or a doubt makes a question."""

from collections.abc import Hashable, Iterable
from dataclasses import replace

from unseen.errors import InputError
from unseen.readers.candidates import completed, frequency_tables, numbers, proposals, with_date
from unseen.readers.cells import PRESENT, Kind, decimal_mark
from unseen.readers.edit import edited, roles_given, with_columns
from unseen.readers.options import COLUMN_OPTIONS, ReadOptions
from unseen.readers.profile import TableProfile
from unseen.readers.reading import Reading
from unseen.readers.score import CLEAR, UNLIKELY, WEAK, as_count, as_sample, score

MAX_ANSWERS = 6
_SAME_IN_ONE_COLUMN = {"records": "log", "table": "counts"}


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
        for reading in dict.fromkeys(proposals(table, given))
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
        reading = with_date(table, proposal)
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
            found = proposals(table, replace(kept, **{free: getattr(Reading, free)}))
            edits += _likeliest(table, (each for each in found if _is_edit(table, each, kept, free)), 1.5 * UNLIKELY)
        edits += _likeliest(table, frequency_tables(table, Reading("table")), 0)
    else:
        edits = _likeliest(table, proposals(table, Reading("table")), score(table, kept) + 1.5 * UNLIKELY)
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
