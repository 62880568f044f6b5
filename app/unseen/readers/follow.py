"""From a table to its tally: propose a reading unless a format states one, load it, and check what came out."""

import re
from dataclasses import replace

from unseen.errors import Offer
from unseen.readers.cells import Kind
from unseen.readers.checks import check_choice, check_tally, with_day_order, with_shared_labels
from unseen.readers.choose import choose, holds, neighbours, settled
from unseen.readers.describe import describe, preview
from unseen.readers.edit import as_options, edited, obeyed, with_columns
from unseen.readers.header import profile
from unseen.readers.intake import Intake, afresh
from unseen.readers.offers import offers_of
from unseen.readers.options import COLUMN_OPTIONS, ReadOptions
from unseen.readers.profile import Stated, TableProfile, has_histogram_shape
from unseen.readers.reading import Reading
from unseen.readers.score import are_codes
from unseen.readers.select import load_kept
from unseen.readers.tally import Tally


def follow(table: TableProfile, stated: Reading | None, intake: Intake) -> Tally:
    options, account = intake.options, intake.account
    editable = stated is None or table.grid.origin == "text"
    if stated and not holds(stated, options):
        table, stated = profile(table.grid, options) if stated.is_exact else table, None
    table.known_samples = intake.known_samples
    table.expects_histogram = intake.is_one_of_several or intake.names_a_histogram
    readings, is_clear = ([_edit_stated(table, stated, intake)], True) if stated else choose(table, options)
    chosen = readings[0]
    reading = settled(table, chosen, options)
    intake.obeyed |= obeyed(table, reading, options)
    account.preview = preview(table, reading, as_options(chosen, table, bool(stated)), editable)
    if not stated:
        _offer_header(table, chosen, intake)
        check_choice(table, readings, is_clear, options)
        others = [] if intake.is_trial else offers_of(table, neighbours(table, chosen), chosen)
        account.readings[:0] = (afresh(offer, options) for offer in others)
    reading = with_day_order(table, reading, intake)
    describe(table, reading, intake)
    intake.followed = Stated(table, reading)
    tally = load_kept(table, reading, intake)
    check_tally(table, reading, tally, options, bool(stated))
    if reading.samples_in_rows and re.fullmatch("[ACGTN]{30,}", table.names[reading.counts[0]].upper()):
        intake.recognise("DADA2 sequence table", "reads", "ASVs")
    return tally if stated else with_shared_labels(reading, tally, intake)


def _edit_stated(table: TableProfile, stated: Reading, intake: Intake) -> Reading:
    """The options edit a format's reading, and so does each column that the format has offered."""
    unused = (column for column, role in enumerate(stated.roles(len(table.names))) if role == "ignored")
    reading = edited(stated := replace(stated, ignored=tuple(unused)), table, intake.options)
    for place, offer in enumerate(intake.account.readings):
        if reading.has_roles and (offer.options.get("label_columns") or offer.options.get("count_columns")):
            columns = ReadOptions.model_validate({k: v for k, v in offer.options.items() if k in COLUMN_OPTIONS})
            options = as_options(with_columns(reading, table, columns), table, is_stated=True)
            intake.account.readings[place] = afresh(Offer(label=offer.label, options=options), intake.options)
    if reading != stated and not stated.is_exact:
        intake.offer("Read the columns as the format has them", layout=None)
    if stated.is_exact and not intake.options.layout:
        _note_other_structure(table, reading, intake)
    return reading


def _note_other_structure(table: TableProfile, reading: Reading, intake: Intake) -> None:
    """A list or a mapping holds counts by definition, but its values may look like something else."""
    labels = table.all[0].whole if (reading.layout, reading.labels) == ("table", (0,)) else None
    if reading.layout == "counts" and are_codes(table.all[0]):
        like, label, layout = "codes, one for each item", "Each value is one item", "log"
    elif labels and min(labels) == 1 and has_histogram_shape(labels, table.all[-1].whole or labels):
        like, label, layout = "a frequency table", "Each label is a count", "frequencies"
    else:
        return
    intake.offer(label, layout=layout)
    message = f"The values were read as one count for each category, but look like {like}. If so, set `layout`."
    intake.note("counts_assumed", message)


def _offer_header(table: TableProfile, reading: Reading, intake: Intake) -> None:
    """Such as 'Beetle, 1, 2, 3', which may name the samples, or a log's first item, which may be no header."""
    may_be_one = bool(reading.counts) and table.columns[0].kind is Kind.TEXT
    if intake.options.header is not None or (reading.layout == "log" if table.has_header else may_be_one):
        # Columns go by their numbers, since their names come and go with the header.
        kept = as_options(reading, table) if reading.has_roles else {}
        intake.offer(
            f"The first row is {'data' if table.has_header else 'a header'}", **kept, header=not table.has_header
        )
