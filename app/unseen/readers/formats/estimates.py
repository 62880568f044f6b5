"""EstimateS input: a title, a line with the numbers of species and samples, and a matrix or triplets."""

from dataclasses import replace

import numpy as np

from unseen.errors import InputError
from unseen.readers.ledger import quote
from unseen.readers.tables.body import read_body
from unseen.readers.tables.grid import Grid, Row
from unseen.readers.tables.header import extent
from unseen.readers.tables.spelling import Kind, kind_of, whole_numbers
from unseen.readers.tables.table import Table
from unseen.readers.tally import Tally

SPECIES_IN_ROWS, SAMPLES_IN_ROWS, SPECIES_FIRST, SAMPLE_FIRST = 1, 2, 3, 4


def read_estimates(grid: Grid) -> Tally | None:
    """The title may go on with *SampleSet*, the format's number, and the rows and columns of labels to skip."""
    ledger = grid.ledger
    if grid.head and grid.head[0].cells[0].lower() == "*multiplesamplesets*":
        grid = _chosen_set(grid)
    start = next((i for i, row in enumerate(grid.head[:10]) if "*sampleset*" in map(str.lower, row.cells[:2])), 0)
    if len(grid.head) < start + 3:
        return None
    title, sizes, *rows = grid.head[start:]
    marked = [cell.lower() for cell in title.cells]
    stated = whole_numbers(sizes.cells[: extent(sizes.cells)][:4])
    if not stated or len(stated) < 2 or 0 in stated[:2] or kind_of(title.cells[0]) is not Kind.TEXT:
        return None
    species, samples = stated[:2]
    if "*sampleset*" in marked:
        codes = whole_numbers(title.cells[marked.index("*sampleset*") + 1 :][:3]) or []
    elif len(stated) == 2 and (guessed := _guess_codes(grid, rows, species, samples)):
        codes = guessed
    else:
        return None
    form, skipped_rows, skipped_columns = [*codes, 0, 0, 0][:3]
    if form > SAMPLE_FIRST or len(rows) <= skipped_rows or skipped_columns >= len(rows[skipped_rows].cells):
        raise InputError(
            f"The EstimateS title in {grid.place(title.line)} names a format or rows to skip that cannot be read. "
            "Use a matrix (format 1 or 2) or triplets (3 or 4)."
        )
    ledger.recognise("EstimateS input", "individuals", "species")
    ledger.describe(f"{quote(title.cells[0])}, of {species:,} species.")
    ledger.check_samples(samples)
    ledger.check_cells(species)
    names = [f"sample {number + 1}" for number in range(samples)]
    if form in (SPECIES_FIRST, SAMPLE_FIRST):
        return _triplets(grid, rows[skipped_rows:], form, species, names)
    shape = (samples, species) if form == SAMPLES_IN_ROWS else (species, samples)
    if shape[1] > len(grid.text):
        raise _wrong_size(grid, sizes, species, samples)
    width = skipped_columns + shape[1]
    table = Table(grid, [""] * width, [Kind.NUMBER] * width, rows[skipped_rows:])
    body = read_body(table, range(min(1, skipped_columns)), range(skipped_columns, width))
    if body.counts.shape != shape:
        raise _wrong_size(grid, sizes, species, samples)
    if form == SAMPLES_IN_ROWS:
        return Tally.of_matrix(
            body.labels([0]).to_list() if skipped_columns else names, body.counts, ledger, fraction=body.fraction
        )
    given = rows[skipped_rows - 1].cells[:width][-samples:] if skipped_rows else []
    return Tally.of_matrix(given if len(given) == samples else names, body.counts.T, ledger, fraction=body.fraction)


def _guess_codes(grid: Grid, rows: list[Row], species: int, samples: int) -> list[int] | None:
    """Older files have a plain title, and are known by a matrix of just the stated size."""
    skipped_columns = int(kind_of(rows[-1].cells[0]) is Kind.TEXT)
    width = extent(rows[-1].cells) - skipped_columns
    if width == 3 and any(row.cells[0] == "-1" for row in rows):
        return [SPECIES_FIRST]
    if width not in (species, samples) or (width == 2 and extent(grid.head[0].cells) > 1):
        return None
    skipped_rows = sum(block.lines.size for block in grid.blocks(rows[0].line)) - (species + samples - width)
    form = SPECIES_IN_ROWS if width == samples else SAMPLES_IN_ROWS
    return [form, skipped_rows, skipped_columns] if skipped_rows in (0, 1) or width > 4 else None


def _wrong_size(grid: Grid, sizes: Row, species: int, samples: int) -> InputError:
    return InputError(
        f"The matrix does not have the {species:,} species and {samples:,} samples that {grid.place(sizes.line)} "
        "states. Correct those numbers, or the matrix."
    )


def _triplets(grid: Grid, rows: list[Row], form: int, species: int, names: list[str]) -> Tally:
    last_line = grid.text.find(b"\n-1")  # The list ends with -1 -1 -1.
    grid = replace(grid, text=grid.text[: last_line + 1]) if last_line > 0 else grid
    body = read_body(Table(grid, [""] * 3, [Kind.NUMBER] * 3, rows), [], range(3), keep_lines=True)
    category, sample = body.counts.T[:2].astype(np.intp)[:: 1 if form == SPECIES_FIRST else -1] - 1
    if (outside := (category < 0) | (category >= species) | (sample < 0) | (sample >= len(names))).any():
        raise InputError(
            f"{grid.place(int(np.concatenate(body.lines)[outside.argmax()])).capitalize()} numbers a species or sample "
            f"beyond the {species:,} and {len(names):,} that the file states. Correct the one or the other."
        )
    return Tally.of_entries(names, species, (sample, category, body.counts[:, 2]), grid.ledger, fraction=body.fraction)


def _chosen_set(grid: Grid) -> Grid:
    """One set of a batch file."""
    lines = grid.text.splitlines(keepends=True)
    starts = [number for number, line in enumerate(lines) if b"*sampleset*" in line.lower()]
    titles = [lines[start].decode().partition("*")[0].strip('\t ,;"') for start in starts]
    if not titles:
        return grid
    index = titles.index(grid.ledger.choose("sheet", "sample set", titles, titles[0]))
    end = starts[index + 1] if index + 1 < len(starts) else None
    return replace(grid, text=b"".join(lines[starts[index] : end]), first_line=starts[index] + 1)
