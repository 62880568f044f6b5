"""Leaves out totals and unclassified rows, says so, and offers them back."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import compress

import numpy as np
from scipy.sparse import csr_array

from unseen.errors import Question, answers
from unseen.readers.account import Intake, listing, quote
from unseen.readers.tally import Tally
from unseen.readers.vocabulary import PLAIN_TOTAL, TOTAL
from unseen.rounding import counted
from unseen.stats.table import Floats

_OTHER_TOTALS = (
    r"all\b.*|overall|σ|summe|(?:ins)?gesamt\w*|\w*tota+l(?:es?|t|sum+a?)?(?: \w+)?|suma(?: \w+)?|somme|razem"
    r"|celk\w+(?: \w+)?|.*(?:yhteensä|toplam|összeg|итого?|всего)|[総总總合][計计]|총?합계|n|abundance"
)
_ANY_TOTAL = re.compile(rf"(?:^|[\W_]){TOTAL}(?:$|[\W_])|^(?:{_OTHER_TOTALS}|)$", re.IGNORECASE)
_SUMMARY = re.compile(
    r"(?:total|(?:total )?(?:number|no\.?|#) of) (?:species|taxa|otus|asvs)\W*|(?:species |taxon )?richness\W*"
    r"|species count|(?:source|note)s?: .*",
    re.IGNORECASE,
)
_STATISTIC = re.compile(r"s|mean|average|median|min|max|sd|(?:shannon|simpson|evenness|diversity)\b.*", re.IGNORECASE)
# htseq-count ends its table with rows such as __no_feature, and STAR starts its own with N_ambiguous.
_UNCLASSIFIED = (
    r"[^\w\n]?(?:un(?:classified|assigned|identified|mapped)|not assigned|no hits?)(?: reads)?[^\w\n]?|__\w+"
    r"|cannot be assigned.*"
    r"|n_(?:unmapped|multimapping|nofeature|ambiguous)|"
)
_SEPARATOR = re.compile("[;/|]")
_NOTHING = r"n/?a|nan|null|none|nil|empty|nothing|no (?:catch|captures?)|-"
# In a longer table, only the ends and the labels that say 'total' are looked at.
EDGE_ROWS = 2000
MAX_SUMMARY_ROWS = 8
LEAST_PARENTS, LONGEST_PATH = 5, 1000


def without_totals(tally: Tally, intake: Intake) -> Tally:
    if not tally.may_hold_totals or not tally.counts.nnz:
        return tally
    tally = _without_parents(tally, intake)
    keep, sums, labels = intake.options.keep_totals, tally.sums(), tally.labels
    rows = _totals(labels, tally, intake) if labels else _unnamed_total(None, tally.counts, tally, intake)
    names = [(labels[row] or "(no label)") if labels else f"{sums[row]:,.0f}" for row in rows]
    samples = _totals(tally.samples, tally, intake) if len(tally.samples) > 1 and not tally.is_exact else []
    if not (names := list(dict.fromkeys(names + [tally.samples[sample] for sample in samples]))):
        return tally
    intake.offer(f"{'Leave out' if keep else 'Count'} {listing(names, 2)}", keep_totals=not keep)
    if keep:
        return replace(tally, labels=labels and [label or "(no label)" for label in labels])
    intake.leave_out(f"the totals in {listing(names)}")
    rest = tally.without_categories(rows)
    # In a long table, the row of totals may have made a sample of its own.
    emptied = np.flatnonzero((rest.sample_sizes() == 0) & (tally.sample_sizes() > 0)).tolist()
    rest = rest.without_samples(samples + (emptied if rest.counts.nnz else []))
    # The only fractions may have been statistics below the table.
    return replace(rest, fraction=None) if (tally.counts.data % 1).any() and not (rest.counts.data % 1).any() else rest


def _without_parents(tally: Tally, intake: Intake) -> Tally:
    """Paths that begin others, and nearly always hold as much as those do, are likely to be their totals."""
    keep, labels = intake.options.keep_totals, tally.labels or []
    if keep or not any(_parents(labels[:EDGE_ROWS])):
        return tally
    sums, below = tally.sums(), defaultdict[int, float](float)
    for row, parent in _parents(labels):
        below[parent] += sums[row]
    if len(below) < LEAST_PARENTS or np.mean([sums[row] >= held for row, held in below.items()]) < 0.95:
        return tally
    if keep is None:
        raise Question(
            f"Rows such as {quote(labels[min(below)])} seem to add up the paths below them. Set `keep_totals`.",
            answers("keep_totals", {False: "Count only the ends of the paths", True: "Count every row"}),
        )
    intake.offer("Count every row", keep_totals=True)
    intake.leave_out(f"{counted(len(below), 'rows')} with the totals of the paths below them")
    return tally.without_categories(sorted(below))


def _parents(labels: list[str]) -> Iterator[tuple[int, int]]:
    """Each row whose path begins with another's, and the row of the longest such start."""
    rows = {label.rstrip(";/|"): row for row, label in enumerate(labels)}
    for path, row in rows.items():
        starts = (path[: mark.start()] for mark in reversed([*_SEPARATOR.finditer(path, 1, LONGEST_PATH)]))
        if parent := next(filter(rows.__contains__, starts), None):
            yield row, rows[parent]


def _totals(labels: list[str], tally: Tally, intake: Intake) -> list[int]:
    """Of the tally's categories or its samples, those that add up others, or close the table with a summary."""
    counts = tally.counts.T if labels is tally.samples else tally.counts
    sums = np.asarray(counts.sum(axis=0), dtype=float)
    edges = {*range(min(EDGE_ROWS, len(labels))), *range(max(0, len(labels) - EDGE_ROWS), len(labels))}
    hinted = edges.union(row for row, label in enumerate(labels) if "otal" in label)
    named = sorted(row for row in hinted if _ANY_TOTAL.search(labels[row][:100]))
    end = _end_of_data(labels, sums, set(named))
    summaries = [row for row in range(end, len(labels)) if row not in named or _SUMMARY.fullmatch(labels[row])]
    sums[summaries] = 0
    named = [row for row in named if row not in summaries]
    last = max(end - 1, *named) if named else end - 1
    found = _adding_up(labels, named, sums, last) if named else []
    if not intake.options.keep_totals:
        _check_grand_total(labels, sums, named, found, last, intake)
    return (found or _unnamed_total(labels, counts[:, : last + 1] if summaries else counts, tally, intake)) + summaries


def _unnamed_total(labels: list[str] | None, counts: csr_array, tally: Tally, intake: Intake) -> list[int]:
    """What equals the sum of the rest in each of many samples is a total. At the end of fewer, it may be chance."""
    sums = counts.sum(axis=0)
    top, last = int(sums.argmax()), sums.size - 1
    if last < 2 or sums[top] < 10 or abs(2 * sums[top] - sums.sum()) > sums[top] / 50:
        return []
    own = counts[:, [top]].toarray()[:, 0]
    agrees, is_long = (2 * own == counts.sum(axis=1))[own > 0], last >= 5 and sums[top] >= 50
    if is_long and agrees.size > 1 and agrees.mean() > 0.9:
        return [top]
    closes = top == last and last + agrees.size > 3
    if tally.is_exact or not agrees.all() or not (closes or (labels and top == 0 and is_long)):
        return []
    if intake.options.keep_totals is not None:
        return [top]
    name = quote(labels[top]) if labels else f"The last number, {sums[top]:,.0f},"
    raise Question(
        f"{name} equals the sum of all the others, so it may be their total. Set `keep_totals`.",
        answers("keep_totals", {False: "It is a total: leave it out", True: "It is no total: count it"}),
    )


def _end_of_data(labels: list[str], sums: Floats, named: set[int]) -> int:
    """Where the closing rows begin: totals, 'Number of species' and statistics, in any order."""
    end, least = len(labels), max(2, len(labels) - MAX_SUMMARY_ROWS)
    while end > least and (
        end - 1 in named or _SUMMARY.fullmatch(labels[end - 1]) or _STATISTIC.fullmatch(labels[end - 1])
    ):
        end -= 1
    # 'Mean' and 'S' may be words in a word list, unless they come with a total or a summary.
    for start in range(end, len(labels)):
        closing = range(start, len(labels))
        adds_up = any(sums[row] == sums[:start].sum() for row in closing if row in named)
        if adds_up or _SUMMARY.fullmatch(labels[start]) or PLAIN_TOTAL.fullmatch(labels[start]):
            return start
    return len(labels)


def _adding_up(labels: list[str], named: list[int], sums: Floats, last: int) -> list[int]:
    """A name is not enough, for 'total' and 'all' are also words in a word list."""
    ordinary = sums.copy()
    ordinary[named] = 0
    before = np.append(0, np.cumsum(ordinary))
    rest, largest, everything = before[-1], ordinary.max(), sums.sum()
    if rest == 0:
        return []
    spare = sum(ordinary[row] for row in _unclassified(labels[:EDGE_ROWS], _UNCLASSIFIED))
    found, previous = [], -1
    for row in named:
        value, label, plain = sums[row], labels[row].lower(), PLAIN_TOTAL.fullmatch(labels[row])
        grand = min(abs(value - whole) for whole in (rest, rest - spare, everything - value)) <= 1e-9 * value
        # N is a total only as ecologists write it, at the end.
        grand = grand and (last > 1 or plain) and (len(label) != 1 or row == last)
        stale = plain and row in (0, last) and value >= largest + (last <= 1)
        subtotal = "total" in label and row - previous > 1 and value == before[row] - before[previous + 1]
        if grand or stale or (subtotal and (len(named) > 1 or label != "total")):
            found.append(row)
            previous = row
    others = sorted(set(named) - set(found))
    # Subtotals that are scattered, or were merged under one label, still add up to the whole.
    return named if len(others) > 1 and sums[others].sum() == rest else found


def _check_grand_total(
    labels: list[str], sums: Floats, named: list[int], found: list[int], last: int, intake: Intake
) -> None:
    for row in {0, last} & set(named):
        label, value, rest = labels[row], sums[row], sums.sum() - sums[sorted({*found, row})].sum()
        if found == [row] and last > 5 and rest == 2 * value:
            raise Question(
                f"The rows add up to twice {quote(label)}, so groups seem to be listed among their members, as in a "
                "pivot table. Remove the groups' rows, or give the groups a column of their own.",
                answers("keep_totals", {True: "Count every row"}),
            )
        spare = sums[_unclassified(labels[:EDGE_ROWS], _UNCLASSIFIED)].sum()
        meant = PLAIN_TOTAL.fullmatch(label) and (row in found or label[0].isupper())
        if (
            meant
            and rest
            and not np.isclose(value, [rest, rest - spare], rtol=0.03 * bool(value % 1 or rest % 1)).any()
        ):
            intake.note(
                "total_disagrees",
                f"{quote(label)} says {value:,.10g}, but the rest add up to {rest:,.10g}. It was "
                f"{'left out' if row in found else 'counted'}. Check that nothing is missing or mistyped.",
            )


def _unclassified(labels: list[str], pattern: str) -> list[int]:
    """One search of many labels, end to end, is several times faster than one for each."""
    rows, whole = list[int](), re.compile(rf"\n(?=[\W_unef\n]|ca)(?:{pattern})(?=\n)")
    for start in range(0, len(labels), 50_000):
        part = labels[start : start + 50_000]
        if found := {match[0][1:] for match in whole.finditer("\n".join(["", *part, ""]).lower())}:
            rows += compress(range(start, start + len(part)), map(found.__contains__, map(str.lower, part)))
    return rows


def without_unclassified(tally: Tally, intake: Intake) -> Tally:
    if tally.labels is None or not tally.may_hold_unclassified:
        return tally
    sums, keep = tally.sums(), intake.options.keep_unclassified
    rows = [
        row for row in _unclassified(tally.labels, _UNCLASSIFIED + f"|{_NOTHING}" * tally.may_hold_nothing) if sums[row]
    ]
    # In a list of words, they are words.
    if not rows or len(rows) == tally.size or {"the", "of"} <= set(tally.labels[:100_000]):
        return tally
    names = [tally.labels[row] or "(no label)" for row in rows]
    intake.offer(f"{'Leave out' if keep else 'Count'} {listing(names, 2)}", keep_unclassified=not keep)
    if keep:
        return tally
    intake.leave_out(f"{counted(sums[rows].sum(), 'items')} under {listing(names)}")
    rest = tally.without_categories(rows)
    # A row of totals under records names neither a category nor a sample.
    strays = [row for row in np.flatnonzero(rest.sample_sizes() == 0).tolist() if rest.samples[row] == "(no sample)"]
    return rest.without_samples(strays)
