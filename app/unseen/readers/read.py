"""The one way in. Any input gives a count table and an account of it, or raises InputError."""

import os
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path, PurePath
from typing import Any

from unseen.data import CountTable
from unseen.errors import InputError, Offer
from unseen.limits import Limits
from unseen.readers import frames, metadata, select, values
from unseen.readers.account import Account, counted, quote
from unseen.readers.choose import Choice, choose
from unseen.readers.combine import several
from unseen.readers.decode import File, decode
from unseen.readers.describe import describe, preview
from unseen.readers.finish import finish, tidied
from unseen.readers.formats import darwin, estimates, kraken, mothur, picard, tables, typed
from unseen.readers.grid import Grid
from unseen.readers.inputs import Inputs, Source
from unseen.readers.intake import Intake, afresh
from unseen.readers.obey import holds, obeyed
from unseen.readers.options import UNSET, ReadOptions
from unseen.readers.profile import Stated, TableProfile, profile
from unseen.readers.tally import Tally
from unseen.readers.text import Text, sniffed, unframed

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
# These say what to do with something if it is there, so an input without it obeys them too.
_CONDITIONAL = {"keep_totals", "keep_unclassified", "date_order", "decimal_mark"}
_HISTOGRAM_OF_READS = re.compile(r"[._]hist(?:\.|$)|preseq", re.IGNORECASE)
_K_MERS = re.compile(r"k\d\d|\dmer|k-?mer|jellyfish", re.IGNORECASE)
Beside = dict[str, Grid | File]


def read(inputs: Inputs, options: ReadOptions, limits: Limits) -> tuple[CountTable, Account]:
    intake = Intake(options, limits)
    with _reading(intake):
        about = metadata.given_sheets(_as_source(inputs.metadata), intake)
        tally, beside = _tally(_as_source(inputs.data), intake)
        tally = metadata.with_metadata(tally, about, beside, intake)
        tally = metadata.with_taxonomy_of(tally, _as_source(inputs.taxonomy), intake)
        table = finish(tally, intake)
        if unheeded := [name for name in intake.options.given() if name not in intake.obeyed | _CONDITIONAL]:
            names = " and ".join(f"`{name}`" for name in unheeded)
            raise InputError(
                f"{names} cannot apply to this input ({intake.account.format}). "
                f"Leave {'it' if len(unheeded) == 1 else 'them'} unset.",
                [Offer(label="Read it without", options={name: UNSET[name] for name in unheeded})],
            )
    return table, intake.account


@contextmanager
def _reading(intake: Intake) -> Iterator[None]:
    try:
        with intake.files:
            yield
    except InputError as error:
        # Another sheet, rank or layout may well be readable.
        offers = [afresh(offer, intake.options) for offer in error.readings] + intake.account.readings
        error.readings = list({repr(offer.options): offer for offer in offers[::-1]}.values())
        error.readings.sort(key=offers.index)
        error.preview = error.preview or intake.account.preview
        raise


def _as_source(value: Any) -> Any:
    """A path or an open file as a source, and a list of them as a list of sources."""
    if isinstance(value, os.PathLike):
        return Source(Path(value), Path(value).name)
    if hasattr(value, "read") and not hasattr(value, "columns"):
        content, name = value.read(), getattr(value, "name", "")
        name = PurePath(name).name if isinstance(name, str) else ""
        return Source(content.encode(), name, "text") if isinstance(content, str) else Source(content, name)
    if (
        isinstance(value, list | tuple)
        and value
        and (isinstance(value[0], Source | os.PathLike) or hasattr(value[0], "read"))
    ):
        return [_as_source(each) for each in value] if len(value) > 1 else _as_source(value[0])
    return value


def _tally(data: Any, intake: Intake) -> tuple[Tally, Beside]:
    """The tally of the input, and the sheets or files that came with it."""
    if isinstance(data, list) and data and isinstance(data[0], Source):
        intake.account.filename = f"{data[0].filename} and {counted(len(data) - 1, 'other file')}"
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
    if tally.weights is not None and _HISTOGRAM_OF_READS.search(decoded.name):
        # Jellyfish parts its columns with a space, and preseq with a tab.
        k_mers = isinstance(found, Grid) and found.separator == " " and _K_MERS.search(decoded.name)
        intake.recognise(intake.account.format, *(("k-mers", "distinct k-mers") if k_mers else ("reads", "molecules")))
    return tally, decoded.beside


def _json(text: Text, name: str, intake: Intake) -> Any:
    """The document, in a list, if the text is JSON."""
    named = name.lower().endswith((".json", ".jsonl")) and text.start.lstrip()[:1] in ("{", "[")
    if not named and not values.STARTS_LIKE_JSON.match(text.start):
        return []
    content = bytearray()
    for block in text.blocks():
        content += block.encode()
        intake.check_size(len(content), loaded=True)
    intake.recognise("JSON")
    return [values.parse(content, intake.limits)]


def _from_text(text: Text, name: str, intake: Intake) -> values.Found:
    text = unframed(text, intake)
    if documents := _json(text, name, intake):
        return values.from_json(documents.pop(), intake)
    return next(filter(None, (detect(text, intake) for detect in TEXT_FORMATS)), None) or sniffed(text, intake)


def _from_found(found: values.Found, intake: Intake) -> Tally:
    options = intake.options
    # Whoever names the label columns wants the file read as a plain table.
    if isinstance(found, Grid) and found.head and not options.label_columns and options.layout != "log":
        found = next(filter(None, (detect(found, intake) for detect in TABLE_FORMATS)), found)
    if isinstance(found, Tally):
        return tidied(found, intake)
    table, stated = found if isinstance(found, Stated) else (profile(found, options), None)
    if stated and stated.is_exact and not holds(stated, options):
        table = profile(table.grid, options)
    table.known_samples = intake.known_samples
    table.expects_histogram = intake.is_one_of_several or bool(_HISTOGRAM_OF_READS.search(intake.account.filename))
    choice = choose(table, options, stated)
    reading = choice.reading
    intake.obeyed |= obeyed(table, reading, options)
    intake.account.preview = preview(table, reading, editable=stated is None or bool(table.grid.origin == "text"))
    for offer in choice.offers:
        intake.offer(offer.label, **offer.options)
    if choice.question:
        raise _with_sizes(choice, table, intake)
    intake.account.notes += choice.notes
    describe(table, reading, intake)
    intake.followed = Stated(table, reading)
    tally = select.load_kept(table, reading, intake)
    unasked = not (stated or options.layout or options.label_columns or options.roles)
    if unasked and reading.layout in ("log", "records") and tally.labels and tally.counts.sum() == tally.size:
        raise InputError(
            f"There are no counts, and nothing repeats in the {counted(tally.size, 'line')} from "
            f"{quote(tally.labels[0])} on. Give counts, or list each item as often as it was seen.",
            [Offer(label="Each line is one item, and every one is different", options={"layout": reading.layout})],
        )
    if reading.samples_in_rows and re.fullmatch("[ACGTN]{30,}", table.names[reading.counts[0]].upper()):
        intake.recognise("DADA2 sequence table", "reads", "ASVs")
    return tidied(tally, intake)


def _with_sizes(choice: Choice, table: TableProfile, intake: Intake) -> InputError:
    """The question, with what its likeliest answer would give, if the table is short."""
    assert choice.question
    trial = Intake(intake.options, intake.limits)
    trial.account.preview = intake.account.preview
    if table.grid.is_short:
        with suppress(InputError):
            finish(tidied(select.load_kept(table, choice.reading, trial), trial), trial)
    return choice.question
