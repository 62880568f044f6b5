"""Real samples, and shortcuts that the shape tests share."""

import numpy as np

from harness.visit import EXAMPLES
from unseen.analysis.context import Context
from unseen.analysis.options import Options
from unseen.analysis.shape.run import run_batch
from unseen.data import Sample
from unseen.figures.terms import Terms
from unseen.report.sections.shape import NOTES
from unseen.stats.table import FrequencyTable


def read_table(path):
    return FrequencyTable.from_pairs(np.loadtxt(path, skiprows=1, dtype=np.int64))


def counts_of(table):
    return np.repeat(table.counts, table.categories)


def shape_of(table, brief=False, withheld=False, min_count=1, **options):
    """The result, and its notes by code."""
    context = Context(Options(**options), brief=brief, withheld=withheld, min_count=min_count)
    (shape,) = run_batch([Sample("", table)], [context])
    return shape, {note.code: NOTES[note.code](Terms(), **note.values) for note in context.notes}


AEROBIC = read_table(EXAMPLES / "naegleria_aerobic.tsv")
ANAEROBIC = read_table(EXAMPLES / "naegleria_anaerobic.tsv")
DEBIAN = read_table(EXAMPLES / "debian_files_per_directory.tsv")
# Malayan butterflies (Fisher, Corbet and Williams 1943), with the 119 species seen over 24 times counted at 25.
BUTTERFLIES = FrequencyTable.from_pairs(
    list(
        enumerate(
            [118, 74, 44, 24, 29, 22, 20, 19, 20, 15, 12, 14, 6, 12, 6, 9, 9, 6, 10, 10, 11, 5, 3, 3, 119], start=1
        )
    )
)
