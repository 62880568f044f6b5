"""Classic QIIME tables, as QIIME 1 and `biom convert` write them."""

from unseen.readers.tables.grid import Grid
from unseen.readers.tables.layouts import read_grid
from unseen.readers.tables.names import plain
from unseen.readers.tally import Tally


def read_classic_table(grid: Grid) -> Tally | None:
    ledger = grid.ledger
    corners = [row.cells[0] for row in grid.head[:10] if row.cells[0].startswith("#") and len(row.cells) > 1]
    if not any(plain(corner) in ("otu id", "otuid", "feature id") for corner in corners):
        return None
    ledger.recognise("Classic QIIME table", "reads", "OTUs")
    ledger.options = ledger.options.model_copy(
        update={"orientation": ledger.options.orientation or "samples_in_columns"}
    )
    return read_grid(grid)
