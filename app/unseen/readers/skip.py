"""Leaves out the rows that `skip_rows` names, before anything is judged by them."""

import re
from math import inf

from unseen.errors import InputError
from unseen.readers.account import listing
from unseen.readers.cells import spell
from unseen.readers.grid import Grid
from unseen.readers.intake import Intake


def without_rows(grid: Grid, intake: Intake) -> Grid:
    if not (entries := list(dict.fromkeys(map(str.strip, intake.options.skip_rows)))):
        return grid
    runs = {entry: re.fullmatch(r"([0-9]{1,15})(?: ?([-–]) ?([0-9]{0,15}))?", entry) for entry in entries}
    spans = {entry: (int(run[1]), int(run[3] or 0 if run[2] else run[1]) or inf) for entry, run in runs.items() if run}
    texts = {entry.casefold(): entry for entry, run in runs.items() if not run}
    unmet = set(entries)

    def is_named(line: int, cells: list[str]) -> bool:
        met = {entry for entry, (first, last) in spans.items() if first <= line <= last}
        met.update(texts[text] for cell in cells if texts and (text := spell(cell).casefold()) in texts)
        unmet.difference_update(met)
        return bool(met)

    rest = grid.without(is_named)
    # A mistyped entry would silently leave out nothing.
    if not any(not unmet for _ in rest.chunks()) and not intake.is_one_of_several:
        raise InputError(f"`skip_rows` names {listing(sorted(unmet))}, which no row has as its number or in a cell.")
    intake.obeyed.add("skip_rows")
    intake.leave_out(f"the rows {listing(entries)}, as asked")
    return rest
