"""Whether the samples of a matrix are its rows or its columns."""

import re
from collections.abc import Sequence

import numpy as np

from unseen.readers.cells import Kind
from unseen.readers.profile import (
    TableProfile,
)
from unseen.readers.reading import Reading
from unseen.readers.rules.scoring import rule
from unseen.readers.vocabulary import (
    CATEGORY_NAME,
    CATEGORY_WORDS,
    COUNT_WORDS,
    SAMPLE_NAME,
    Word,
    mostly,
)


def _axes(table: TableProfile, reading: Reading) -> tuple[list[str], list[str]]:
    """Some names of the samples, and of the categories."""
    rows = table[reading.labels[-1]].values[:50] if reading.labels else []
    columns = [table[c].name for c in reading.counts[:50] if table[c].word not in COUNT_WORDS and table.has_header]
    return (rows, columns) if reading.samples_in_rows else (columns, rows)


def _are_numbered(names: Sequence[str], prefix: str = "") -> bool:
    return len(names) > 0 and all(name == f"{prefix}{number}" for number, name in enumerate(names, 1))


@rule("orientation", 20)
def samples_in_the_metadata(table: TableProfile, reading: Reading) -> float:
    samples = _axes(table, reading)[0]
    return sum(name in table.known_samples for name in samples) / max(1, len(samples))


@rule("orientation", 4)
def names_like_samples(table: TableProfile, reading: Reading) -> float:
    """S1 is for a sample or a site, but sometimes for a species. Plain numbers say less still."""
    samples = _axes(table, reading)[0]
    short = mostly(re.compile(r"[sS]\d+"), samples)
    # Many numbered rows under a few names may as well be categories with no labels.
    few = not reading.samples_in_rows or len(table.rows) < 5 * len(reading.counts)
    return 1 if mostly(SAMPLE_NAME, samples) else 0.625 if short else 0.5 * (_are_numbered(samples) and few)


@rule("orientation", 4)
def names_like_categories(table: TableProfile, reading: Reading) -> bool:
    return mostly(CATEGORY_NAME, _axes(table, reading)[1])


@rule("orientation", 4.5)
def corner_names_samples(table: TableProfile, reading: Reading) -> bool:
    if not reading.labels or not reading.samples_in_rows:
        return False
    corner = table[reading.labels[-1]]
    named = corner.word in (Word.SAMPLE, Word.GROUP, Word.DATE, Word.PERIOD) or corner.plain in ("night", "survey")
    return named or corner.kind is Kind.DATE


@rule("orientation", 2.5)
def corner_names_categories(table: TableProfile, reading: Reading) -> float:
    word = table[reading.labels[-1]].word if reading.labels and not reading.samples_in_rows else None
    return 0.8 if word is Word.NAME else word in CATEGORY_WORDS


@rule("orientation", 6)
def rows_have_a_taxonomy(table: TableProfile, reading: Reading) -> bool:
    return bool(reading.taxonomy) and not reading.samples_in_rows


@rule("orientation", 1)
def fewer_samples_than_categories(table: TableProfile, reading: Reading) -> bool:
    rows, columns = len(table.rows), len(reading.counts)
    fewer = rows < columns and table.grid.is_short if reading.samples_in_rows else columns < rows
    return fewer and (table.has_header or bool(reading.labels))


@rule("orientation", 2.5)
def samples_are_alike_in_size(table: TableProfile, reading: Reading) -> float:
    """Categories range from common to rare, far more than samples differ in size. A larger table shows it better."""
    some = [table[column].numbers for column in reading.counts[:: 1 + len(reading.counts) // 150]]
    cells = np.abs([numbers for numbers in some if len(numbers) == len(table.rows)] or [[0.0]]).clip(max=1e15)
    columns, rows = (np.log(totals[totals > 0]) for totals in (cells.sum(axis=1), cells.sum(axis=0)))
    # The first rows of a ranked table are alike for being first.
    if (size := min(rows.size, columns.size)) < 4 or (
        not table.grid.is_short and rows[:20].mean() > rows.mean() + rows.std()
    ):
        return 0
    lean = np.log((columns.std() + 0.1) / (rows.std() + 0.1)) * (1 if reading.samples_in_rows else -1)
    return float(np.clip(lean, 0, 1) * (1 - 3 / size))


@rule("orientation", 4)
def bare_matrix(table: TableProfile, reading: Reading) -> bool:
    """With no names, or R's V1, V2..., it is species by samples, as for SpadeR and iNEXT, or a few typed lists."""
    rows = len(table.rows)
    nameless = not table.has_header or _are_numbered([table[column].name for column in reading.counts], "V")
    lists = len(reading.counts) > 2 * rows if reading.labels else rows <= 5 and len(reading.counts) >= 4 * rows
    return nameless and reading.samples_in_rows == (rows == 1 or (lists and not table.has_header))


@rule("orientation", 2)
def one_row_is_one_sample(table: TableProfile, reading: Reading) -> bool:
    return len(table.rows) == 1 and reading.samples_in_rows
