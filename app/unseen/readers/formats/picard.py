"""Sequencing libraries: Picard's MarkDuplicates report, and the curves that preseq writes."""

from itertools import dropwhile

from unseen.data import ONLY_SAMPLE
from unseen.errors import InputError
from unseen.readers.account import Intake, listing
from unseen.readers.body import read_columns
from unseen.readers.cells import whole_numbers
from unseen.readers.grid import Grid, Row
from unseen.readers.header import profile
from unseen.readers.tally import Tally
from unseen.rounding import counted

# Histogram and report agree to the pair, unless the histogram is incomplete.
TOLERANCE = 0.001


def read_duplicate_sets(grid: Grid, intake: Intake) -> Tally | None:
    """The report ends with a histogram of how many molecules were read once, twice and so on.

    An optical duplicate is one cluster that the camera saw twice. It is no second draw from the library, so the
    histogram without them is read, and they are kept as pairs that were wasted.
    """
    firsts = [row.cells[0] for row in grid.head[:200]]
    start = next((i for i, cell in enumerate(firsts[:-2]) if cell.startswith("## HISTOGRAM")), None)
    if start is None and not any(cell.startswith("## METRICS CLASS") for cell in firsts):
        return None
    table = None if start is None else profile(grid, intake.options, header_line=grid.head[start + 1].line)
    if table is None or (every := table.called("all sets", "duplicate sets")) is None:
        raise InputError(
            "This Picard report has no histogram of duplicate sets ('all_sets'), so it does not say how many molecules "
            "were read once or twice. Run a recent MarkDuplicates, on one library at a time."
        )
    columns = sorted({0, every, drawn := table.called("non optical sets") or every})
    values = read_columns(table, columns, [], intake)[1]
    sizes, sets = values[:, 0], values[:, columns.index(drawn)]
    pairs, useful = int(sizes @ values[:, columns.index(every)]), int(sizes @ sets)
    libraries = _metrics(grid.head[:start])
    examined = sum(whole_numbers(each.get("READ_PAIRS_EXAMINED", "") for each in libraries) or [])
    if useful > pairs or (examined and abs(pairs - examined) > TOLERANCE * examined):
        raise InputError(
            f"The histogram of this Picard report holds {counted(pairs, 'pairs')}, but the report examined "
            f"{examined:,}. Picard leaves duplicates out of it when READ_NAME_REGEX is null: run it again without that."
        )
    intake.recognise("Picard duplicate sets", "reads", "molecules")
    intake.describe("A frequency table of read pairs: the sizes of the sets of duplicates.")
    if len(names := [each["LIBRARY"] for each in libraries]) > 1:
        intake.note("pooled_libraries", f"Picard's histogram is of the libraries {listing(names)} together.")
    if useful < pairs:
        intake.note(
            "optical_duplicates",
            "Optical duplicates count among the pairs, but say nothing of the library, so every estimate is made "
            "without them. The forecast takes the same share of further pairs to be wasted.",
        )
    intake.sample_name = " + ".join(names).removeprefix("Unknown Library")
    return Tally.of_frequencies([intake.sample_name or ONLY_SAMPLE], [(sizes, sets)], wasted=[pairs - useful])


def refuse_preseq_output(grid: Grid, intake: Intake) -> None:
    curve = grid.has_columns("total reads|total bases", "distinct reads|expected distinct|expected covered bases")
    if curve or grid.has_columns("quantile estimated unobs|log mean estimated unobs|median estimated unobs"):
        raise InputError(
            "This is preseq's output: a curve that it estimated, with no counts. Give the histogram that preseq reads "
            "with -H, or the report of Picard's MarkDuplicates."
        )


def _metrics(rows: list[Row]) -> list[dict[str, str]]:
    """Of each library, by column."""
    header, *libraries = [*dropwhile(lambda cells: cells[0] != "LIBRARY", (row.cells for row in rows))] or [[]]
    return [dict(zip(header, cells, strict=False)) for cells in libraries]
