"""The benchmarks' data folder, whose data/counts/ holds one frequency table a file."""

from pathlib import Path

import numpy as np

from unseen.stats.table import FrequencyTable


def counts_path(folder: Path, name: str) -> Path:
    return folder / "data" / "counts" / f"{name}.tsv"


def read_table(path: Path) -> FrequencyTable:
    """A header, then rows of count and categories."""
    return FrequencyTable.from_pairs(np.loadtxt(path, skiprows=1, dtype=np.int64))


def data_set(folder: Path, name: str) -> FrequencyTable:
    return read_table(counts_path(folder, name))
