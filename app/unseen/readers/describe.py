"""A reading as the user sees it: in words, as a preview of the table, and as an offer."""

import re
from typing import Any

from unseen.errors import Offer, Preview, PreviewColumn
from unseen.readers.account import Intake, quote, shorten
from unseen.readers.options import COLUMN_OPTIONS
from unseen.readers.profile import TableProfile
from unseen.readers.reading import Columns, Reading, as_options
from unseen.readers.vocabulary import Word, nouns
from unseen.rounding import counted

PREVIEW_ROWS = 6
_SAMPLES = r"(?:site|plot|station|trap|quadrat|transect|store|shop|subject|patient|night|day|visit|location)(?=s?\b)"
# Of a wider table, the first columns and the last are shown.
MAX_COLUMNS, LAST_COLUMNS = 150, 20
_SENTENCES = {
    "counts": "One count for each category.",
    "frequencies": "A frequency table in SpadeR's form: each count is followed by its number of categories.",
    "log": "A log: each line is one item, in order of arrival.",
    "baskets": "Each line is a basket, which lists its items.",
    "lists": "Each column lists the items of one sample.",
}
_PHRASES = {
    "counts": "each number is one category's count",
    "frequencies": "pairs of a count and its number of categories",
    "log": "each line is one item",
    "baskets": "each line is a list of items",
    "lists": "each column is a list of items, under its sample's name",
}


def preview(table: TableProfile, reading: Reading, options: dict[str, Any], editable: bool) -> Preview:
    """`options` give the reading. What the roles themselves say is taken out, so that a new role can change it."""
    roles, columns = reading.roles(len(table.names)), table.columns
    shown = columns if len(columns) <= MAX_COLUMNS else columns[: MAX_COLUMNS - LAST_COLUMNS] + columns[-LAST_COLUMNS:]
    options = dict.fromkeys(COLUMN_OPTIONS) | options
    if reading.has_roles and options["layout"]:
        options["layout"] = "table"
    if not reading.samples_in_rows or (reading.labels and reading.is_matrix):
        options["orientation"] = None
    return Preview(
        columns=[
            PreviewColumn(
                number=column.number + 1,
                name=shorten(column.name, 80),
                role=roles[column.number],
                cells=[shorten(cell, 80) for cell in column.values[:PREVIEW_ROWS]],
            )
            for column in shown
        ],
        width=len(columns),
        editable=editable and not table.is_run and reading.layout != "baskets",
        options=options,
    )


def describe(table: TableProfile, reading: Reading, intake: Intake) -> None:
    intake.describe(_sentence(table, reading))
    if reading.order is not None:
        intake.describe(f"Rows are ordered by {table.listed([reading.order])}.")
    if reading.fill_down:
        intake.describe("A row that names no sample belongs to the one above it.")
    if _sums_order_lines(table, reading):
        intake.note(
            "quantities_summed",
            f"{table.listed(reading.counts)} was summed, but the units on one order line are not separate draws. "
            "Intervals are then too narrow, and drift or differences may appear where there are none. To forecast new "
            "categories, count each row as one item.",
        )
    _left_out(table, reading, intake)
    _nouns(table, reading, intake)


def _left_out(table: TableProfile, reading: Reading, intake: Intake) -> None:
    if table.titles:
        first = quote(" ".join(filter(None, table.titles[0].cells)))
        intake.leave_out(f"{counted(len(table.titles), 'title or comment lines')} above the table, from {first}")
    if table.header_again:
        intake.leave_out("the header, where it comes again")
    if reading.layout == "log" and table.header_line:
        intake.leave_out(f"the header {table.listed(reading.labels)}")
    roles = reading.roles(len(table.names))
    unused = [column.number for column in table.columns if roles[column.number] == "ignored"]
    if unused and reading.layout != "baskets":
        intake.leave_out(f"the {'column' if len(unused) == 1 else 'columns'} {table.listed(unused)}")


def _nouns(table: TableProfile, reading: Reading, intake: Intake) -> None:
    account = intake.account
    if named := reading.labels[-1:] if reading.samples_in_rows else {reading.sample} - {None}:
        found = re.match(_SAMPLES, table[next(iter(named)) or 0].plain)
        account.samples_name = found and f"{found[0]}s"
    if reading.labels and not reading.samples_in_rows:
        count_name = table.names[reading.counts[0]] if len(reading.counts) == 1 else ""
        items, categories = nouns(table.names[reading.labels[-1]], count_name)
        # A format's own words come before those that a header suggests.
        intake.recognise(account.format, account.items_name or items, account.categories_name or categories)


def _sums_order_lines(table: TableProfile, reading: Reading) -> bool:
    """Whether the counts are quantities in records, and not each category's total."""
    if len(reading.counts) != 1 or not reading.labels or table[reading.counts[0]].word is not Word.QUANTITY:
        return False
    keys = [column for column in (*reading.labels, reading.sample) if column is not None]
    return table.has_orders or table.repeats(keys) > 0


def _sentence(table: TableProfile, reading: Reading) -> str:
    # The columns of JSON and of Python's mappings have no names that their owner would know.
    if reading.is_exact and table.names[-2:] == ["label", "count"]:
        each = "label" if reading.labels else "category"
        return f"One count for each {each}{'' if reading.sample is None else ' of each sample'}."
    labels, counts = table.listed(reading.labels), table.listed(reading.counts)
    named = f", named by {labels}" if reading.labels else ""
    sample = "" if reading.sample is None else table.listed([reading.sample])
    each = f" for each {sample}" if sample else ""
    if reading.layout in _SENTENCES and not reading.counts:
        return _SENTENCES[reading.layout]
    if reading.layout == "frequencies":
        times, many = table.listed(reading.counts[:1]), table.listed(reading.counts[1:])
        return f"A frequency table{each}: {times} holds counts, and {many} the number of categories with each."
    if reading.samples_in_rows:
        return f"Samples are in rows{named}, and categories in columns, from {table.listed(reading.counts[:1])} on."
    if reading.is_matrix:
        return f"Samples are in columns, and categories in rows{named}."
    if reading.layout == "table" or not reading.labels:
        return f"Each row is a category{named}, with its count in {counts}{each}."
    amount = f"has its count in {counts}" if reading.counts else "is one item"
    return f"Each row {amount}. Its category is named by {labels}{f' and its sample by {sample}' if sample else ''}."


def offers_of(table: TableProfile, readings: list[Reading], current: Reading | None = None) -> list[Offer]:
    """Each is named by how it differs from the current reading, or else from the others."""
    every = [_phrases(table, reading) for reading in readings]
    offers = []
    for reading, phrases in zip(readings, every, strict=True):
        others = [_phrases(table, current)] if current else every
        said = [phrase for phrase in phrases if any(phrase not in other for other in others)] or phrases
        label = ", and ".join(said[: 1 if current and reading.samples_in_rows != current.samples_in_rows else None])
        offers.append(Offer(label=label[0].upper() + label[1:], options=as_options(reading, table)))
    return offers


def _phrases(table: TableProfile, reading: Reading) -> list[str]:
    if reading.layout == "frequencies" and reading.counts:
        times, many = table.listed(reading.counts[:1]), table.listed(reading.counts[1:])
        return [f"a frequency table: counts in {times}, categories in {many}"]
    if not reading.has_roles:
        return [_PHRASES[reading.layout]]
    counts = f"take the counts from {_span(table, reading.counts)}" if reading.counts else "count each row as one item"
    if reading.samples_in_rows:
        return ["samples are in rows", counts]
    labels = f"count by {table.listed(reading.labels)}" if reading.labels else "each row is a category"
    if reading.is_matrix:
        return ["samples are in columns", labels, counts]
    sample = (
        "read all rows as one sample"
        if reading.sample is None
        else f"one sample for each {table.listed([reading.sample])}"
    )
    return [labels, counts, sample]


def _span(table: TableProfile, columns: Columns) -> str:
    if len(columns) <= 3:
        return table.listed(columns)
    return f"{len(columns):,} columns, {quote(table[columns[0]].title)} to {quote(table[columns[-1]].title)}"
