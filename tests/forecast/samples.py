"""Samples and shortcuts that the forecast's tests share."""

import numpy as np

from harness.samples import timeline_of
from unseen.analysis.context import Context
from unseen.analysis.forecast.run import run
from unseen.analysis.options import Options
from unseen.data import Sample
from unseen.stats.table import FrequencyTable

ZIPF = 1 / np.arange(3, 200_000) ** 1.1


def draw(rates, n, rng):
    return rng.multinomial(n, rates / rates.sum())


def zipf_table(n=5000, seed=0):
    return FrequencyTable.from_counts(draw(ZIPF, n, np.random.default_rng(seed)))


def log_sample(labels):
    _, codes = np.unique(labels, return_inverse=True)
    return Sample("log", FrequencyTable.from_counts(np.bincount(codes)), timeline_of(codes))


def forecast_of(data, brief=False, **options):
    """The forecast of a table or a sample, and the codes of its notes."""
    context = Context(Options(**options), brief=brief, min_count=options.get("min_count", 1))
    forecast = run(data if isinstance(data, Sample) else Sample("", data), context)
    return forecast, [note.code for note in context.notes]


def holds(interval, value):
    return interval.lower <= value <= interval.upper
