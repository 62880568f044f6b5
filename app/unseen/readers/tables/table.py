"""The table in a grid: its columns, their names and what they hold."""

import re
from collections import Counter
from dataclasses import dataclass
from functools import cached_property

from unseen.errors import InputError
from unseen.readers.ledger import counted, listing, quote
from unseen.readers.tables.grid import Grid, Row
from unseen.readers.tables.header import Head
from unseen.readers.tables.names import Role, plain, role_of
from unseen.readers.tables.spelling import Kind, is_comment, whole_numbers

# Seconds or milliseconds, from 2001 to 2033.
_UNIX_TIME = re.compile(r"1\d{9}(?:\d{3}|\.\d+)?")


@dataclass(frozen=True)
class Table:
    grid: Grid
    # One for each column; all empty if there is no header.
    names: list[str]
    kinds: list[Kind]
    # The first rows of data.
    rows: list[Row]

    @cached_property
    def roles(self) -> list[Role]:
        return [self._role(column) for column in range(len(self.names))]

    def _role(self, column: int) -> Role:
        role = role_of(self.names[column])
        if role is Role.UNKNOWN and len(self.rows) > 3:
            stamps = (column < len(row.cells) and _UNIX_TIME.fullmatch(row.cells[column]) for row in self.rows)
            return Role.DATE if all(stamps) else role
        return Role.UNKNOWN if self._is_misnamed(column, role) else role

    def _is_misnamed(self, column: int, role: Role) -> bool:
        """Samples may be called '10% glucose', 'Fraction 2' or 'L1', and their values show them for what they are."""
        if role is Role.LEVEL:
            return self.kinds[column] is Kind.NUMBER and self.kinds[0] is Kind.TEXT
        if role is not Role.SHARE or re.fullmatch("%|percent(?:age)?|cum.*", plain(self.names[column])):
            return False
        values = whole_numbers(self.values(column))
        return values is not None and sum(values) != 100 and "%" not in self.values(column)[0]

    @cached_property
    def columns(self) -> list[int]:
        """Those with a name or a value."""
        return [
            i
            for i, (name, kind) in enumerate(zip(self.names, self.kinds, strict=True))
            if name or kind is not Kind.BLANK
        ]

    def values(self, column: int) -> list[str]:
        return [row.cells[column] if column < len(row.cells) else "" for row in self.rows]

    def with_role(self, columns: list[int], *roles: Role) -> list[int]:
        return [column for column in columns if self.roles[column] in roles]

    def repeats(self, columns: list[int]) -> float:
        """The share of the first rows whose values in these columns were seen before."""
        return 1 - len(set(zip(*map(self.values, columns), strict=True))) / len(self.rows)

    def is_filled(self, column: int) -> bool:
        return self.kinds[column] is not Kind.BLANK

    def title(self, column: int) -> str:
        return self.names[column] or f"column {column + 1}"

    def titles(self, columns: list[int]) -> str:
        return listing(map(self.title, columns))

    def leave_out(self, columns: list[int]) -> None:
        self.grid.ledger.leave_out(f"the {'column' if len(columns) == 1 else 'columns'} {self.titles(columns)}")

    def key(self, column: int) -> str:
        """How an option names the column."""
        name = self.names[column]
        return name if name and self.names.count(name) == 1 and not name.isdigit() else f"column {column + 1}"

    def find(self, key: str, option: str) -> int:
        wanted = key.strip().casefold()
        folded = [name.casefold() for name in self.names]
        for name, names in ((key, self.names), (wanted.lstrip("#"), folded)):
            if name and name in names:
                return names.index(name)
        number = wanted.removeprefix("column ")
        if number.isascii() and number.isdigit() and len(number) < 10 and 1 <= int(number) <= len(self.names):
            return int(number) - 1
        raise InputError(
            f"`{option}` names {quote(key)}, which is not a column. The columns are {self.titles(self.columns)}. "
            "Give a column's name, or its number from 1."
        )


def find_table(grid: Grid) -> Table:
    head = Head(grid)
    header, start = head.find_header()
    rows = [row for row in grid.head[start:] if not is_comment(row.cells)]
    if not rows:
        raise InputError("There is a header but no rows of data below it. Add the counts, or the items, one a row.")
    if titles := grid.head[: start if header is None else header]:
        first = " ".join(filter(None, titles[0].cells))
        grid.ledger.leave_out(f"{counted(len(titles), 'title or comment line')} above the table, from {quote(first)}")
    if header is None:
        names = [""] * max(Counter(len(row.cells) for row in rows).most_common(1)[0][0], head.width)
    else:
        names = head.names(header)
    kinds = head.kinds_below(start) + [Kind.BLANK] * len(names)
    return Table(grid, names, kinds[: len(names)], rows)


def has_columns(grid: Grid, *names: str) -> bool:
    """Whether one of the first rows holds all these names, as `plain` spells them."""
    worded = (row.cells[:200] for row in grid.head[:10] if names[0][:4] in "".join(row.cells[:200]).lower())
    return any(set(names) <= set(map(plain, cells)) for cells in worded)
