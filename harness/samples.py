"""Short ways to one sample's inputs and results, which the product makes only in bulk."""

import numpy as np

from unseen.analysis.diversity import run_batch
from unseen.stats.timeline import Timeline


def timeline_of(categories):
    """From the category of each item, in order of arrival."""
    return Timeline(np.arange(categories.size), categories, np.ones(categories.size, dtype=np.int64))


def diversity_of(sample, context):
    return run_batch([sample], [context])[0]
