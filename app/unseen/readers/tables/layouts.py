"""Reads a grid that is in no program's own format, by whichever layout fits it."""

import re
from dataclasses import replace

from unseen.errors import InputError
from unseen.readers.ledger import quote
from unseen.readers.tables.alternatives import offer_other_plans
from unseen.readers.tables.bare import look_like_items, read_bare
from unseen.readers.tables.frequencies import judge_pair, number_pair, read_across, read_frequencies, read_several
from unseen.readers.tables.grid import Grid
from unseen.readers.tables.header import extent
from unseen.readers.tables.names import COUNT_ROLES, LABEL_ROLES, Role, plain
from unseen.readers.tables.plan import Plan, make_plan
from unseen.readers.tables.records import read_records, read_unlabelled
from unseen.readers.tables.spelling import MISSING, Kind, is_comment, kind_of
from unseen.readers.tables.table import Table, find_table
from unseen.readers.tables.wide import read_wide
from unseen.readers.tally import Tally

_PRESENT, _ABSENT = ("x", "+", "✓", "✔", "true", "yes", "y", "present"), ("false", "no", "n", "absent")
_MARKS = dict.fromkeys(_PRESENT, "1") | dict.fromkeys(_ABSENT, "0")
MAX_MARKED_BYTES = 20_000_000


def read_grid(grid: Grid) -> Tally:
    options = grid.ledger.options
    if all(is_comment(row.cells) for row in grid.head):
        raise InputError("The file has no data. Give one count a line, or labels with their counts.")
    if tally := read_across(grid):
        return tally
    if (line := _start_of_run(grid)) is not None:
        return read_bare(grid, line)
    table = find_table(_with_marks_as_numbers(grid))
    if len(table.columns) <= 1:
        return _read_one_column(table)
    if options.layout == "counts":
        return read_bare(grid, table.rows[0].line)
    if (pair := number_pair(table)) and options.layout not in ("records", "long"):
        meaning, left, right = judge_pair(table, *pair)
        if meaning == "frequencies":
            return read_frequencies(table, left, right)
        either_may_count = len(table.with_role([left, right], Role.UNKNOWN, *COUNT_ROLES)) == 2
        if either_may_count and not (options.label_columns or options.count_columns):
            return read_wide(table, Plan([left], [right]) if meaning == "labels" else Plan([], [left, right]))
    elif options.layout in (None, "frequencies") and not options.count_columns and (tally := read_several(table)):
        return tally
    elif options.layout == "frequencies":
        return _read_stated_frequencies(table)
    plan = make_plan(table)
    offer_other_plans(table, plan)
    used = {*plan.labels, *plan.counts, *plan.parents, plan.sample, plan.order}
    if unused := [column for column in table.columns if column not in used]:
        table.leave_out(unused)
    if not plan.labels and plan.sample is not None:
        return read_unlabelled(table, plan.sample, plan.counts)
    by_rows = plan.labels and (not plan.counts or plan.sample is not None or plan.order is not None)
    return read_records(table, plan) if by_rows else read_wide(table, plan)


def _start_of_run(grid: Grid) -> int | None:
    """The line on which a run of numbers starts, if they are on one line or wrapped unevenly over several."""
    options = grid.ledger.options
    if not grid.separator or options.layout not in (None, "counts", "frequencies") or options.header:
        return None
    rows = [row for row in grid.head if not is_comment(row.cells)]
    titles = next((i for i, row in enumerate(rows[:10]) if extent(row.cells) > 1 and _mostly_numbers(row.cells)), None)
    if titles is None or any(kind_of(row.cells[0]) is not Kind.TEXT for row in rows[:titles]):
        return None
    numeric, width = rows[titles:], len(rows[titles].cells)
    if titles and any(extent(row.cells) > 1 and abs(extent(row.cells) - width) <= 1 for row in rows[:titles]):
        return None
    lengths = [len(row.cells) for row in numeric]
    runs_on = (
        len(numeric) > 1
        and grid.separator == b","
        and not any(row.cells[-1] for row in numeric[:-1])
        and numeric[-1].cells[-1]
    )
    uneven = len(set(lengths)) > 1 and max(lengths) > 2 and 3 * lengths.count(2) < 2 * len(lengths)
    if len(numeric) > 1 and not ((uneven or runs_on) and all(_mostly_numbers(row.cells) for row in numeric)):
        return None
    if len(numeric) > 1 and (not numeric[0].cells[0] or lengths[1:] == [width + 1] * len(lengths[1:]) != lengths[-1:]):
        return None
    if titles:
        grid.ledger.leave_out(f"the text above the numbers, from {quote(rows[0].cells[0])}")
    return numeric[0].line


def _mostly_numbers(cells: list[str]) -> bool:
    kinds = [kind_of(cell) for cell in cells[:50] if cell]
    return kinds[:1] == [Kind.NUMBER] and 2 * kinds.count(Kind.NUMBER) > len(kinds)


def _with_marks_as_numbers(grid: Grid) -> Grid:
    """A checklist marks presence with x or TRUE, in every column after the first."""
    rows = [row.cells[1:] for row in grid.head[len(grid.head) // 2 :]]
    if len(rows[0]) < 2 or len(grid.text) > MAX_MARKED_BYTES or rows[0][0].isdigit():
        return grid
    cells = {cell.lower() for row in rows for cell in row} - MISSING
    if not cells or not cells <= _MARKS.keys():
        return grid
    separator, marks = re.escape(grid.separator), "|".join(map(re.escape, _MARKS)).encode()
    pattern = re.compile(rb'(?<=%b) *"?(%b)"? *(?=%b|\n)' % (separator, marks, separator), re.IGNORECASE)
    return replace(grid, text=pattern.sub(lambda match: _MARKS[match[1].decode().lower()].encode(), grid.text))


def _read_one_column(table: Table) -> Tally:
    ledger, layout = table.grid.ledger, table.grid.ledger.options.layout
    column = next(iter(table.columns), 0)
    values, role = table.values(column), table.roles[column]
    numeric = table.kinds[column] in (Kind.NUMBER, Kind.BLANK)
    if layout in ("log", "records") or ledger.options.label_columns:
        is_log = True
    elif layout or role in COUNT_ROLES:
        is_log = False
    else:
        identifies = role in LABEL_ROLES or plain(table.names[column]).split()[-1:] in (["id"], ["code"])
        is_log = not numeric or (identifies and table.repeats([column]) > 0) or look_like_items(values)
    if not is_log:
        if len(values) >= 20 or Kind.TEXT in map(kind_of, values):
            ledger.offer("Each line is one item, named by its text", layout="log")
        if table.names[column]:
            ledger.describe(f"The column {quote(table.names[column])}.")
        return read_bare(table.grid, table.rows[0].line)
    if numeric:
        ledger.offer("Each line is one category's count", layout="counts")
    if table.names[column] and ledger.options.header is None and table.grid.origin != "json":
        ledger.leave_out(f"the header {quote(table.names[column])}")
        ledger.offer("The first line is an item", header=False)
    return read_records(table, Plan([column], []))


def _read_stated_frequencies(table: Table) -> Tally:
    given = table.grid.ledger.options.count_columns
    columns = [table.find(key, "count_columns") for key in given]
    if len(set(columns)) != 2 or len(columns) != 2:
        raise InputError(
            "A frequency table has two columns of numbers: a count, and how many categories have it. "
            f"This table has {table.titles(table.columns)}. Name the two in `count_columns`, "
            "or choose another `layout`."
        )
    return read_frequencies(table, *columns)
