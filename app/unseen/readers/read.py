"""The one way in. Any input gives a count table and an account of it, or raises InputError."""

import re
from collections.abc import Callable, Iterator
from itertools import islice
from typing import Any

from unseen.data import CountTable
from unseen.errors import InputError, Offer, Preview
from unseen.limits import Limits
from unseen.readers import frames, metadata, values
from unseen.readers.account import Account, Enough, Intake, afresh
from unseen.readers.combine import several
from unseen.readers.decode import File, decode
from unseen.readers.finish import finish, tidied
from unseen.readers.follow import follow
from unseen.readers.formats import darwin, estimates, kraken, mothur, picard, tables, typed
from unseen.readers.grid import Grid
from unseen.readers.header import profile
from unseen.readers.inputs import Inputs, Source, as_source
from unseen.readers.options import UNSET, ReadOptions
from unseen.readers.reading import Stated
from unseen.readers.select import kept, without_rows
from unseen.readers.tally import Tally
from unseen.readers.text import Text, sniffed, unframed
from unseen.rounding import counted

TEXT_FORMATS = (typed.read_access_log, typed.read_typed, typed.read_baskets)
TABLE_FORMATS: tuple[Callable[[Grid, Intake], Stated | Tally | None], ...] = (
    mothur.read_shared,
    mothur.read_edited_shared,
    mothur.read_abundances,
    mothur.read_tax_summary,
    kraken.read_report,
    kraken.read_assignments,
    tables.read_bracken,
    tables.read_clades,
    tables.read_repertoire,
    tables.read_classic_table,
    darwin.read_occurrences,
    picard.read_duplicate_sets,
    picard.refuse_preseq_output,
    tables.refuse_metadata,
    estimates.read_estimates,
    tables.read_across,
)
# Every input obeys these, if only because they say what to do with something that it lacks.
_ALWAYS_OBEYED = {"kind", "incidence", "where", "pool_by", "metadata_sheet", "merge_spellings"}
_ALWAYS_OBEYED |= {"keep_totals", "keep_unclassified", "merge_labels", "date_order", "decimal_mark"}
_K_MERS = re.compile(r"k\d\d|\dmer|k-?mer|jellyfish", re.IGNORECASE)
MAX_TRIED = 10
# An answer may lead to a second question, whose first answers then go with it.
MAX_FOLLOWED = 2
Beside = dict[str, Grid | File]
Attempt = Callable[[ReadOptions], Preview | None]
Tried = tuple[Offer, Preview | None]


def read(inputs: Inputs, options: ReadOptions, limits: Limits) -> tuple[CountTable, Account]:
    inputs = Inputs(*map(as_source, (inputs.data, inputs.metadata, inputs.taxonomy)))

    def attempt(changed: ReadOptions) -> Preview | None:
        _read(inputs, trial := Intake(changed, limits, is_trial=True))
        return trial.account.preview

    intake = Intake(options, limits)
    try:
        return _read(inputs, intake), intake.account
    except InputError as error:
        error.preview = error.preview or intake.account.preview
        # Another sheet, rank or layout may well be readable.
        _try_answers(error, intake.account.readings, options, attempt)
        raise


def _read(inputs: Inputs, intake: Intake) -> CountTable:
    with intake.files:
        about = metadata.given_sheets(inputs.metadata, intake)
        tally, beside = _tally(inputs.data, intake)
        tally = metadata.with_metadata(tally, about, beside, intake)
        tally = kept(metadata.with_taxonomy_of(tally, inputs.taxonomy, intake), intake)
        metadata.note_unmatched(tally, intake)
        table = finish(tally, intake)
    if unheeded := [name for name in intake.options.given() if name not in intake.obeyed | _ALWAYS_OBEYED]:
        names = " and ".join(f"`{name}`" for name in unheeded)
        raise InputError(
            f"{names} cannot apply to this input ({intake.account.format}). "
            f"Leave {'it' if len(unheeded) == 1 else 'them'} unset.",
            [Offer(label="Read it without", options={name: UNSET[name] for name in unheeded})],
        )
    return table


def _tally(data: Any, intake: Intake) -> tuple[Tally, Beside]:
    """The tally of the input, and the sheets or files that came with it."""
    if isinstance(data, list) and data and isinstance(data[0], Source):
        intake.account.filename = f"{data[0].filename} and {counted(len(data) - 1, 'other files')}"
        return several([File.of(each, intake) for each in data], _tally, intake)
    if not isinstance(data, Source | File):
        return _from_found(frames.from_python(data, intake), intake), {}
    file = data if isinstance(data, File) else File.of(data, intake)
    intake.account.filename = file.name
    if isinstance(data, Source) and data.kind == "request":
        intake.recognise("JSON request")
        return _from_found(values.from_request(values.parse(file.whole(intake), intake.limits), intake), intake), {}
    decoded = decode(file, intake)
    content = decoded.content
    if isinstance(content, list):
        tally, described = several(content, _tally, intake, from_archive=True)
        return tally, decoded.beside | described
    found = _from_text(content, decoded.name, intake) if isinstance(content, Text) else content
    tally = _from_found(found, intake)
    if tally.weights is not None and intake.names_a_histogram and not intake.account.categories_name:
        # Jellyfish parts its columns with a space, and preseq with a tab.
        k_mers = isinstance(found, Grid) and found.separator == " " and _K_MERS.search(decoded.name)
        intake.recognise(intake.account.format, *(("k-mers", "distinct k-mers") if k_mers else ("reads", "molecules")))
    return tally, decoded.beside


def _from_text(text: Text, name: str, intake: Intake) -> values.Found:
    text = unframed(text, intake)
    is_named = name.lower().endswith((".json", ".jsonl")) and text.start.lstrip()[:1] in ("{", "[")
    if is_named or values.STARTS_LIKE_JSON.match(text.start):
        intake.recognise("JSON")
        return values.from_json(values.parse_text(text, intake), intake)
    return next(filter(None, (detect(text, intake) for detect in TEXT_FORMATS)), None) or sniffed(text, intake)


def _from_found(found: values.Found, intake: Intake) -> Tally:
    options = intake.options
    if isinstance(found, Grid):
        found = without_rows(found, intake)
    # Whoever names the label columns, or a layout with its roles, wants the file read as a plain table.
    is_plain = options.label_columns or options.layout == "log" or (options.layout and options.roles)
    if isinstance(found, Grid) and found.head and not is_plain:
        found = next(filter(None, (detect(found, intake) for detect in TABLE_FORMATS)), found)
    if not isinstance(found, Tally):
        table, stated = found if isinstance(found, Stated) else (profile(found, options), None)
        found = follow(table, stated, intake)
    return tidied(found, intake)


def _try_answers(error: InputError, others: list[Offer], options: ReadOptions, attempt: Attempt) -> None:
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
