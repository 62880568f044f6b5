"""Where no name vouches for a reading and the columns leave room for another: the readings to ask about.

Values alone seldom prove what a column is, so here they only raise the question and order its answers.
"""

from collections import Counter
from itertools import takewhile
from math import log
from statistics import mean, median

from unseen.errors import Offer, Role
from unseen.readers import candidates
from unseen.readers.cells import rises
from unseen.readers.profile import ColumnProfile, TableProfile
from unseen.readers.questions import as_whole_offer
from unseen.readers.reading import Reading
from unseen.readers.rules import score
from unseen.readers.rules.numbers import is_named_like_the_rest
from unseen.readers.rules.scoring import REPEATING
from unseen.readers.vocabulary import COUNT_WORDS, Word

# Fewer rows than this show nothing of what a column is like.
MIN_ROWS = 20
# A wider run of numbers is not the fields of a record.
MAX_FIELDS = 10
MAX_ANSWERS = 8
_ALL_COUNTS = "All these numbers are counts"


def answers(table: TableProfile, reading: Reading, is_asked: bool) -> list[Offer]:
    """Whole readings, likeliest first, or none if there is no doubt. `is_asked` says that some step was a near tie."""
    if not table.has_header or len(table.rows) < MIN_ROWS:
        return []
    if not reading.is_matrix:
        return _as_records(table, reading) if _label_is_a_guess(table, reading, is_asked) else []
    run = [column for column in table.outer if column.number in reading.counts]
    if (
        len(run) <= MAX_FIELDS
        and _has_fields(table, reading)
        and not any(is_named_like_the_rest(table, c) for c in run)
    ):
        others = _as_records(table, reading)
        return [*others[:2], as_whole_offer(reading, table), *others[2:]]
    first = table.columns[0]
    if first in run and rises(first.numbers) and not is_named_like_the_rest(table, first):
        as_labels = Offer(
            label=f"{table.listed([first.number])} names the rows", options={"label_columns": [table.key(first.number)]}
        )
        return [as_labels, _with_role(_ALL_COUNTS, [first.number], "count")]
    # Roles settle every doubt, so where the samples are is asked first.
    return [] if is_asked else _without_edges(table, run)


def _label_is_a_guess(table: TableProfile, reading: Reading, is_asked: bool) -> bool:
    if any(table[column].word not in (Word.UNKNOWN, Word.DATE, Word.ID) for column in reading.labels):
        return False
    # Dated rows are records, and what tells those apart is not their category.
    names_each_row = len(reading.labels) == 1 and not table.repeats(reading.labels) and not table.dates
    return is_asked or (sum(column.word is Word.UNKNOWN for column in table.texts) > 2 and not names_each_row)


def _has_fields(table: TableProfile, reading: Reading) -> bool:
    """A matrix has names for its rows, and then its numbers. Records have words that repeat, in any place."""
    if reading.labels and table[reading.labels[-1]].word is not Word.UNKNOWN and not table.repeats(reading.labels[-1:]):
        return False
    loose = [table[c] for c in table.worded if c not in reading.taxonomy and table[c].repeats >= REPEATING]
    return any(column.word in (Word.UNKNOWN, Word.DATE) for column in loose)


def _without_edges(table: TableProfile, run: list[ColumnProfile]) -> list[Offer]:
    """Site variables stand at the ends of a sparse run of counts, and are never 0, 1 or 2."""

    def is_odd(column: ColumnProfile) -> bool:
        return column.zeros <= 0.05 and _ones(column) < 0.05 and not is_named_like_the_rest(table, column)

    first, last = ([column.number for column in takewhile(is_odd, side)] for side in (run, run[::-1]))
    if not first + last or median(column.zeros for column in run) <= 0.5:
        return []
    choices = [first + last, first, last] if first and last else [first + last]
    offers = [_with_role(f"No counts are in {table.listed(odd)}", odd, "ignored") for odd in choices]
    return [offers[0], _with_role(_ALL_COUNTS, first + last, "count"), *offers[1:]]


def _with_role(label: str, columns: list[int], role: Role) -> Offer:
    return Offer(label=label, options={"roles": [f"{column + 1}={role}" for column in columns]})


def _ones(column: ColumnProfile) -> float:
    return sum(value in (1, 2) for value in column.numbers) / max(1, sum(map(bool, column.numbers)))


def _like_counts(column: ColumnProfile) -> float:
    """Counts are often 1 or 2, and a few are far above the rest."""
    values = [value for value in column.numbers if value]
    if not values or column.fractions or min(values) < 0 or max(values) == 1:
        return -1
    return 1 - median(values) / mean(values) + min(0.6, 2 * _ones(column)) - column.blanks


def _like_categories(table: TableProfile, reading: Reading) -> float:
    """Categories are many, and have names. In records they come again, some far more often than others."""
    column = table[reading.labels[0]]
    tallies = list(Counter(column.values).values())
    uneven = 1 - median(tallies) / mean(tallies)
    named = mean(sum(map(str.isalpha, value)) > 0.7 * len(value) for value in column.values[:100])
    many = min(1, log(len(tallies)) / log(20))
    return min(3, score("labels", table, reading)) / 2 + many + uneven + named - 2 * column.blanks


def _as_records(table: TableProfile, chosen: Reading) -> list[Offer]:
    """Each column that may be the category, with the rows counted or with each column that may be the count."""
    ways = {Reading("records"): 0.7} | {
        Reading("table", (column.number,)): _like_counts(column) for column in table.countable[: candidates.MAX_TRIED]
    }
    if len(chosen.counts) == 1 and table[chosen.counts[0]].word in COUNT_WORDS:
        ways = {Reading("table", chosen.counts): 0}
    ranked = {
        reading: ways[way] + _like_categories(table, reading)
        for way in sorted(ways, key=ways.__getitem__, reverse=True)[:3]
        for reading in candidates.for_labels(table, way, set())
        if len(reading.labels) == 1
    }
    best = sorted(ranked, key=ranked.__getitem__, reverse=True)[:MAX_ANSWERS]
    return [as_whole_offer(_with_sample(table, reading), table) for reading in best]


def _with_sample(table: TableProfile, reading: Reading) -> Reading:
    readings = (each for each in candidates.for_sample(table, reading, set()) if not each.samples_in_rows)
    return max(readings, key=lambda each: score("sample", table, each))
