"""The other plausible uses of a table's columns, offered as readings."""

from collections.abc import Iterator
from dataclasses import replace

from unseen.readers.tables.frequencies import number_pair
from unseen.readers.tables.names import COUNT_ROLES, LABEL_ROLES, Role, plain
from unseen.readers.tables.plan import Plan
from unseen.readers.tables.spelling import Kind, whole_numbers
from unseen.readers.tables.table import Table

Offers = Iterator[tuple[str, Plan]]
# A reading lists its columns by name, which is too long for a wider table.
MAX_LISTED_COLUMNS = 50
MAX_OF_A_KIND = 4
_PERIODS = ("year", "month", "week", "day")


def offer_other_plans(table: Table, plan: Plan) -> None:
    if number_pair(table) or len(plan.counts) > MAX_LISTED_COLUMNS:
        return
    unused = sorted(set(table.columns) - {*plan.labels, *plan.counts, plan.sample})
    offers: list[tuple[str, Plan]] = []
    if len(plan.counts) > 1:
        offers += _for_a_matrix(table, plan)
    elif plan.labels:
        offers = [
            *_other_counts(table, plan, unused),
            *_other_samples(table, plan, unused),
            *_other_labels(table, plan, unused),
        ]
    for label, other in offers:
        table.grid.ledger.offer(label, **other.options(table))


def _for_a_matrix(table: Table, plan: Plan) -> Offers:
    whole = [column for column in plan.counts if whole_numbers(table.values(column)) is not None]
    if len(plan.counts) > len(whole) >= len(plan.counts) / 2:
        yield "Leave out the columns that hold fractions", replace(plan, counts=whole)
    unnamed = table.with_role(plan.labels, Role.UNKNOWN)
    if len(unnamed) == 1 and table.kinds[unnamed[0]] is Kind.NUMBER:
        yield "The first column holds counts too", Plan([], sorted(unnamed + plan.counts))
    elif not plan.labels and len(table.rows) > 1 and not table.repeats(plan.counts[:1]):
        yield "The first column holds labels", Plan(plan.counts[:1], plan.counts[1:])


def _other_counts(table: Table, plan: Plan, unused: list[int]) -> Offers:
    numbers = [c for c in unused if table.kinds[c] is Kind.NUMBER and whole_numbers(table.values(c)) is not None]
    likely = [column for column in table.with_role(numbers, *COUNT_ROLES, Role.UNKNOWN) if table.names[column]]
    for column in (likely if plan.counts or table.repeats(plan.labels) else numbers)[:MAX_OF_A_KIND]:
        yield f"Take the counts from {table.titles([column])}", replace(plan, counts=[column])
    if plan.counts and table.repeats(plan.labels + ([] if plan.sample is None else [plan.sample])):
        yield "Count each row as one item", replace(plan, counts=[])


def _other_samples(table: Table, plan: Plan, unused: list[int]) -> Offers:
    if plan.sample is not None:
        yield "Read all rows as one sample", replace(plan, sample=None)
        if table.roles[plan.sample] is Role.UNKNOWN:
            joined = Plan(sorted([plan.sample, *plan.labels]), plan.counts)
            yield f"{table.titles([plan.sample])} is part of the label", joined
    elif len(plan.labels) == 2 and table.roles[plan.labels[0]] is not Role.RANK:
        yield f"One sample for each {table.titles(plan.labels[:1])}", Plan(plan.labels[1:], plan.counts, plan.labels[0])
    texts = [column for column in unused if table.kinds[column] is Kind.TEXT]
    named = table.with_role(unused, Role.SAMPLE, Role.GROUP)
    others = [
        column
        for column in table.with_role(texts, Role.UNKNOWN, Role.LEVEL, Role.OTHER)
        if table.repeats([column]) >= 0.5
    ]
    periods = [
        column
        for column in unused
        if (plain(table.names[column]) in _PERIODS or (column < plan.labels[0] and table.kinds[column] is Kind.NUMBER))
        and table.repeats([column])
    ]
    for column in dict.fromkeys((named + periods + others)[:MAX_OF_A_KIND]):
        yield f"One sample for each {table.titles([column])}", replace(plan, sample=column)


def _other_labels(table: Table, plan: Plan, unused: list[int]) -> Offers:
    texts = [column for column in table.with_role(unused, Role.UNKNOWN) if table.kinds[column] is Kind.TEXT]
    named = [
        column for role in LABEL_ROLES for column in table.with_role(unused[::-1], role) if table.is_filled(column)
    ]
    for column in (named + texts)[:MAX_OF_A_KIND]:
        yield f"Count by {table.titles([column])}", replace(plan, labels=[column])
