"""Leaves out totals and unclassified rows, says so, and offers them back."""

import re
from dataclasses import replace

import numpy as np

from unseen.errors import InputError, Offer
from unseen.readers.labels import Labels, labels_of
from unseen.readers.ledger import Ledger, counted, listing, quote
from unseen.readers.tally import Tally
from unseen.readers.values import Counts

_TOTAL = r"(?:grand[ _.]?|sub[- _]?|row[ _.]?|col(?:umn)?[ _.]?)?(?:totals?|sums?)"
_PLAIN_TOTAL = rf"(?i)^\W*{_TOTAL}\W*$"
_OTHER_TOTALS = (
    r"all\b.*|overall|σ|summe|(?:ins)?gesamt\w*|\w*tota+l(?:e|t|sum+a?)?(?: \w+)?|suma(?: \w+)?|somme|razem"
    r"|celk\w+(?: \w+)?|.*(?:yhteensä|toplam|összeg|итого?|всего)|[総总總合][計计]|총?합계"
)
_ANY_TOTAL = rf"(?i)(?:^|[\W_]){_TOTAL}(?:$|[\W_])|^(?:{_OTHER_TOTALS}|)$"
_SUMMARY = re.compile(
    r"(?:total|(?:total )?(?:number|no\.?|#) of) (?:species|taxa|otus|asvs)\W*|(?:species |taxon )?richness\W*"
    r"|species count|(?:source|note)s?: .*",
    re.IGNORECASE,
)
_STATISTIC = re.compile(r"mean|average|median|min|max|sd|(?:shannon|simpson|evenness|diversity)\b.*", re.IGNORECASE)
# htseq-count ends its table with rows such as __no_feature.
_UNCLASSIFIED = (
    r"(?i)^\W?(?:un(?:classified|assigned|identified|mapped)|not assigned|no hits?)(?: reads)?\W?$|^$|^__\w+$"
)
_HINTS = ["tota", "sum", "somme", "gesamt", "all", "Σ", "assigned", "ified", "mapped", "no hit", "__"]
# A last row under any name is a total if it equals the sum of so many rows and items that chance will not do it.
UNNAMED_ROWS, UNNAMED_ITEMS = 5, 50
MAX_SUBTOTALS = 100_000
MAX_SUMMARY_ROWS = 5


def without_totals(tally: Tally, ledger: Ledger) -> Tally:
    if tally.labels is None or not (tally.may_hold_totals or tally.may_hold_unclassified):
        return tally
    keep_totals = ledger.options.keep_totals
    sums = tally.pooled
    named, unclassified = _matching(tally.labels, _ANY_TOTAL, _UNCLASSIFIED)
    unclassified = [row for row in unclassified if sums[row] and tally.may_hold_unclassified]
    rows = []
    if tally.may_hold_totals:
        end = _end_of_data(tally.labels, sums)
        named, spare = ([row for row in found if row < end] for found in (named[:MAX_SUBTOTALS], unclassified))
        rows = _totals(tally.labels, named, sums[:end], spare)
        if rows == [end - 1] and not keep_totals:
            _refuse_outline(tally.labels[end - 1], sums[:end])
        rows += range(end, tally.size)
    unclassified = sorted(set(unclassified) - set(rows))
    samples = []
    if tally.may_hold_totals and len(tally.names) > 1:
        sample_names = labels_of(tally.names)
        samples = _totals(sample_names, _matching(sample_names, _ANY_TOTAL)[0], tally.sample_sizes(), [])
    if rows or samples:
        names = list(dict.fromkeys(_names(tally.labels, rows) + [tally.names[sample] for sample in samples]))
        if not keep_totals:
            ledger.leave_out(f"the totals in {listing(names)}")
        ledger.offer(f"{'Leave out' if keep_totals else 'Count'} {listing(names, 2)}", keep_totals=not keep_totals)
    dropped = [] if keep_totals else rows
    if unclassified and len(unclassified) + len(rows) < tally.size:
        keep = ledger.options.keep_unclassified
        names = _names(tally.labels, unclassified)
        if not keep:
            dropped += unclassified
            ledger.leave_out(f"{counted(sums[unclassified].sum(), 'item')} under {listing(names)}")
        ledger.offer(f"{'Leave out' if keep else 'Count'} {listing(names, 2)}", keep_unclassified=not keep)
    if samples and not keep_totals:
        tally = tally.without_samples(samples)
    if not dropped:
        return tally
    tally = tally.without_categories(dropped)
    if (sums[dropped] % 1).any() and not any((counts % 1).any() for _, counts in tally.columns):
        return replace(tally, fraction=None)  # The only fractions were statistics below the table.
    return tally


def _end_of_data(labels: Labels, sums: Counts) -> int:
    """Where the closing rows such as 'Number of species' begin."""
    # Ecologists close a sheet with N for individuals and S for species. As letters, they would not add up.
    closing = list(labels[-2:])
    if sorted(closing) == ["N", "S"] and sums[-2:][closing.index("N")] == sums[:-2].sum() > 0:
        return len(labels) - 2
    end, least = len(labels), max(2, len(labels) - MAX_SUMMARY_ROWS)
    while end > least and _SUMMARY.fullmatch(labels[end - 1]):
        end -= 1
    # 'Mean' may be a word in a word list, unless it follows the total.
    start = end
    while start > least and (_STATISTIC.fullmatch(labels[start - 1]) or _SUMMARY.fullmatch(labels[start - 1])):
        start -= 1
    return start if re.fullmatch(_PLAIN_TOTAL, labels[start - 1]) else end


def _refuse_outline(label: str, sums: Counts) -> None:
    """A pivot table with two row fields lists each group, with its subtotal, among its members."""
    if sums.size > UNNAMED_ROWS and sums[:-1].sum(dtype=np.float64) == 2 * float(sums[-1]) > 0:
        raise InputError(
            f"The rows add up to twice {quote(label)}, so groups seem to be listed among their members, as in a pivot "
            "table. Remove the groups' rows, or give the groups a column of their own.",
            [Offer(label="Count every row", options={"keep_totals": True})],
        )


def _names(labels: Labels, rows: list[int]) -> list[str]:
    return list(dict.fromkeys(label or "(no label)" for label in labels.gather(rows))) if rows else []


def _matching(labels: Labels, *patterns: str) -> list[list[int]]:
    """For each pattern, the rows that match it."""
    # One search for plain words is several times faster than the patterns, and leaves them few labels to try.
    hinted = labels.str.contains_any(_HINTS, ascii_case_insensitive=True) | (labels == "")
    hints = hinted.scatter(len(labels) - 1, True).arg_true()  # The last may be a total in any language.
    return [hints.filter(labels.gather(hints).str.contains(pattern)).to_list() for pattern in patterns]


def _totals(labels: Labels, named: list[int], sums: Counts, unclassified: list[int]) -> list[int]:
    """The rows that add up others. A name is not enough, for 'total' and 'all' are also words in a word list."""
    last, everything = sums.size - 1, float(sums.sum(dtype=np.float64))
    if not named:
        unnamed = last >= UNNAMED_ROWS and sums[last] >= UNNAMED_ITEMS and 2 * float(sums[last]) == everything
        return [last] if unnamed else []
    ordinary = sums.astype(np.float64)
    ordinary[named] = 0
    before = np.concatenate([[0], np.cumsum(ordinary)])
    rest, largest = before[-1], ordinary.max()
    if rest == 0:
        return []
    spare = ordinary[unclassified].sum()
    plain = set(np.array(named)[_matching(labels.gather(named), _PLAIN_TOTAL)[0]].tolist())
    found, previous = [], -1
    for row in named:
        value, label = float(sums[row]), labels[row].lower()
        grand = np.isclose(value, [rest, rest - spare, everything - value], rtol=1e-9).any()
        stale = row in plain and row in (0, last) and value >= largest and (last > 1 or value > largest)
        section = row - previous > 1 and value == before[row] - before[previous + 1]
        subtotal = section and (len(named) > 1 or "sub" in label or row > 3) and (row - previous > 2 or len(label) > 5)
        if (grand and (last > 1 or row in plain)) or stale or (subtotal and "total" in label):
            found.append(row)
            previous = row
    others = sorted(set(named) - set(found))
    # Subtotals that are scattered, or were merged under one label, still add up to the whole.
    return named if len(others) > 1 and sums[others].sum(dtype=np.float64) == rest else found
