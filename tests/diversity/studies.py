"""Small studies for the tests, analysed as a user's would be."""

from unittest.mock import patch

import numpy as np
from scipy.sparse import csr_array

from unseen.analysis.options import Options
from unseen.analysis.pipeline import analyse_table
from unseen.data import CountTable
from unseen.limits import Limits
from unseen.readers.inputs import Inputs
from unseen.readers.read import read
from unseen.report.notes import worded

ACCOUNT = read(Inputs([3, 2, 1]), Options(), Limits())[1]


def draw(categories, items, seed=0, width=None):
    weights = 1 / np.arange(1, categories + 1)
    counts = np.random.default_rng(seed).multinomial(items, weights / weights.sum())
    return np.pad(counts, (0, (width or categories) - categories))


def table_of(samples, **more):
    """From name to counts, or from rows of counts."""
    samples = samples if isinstance(samples, dict) else {f"s{row}": counts for row, counts in enumerate(samples)}
    width = max(map(len, samples.values()))
    rows = np.array([np.pad(counts, (0, width - len(counts))) for counts in samples.values()], dtype=np.int64)
    return CountTable(csr_array(rows), list(samples), **more)


def analyse(table, **options):
    """Past two samples each is brief, which is quicker and changes none of the study's numbers."""
    with patch("unseen.analysis.pipeline.MOST_SAMPLES_IN_FULL", 2):
        return worded(analyse_table(table, ACCOUNT, Options(**{"parts": ["diversity", "turnover"], **options})))


def notes(result):
    return {note.code: note.message for note in result.notes}
