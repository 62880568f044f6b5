"""Chooses a table's reading, a step at a time: what holds counts, what names a row, and where the samples are.

At each step the options filter the candidates and the rules score them. A clear winner is taken, a near tie is asked
about, and the runners-up are offered.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from typing import Any

from unseen.errors import InputError, Offer
from unseen.readers import candidates
from unseen.readers.account import quote
from unseen.readers.cells import PRESENT, Kind, decimal_mark
from unseen.readers.dates import day_order
from unseen.readers.obey import holds, with_options, with_roles
from unseen.readers.options import COLUMN_OPTIONS, UNSET, ReadOptions
from unseen.readers.profile import Table, has_histogram_shape, is_ranking
from unseen.readers.reading import Reading
from unseen.readers.rules import Step, are_measurements, score
from unseen.readers.vocabulary import COUNT_WORDS, Word
from unseen.results import Note

CLEAR = 1.0
MAX_OFFERED = 4
# An offer lists its columns by name, which is too long for a wider table.
MAX_LISTED_COLUMNS = 50


@dataclass
class Choice:
    reading: Reading
    offers: list[Offer] = field(default_factory=list)
    notes: list[Note] = field(default_factory=list)
    # Set where the reading is only the likeliest of several.
    question: InputError | None = None


def choose(table: Table, options: ReadOptions, stated: Reading | None = None) -> Choice:
    """`stated` is the reading of a named format, or of values with a structure. Only options override it."""
    if stated and holds(stated, options):
        choice = Choice(with_options(stated, table, options))
    else:
        choice = _Chooser(table, options).choose()
    if options.roles:
        choice.reading, choice.question = with_roles(choice.reading, table, options.roles), None
    if chosen := {name: UNSET[name] for name in options.given() if name in COLUMN_OPTIONS}:
        choice.offers.append(Offer(label="Work out the layout afresh", options=chosen))
    _settle_spelling(choice, table, options)
    return choice


class _Chooser:
    def __init__(self, table: Table, options: ReadOptions) -> None:
        self.table, self.options = table, options
        self.given = with_options(Reading(options.layout or "table"), table, options)
        named = (*self.given.labels, *self.given.counts, self.given.sample, self.given.order)
        self.taken = {column for column in named if column is not None}
        self.choice = Choice(self.given)
        outer, elsewhere = set(table.outer), self.taken - set(self.given.counts)
        table.countable = [
            column
            for column in table.numeric
            if column.number not in elsewhere
            if (column.word is Word.UNKNOWN and column not in outer) or score("numbers", table, column) >= 0
        ]

    def choose(self) -> Choice:
        table, layout = self.table, self.options.layout
        if len(table.columns) == 1:
            reading = self._list()
        elif layout in ("counts", "log", "baskets"):
            reading = self._whole_rows()
        elif len(table.columns) == 2 == len(table.numeric) and layout not in ("records", "long") and self._is_pair():
            reading = self._pair()
        else:
            reading = self._counts()
        self.choice.reading = self.completed(reading)
        if self.choice.question:
            self.choice.offers.clear()
        if table.may_have_header or self.options.header is not None:
            header = not self.options.header
            self.offer(f"The first row is {'a header' if header else 'data'}", header=header)
        elif reading.layout == "log" and table.header_line:
            self.offer("The first line is an item", header=False)
        return self.choice

    def offer(self, label: str, **options: Any) -> None:
        self.choice.offers.append(Offer(label=label, options=options))

    def decide(
        self,
        step: Step,
        readings: Iterable[Reading],
        allowed: Callable[[Reading], bool],
        question: Callable[[], str] | None = None,
    ) -> tuple[Reading, list[tuple[float, Reading]]]:
        """The best that the options allow, and the others with their scores, best first."""
        scored = [(score(step, self.table, reading), reading) for reading in dict.fromkeys(readings)]
        scored.sort(key=lambda each: -each[0])
        if not (open_to := [each for each in scored if allowed(each[1])]):
            names = " and ".join(f"`{name}`" for name in self.options.given() if name in COLUMN_OPTIONS)
            raise InputError(
                f"The table, with the columns {self.table.listed(candidates.numbers(self.table.columns))}, cannot be "
                f"read as {names} would have it. Name its columns in `label_columns` and `count_columns`, or choose "
                "another `layout`."
            )
        best, winner = open_to[0]
        if question and len(close := [reading for points, reading in open_to if best - points < CLEAR]) > 1:
            self.ask(question(), step, [reading for _, reading in open_to[:3]] if step == "pair" else close)
        return winner, [each for each in scored if each[1] is not winner]

    def ask(self, question: str, step: Step, readings: list[Reading]) -> None:
        if not self.choice.question:
            offers = [self.as_offer(step, reading) for reading in readings[: 2 * MAX_OFFERED]]
            self.choice.question = InputError(question, list(filter(None, offers)))

    def offer_each(self, step: Step, readings: Iterable[Reading]) -> None:
        self.choice.offers += filter(None, (self.as_offer(step, reading) for reading in list(readings)[:MAX_OFFERED]))

    def as_offer(self, step: Step, reading: Reading) -> Offer | None:
        table = self.table
        if step == "orientation":
            side = "rows" if reading.samples_in_rows else "columns"
            return Offer(label=f"Samples are in {side}", options={"orientation": f"samples_in_{side}"})
        if step == "list":
            return Offer(label=_LISTS[reading.layout], options={"layout": reading.layout})
        if len(reading.counts) > MAX_LISTED_COLUMNS:
            return None
        layout = reading.layout if reading.layout != "table" or reading.sample is None else "long"
        options: dict[str, Any] = {"layout": layout, "count_columns": list(map(table.key, reading.counts))}
        # What holds the counts settles nothing else, so the rest is chosen afresh.
        if step == "counts":
            options["layout"] = None if layout == "table" else layout
        else:
            options["label_columns"] = list(map(table.key, reading.labels))
            options["sample_column"] = None if reading.sample is None else table.key(reading.sample)
        return Offer(label=_label(step, reading, table), options=options)

    def _list(self) -> Reading:
        given, column = self.given, self.table.columns[0]
        wanted = {"records": "log", "table": "counts"}.get(self.options.layout or "", self.options.layout)
        wanted = wanted or ("log" if given.labels else "counts" if given.counts else None)
        reading, others = self.decide(
            "list",
            candidates.for_a_list(self.table),
            lambda each: wanted in (None, each.layout),
            lambda: (
                "These numbers can be one count for each category, or pairs of a count and the number of "
                "categories that have it, as SpadeR writes them. Set `layout` to 'counts' or 'frequencies'."
            ),
        )
        long = len(column.values) >= 20 or column.whole is None or wanted is not None
        self.offer_each("list", (each for points, each in others if points and (long or each.layout != "log")))
        return reading

    def _whole_rows(self) -> Reading:
        """Every cell is a count, or an item."""
        self.offer("Read it as a table", layout=None)
        everything = candidates.numbers(self.table.columns)
        return Reading(self.given.layout, labels=everything if self.given.layout == "log" else ())

    def _is_pair(self) -> bool:
        return self.given.sample is None and self.given.order is None and bool(self.table.countable)

    def _pair(self) -> Reading:
        table, given, options = self.table, self.given, self.options

        def allowed(reading: Reading) -> bool:
            if given.labels not in ((), reading.labels) or given.counts not in (
                (),
                reading.counts[: len(given.counts)],
            ):
                return False
            if options.layout or given.counts or given.labels or options.orientation:
                whole = reading.layout == "frequencies" or given.counts in ((), reading.counts)
                return reading.layout == given.layout and whole
            return True

        reading, others = self.decide(
            "pair",
            candidates.for_a_pair(table),
            allowed,
            None
            if options.layout or options.orientation
            else lambda: (
                "Two columns of numbers can be a frequency table (a count, and how many categories have it), "
                "numbered labels with their counts, or two samples. Choose one, or add a header such as "
                "'count,categories' or 'label,count'."
            ),
        )
        a, b = (column.whole or [] for column in table.columns)
        if self.choice.question:
            if table.grid.separator in (",", " ") and {len(cell) for cell in table.columns[1].values} == {3}:
                thousands = Offer(label="One number a line, with thousands", options={"separator": "none"})
                self.choice.question.readings.append(thousands)
            return reading
        if table.expects_histogram and reading.layout == "frequencies":
            return reading
        usual = list(candidates.for_a_pair(table))[:3]
        histogram = len(a) == len(b) and has_histogram_shape(a, b)
        likely = [usual[0]] * histogram + [usual[1]] * (len(set(a)) == len(a)) + [usual[2]] * (not table.grid.from_uniq)
        self.offer_each("pair", (each for points, each in others if points or each in likely or options.given()))
        guessed = reading.layout == "frequencies" and not options.layout and score("pair", table, reading) < 10
        if guessed and (table.has_header or is_ranking(a, b)):
            message = (
                "The two columns were read as a frequency table: a count, and how many categories have it. If they "
                "are ranks with their counts, or two samples, read them another way."
            )
            self.choice.notes.append(Note(code="frequencies_guessed", message=message))
        return self._orientation(reading) if reading.is_matrix else reading

    def _counts(self) -> Reading:
        table, given, layout = self.table, self.given, self.options.layout
        self._refuse_side_by_side()
        readings = list(candidates.for_counts(table, self.taken - set(given.counts)))
        if given.counts and (layout != "frequencies" or len(given.counts) > 1):
            readings.append(Reading("frequencies" if layout == "frequencies" else "table", given.counts))
        layouts = {"long": ("table", "records")}.get(layout or "", (layout or "table",))

        def allowed(reading: Reading) -> bool:
            fits = reading.layout in layouts or not (layout or (reading.layout == "frequencies" and self.taken))
            return fits and given.counts in ((), reading.counts)

        def question() -> str:
            return (
                f"It is not clear what {table.listed(candidates.numbers(table.countable or table.numeric))} "
                "may hold: counts, or measurements of single items. Choose the `count_columns`, or count the rows."
            )

        reading, others = self.decide("counts", readings, allowed, question)
        unused = [c for c in table.countable if c.number not in self.taken and c.word not in COUNT_WORDS]
        if reading.layout == "records" and not layout and unused:
            if not are_measurements(table, unused):
                self.ask(question(), "counts", [reading, *(each for _, each in others)])
            elif not table.named(Word.QUANTITY):
                message = (
                    f"Each row was counted as one item, and {table.listed(candidates.numbers(unused))} taken for "
                    "measurements. If a column holds counts, choose it."
                )
                self.choice.notes.append(Note(code="rows_counted", message=message))
        if reading.layout == "frequencies":
            self.offer_each("counts", (each for _, each in others if each.is_matrix))
            return with_options(reading, table, self.options)
        reading = self._labels(reading)
        self.offer_each("counts", (each for _, each in others if self._is_worth_offering(each, reading)))
        if reading.is_matrix and (given.sample is None or not reading.labels):
            return self._orientation(reading)
        return self._sample(reading)

    def _is_worth_offering(self, other: Reading, reading: Reading) -> bool:
        repeats = bool(reading.labels) and self.table.repeats(reading.labels) > 0
        if len(other.counts) != 1:
            return repeats if other.layout == "records" else bool(self.given.counts) or not repeats
        column = self.table[other.counts[0]]
        likely = column in self.table.countable or not (reading.counts or repeats)
        return likely and column.whole is not None and (not reading.is_matrix or column.word in COUNT_WORDS[:2])

    def _refuse_side_by_side(self) -> None:
        """Lists that stand side by side have labels of their own, so their rows do not line up."""
        table, counts = self.table, candidates.numbers(self.table.outer)
        lists = [column for column in table.texts if column.number + 1 in counts and column.name]
        alike = [column.number for column in lists if column.plain == lists[0].plain]
        if len(alike) > 1 and not self.taken:
            self.ask(
                f"There are several lists side by side, with labels in columns {alike[0] + 1} and {alike[1] + 1}. "
                "Read one with `label_columns` and `count_columns`, or stack them as sample, label and count.",
                "labels",
                [Reading("table", (column + 1,), (column,)) for column in alike],
            )

    def _labels(self, reading: Reading) -> Reading:
        table, given = self.table, self.given
        readings = list(candidates.for_labels(table, reading, self.taken - set(given.labels)))
        if given.labels or (reading.is_matrix and given.sample is not None and len(readings) == 1):
            readings.append(replace(reading, labels=given.labels))
        asks = not reading.counts and not self.choice.question
        winner, others = self.decide(
            "labels",
            readings,
            lambda each: given.labels in ((), each.labels),
            None
            if reading.is_matrix or (reading.counts and not all(column.repeats for column in table.texts))
            else lambda: (
                "It is not clear which column names the categories: there are "
                f"{table.listed(candidates.numbers(table.columns))}. Choose one with `label_columns`."
            ),
        )
        if (
            len(reading.counts) == 1
            and winner.labels
            and not given.labels
            and len(table.texts) > 3
            and table[winner.labels[-1]].blanks > 0.4
        ):
            self.ask(
                f"{table.listed(winner.labels[-1:])} seems to name the categories, but is empty in many rows. Choose "
                "the `label_columns`.",
                "labels",
                [winner, *(each for _, each in others if len(each.labels) == 1 and not table[each.labels[0]].blanks)],
            )
        if asks and self.choice.question and table.grid.origin == "text":
            self.choice.question.readings.append(Offer(label="Each whole line is one item", options={"layout": "log"}))
        if not reading.is_matrix:
            self.offer_each("labels", (each for points, each in others if each.labels and (points > 1 or given.labels)))
        elif winner.labels and table[winner.labels[0]].kind is Kind.NUMBER and not table.has_header:
            self.offer("The first column holds counts too", roles=[f"{winner.labels[0] + 1}=count"])
        elif not winner.labels and not table[winner.counts[0]].repeats and len(table.rows) > 1:
            self.offer("The first column holds labels", label_columns=[table.key(winner.counts[0])], count_columns=[])
        return winner

    def _sample(self, reading: Reading) -> Reading:
        table, given, options = self.table, self.given, self.options
        readings = list(candidates.for_sample(table, reading, self.taken - {given.sample}))
        if given.sample is not None:
            readings.append(replace(reading, sample=given.sample))
        elif options.incidence and not options.units:
            dated = [replace(reading, sample=column.number) for column in table.dates if column.number != given.order]
            readings = readings[:1] + dated + readings[1:]
        as_units = options.incidence and not options.units and any(each.sample is not None for each in readings)
        needed = options.layout == "long" or as_units

        def allowed(each: Reading) -> bool:
            if given.sample is not None:
                return each.sample == given.sample
            if options.orientation and each.samples_in_rows != (options.orientation == "samples_in_rows"):
                return False
            if needed:
                return each.sample is not None
            return each.sample is None or not (given.labels or options.layout == "table")

        winner, others = self.decide("sample", readings, allowed)
        self.offer_each("sample", (each for _, each in others if each.labels and not each.samples_in_rows))
        if winner.samples_in_rows:
            self.offer_each("orientation", [reading])
        return winner

    def _orientation(self, reading: Reading) -> Reading:
        table, wanted = self.table, self.options.orientation
        if self.given.sample is not None:
            return replace(reading, labels=(self.given.sample,), samples_in_rows=True)
        reading = replace(reading, taxonomy=candidates.taxonomy_columns(table, reading))
        winner, [(points, other)] = self.decide(
            "orientation",
            [reading, replace(reading, samples_in_rows=True)],
            lambda each: not wanted or each.samples_in_rows == (wanted == "samples_in_rows"),
            lambda: (
                f"The table has {'' if table.grid.is_short else 'over '}{len(table.rows):,} rows and "
                f"{len(reading.counts):,} columns of counts, and its names do not tell which are the samples. "
                "Set `orientation`, or call the first column 'sample' or 'species'."
            ),
        )
        if len(table.rows) > 1 or other.samples_in_rows or wanted:
            self.offer_each("orientation", [other])
        if not wanted and table.has_header and score("orientation", table, winner) - points < 1.5 * CLEAR:
            message = (
                "The table does not say where its samples are. They were taken to be its "
                f"{'rows' if winner.samples_in_rows else 'columns'}. If that is wrong, read it the other way."
            )
            self.choice.notes.append(Note(code="orientation_guessed", message=message))
        return winner

    def completed(self, reading: Reading) -> Reading:
        """With the columns of dates, taxonomy and metadata, which follow from the others."""
        table = self.table
        if reading.layout not in ("table", "records"):
            return reading
        if self.given.order is not None or not (reading.is_matrix or reading.samples_in_rows):
            used = (*reading.labels, *reading.counts, reading.sample)
            dates = [column.number for column in table.dates if column.number not in used and reading.labels]
            reading = replace(reading, order=next(iter(dates), None) if self.given.order is None else self.given.order)
        taxonomy = () if reading.samples_in_rows else candidates.taxonomy_columns(table, reading)
        reading = replace(reading, taxonomy=taxonomy)
        return replace(reading, metadata=candidates.metadata_columns(table, reading))


_LISTS = {
    "counts": "Each number is one category's count",
    "frequencies": "Pairs of a count and its number of categories",
    "log": "Each line is one item, named by its text",
}


def _label(step: Step, reading: Reading, table: Table) -> str:
    if reading.layout == "frequencies":
        times, many = (quote(table[column].title) for column in reading.counts[:2])
        return f"A frequency table: counts in {times}, categories in {many}"
    if step == "pair":
        side = "Labels, then their counts" if reading.labels < reading.counts else "Counts, then their labels"
        return side if reading.labels else "Two samples, one in each column"
    if step == "labels":
        return f"Count by {table.listed(reading.labels)}"
    if step == "sample":
        each = reading.sample is not None and f"One sample for each {table.listed([reading.sample])}"
        return each or "Read all rows as one sample"
    return f"Take the counts from {table.listed(reading.counts)}" if reading.counts else "Count each row as one item"


def _settle_spelling(choice: Choice, table: Table, options: ReadOptions) -> None:
    """Add to the reading where the rows start, and how numbers, marks and dates are written."""
    reading, grid = choice.reading, table.grid
    by_rows = reading.sample is not None or (reading.order is not None and not reading.is_matrix)
    counts = [table[column] for column in reading.counts[:50]] or table.columns[:50] * (not reading.labels)
    cells = {cell for column in counts for cell in column.distinct}
    mark = {"point": ".", "comma": ",", None: None if grid.origin == "text" else "."}[options.decimal_mark]
    # Records of a survey, with an X where the birds were not counted.
    surveyed = by_rows and len(counts) == 1 and any(cell.lower() in PRESENT or cell == "?" for cell in cells)
    names = table[reading.sample].values if reading.sample is not None else []
    filled = [name for name in names if name]
    # In a long file, a label that comes again and again is added up as it comes.
    repeated = len(reading.counts) == 1 and not grid.is_short and len(table.rows) > 0 and not reading.samples_in_rows
    repeated = repeated and bool(reading.labels) and table.repeats(reading.labels) > 0.5
    choice.reading = reading = replace(
        reading,
        layout="long" if reading.layout == "table" and (by_rows or repeated) else reading.layout,
        separator=grid.separator,
        header_line=table.header_line,
        first_line=table.rows[0].line if table.rows else 1,
        decimal_mark=mark or decimal_mark(sorted(cells), grid.separator),
        marks="presence"
        if table.is_checklist or (surveyed and options.incidence)
        else "uncounted"
        if surveyed
        else None,
        # Merged cells and pivot tables name a sample only in its first row, so no name comes twice.
        fill_down=len(names) > len(filled) == len(set(filled)) and bool(names[0]),
        day_first=options.date_order == "day_first",
    )
    dated = reading.order is not None and table[reading.order].kind is not Kind.NUMBER
    if dated and reading.order is not None and not options.date_order:
        day_first, doubt = day_order(table, reading.order, reading.first_line)
        choice.reading = replace(reading, day_first=day_first)
        offers = [
            Offer(label=f"Dates put the {first} first", options={"date_order": f"{first}_first"})
            for first in ("day", "month")
        ]
        if doubt == "likely":
            choice.offers.append(offers[day_first])
        elif doubt == "open" and not choice.question:
            choice.question = InputError(
                f"Dates such as {quote(max(table[reading.order].distinct))} in {table.listed([reading.order])} can "
                "have the day or the month first, and the order of the rows depends on which. Set `date_order`.",
                offers,
            )
