"""Readings as offers. Those that answer a question are tried first, so each works and says what it would give."""

from collections.abc import Callable, Iterator
from itertools import islice

from unseen.errors import InputError, Offer, Preview
from unseen.readers.account import quote
from unseen.readers.edit import as_options
from unseen.readers.intake import Enough, afresh
from unseen.readers.options import UNSET, ReadOptions
from unseen.readers.profile import TableProfile
from unseen.readers.reading import Columns, Reading

MAX_TRIED = 10
# An answer may lead to a second question, whose first answers then go with it.
MAX_FOLLOWED = 2
_PLAIN = {
    "counts": "each number is one category's count",
    "frequencies": "pairs of a count and its number of categories",
    "log": "each line is one item",
    "baskets": "each line is a list of items",
    "lists": "each column is a list of items, under its sample's name",
}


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
        return [_PLAIN[reading.layout]]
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


Attempt = Callable[[ReadOptions], Preview | None]
Tried = tuple[Offer, Preview | None]


def try_answers(error: InputError, others: list[Offer], options: ReadOptions, attempt: Attempt) -> None:
    """Leaves the error with the answers that work, and then the `others` on offer that do."""
    answers = [afresh(offer, options) for offer in error.readings]
    offers = list({repr(offer.options): offer for offer in answers + others}.values())
    failures: list[InputError] = []
    tried = [
        each
        for offer in offers[:MAX_TRIED]
        for each in _tried(offer, options, attempt, offer in answers, failures if offer is offers[0] else [])
    ]
    tried = [each for each in tried if len(answers) == 1 or not _is_nonsense(each[0])] or tried
    error.readings = [offer for offer, _ in tried] + [each for each in offers[MAX_TRIED:] if "sheet" in each.options]
    if error.is_question:
        _show_first(error, tried, failures)


def _show_first(question: InputError, tried: list[Tried], failures: list[InputError]) -> None:
    """A question shows the preview of its likeliest answer, or else says why that one fails."""
    if failures:
        question.reword(f"{question.detail} The likeliest reading fails. " * bool(tried) + failures[0].detail)
        question.needs = failures[0].needs
    elif tried and "sheet" not in tried[0][0].options:
        question.preview = tried[0][1] or question.preview


def _tried(
    offer: Offer, options: ReadOptions, attempt: Attempt, follow: bool, failures: list[InputError]
) -> Iterator[Tried]:
    values = {name: UNSET[name] if value is None else value for name, value in offer.options.items()}
    changed = options.model_copy(update=values)
    try:
        preview = attempt(changed)
    except Enough:
        yield offer, None
    except InputError as error:
        if follow:
            failures += [error] * (not error.is_question)
            answers = error.readings[: MAX_FOLLOWED + 1 if error.is_question else 1]
            pairs = (_with_answer(offer, afresh(answer, changed)) for answer in answers)
            tried = (each for pair in pairs for each in _tried(pair, options, attempt, False, []))
            yield from islice((each for each in tried if not _is_nonsense(each[0])), MAX_FOLLOWED)
        if (error.needs and not error.readings) or (error.is_question and not follow and ";" not in offer.label):
            yield offer, None
    else:
        if preview:
            preview.options = offer.options | preview.options
            offer = offer.model_copy(update=preview.model_dump(include={"samples", "items", "categories"}))
        yield offer, preview


def _with_answer(offer: Offer, answer: Offer) -> Offer:
    label = f"{offer.label}; {answer.label[0].lower()}{answer.label[1:]}"
    return Offer(label=label, options=offer.options | answer.options)


def _is_nonsense(offer: Offer) -> bool:
    """Columns that give one category, or a new one for every item."""
    return "roles" in offer.options and offer.categories is not None and offer.categories in (1, offer.items)
