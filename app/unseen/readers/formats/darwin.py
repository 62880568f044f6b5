"""Darwin Core: a table of occurrences, or an archive whose meta.xml says how its tables are written."""

import csv
import io
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import IO
from xml.etree.ElementTree import Element, ParseError, fromstring

from unseen.errors import InputError, Offer, Question
from unseen.readers.account import Intake, listing, quote
from unseen.readers.cells import MISSING, Kind, spell
from unseen.readers.choose import is_guess
from unseen.readers.grid import Grid
from unseen.readers.header import profile
from unseen.readers.profile import TableProfile
from unseen.readers.reading import Reading, Stated, completed
from unseen.readers.text import decoded
from unseen.readers.vocabulary import Word, plain

MAX_COLUMNS = 1000
_ABSENT = frozenset(["absent", "absence", "notdetected", "not detected", "not_detected"])
_AMOUNTS = ("individual count", "organism quantity")
Members = Mapping[str, Callable[[], IO[bytes]]]


@dataclass(frozen=True)
class _Table:
    """A core or an extension. Its first column is the id that links the two."""

    names: list[str]
    rows: Callable[[], Iterator[list[str]]]


def read_archive(description: bytes, members: Members, intake: Intake) -> Grid | Stated | None:
    """The occurrences, each with its event's columns. None if the archive does not describe them."""
    try:
        root = fromstring(description)
    except ParseError as error:
        raise InputError(f"The archive's meta.xml is damaged ({error}). Give its table of occurrences.") from None
    parts = {part.get("rowType", "").rpartition("/")[2]: part for part in reversed(root)}
    if "Occurrence" not in parts or parts["Occurrence"].find("{*}field") is None:
        return None
    table, core = _table(parts["Occurrence"], members, intake), root.find("{*}core")
    by_event = core is not None and core is parts.get("Event") and intake.options.metadata_sheet != "none"
    if by_event:
        table = _with_events(table, _table(parts["Event"], members, intake), intake)
        intake.describe("Each row has the columns of its event. Events with no occurrence are kept.")
        intake.offer("Do not join the events", metadata_sheet="none")
    intake.recognise("Darwin Core archive")
    grid = Grid.of_rows(table.rows, names=table.names)
    return read_occurrences(grid, intake, by_event) or grid


def _table(part: Element, members: Members, intake: Intake) -> _Table:
    """With the standard's defaults: commas, double quotes and no header."""
    paths = [(location.text or "").strip() for location in part.findall("{*}files/{*}location")]
    if lacking := [path for path in paths or ["(none)"] if path not in members]:
        raise InputError(f"The archive lacks the file {quote(lacking[0])} that its meta.xml names. Export it again.")
    link = part.find("{*}id") if part.find("{*}id") is not None else part.find("{*}coreid")
    fields = [("id", Element("id") if link is None else link)]
    fields += [(re.split("[/#:]", each.get("term", ""))[-1], each) for each in part.findall("{*}field")[:MAX_COLUMNS]]
    separator = part.get("fieldsTerminatedBy", ",").replace("\\t", "\t")
    quotes = part.get("fieldsEnclosedBy", '"')
    try:
        skipped = int(part.get("ignoreHeaderLines", 0))
        columns = [(int(each.get("index", MAX_COLUMNS)), each.get("default", "")) for _, each in fields]
        style = {"quotechar": quotes} if quotes else {"quoting": csv.QUOTE_NONE}
        dialect = csv.reader([], delimiter=separator, **style).dialect
    except (ValueError, TypeError):
        raise InputError("The archive's meta.xml has a separator or an index that cannot be read.") from None

    def rows() -> Iterator[list[str]]:
        for path in paths:
            lines = (line for block in decoded(members[path], intake).blocks() for line in io.StringIO(block))
            try:
                for number, cells in enumerate(csv.reader(lines, dialect)):
                    if number >= skipped and (size := len(cells)):
                        yield [(cells[at] if 0 <= at < size else "") or default for at, default in columns]
            except csv.Error as error:
                raise InputError(f"{quote(path)} is not written as meta.xml says ({error}). Export it again.") from None

    return _Table([name for name, _ in fields], rows)


def _with_events(occurrences: _Table, events: _Table, intake: Intake) -> _Table:
    """An event with no occurrence was effort too, unless it only holds other events."""
    known = {}
    for cells in events.rows():
        known[cells[0]] = cells
        intake.check_held(4 * len(known) * len(cells), "Counting four for each cell, the table of events has")
    key = events.names.index("eventID") if "eventID" in events.names else 0
    added = [at for at, name in enumerate(events.names) if at and name != "eventID"]
    own = [at for at, name in enumerate(occurrences.names) if at and name not in (*events.names, "eventID")]
    names = [occurrences.names[at] for at in own]
    nothing = ["0" if plain(name) in _AMOUNTS else "" for name in names]
    parent = events.names.index("parentEventID") if "parentEventID" in events.names else None
    parents = {cells[parent] for cells in known.values()} if parent else set()

    def rows() -> Iterator[list[str]]:
        unseen, blank = dict(known), [""] * len(events.names)
        for cells in occurrences.rows():
            unseen.pop(cells[0], None)
            event = known.get(cells[0], blank)
            yield [event[key] or cells[0], *(cells[at] for at in own), *(event[at] for at in added)]
        for event in unseen.values():
            if event[key] not in parents:
                yield [event[key], *nothing, *(event[at] for at in added)]

    return _Table(["eventID", *names, *(events.names[at] for at in added)], rows)


def _individuals(table: TableProfile, amounts: list[int | None]) -> tuple[int, ...]:
    """The last amount may be of cover or mass, as its own column of units says."""
    unit = table.called("organism quantity type")
    if unit is not None and not any(re.match("(?i)ind|abund|count|number|.*reads", v) for v in table[unit].distinct):
        amounts.pop()
    return tuple(c for c in amounts if c is not None and table[c].whole and table[c].blanks < 0.5)[:1]


def read_occurrences(grid: Grid, intake: Intake, by_event: bool = False) -> Stated | None:
    """A row is an occurrence, of as many individuals as it says if most rows say."""
    if not grid.has_columns("scientific name", "occurrence id|basis of record|gbif id|event id|occurrence status"):
        return None
    table = profile(grid, intake.options)
    if (label := table.called("scientific name")) is None:
        return None
    amounts = [table.called(name) for name in _AMOUNTS]
    others = [column for column in table.named(Word.COUNT, Word.NUMBER) if column.number not in amounts]
    if others and amounts == [None, None]:
        return None
    counts = _individuals(table, amounts)
    date, event = table.called("event date"), table.called("event id")
    repeats = event is not None and not table[event].blanks and table[event].repeats >= 0.2
    reading = Reading(
        "long" if counts else "records",
        counts,
        (label,),
        event if by_event or repeats else None,
        order=date if date is not None and table[date].kind is Kind.DATE else None,
        may_hold_totals=False,
    )
    intake.recognise("Darwin Core occurrences", "individuals" if counts else "records", "taxa")
    if counts:
        intake.offer("Count each row as one item", layout="records", label_columns=[table.key(label)])
        if is_guess(intake.options) and (lost := _never_counted(table, label, counts[0])):
            only = Offer(label="Leave out the rows with no count", options={"count_columns": [table.key(counts[0])]})
            raise Question(
                f"Some taxa were present but have no {table.listed(counts)}: {listing(lost, 3)}. Choose a reading.",
                [intake.account.readings.pop(), only],
            )
    if (species := table.called("species")) is not None:
        intake.offer("Count by 'species'", label_columns=[table.key(species)])
    return Stated(_without_absences(table, reading, intake), completed(table, reading))


def _never_counted(table: TableProfile, label: int, count: int) -> list[str]:
    """The taxa of the first rows that were present, and would vanish for want of a count."""
    status = table.called("occurrence status")
    states = [""] * len(table.rows) if status is None else table[status].values
    rows = zip(table[label].values, table[count].values, states, strict=True)
    present = [(name, amount) for name, amount, state in rows if name and state.lower() not in _ABSENT]
    return sorted({name for name, _ in present} - {name for name, amount in present if amount.lower() not in MISSING})


def _without_absences(table: TableProfile, reading: Reading, intake: Intake) -> TableProfile:
    """Among events an absence keeps its row, without its taxon, so that one where nothing was found is a sample."""
    status = next((column.number for column in table.columns if column.plain == "occurrence status"), None)
    if status is None:
        return table
    taxa = table.named(Word.TAXON, Word.RANK, Word.LINEAGE)
    blanked = {column.number: "" for column in taxa} | dict.fromkeys(reading.counts, "0")
    phrase = "the rows whose occurrenceStatus is an absence"

    def change(_: int, row: list[str]) -> list[str] | None:
        if len(row) <= status or spell(row[status]).lower() not in _ABSENT:
            return row
        if phrase not in intake.account.left_out:
            intake.leave_out(phrase)
        return None if reading.sample is None else [blanked.get(at, cell) for at, cell in enumerate(row)]

    return replace(table, grid=table.grid.changed(change))
