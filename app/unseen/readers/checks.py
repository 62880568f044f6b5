"""The few general doubts that turn a reading into a question. None is raised about what an option has settled."""

from collections import Counter
from dataclasses import replace
from itertools import groupby, pairwise

from unseen.errors import Offer, Question, answers
from unseen.readers.account import listing, quote
from unseen.readers.cells import MAX_REMEMBERED, Kind
from unseen.readers.choose import is_guess
from unseen.readers.dates import BOTH_WAYS, ORDERS, Clock
from unseen.readers.edit import as_options
from unseen.readers.intake import Intake
from unseen.readers.offers import offers_of
from unseen.readers.options import ReadOptions
from unseen.readers.profile import REPEATING, ColumnProfile, TableProfile
from unseen.readers.reading import Reading
from unseen.readers.tally import Tally
from unseen.readers.vocabulary import CATEGORY_NAME, Word, mostly
from unseen.rounding import counted

_MERGING = {True: "Add up the categories that share a name", False: "Keep the categories that share a name apart"}


def check_choice(table: TableProfile, readings: list[Reading], is_clear: bool, options: ReadOptions) -> None:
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


def check_tally(table: TableProfile, reading: Reading, tally: Tally, options: ReadOptions, is_stated: bool) -> None:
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


def with_shared_labels(reading: Reading, tally: Tally, intake: Intake) -> Tally:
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


def with_day_order(table: TableProfile, reading: Reading, intake: Intake) -> Reading:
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
