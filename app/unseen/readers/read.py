"""The one way in. Any input gives a count table and an account of it, or raises InputError."""

import os
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from pathlib import Path, PurePath
from typing import Any

from unseen.data import CountTable
from unseen.errors import InputError, Offer
from unseen.limits import Limits
from unseen.readers import frames, metadata, values
from unseen.readers.account import Account, counted, listing, quote
from unseen.readers.choose import Choice, choose
from unseen.readers.combine import combined
from unseen.readers.decode import File, decode
from unseen.readers.describe import describe, preview
from unseen.readers.finish import finish, tidied
from unseen.readers.formats import estimates, kraken, mothur, tables, typed
from unseen.readers.grid import Grid
from unseen.readers.inputs import Inputs, Source
from unseen.readers.intake import Intake, afresh
from unseen.readers.load import load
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
    tables.read_occurrences,
    tables.read_duplicate_sets,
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
        about = None if inputs.metadata is None else _sheets(inputs.metadata, "metadata", intake)
        intake.known_samples = frozenset().union(*(sheet.keys() for sheet in about or []))
        tally, beside = _tally(_as_source(inputs.data), intake)
        if about:
            best = max(about, key=lambda sheet: sum(row is not None for row in sheet.match(tally.samples)[1]))
            tally = metadata.with_metadata(tally, best, intake)
        tally = _with_other_sheets(tally, beside, intake, join=about is None)
        if inputs.taxonomy is not None:
            tally = metadata.with_taxonomy_of(tally, _sheets(inputs.taxonomy, "taxonomy", intake)[0], intake)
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
        return _several(data, intake), {}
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
        return _several(content, intake), decoded.beside
    found = _from_text(content, decoded.name, intake) if isinstance(content, Text) else content
    tally = _from_found(found, intake)
    if tally.weights is not None and _HISTOGRAM_OF_READS.search(decoded.name):
        # Jellyfish parts its columns with a space, and preseq with a tab.
        k_mers = isinstance(found, Grid) and found.separator == " " and _K_MERS.search(decoded.name)
        intake.recognise(intake.account.format, *(("k-mers", "distinct k-mers") if k_mers else ("reads", "molecules")))
    return tally, decoded.beside


def _several(files: list[Source] | list[File], intake: Intake) -> Tally:
    """Each file is read on its own, with the same options."""
    intake.check_samples(len(files), as_units=True)
    paths = [PurePath(file.name if isinstance(file, File) else file.filename) for file in files]
    account, tallies, cells = intake.account, [], 0
    left_out: dict[str, list[str]] = {}
    stated_names = []
    for file, path in zip(files, paths, strict=True):
        own = replace(intake, account=Account(format="", description=""), files=ExitStack(), is_one_of_several=True)
        try:
            with _reading(own):
                tallies.append(_tally(file, own)[0])
        except InputError as error:
            error.detail = f"In {quote(path.name)}: {error.detail}"
            error.args = (error.detail,)
            raise
        last = tallies[-1]
        intake.check_held(cells := cells + last.counts.nnz + (last.timeline.step.size if last.timeline else 0))
        intake.label_bytes = own.label_bytes
        if len(tallies) == 1:
            intake.recognise(own.account.format, own.account.items_name, own.account.categories_name)
            intake.describe(f"{counted(len(files), 'file')}. In the first: {own.account.description}")
            account.preview, account.reading = own.account.preview, own.account.reading
            account.readings += [offer for offer in own.account.readings if "sheet" not in offer.options]
        stated_names.append(own.sample_name)
        for what in own.account.left_out:
            left_out.setdefault(what, []).append(path.name)
        account.notes += [note for note in own.account.notes if note.code not in {each.code for each in account.notes}]
    if len({tally.labels is None for tally in tallies}) > 1 and isinstance(files[0], File):
        raise InputError(f"The files of the archive are not of one kind: {listing(paths)}. Choose one as the `sheet`.")
    account.left_out += [f"{what}, in {listing(names, 3)}" for what, names in left_out.items()][:20]
    _note_other_layouts(paths, tallies, intake)
    if all(stated_names) and len(set(stated_names)) == len(paths):
        return replace(combined(paths, tallies, intake), samples=stated_names)
    return combined(paths, tallies, intake)


def _note_other_layouts(paths: list[PurePath], tallies: list[Tally], intake: Intake) -> None:
    """The account describes only the first file."""
    kinds = ["counts" if tally.weights is None else "a frequency table" for tally in tallies]
    if unlike := {path.name: kind for path, kind in zip(paths, kinds, strict=True) if kind != kinds[0]}:
        intake.note(
            "files_differ",
            f"The first file was read as {kinds[0]}, but {listing(unlike)} as {next(iter(unlike.values()))}. If they "
            "are of one kind, set `layout`.",
        )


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
    tally = load(table, reading, intake)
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
            finish(tidied(load(table, choice.reading, trial), trial), trial)
    return choice.question


def _sheets(value: Any, option: str, intake: Intake) -> list[metadata.Sheet]:
    """A second table. Of a workbook, each sheet that could be one."""
    own = Intake(ReadOptions(), intake.limits, files=intake.files)
    value = _as_source(Path(value) if isinstance(value, str) else value)
    others: Beside = {}
    try:
        if isinstance(value, Source | File):
            decoded = decode(value if isinstance(value, File) else File.of(value, own), own, for_counts=False)
            value, others = decoded.content, decoded.beside
            if isinstance(value, Text):
                value = next(iter(_json(value, decoded.name, own)), None) or sniffed(unframed(value, own), own)
        if frames.is_series(value):
            value = value.to_frame(value.name or ("group" if option == "metadata" else option))
        if isinstance(value, Mapping):
            value = metadata.grid_of_mapping(value, option)
        elif isinstance(value, list) and all(isinstance(row, dict) for row in value):
            value = values.from_json(value, own)
        if not isinstance(grid := value if isinstance(value, Grid) else frames.from_frame(value), Grid):
            raise InputError("It is not a table. Give a CSV or TSV file, a workbook, a frame, a series or a mapping.")
        sheets = [metadata.Sheet.of(grid, own)]
    except InputError as error:
        raise type(error)(f"The `{option}` cannot be read. {error.detail}") from None
    for other in others.values():
        with suppress(InputError):
            sheets += _sheets(other, option, intake)[:1]
    return sheets


def _with_other_sheets(tally: Tally, beside: Beside, intake: Intake, join: bool) -> Tally:
    """Joins the other sheets that describe the samples, and says which were left out."""
    unused = []
    for name, other in beside.items():
        sheet = None
        if join and len(tally.samples) > 1 and len(beside) <= 20:
            with suppress(InputError):
                sheet = _sheets(other, "metadata", intake)[0]
        if sheet and metadata.describes(sheet, tally):
            tally = metadata.with_metadata(tally, sheet, intake)
            intake.describe(f"{quote(name)} describes the samples.")
        else:
            unused.append(name)
    if unused:
        kind = "sheet" if intake.account.format == "Workbook" else "file"
        intake.leave_out(f"the {kind}{'s' * (len(unused) > 1)} {listing(unused)}")
    return tally
