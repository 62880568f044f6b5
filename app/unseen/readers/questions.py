"""The words of a choice: what is asked at each step, and each reading as an offer."""

from typing import Any

from unseen.errors import Offer
from unseen.readers.account import listing, quote
from unseen.readers.profile import TableProfile
from unseen.readers.reading import Reading
from unseen.readers.rules import Step

# An offer lists its columns by name, which is too long for a wider table.
MAX_LISTED_COLUMNS = 50
_QUESTIONS = {
    "list": "These numbers can be one count for each category, or pairs of a count and the number of categories that "
    "have it, as SpadeR writes them. Set `layout` to 'counts' or 'frequencies'.",
    "pair": "Two columns of numbers can be a frequency table (a count, and how many categories have it), numbered "
    "labels with their counts, or two samples. Choose one, or add a header such as 'count,categories' or "
    "'label,count'.",
    "counts": "It is not clear what {numbers} may hold: counts, or measurements of single items. Choose the "
    "`count_columns`, or count the rows.",
    "labels": "It is not clear which column names the categories: there are {columns}. Choose one with "
    "`label_columns`.",
    "orientation": "The names in the table do not tell whether its rows or its columns are the samples. Set "
    "`orientation`, or call the first column 'sample' or 'species'.",
}
_LISTS = {
    "counts": "Each number is one category's count",
    "frequencies": "Pairs of a count and its number of categories",
    "log": "Each line is one item, named by its text",
}


def question(step: Step, table: TableProfile) -> str:
    numbers, columns = (
        listing(each.title for each in some) for some in (table.countable or table.numeric, table.columns)
    )
    return _QUESTIONS[step].format(numbers=numbers, columns=columns)


def as_offer(step: Step, reading: Reading, table: TableProfile) -> Offer | None:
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


def as_whole_offer(reading: Reading, table: TableProfile) -> Offer:
    """An offer that leaves no further question on what holds the counts and what names a row."""
    counts = f"the counts in {table.listed(reading.counts)}" if reading.counts else "each row as one item"
    each = "" if reading.sample is None else f", for each {table.listed([reading.sample])}"
    options = {
        "layout": None if reading.counts else "records",
        "count_columns": list(map(table.key, reading.counts)),
        "label_columns": list(map(table.key, reading.labels)),
        "sample_column": None if reading.sample is None else table.key(reading.sample),
    }
    named = f" by {table.listed(reading.labels)}" if reading.labels else ""
    return Offer(label=f"Count{named}, with {counts}{each}", options=options)


def _label(step: Step, reading: Reading, table: TableProfile) -> str:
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
