"""EstimateS input: a title, a line with the numbers of species and samples, and a matrix or triplets."""

from collections.abc import Sequence

import numpy as np
from scipy.sparse import csr_array

from unseen.errors import InputError
from unseen.readers.account import Intake, numbered, quote
from unseen.readers.body import read_columns
from unseen.readers.cells import Kind, extent, kind_of, whole_numbers
from unseen.readers.grid import Grid, Row
from unseen.readers.profile import TableProfile
from unseen.readers.tally import Tally

SPECIES_IN_ROWS, SAMPLES_IN_ROWS, SPECIES_FIRST, SAMPLE_FIRST = 1, 2, 3, 4


def read_estimates(grid: Grid, intake: Intake) -> Tally | None:
    """The title may go on with *SampleSet*, the format's number, and the rows and columns of labels to skip."""
    if grid.names is not None:
        return None
    if grid.head[0].cells[0].lower() == "*multiplesamplesets*":
        grid = _chosen_set(grid, intake)
    start = next((i for i, row in enumerate(grid.head[:10]) if _is_title(row)), 0)
    if len(grid.head) < start + 3:
        return None
    title, sizes, *rows = grid.head[start:]
    stated = whole_numbers(sizes.cells[: extent(sizes.cells)][:4])
    if not stated or len(stated) < 2 or 0 in stated[:2] or kind_of(title.cells[0]) is not Kind.TEXT:
        return None
    species, samples = stated[:2]
    if _is_title(title):
        codes = whole_numbers(title.cells[[cell.lower() for cell in title.cells].index("*sampleset*") + 1 :][:3]) or []
    elif len(stated) > 2 or not (codes := _guess_codes(grid, rows, species, samples)):
        return None
    form, skipped_rows, skipped_columns = [*codes, 0, 0, 0][:3]
    if form > SAMPLE_FIRST or len(rows) <= skipped_rows or skipped_columns >= len(rows[skipped_rows].cells):
        raise InputError(
            f"The EstimateS title in {grid.place(title.line)} names a format or rows to skip that cannot be read. "
            "Use a matrix (format 1 or 2) or triplets (3 or 4)."
        )
    intake.recognise("EstimateS input", "individuals", "species")
    intake.describe(f"{quote(title.cells[0])}, of {species:,} species.")
    intake.check_samples(samples, as_units=True)
    intake.check_held(species)
    if form in (SPECIES_FIRST, SAMPLE_FIRST):
        return _triplets(grid, rows[skipped_rows:], form, species, samples, intake)
    if matrix := _matrix(grid, rows, (form, skipped_rows, skipped_columns), species, samples, intake):
        return matrix
    raise InputError(
        f"The matrix does not have the {species:,} species and {samples:,} samples that {grid.place(sizes.line)} "
        "states. Correct those numbers, or the matrix."
    )


def _is_title(row: Row) -> bool:
    return "*sampleset*" in map(str.lower, row.cells[:2])


def _chosen_set(grid: Grid, intake: Intake) -> Grid:
    """One set of a batch file."""
    starts = list(filter(_is_title, grid.rows()))
    if not (titles := [row.cells[0].strip() for row in starts]):
        return grid
    index = titles.index(intake.pick("sheet", "sample set", titles, titles[0]))
    end = starts[index + 1].line if index + 1 < len(starts) else np.inf
    return grid.without(lambda line, _: not starts[index].line <= line < end)


def _guess_codes(grid: Grid, rows: list[Row], species: int, samples: int) -> list[int]:
    """Older files have a plain title, and are known by a matrix of just the stated size."""
    skipped_columns = int(kind_of(rows[-1].cells[0]) is Kind.TEXT)
    width = extent(rows[-1].cells) - skipped_columns
    if width == 3 and any(row.cells[0] == "-1" for row in rows):
        return [SPECIES_FIRST]
    if width not in (species, samples) or (width == 2 and extent(grid.head[0].cells) > 1):
        return []
    skipped_rows = sum(row.line >= rows[0].line for row in grid.rows()) - (species + samples - width)
    form = SPECIES_IN_ROWS if width == samples else SAMPLES_IN_ROWS
    return [form, skipped_rows, skipped_columns] if skipped_rows in (0, 1) or width > 4 else []


def _body(grid: Grid, rows: list[Row], skipped: int, width: int, intake: Intake) -> tuple[list[list[str]], np.ndarray]:
    table = TableProfile(grid, [""] * width, [Kind.NUMBER] * width, rows)
    return read_columns(table, range(skipped, width), range(min(1, skipped)), intake)


def _triplets(grid: Grid, rows: list[Row], form: int, species: int, samples: int, intake: Intake) -> Tally:
    end = next((row.line for row in grid.rows() if row.cells[0].strip() == "-1"), np.inf)
    _, values = _body(grid.without(lambda line, _: line >= end and line > rows[0].line), rows, 0, 3, intake)
    category, sample = values.T[:2].astype(np.intp)[:: 1 if form == SPECIES_FIRST else -1] - 1
    if (outside := (category < 0) | (category >= species) | (sample < 0) | (sample >= samples)).any():
        raise InputError(
            f"Triplet {outside.argmax() + 1:,} numbers a species or sample beyond the {species:,} and {samples:,} "
            "that the file states. Correct the one or the other."
        )
    counts = csr_array((values[:, 2], (sample, category)), (samples, species))
    counts.eliminate_zeros()
    return Tally(counts, numbered("sample", samples))


def _matrix(
    grid: Grid, rows: list[Row], codes: Sequence[int], species: int, samples: int, intake: Intake
) -> Tally | None:
    """None if it is not of the stated size."""
    form, skipped_rows, skipped_columns = codes
    shape = (samples, species) if form == SAMPLES_IN_ROWS else (species, samples)
    if (width := skipped_columns + shape[1]) <= max(len(row.cells) for row in rows):
        texts, counts = _body(grid, rows[skipped_rows:], skipped_columns, width, intake)
        header = rows[skipped_rows - 1].cells[:width][-shape[1] :] if skipped_rows else []
        above, beside = header if len(header) == shape[1] else None, texts[0] if texts else None
        if counts.shape == shape and form == SAMPLES_IN_ROWS:
            return Tally(csr_array(counts), beside or numbered("sample", samples), above)
        if counts.shape == shape:
            return Tally(csr_array(counts.T), above or numbered("sample", samples), beside)
    return None
