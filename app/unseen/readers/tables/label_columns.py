"""Which columns name a row's category, its sample and its place in a hierarchy. `free` columns have no use yet."""

from unseen.readers.tables.names import COUNT_ROLES, Role
from unseen.readers.tables.spelling import Kind, is_index
from unseen.readers.tables.table import Table

MAX_LABEL_COLUMNS = 20
_NOT_LABELS = (Role.DATE, Role.TRANSACTION, Role.OTHER, Role.SHARE, *COUNT_ROLES)


def text_columns(table: Table, free: list[int]) -> list[int]:
    """The columns that could be labels."""
    return [
        column
        for column in free
        if table.roles[column] not in _NOT_LABELS
        and (
            table.kinds[column] is Kind.TEXT
            or (table.kinds[column] is Kind.NUMBER and table.roles[column] is not Role.UNKNOWN)
        )
    ]


def named_labels(table: Table, free: list[int]) -> list[int]:
    texts = text_columns(table, free)
    if features := table.with_role(texts, Role.FEATURE):
        return features[:1]
    ranks = [column for column in table.with_role(texts, Role.RANK) if table.kinds[column] is Kind.TEXT]
    if taxa := sorted(table.with_role(texts, Role.TAXON), key=lambda column: table.kinds[column] is not Kind.TEXT):
        # An epithet names a species only together with its genus.
        epithets = ranks and not any(" " in value for value in table.values(taxa[0]))
        return [*ranks, taxa[0]] if epithets else taxa[:1]
    return ranks if len(ranks) > 1 or ranks == texts else []


def row_names(table: Table, free: list[int]) -> list[int]:
    """The labels of a table with several columns of counts."""
    first, texts, named = table.columns[0], text_columns(table, free), named_labels(table, free)
    role = table.roles[first]
    incidental = table.kinds[first] is Kind.DATE or role is Role.OTHER or is_index(table.values(first))
    if first in free and not table.repeats([first]) and role is not Role.RANK and not (incidental and texts):
        return [first]
    if named := named or table.with_role(texts, Role.SAMPLE):
        return named
    if first in free and role is Role.OTHER and not table.repeats([first]) and not is_index(table.values(first)):
        return [first]
    before_counts = [column for position, column in enumerate(free) if column == first + position]
    return sorted(set(texts) & set(before_counts)) or texts[:1] or before_counts[:1]


def sample_column(table: Table, free: list[int], labelled: bool, with_counts: bool) -> int | None:
    texts = text_columns(table, free)
    named = table.with_role(texts, Role.SAMPLE) or table.with_role(texts, Role.GROUP)
    if len(texts) < 2 - labelled:
        # Counts with a sample and no label: each row is a category of its own.
        grouped = with_counts and len(free) == 1 and table.with_role(free, Role.SAMPLE) and table.repeats(free) > 0.5
        return free[0] if grouped else None
    if named and (with_counts or table.repeats(named[:1]) >= 0.25):
        return named[0]
    if table.grid.ledger.options.layout == "long":
        return min(texts or free, key=lambda column: -table.repeats([column]), default=None)
    if not with_counts or len(texts) != 2 or len(named_labels(table, texts)) > 1:
        return None
    # Samples share their categories, while the branches of a hierarchy hardly do.
    sample, label = sorted(texts, key=lambda column: (column in named_labels(table, texts), -table.repeats([column])))
    crossed = min(table.repeats([sample]), table.repeats([label])) - table.repeats(texts) >= 0.2
    return sample if crossed and table.roles[sample] is Role.UNKNOWN else None


def label_columns(table: Table, free: list[int], with_counts: bool) -> list[int]:
    texts = text_columns(table, free)
    first = table.columns[0]
    identifies = with_counts and first in free and not is_index(table.values(first)) and not table.repeats([first])
    if identifies and (not table.names[first] or table.roles[first] is Role.OTHER) and any(table.names):
        return table.with_role(texts, Role.FEATURE, Role.TAXON)[:1] or [first]
    if named := named_labels(table, free):
        return named
    levels, names = table.with_role(texts, Role.LEVEL, Role.RANK), table.with_role(texts, Role.NAME, Role.LINEAGE)
    if not with_counts:
        codes = [column for column in free if table.kinds[column] in (Kind.TEXT, Kind.NUMBER)]
        return names[:1] or levels or (texts if len(texts) == 1 else codes if len(codes) == 1 else [])
    if names:
        return [column for column in levels if column < names[0]] + names[:1]
    # Columns after a complete label describe it.
    complete = next(
        (end for end in range(1, min(len(texts), MAX_LABEL_COLUMNS)) if not table.repeats(texts[:end]) and not levels),
        None,
    )
    return texts[:complete] or [c for c in free if table.is_filled(c) and (table.roles[c] is not Role.SHARE)][:1]


def parent_columns(table: Table, labels: list[int], free: list[int]) -> tuple[int, ...]:
    texts = [column for column in sorted(set(free) - set(labels)) if table.kinds[column] is Kind.TEXT]
    strings = [column for column in texts if "__" in (value := table.values(column)[0]) and ";" in value]
    if lineage := table.with_role(texts, Role.LINEAGE) or strings:
        return (lineage[0],)
    ranks = table.with_role(texts, Role.RANK)
    levels = ranks or [column for column in table.with_role(texts, Role.LEVEL) if labels and column < labels[0]]
    if not levels or len(labels) != 1:
        return ()
    return (*levels, *table.with_role([*texts, *labels], Role.TAXON)[:1]) if ranks else (*levels, *labels)
