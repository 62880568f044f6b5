"""Tables with a column of counts, or with one for each sample or category."""

from typing import Any

import numpy as np

from unseen.errors import InputError, Offer
from unseen.readers.labels import Labels, labels_of
from unseen.readers.ledger import quote
from unseen.readers.tables.body import read_body
from unseen.readers.tables.names import LABEL_ROLES, Role, nouns, sample_likeness
from unseen.readers.tables.plan import Plan
from unseen.readers.tables.spelling import Kind
from unseen.readers.tables.table import Table
from unseen.readers.tally import Tally

_IN_ROWS = Offer(label="Samples are in rows", options={"orientation": "samples_in_rows"})
_IN_COLUMNS = Offer(label="Samples are in columns", options={"orientation": "samples_in_columns"})


def read_wide(table: Table, plan: Plan, in_rows: bool | None = None) -> Tally:
    """`in_rows` says where the samples are, if the format fixes that."""
    ledger = table.grid.ledger
    body = read_body(table, [*plan.labels, *plan.parents], plan.counts)
    labels = body.labels(plan.labels) if plan.labels else None
    names = [table.title(column) for column in plan.counts]
    fraction = body.fraction
    if not fraction and table.roles[plan.counts[0]] is Role.SHARE:
        fraction = f"{quote(names[0])} holds a share"
    fields: dict[str, Any] = {"fraction": fraction, "may_hold_totals": True}
    named_by = f", named by {table.titles(plan.labels)}" if plan.labels else ""
    if in_rows is None and len(names) > 1:
        in_rows = _samples_in_rows(table, plan, labels, len(body.counts))
    if in_rows:
        ledger.check_samples(len(body.counts))
        ledger.describe(f"Samples are in rows{named_by}, and categories in columns, from {quote(names[0])} on.")
        rows = [f"row {row + 1}" for row in range(len(body.counts))] if labels is None else labels.to_list()
        if set(names[0].upper()) <= set("ACGTN") and len(names[0]) >= 30:
            ledger.recognise("DADA2 sequence table", "reads", "ASVs")
        categories = labels_of(names) if any(table.names) else None
        matrix = np.ascontiguousarray(body.counts)
        return Tally.of_matrix(rows, matrix, ledger, labels=categories, may_hold_unclassified=True, **fields)
    items, noun = nouns(table.names[plan.labels[-1]] if plan.labels else "", names[0] if len(names) == 1 else "")
    ledger.suggest_nouns(items, noun)
    fields |= {
        "labels": labels,
        "parents": body.labels(plan.parents) if plan.parents else None,
        "level_names": level_names(table, plan),
        "may_hold_unclassified": items != "words",
    }
    if len(names) == 1:
        ledger.describe(f"Each row is a category{named_by}, with its count in {quote(names[0])}.")
        return Tally.of_counts(body.counts[:, 0], **fields)
    ledger.check_samples(len(names))
    ledger.describe(f"Samples are in columns, and categories in rows{named_by}.")
    return Tally.of_matrix(names, np.ascontiguousarray(body.counts.T), ledger, **fields)


def level_names(table: Table, plan: Plan) -> tuple[str, ...]:
    levels = plan.parents or plan.labels
    return tuple(table.title(column) for column in levels) if len(levels) > 1 else ()


def _samples_in_rows(table: Table, plan: Plan, labels: "Labels | None", rows: int) -> bool:
    ledger, columns = table.grid.ledger, len(plan.counts)
    if ledger.options.orientation:
        in_rows = ledger.options.orientation == "samples_in_rows"
    elif not any(table.names) and (labels is None or rows > 1):
        # A bare matrix is species by samples for EstimateS, SpadeR and iNEXT alike. A few long lines are typed lists.
        in_rows = (
            rows == 1
            or (rows <= 5 and columns >= 4 * rows)
            or (labels is not None and _evidence(table, plan, labels) + (columns > 2 * rows) > 0)
        )
    else:
        evidence = 0.0 if labels is None else _evidence(table, plan, labels)
        evidence -= sample_likeness([table.names[column] for column in plan.counts])
        # There are usually more categories than samples.
        lean = evidence + 0.5 * np.sign(columns - rows)
        if lean == 0 and rows > 1:
            raise InputError(
                f"The table has {rows} rows and {columns} columns of counts, and its names do not tell which are the "
                "samples. Set `orientation`, or call the first column 'sample' or 'species'.",
                [_IN_COLUMNS, _IN_ROWS],
            )
        in_rows = lean > 0 or (rows == 1 and evidence > -2)
        if abs(evidence) < 1 and max(rows, columns) < 3 * min(rows, columns):
            ledger.note(
                "orientation_guessed",
                f"The table does not say where its samples are. They were taken to be its "
                f"{'rows' if in_rows else 'columns'}. If that is wrong, read it the other way.",
            )
    if (columns if in_rows else rows) <= ledger.limits.max_samples and (rows > 1 or not in_rows):
        ledger.account.readings.append(_IN_COLUMNS if in_rows else _IN_ROWS)
    return bool(in_rows)


def _evidence(table: Table, plan: Plan, labels: Labels) -> float:
    """Positive where the rows' names, or the name above them, are those of samples."""
    role = table.roles[plan.labels[-1]]
    evidence = sample_likeness(labels.head(50).to_list())
    if role in (Role.SAMPLE, Role.GROUP, Role.DATE) or table.kinds[plan.labels[-1]] is Kind.DATE:
        evidence += 1.5
    elif role in LABEL_ROLES:
        evidence -= 1 if role is Role.NAME else 1.25
    return evidence - 3 * bool(plan.parents)
