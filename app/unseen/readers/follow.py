"""From a table to its tally: propose a reading unless a format states one, load it, and check what came out.

A few general doubts turn a reading into a question. None is raised about what an option has settled.
"""

import re
from collections import Counter
from dataclasses import replace
from itertools import groupby, pairwise

from unseen.errors import Offer, Question, answers
from unseen.readers.account import Intake, afresh, listing, quote
from unseen.readers.cells import BOTH_WAYS, MAX_REMEMBERED, ORDERS, Clock, Kind
from unseen.readers.choose import choose, holds, is_guess, neighbours, settled
from unseen.readers.describe import describe, offers_of, preview
from unseen.readers.header import profile
from unseen.readers.options import COLUMN_OPTIONS, ReadOptions
from unseen.readers.profile import REPEATING, ColumnProfile, TableProfile, has_histogram_shape
from unseen.readers.reading import Reading, Stated, as_options, edited, obeyed, with_columns
from unseen.readers.score import are_codes
from unseen.readers.select import load_kept
from unseen.readers.tally import Tally
from unseen.readers.vocabulary import CATEGORY_NAME, Word, mostly
from unseen.rounding import counted

_MERGING = {True: "Add up the categories that share a name", False: "Keep the categories that share a name apart"}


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
        _check_choice(table, readings, is_clear, options)
        others = [] if intake.is_trial else offers_of(table, neighbours(table, chosen), chosen)
        account.readings[:0] = (afresh(offer, options) for offer in others)
    reading = _with_day_order(table, reading, intake)
    describe(table, reading, intake)
    intake.followed = Stated(table, reading)
    tally = load_kept(table, reading, intake)
    _check_tally(table, reading, tally, options, bool(stated))
    if reading.samples_in_rows and re.fullmatch("[ACGTN]{30,}", table.names[reading.counts[0]].upper()):
        intake.recognise("DADA2 sequence table", "reads", "ASVs")
    return tally if stated else _with_shared_labels(reading, tally, intake)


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


def _check_choice(table: TableProfile, readings: list[Reading], is_clear: bool, options: ReadOptions) -> None:
    best, offers = readings[0], offers_of(table, readings)
    if is_guess(options) and not table.has_header and (fields := _unnamed_fields(table, best, options)):
        if fields == "words":
            offers.insert(0, Offer(label="Spaces part the fields", options={"separator": "space"}))
        raise Question(
            "There is no header to say what the fields of a line hold. Choose a reading, or give the columns their "
            "`roles`.",
            offers,
        )
    if (line := table.header_again) and is_guess(options):
        both = Offer(label="Read it all as one table", options=offers[0].options)
        first = Offer(label="Read only the first part", options={"skip_rows": [*options.skip_rows, f"{line}-"]})
        raise Question(
            f"The header comes again at {table.grid.place(line)}, so there may be two tables.", [both, first]
        )
    if is_guess(options) and (amounts := _amounts(table, best)):
        raise Question(
            f"Each category comes once in a group of rows, so {table.listed(amounts)} may be its amount, and the rows "
            "no items. Only counts can be analysed. Count the rows all the same, or give the `count_columns`.",
            offers,
        )
    if not is_clear:
        raise Question(_doubt(table, *readings[:2]), offers)


def _unnamed_fields(table: TableProfile, reading: Reading, options: ReadOptions) -> str | None:
    """Whether lines have three fields or more, in "columns" or as "words". A plain matrix needs no header."""
    if len(table.columns) > 2:
        first, rest = table.columns[0], table.columns[1:]
        named = first.kind is Kind.TEXT and not first.repeats
        plain = all(c.kind is Kind.NUMBER for c in rest) and (named or len(table.run) == len(table.columns))
        return None if reading.is_matrix and plain and (named or len(rest) > 4 or len(table.rows) < 10) else "columns"
    if (
        table.grid.separator not in ("", " ")
        or table.grid.from_uniq
        or table.grid.origin != "text"
        or options.separator
    ):
        return None
    words = [len(" ".join(cells).split()) for _, cells in table.rows]
    many = sum(number > 2 for number in words) > 0.8 * len(words) >= 8
    return "words" if many and (reading.layout == "log" or len(set(words)) == 1) else None


def _amounts(table: TableProfile, reading: Reading) -> list[int]:
    """The measurements of rows that would be counted, though they are laid out as a table of amounts is."""
    keys = [c.number for c in table.texts[:20] + table.named(Word.PERIOD, Word.SAMPLE) if c.repeats >= REPEATING]
    if reading.layout != "records" or len(table.rows) < 20 or len(keys) > 3 or table.repeats([*keys, *reading.labels]):
        return []
    return [column.number for column in table.numeric if column.fractions and not table.dates]


def _doubt(table: TableProfile, best: Reading, rival: Reading) -> str:
    if not (best.has_roles and rival.has_roles) or table.is_pair:
        return "The file can be read in more than one way, and nothing in it says which. Choose one, or set `layout`."
    if differing := sorted(set(best.counts) ^ set(rival.counts)):
        return (
            f"It is not clear whether there are counts in {table.listed(differing)}. Choose a reading, or set "
            "`count_columns`."
        )
    if best.samples_in_rows != rival.samples_in_rows:
        return "The table does not say whether its rows or its columns are the samples. Choose, or set `orientation`."
    return (
        f"It is not clear what names the categories: the columns are {listing(c.title for c in table.columns)}. "
        "Choose a reading, or set `label_columns`."
    )


def _check_tally(table: TableProfile, reading: Reading, tally: Tally, options: ReadOptions, is_stated: bool) -> None:
    items = reading.layout in ("log", "records") and not is_stated and not options.where
    if is_guess(options) and items and tally.labels and tally.counts.sum() == tally.size:
        offer = Offer(label="Each line is one item, and every one is different", options=as_options(reading, table))
        raise Question(
            f"There are no counts, and nothing repeats in the {counted(tally.size, 'lines')} from "
            f"{quote(tally.labels[0])} on. Give counts, or list each item as often as it was seen.",
            [offer],
        )
    turned = mostly(CATEGORY_NAME, tally.samples) and not mostly(CATEGORY_NAME, tally.labels or [])
    if is_guess(options) and reading.is_matrix and turned and not (options.orientation or reading.is_exact):
        sides = ["rows", "columns"][:: -1 if reading.samples_in_rows else 1]
        raise Question(
            f"The samples would be {listing(tally.samples, 2)}, which look like categories. Set `orientation`.",
            [Offer(label=f"Samples are in {side}", options={"orientation": f"samples_in_{side}"}) for side in sides],
        )


def _with_shared_labels(reading: Reading, tally: Tally, intake: Intake) -> Tally:
    """In a matrix, two categories of one name may be one, or be told apart by something that it does not show."""
    merge, labels = intake.options.merge_labels, tally.labels or []
    if not reading.is_matrix or max((uses := Counter(filter(None, labels))).values(), default=1) == 1:
        return tally
    if merge is None and is_guess(intake.options):
        shared = quote(uses.most_common(1)[0][0])
        raise Question(
            f"Several categories are called {shared}. Set `merge_labels`.", answers("merge_labels", _MERGING)
        )
    intake.offer(_MERGING[merge is False], merge_labels=merge is False)
    if merge is not False:
        return tally
    return replace(
        tally, labels=[f"{label} ({i})" if label and uses[label] > 1 else label for i, label in enumerate(labels, 1)]
    )


def _with_day_order(table: TableProfile, reading: Reading, intake: Intake) -> Reading:
    """01/02/2024 is asked about only where the order of the rows depends on it."""
    column, given = reading.order, intake.options.date_order
    if column is None or table[column].kind is Kind.NUMBER:
        return reading
    if given or not any(map(BOTH_WAYS.match, table[column].distinct)):
        return replace(reading, day_first=given == "day_first")
    days: list[str] = []
    # The column is read only as far as the first date that settles it.
    for batch in table.batches():
        found = {stamp: BOTH_WAYS.match(stamp) for stamp in dict.fromkeys(batch.texts(column))}
        for parts in filter(None, found.values()):
            if max(int(parts[1]), int(parts[3])) > 12 or parts[2] == ".":
                return replace(reading, day_first=int(parts[3]) <= 12)
        if len(days) < MAX_REMEMBERED:
            days += (day for day, _ in groupby(parts[0] for parts in map(found.get, batch.texts(column)) if parts))
    return replace(reading, day_first=_is_day_likelier_first(days, table[column], intake))


def _is_day_likelier_first(days: list[str], column: ColumnProfile, intake: Intake) -> bool:
    by_month, by_day = (list(map(Clock(day_first).__getitem__, days)) for day_first in (False, True))
    if by_month == by_day:
        return False
    # The first of each month is likelier than the first twelve days of January, and otherwise the shorter span is.
    monthly = [all(int(parts[side]) == 1 for parts in map(BOTH_WAYS.match, days) if parts) for side in (3, 1)]
    merits = [
        (times in (sorted(times), sorted(times)[::-1]), monthly[side] and len(set(days)) > 5, min(times) - max(times))
        for side, times in enumerate((by_month, by_day))
    ]
    pairs = sorted(set(zip(by_month, by_day, strict=True)))
    if not max(merits)[0] and any(before[1] > after[1] for before, after in pairwise(pairs)):
        raise Question(
            f"Dates such as {quote(max(column.distinct))} in {quote(column.title)} can have the day or the "
            "month first, and the order of the rows depends on which. Set `date_order`.",
            [*ORDERS],
        )
    day_first = merits[1] > merits[0]
    intake.offer(ORDERS[day_first].label, **ORDERS[day_first].options)
    return day_first
