"""Which columns hold counts, and which hold other numbers: identifiers, measurements and shares."""

from unseen.readers.tables.label_columns import text_columns
from unseen.readers.tables.names import COUNT_ROLES, Role, plain, sample_likeness
from unseen.readers.tables.spelling import Kind, is_index, is_spoilt_number, whole_numbers
from unseen.readers.tables.table import Table

# Beside a column called 'reads', this many others may be measurements. More are samples or species.
MAX_MEASUREMENTS = 4
MIN_RUN = 10
# Among other columns these are row numbers and money.
_COUNTS_IF_ALONE = ("no", "nr", "amount")


def count_columns(table: Table, free: list[int], labelled: bool) -> list[int]:
    """None at all where each row is one item. `labelled` says that the user chose the labels."""
    kinds, asked = table.kinds, table.grid.ledger.options.layout
    numeric = [c for c in free if kinds[c] is Kind.NUMBER or (table.roles[c] is Role.COUNT and kinds[c] is Kind.TEXT)]
    candidates = table.with_role(numeric, *COUNT_ROLES, Role.UNKNOWN, Role.GROUP)
    if len(candidates) > 1 and not labelled and candidates[0] == table.columns[0] and _holds_labels(table, candidates):
        del candidates[0]
    candidates = _named_as_a_set(table, _without_keys(table, candidates))
    named = table.with_role(candidates, Role.COUNT) or table.with_role(candidates, Role.QUANTITY)
    plainly = [column for column in named if plain(table.names[column]) == "count"]
    if plainly or (named and len(candidates) - len(named) <= MAX_MEASUREMENTS):
        return [] if not asked and _is_incidental(table, free, named[0]) else _whole(table, named)
    if not candidates and len(table.columns) == 2 and plain(table.names[table.columns[1]]) in _COUNTS_IF_ALONE:
        return [column for column in numeric if column == table.columns[1] and not table.repeats(table.columns[:1])]
    if table.with_role(candidates, Role.NUMBER):
        candidates = _whole(table, candidates) if len(candidates) <= 1 + MAX_MEASUREMENTS else candidates
    elif candidates and not asked and _are_measurements(table, free, candidates):
        table.grid.ledger.note(
            "rows_counted",
            f"Each row was counted as one item, and {table.titles(candidates)} taken for measurements. If a column "
            "holds counts, choose it.",
        )
        return []
    if len(candidates) > 1 or table.with_role(candidates, Role.UNKNOWN):
        empty = [column for column in table.with_role(free, Role.UNKNOWN) if kinds[column] is Kind.BLANK]
        candidates = sorted(candidates + empty + _among_counts(table, free, candidates))
    # A column of counts that is empty is refused, rather than its rows counted.
    unfilled = [] if asked else table.with_role(table.columns, Role.COUNT)[:1]
    return candidates or table.with_role(numeric, Role.SHARE) or (unfilled if len(table.columns) <= 3 else [])


def _whole(table: Table, columns: list[int]) -> list[int]:
    return [column for column in columns if whole_numbers(table.values(column)) is not None] or columns


def _without_keys(table: Table, columns: list[int]) -> list[int]:
    """Without the years, visits or serial numbers that stand, in order, before the labels, where counts come after."""
    label = next((column for column in table.columns if table.kinds[column] is Kind.TEXT), 0)
    before = table.with_role([column for column in columns if column < label], Role.UNKNOWN, Role.GROUP)
    if not before or len(before) > sum(column > label for column in columns):
        return columns

    def is_key(column: int) -> bool:
        numbers = whole_numbers(table.values(column)) or [0]
        return len(numbers) > 2 and (numbers == sorted(numbers) or 1900 <= min(numbers) <= max(numbers) <= 2100)

    keys = [column for column in before[:MAX_MEASUREMENTS] if is_key(column)]
    return [column for column in columns if column not in keys]


def _named_as_a_set(table: Table, columns: list[int]) -> list[int]:
    """Without the columns whose names stand apart: metadata beside taxa, or sums in the margin that have no name."""
    taxa = [column for column in columns if "__" in table.names[column]]
    named = [column for column in columns if table.names[column]]
    if 2 * len(taxa) >= len(columns):
        return taxa
    if not named:
        return columns[-1:] if any(table.names) else columns
    # A name in a merged cell stands for the columns after it too.
    merged = any(not table.names[column] for column in columns if named[0] < column < named[-1])
    return [column for column in columns if column >= named[0]] if merged else named


def _is_incidental(table: Table, free: list[int], column: int) -> bool:
    """An order line is one draw, however many units it is for; so is an occurrence whose count is seldom given."""
    if table.roles[column] is Role.QUANTITY:
        return bool(table.with_role(free, Role.DATE, Role.TRANSACTION)) or Kind.DATE in table.kinds
    values = table.values(column)
    return (
        len(table.columns) > 2 * MAX_MEASUREMENTS
        and 2 * values.count("") > len(values)
        and len(table.with_role(free, Role.COUNT)) == 1
    )


def _are_measurements(table: Table, free: list[int], columns: list[int]) -> bool:
    """Whether rows are single items with measurements: their categories repeat, and other columns describe them."""
    texts = text_columns(table, sorted(set(free) - set(columns)))
    names = table.with_role(texts, Role.FEATURE, Role.TAXON, Role.NAME)
    measured = [column for column in table.with_role(free, Role.OTHER) if table.kinds[column] is Kind.NUMBER]
    if not names or not (measured or table.with_role(free, Role.DATE, Role.TRANSACTION, Role.SAMPLE)):
        return False
    dates = [column for column in free if table.kinds[column] is Kind.DATE]
    zeros = sum(value in ("0", "") for column in columns[:MIN_RUN] for value in table.values(column))
    like_a_matrix = len(columns) > 2 and 5 * zeros >= min(len(columns), MIN_RUN) * len(table.rows)
    if like_a_matrix or sample_likeness([table.names[column] for column in columns]):
        return False
    return table.repeats([names[0], *dates, *table.with_role(texts, Role.SAMPLE, Role.GROUP)]) >= 0.2 or (
        table.repeats(names[:1]) >= 0.2 and any(whole_numbers(table.values(column)) is None for column in columns)
    )


def _among_counts(table: Table, free: list[int], counts: list[int]) -> list[int]:
    """Columns in the midst of counts that are counts too: categories called 'date' or 'class', or mistyped ones."""
    inner = sorted(set(free).intersection(range(counts[0], counts[-1])) - set(counts))
    return [
        column
        for column in inner
        if (table.kinds[column] is Kind.NUMBER and len(counts) >= MIN_RUN and table.roles[column] is not Role.SHARE)
        or (table.kinds[column] is Kind.TEXT and any(v.isdigit() or is_spoilt_number(v) for v in table.values(column)))
    ]


def _holds_labels(table: Table, numeric: list[int]) -> bool:
    """Whether the first of several columns of numbers is of row names."""
    first = numeric[0]
    if table.roles[first] in COUNT_ROLES:
        return False
    if any(table.names) and not table.names[first]:
        return True
    numbers = whole_numbers(table.values(first))
    if numbers is None:
        return any(character.isalpha() for character in "".join(table.values(first)))
    distinct = len(set(numbers)) == len(numbers) >= 5
    others = whole_numbers(table.values(numeric[1])) or [0]
    return (len(numbers) >= 4 and is_index(table.values(first))) or (
        distinct and min(numbers) > max(99, 2 * max(others))
    )
