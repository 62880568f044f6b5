"""Chooses a table's reading, a step at a time: what holds counts, what names a row, and where the samples are.

At each step the options filter the candidates and the rules score them. A clear winner is taken, a near tie is asked
about, and the runners-up are offered.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from typing import Any

from unseen.errors import InputError, Offer
from unseen.readers import candidates, doubts
from unseen.readers.account import quote
from unseen.readers.candidates import numbers
from unseen.readers.cells import PRESENT, Kind, decimal_mark
from unseen.readers.dates import day_order
from unseen.readers.obey import holds, with_options, with_roles
from unseen.readers.options import COLUMN_OPTIONS, UNSET, ReadOptions
from unseen.readers.profile import TableProfile, has_histogram_shape, is_ranking
from unseen.readers.questions import as_offer, question
from unseen.readers.reading import Reading
from unseen.readers.rules import Step, score
from unseen.readers.rules.counts import are_measurements, lists_items
from unseen.readers.rules.lists import headed_as_frequencies, large_numbers_that_repeat
from unseen.readers.vocabulary import COUNT_WORDS, Word
from unseen.results import Note

CLEAR = 1.0
MAX_OFFERED = 4
# Each reading that lost, with its score, best first.
Others = list[tuple[float, Reading]]


@dataclass
class Choice:
    reading: Reading
    offers: list[Offer] = field(default_factory=list)
    notes: list[Note] = field(default_factory=list)
    # Set where the reading is only the likeliest of several.
    question: InputError | None = None


def choose(table: TableProfile, options: ReadOptions, stated: Reading | None = None) -> Choice:
    """`stated` is the reading of a named format, or of values with a structure. Only options override it."""
    if stated and holds(stated, options):
        choice = Choice(with_options(stated, table, options))
        if stated.is_exact and not options.layout:
            _doubt_structure(choice, table)
    else:
        choice = _Chooser(table, options).choose()
    if options.roles:
        choice.reading, choice.question = with_roles(choice.reading, table, options.roles), None
    if chosen := {name: UNSET[name] for name in options.given() if name in COLUMN_OPTIONS}:
        choice.offers.append(Offer(label="Work out the layout afresh", options=chosen))
    choice.reading = _with_numbers(_with_rows(choice.reading, table), table, options)
    _settle_dates(choice, table, options)
    return choice


def _doubt_structure(choice: Choice, table: TableProfile) -> None:
    """A list or a mapping holds counts by definition, but its values may look like something else."""
    layout, first, last = choice.reading.layout, table.all[0], table.all[-1]
    if layout == "counts" and large_numbers_that_repeat(table, Reading("log")):
        like, offer = "codes, one for each item", Offer(label="Each value is one item", options={"layout": "log"})
    elif choice.reading.labels == (0,) and layout == "table" and _is_histogram(first.whole, last.whole):
        like, offer = "a frequency table", Offer(label="Each label is a count", options={"layout": "frequencies"})
    else:
        return
    choice.offers.append(offer)
    message = f"The values were read as one count for each category, but look like {like}. If so, set `layout`."
    choice.notes.append(Note(code="counts_assumed", message=message))


def _is_histogram(counts: list[int] | None, categories: list[int] | None) -> bool:
    return bool(counts and categories and min(counts) == 1 and has_histogram_shape(counts, categories))


class _Chooser:
    def __init__(self, table: TableProfile, options: ReadOptions) -> None:
        self.table, self.options = table, options
        # The columns that the options name.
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
        by_rows = layout in ("records", "long") or self.given.sample is not None or self.given.order is not None
        if len(table.columns) == 1:
            reading = self._list()
        elif layout in ("counts", "log", "baskets"):
            # Every cell is a count or an item, or every row is.
            reading = Reading(
                self.given.layout, labels=(self.given.labels or numbers(table.columns)) * (layout == "log")
            )
        elif len(table.columns) == 2 == len(table.numeric) and table.countable and not by_rows:
            reading = self._pair()
        else:
            reading = self._completed(self._counts())
            self._ask_about_unknown_names(reading)
        self.choice.reading = reading
        if self.choice.question:
            self.choice.offers.clear()
        if table.may_have_header or self.options.header is not None:
            header = not self.options.header
            self._offer(f"The first row is {'a header' if header else 'data'}", header=header)
        elif reading.layout == "log" and table.header_line:
            self._offer("The first line is an item", header=False)
        return self.choice

    def _decide(
        self, step: Step, readings: Iterable[Reading], allowed: Callable[[Reading], bool], asks: bool = True
    ) -> tuple[Reading, Others]:
        """The best that the options allow, and the others."""
        scored = [(score(step, self.table, reading), reading) for reading in dict.fromkeys(readings)]
        scored.sort(key=lambda each: -each[0])
        if not (open_to := [each for each in scored if allowed(each[1])]):
            names = " and ".join(f"`{name}`" for name in self.options.given() if name in COLUMN_OPTIONS)
            raise InputError(
                f"The table, with the columns {self.table.listed(numbers(self.table.columns))}, cannot be read as "
                f"{names} would have it. Name its columns in `label_columns` and `count_columns`, or choose another "
                "`layout`."
            )
        best, winner = open_to[0]
        if asks and len(close := [reading for points, reading in open_to if best - points < CLEAR]) > 1:
            self._ask(step, [reading for _, reading in open_to[:3]] if step == "pair" else close)
        return winner, [each for each in scored if each[1] is not winner]

    def _ask(self, step: Step, readings: list[Reading], words: str = "") -> None:
        """Only the first doubt is asked about."""
        if self.choice.question:
            return
        table = self.table
        offers = list(filter(None, (as_offer(step, reading, table) for reading in readings[: 2 * MAX_OFFERED])))
        if step == "labels" and not readings[0].counts and table.grid.origin == "text":
            offers.append(Offer(label="Each whole line is one item", options={"layout": "log"}))
        if step == "pair" and table.grid.separator in (",", " ") and set(map(len, table.columns[1].values)) == {3}:
            offers.append(Offer(label="One number a line, with thousands", options={"separator": "none"}))
        self.choice.question = InputError(words or question(step, table), offers)

    def _ask_about_unknown_names(self, reading: Reading) -> None:
        if self.taken or self.options.layout or self.options.roles:
            return
        if offers := doubts.answers(self.table, reading, is_asked=bool(self.choice.question)):
            self.choice.question = InputError(
                "The names of the columns do not tell which hold counts and which name the categories: there are "
                f"{self.table.listed(numbers(self.table.columns))}. Choose a reading, or set `label_columns` and "
                "`count_columns`.",
                offers,
            )

    def _offer(self, label: str, **options: Any) -> None:
        self.choice.offers.append(Offer(label=label, options=options))

    def _offer_each(self, step: Step, readings: Iterable[Reading]) -> None:
        self.choice.offers += filter(None, (as_offer(step, each, self.table) for each in list(readings)[:MAX_OFFERED]))

    def _note(self, code: str, message: str) -> None:
        self.choice.notes.append(Note(code=code, message=message))

    def _list(self) -> Reading:
        given, column = self.given, self.table.columns[0]
        wanted = {"records": "log", "table": "counts"}.get(self.options.layout or "", self.options.layout)
        wanted = wanted or ("log" if given.labels else "counts" if given.counts else None)
        reading, others = self._decide("list", candidates.for_a_list(self.table), lambda r: wanted in (None, r.layout))
        long = len(column.values) >= 20 or column.whole is None
        self._offer_each("list", (each for points, each in others if points and (long or each.layout != "log")))
        return reading

    def _pair(self) -> Reading:
        given, options = self.given, self.options
        chosen = bool(options.layout or options.orientation)

        def allowed(reading: Reading) -> bool:
            # A frequency table may be given by its column of counts alone.
            counts = reading.counts[: len(given.counts)] if reading.layout == "frequencies" else reading.counts
            fits = reading.layout == given.layout and given.labels in ((), reading.labels)
            return not (chosen or self.taken) or (fits and given.counts in ((), counts))

        reading, others = self._decide("pair", candidates.for_a_pair(self.table), allowed, asks=not chosen)
        announced = self.table.expects_histogram or headed_as_frequencies(self.table, reading)
        if not (announced and reading.layout == "frequencies"):
            self._offer_other_pairs(reading, others)
        return self._orientation(reading) if reading.is_matrix else reading

    def _offer_other_pairs(self, reading: Reading, others: Others) -> None:
        table = self.table
        a, b = (column.whole or [] for column in table.columns)
        plausible = (len(a) == len(b) and has_histogram_shape(a, b), len(set(a)) == len(a), not table.grid.from_uniq)
        likely = [each for each, holds in zip(candidates.for_a_pair(table), plausible, strict=False) if holds]
        self._offer_each("pair", (each for points, each in others if points or each in likely))
        guessed = reading.layout == "frequencies" and not self.options.layout and score("pair", table, reading) < 10
        if guessed and (table.has_header or is_ranking(a, b)):
            self._note(
                "frequencies_guessed",
                "The two columns were read as a frequency table: a count, and how many categories have it. If they "
                "are ranks with their counts, or two samples, read them another way.",
            )

    def _counts(self) -> Reading:
        table, given, layout = self.table, self.given, self.options.layout
        self._ask_about_lists_side_by_side()
        readings = list(candidates.for_counts(table, self.taken - set(given.counts)))
        if len(given.counts) > (layout == "frequencies"):
            readings.append(Reading("frequencies" if layout == "frequencies" else "table", given.counts))
        unstated = ("table", "records") if self.taken else ("table", "records", "frequencies")
        layouts = ("table", "records") if layout == "long" else (layout,) if layout else unstated
        reading, others = self._decide(
            "counts", readings, lambda r: r.layout in layouts and given.counts in ((), r.counts)
        )
        if reading.layout == "frequencies":
            self._offer_each("counts", (each for _, each in others if each.is_matrix))
            return with_options(reading, table, self.options)
        if reading.layout == "records" and not layout:
            self._explain_numbers(reading, others)
        # Where the rows of a matrix are samples, the column of samples is what names them.
        if reading.is_matrix and given.sample is not None and not (given.labels or lists_items(table)):
            return replace(reading, labels=(given.sample,), samples_in_rows=True)
        reading = self._labels(reading)
        self._offer_each("counts", (each for _, each in others if self._is_worth_offering(each, reading)))
        return self._orientation(reading) if reading.is_matrix and given.sample is None else self._sample(reading)

    def _explain_numbers(self, reading: Reading, others: Others) -> None:
        """Counting the rows is clear only if it explains every column of numbers."""
        table = self.table
        unused = [column for column in table.countable if column.word not in COUNT_WORDS]
        if unused and not are_measurements(table, unused):
            self._ask("counts", [reading, *(each for _, each in others)])
        elif unused and not table.named(Word.QUANTITY):
            self._note(
                "rows_counted",
                f"Each row was counted as one item, and {table.listed(numbers(unused))} taken for measurements. If a "
                "column holds counts, choose it.",
            )

    def _is_worth_offering(self, other: Reading, reading: Reading) -> bool:
        repeats = bool(reading.labels) and self.table.repeats(reading.labels) > 0
        if len(other.counts) != 1:
            return repeats == (other.layout == "records")
        column = self.table[other.counts[0]]
        likely = column in self.table.countable or not (reading.counts or repeats)
        return likely and column.whole is not None and (not reading.is_matrix or column.word in COUNT_WORDS[:2])

    def _ask_about_lists_side_by_side(self) -> None:
        """They have labels of their own, so their rows do not line up."""
        table, counts = self.table, numbers(self.table.outer)
        lists = [column for column in table.texts if column.number + 1 in counts and column.name]
        alike = [column.number for column in lists if column.plain == lists[0].plain]
        if len(alike) > 1 and not self.taken:
            self._ask(
                "labels",
                [Reading("table", (column + 1,), (column,)) for column in alike],
                f"There are several lists side by side, with labels in columns {alike[0] + 1} and {alike[1] + 1}. "
                "Read one with `label_columns` and `count_columns`, or stack them as sample, label and count.",
            )

    def _labels(self, reading: Reading) -> Reading:
        table, given = self.table, self.given.labels
        readings = [*candidates.for_labels(table, reading, self.taken), *[replace(reading, labels=given)] * bool(given)]
        # Where some column tells the rows apart, the counts are the same whichever names them.
        matters = not reading.counts or (not reading.is_matrix and all(column.repeats for column in table.texts))
        winner, others = self._decide("labels", readings, lambda each: given in ((), each.labels), asks=matters)
        if reading.is_matrix:
            self._offer_first_column(winner)
            return winner
        self._offer_each("labels", (each for points, each in others if each.labels and points > 1))
        if winner.labels and reading.counts and not given:
            self._ask_about_gaps(winner, others)
        return winner

    def _ask_about_gaps(self, winner: Reading, others: Others) -> None:
        table = self.table
        if len(table.texts) > 3 and table[winner.labels[-1]].blanks > 0.4:
            self._ask(
                "labels",
                [winner, *(each for _, each in others if len(each.labels) == 1 and not table[each.labels[0]].blanks)],
                f"{table.listed(winner.labels[-1:])} seems to name the categories, but is empty in many rows. Choose "
                "the `label_columns`.",
            )

    def _offer_first_column(self, reading: Reading) -> None:
        first = self.table[(reading.labels or reading.counts)[0]]
        unexplained = first.name and first.word is Word.UNKNOWN and not (first.is_index or first.has_codes)
        if reading.labels and first.kind is Kind.NUMBER and (unexplained or not self.table.has_header):
            self._offer("The first column holds counts too", roles=[f"{first.number + 1}=count"])
        elif not reading.labels and not first.repeats and len(first.values) > 1:
            self._offer("The first column holds labels", label_columns=[self.table.key(first.number)], count_columns=[])

    def _sample(self, reading: Reading) -> Reading:
        table, given, options = self.table, self.given, self.options
        readings = list(candidates.for_sample(table, reading, self.taken))
        as_units = bool(options.incidence and not options.units)
        if given.sample is not None:
            readings.append(replace(reading, sample=given.sample))
        elif as_units:
            readings[1:1] = (replace(reading, sample=date.number) for date in table.dates if date.number != given.order)
        needed = options.layout == "long" or (as_units and any(each.sample is not None for each in readings))

        def allowed(each: Reading) -> bool:
            if given.sample is not None:
                return each.sample == given.sample
            if options.orientation and each.samples_in_rows != (options.orientation == "samples_in_rows"):
                return False
            if needed:
                return each.sample is not None
            return each.sample is None or not (given.labels or options.layout == "table")

        winner, others = self._decide("sample", readings, allowed, asks=False)
        self._offer_each("sample", (each for _, each in others if each.labels and not each.samples_in_rows))
        self._offer_each("orientation", [reading] * winner.samples_in_rows)
        return winner

    def _orientation(self, reading: Reading) -> Reading:
        table, wanted = self.table, self.options.orientation
        reading = replace(reading, taxonomy=candidates.taxonomy_columns(table, reading))
        winner, [(points, other)] = self._decide(
            "orientation",
            [reading, replace(reading, samples_in_rows=True)],
            lambda each: not wanted or each.samples_in_rows == (wanted == "samples_in_rows"),
        )
        if len(table.rows) > 1 or other.samples_in_rows:
            self._offer_each("orientation", [other])
        if not wanted and table.has_header and score("orientation", table, winner) - points < 1.5 * CLEAR:
            self._note(
                "orientation_guessed",
                "The table does not say where its samples are. They were taken to be its "
                f"{'rows' if winner.samples_in_rows else 'columns'}. If that is wrong, read it the other way.",
            )
        return winner

    def _completed(self, reading: Reading) -> Reading:
        """With the columns of dates, taxonomy and metadata, which follow from the others."""
        table = self.table
        if reading.layout == "frequencies":
            return reading
        in_time = reading.labels and not reading.is_matrix and not reading.samples_in_rows
        dates = [
            date for date in numbers(table.dates) if date not in (*reading.labels, *reading.counts, reading.sample)
        ]
        order = dates[0] if dates and in_time and self.given.order is None else self.given.order
        taxonomy = () if reading.samples_in_rows else candidates.taxonomy_columns(table, reading)
        reading = replace(reading, order=order, taxonomy=taxonomy)
        return replace(reading, metadata=candidates.metadata_columns(table, reading))


def _with_rows(reading: Reading, table: TableProfile) -> Reading:
    """With where the rows start, and whether a category comes in many of them."""
    one_count = len(reading.counts) == 1 and bool(reading.labels) and not reading.samples_in_rows
    # In a long file, a label that comes again and again is added up as it comes.
    repeated = one_count and not table.grid.is_short and table.repeats(reading.labels) > 0.5
    long = reading.sample is not None or (one_count and reading.order is not None) or repeated
    names = [] if reading.sample is None else table[reading.sample].values
    filled = list(filter(None, names))
    return replace(
        reading,
        layout="long" if reading.layout == "table" and long else reading.layout,
        separator=table.grid.separator,
        header_line=table.header_line,
        first_line=table.rows[0].line,
        # Merged cells and pivot tables name a sample only in its first row, so no name comes twice.
        fill_down=len(names) > len(filled) == len(set(filled)) and bool(names[0]),
    )


def _with_numbers(reading: Reading, table: TableProfile, options: ReadOptions) -> Reading:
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


def _settle_dates(choice: Choice, table: TableProfile, options: ReadOptions) -> None:
    column = choice.reading.order
    day_first, doubt = options.date_order == "day_first", "settled"
    if column is None or table[column].kind is Kind.NUMBER:
        return
    if not options.date_order:
        day_first, doubt = day_order(table, column, choice.reading.first_line)
    choice.reading = replace(choice.reading, day_first=day_first)
    offers = [
        Offer(label=f"Dates put the {first} first", options={"date_order": f"{first}_first"})
        for first in ("day", "month")
    ]
    if doubt == "likely":
        choice.offers.append(offers[day_first])
    elif doubt == "open" and not choice.question:
        choice.question = InputError(
            f"Dates such as {quote(max(table[column].distinct))} in {table.listed([column])} can have the day or the "
            "month first, and the order of the rows depends on which. Set `date_order`.",
            offers,
        )
