"""Realizations as the options ask for them."""

from typing import get_args

import numpy as np

from unseen.analysis.context import Context
from unseen.analysis.rounding import about
from unseen.analysis.shape.result import MODEL_LABELS, ModelName
from unseen.stats.table import NoEstimate
from unseen.stats.tree.realizations import Realizations, Trees, realize


def generator(model: ModelName, context: Context) -> np.random.Generator:
    """Each model has its own stream, so that asking for another changes none."""
    return np.random.default_rng([context.options.seed, get_args(ModelName).index(model)])


def simulate(name: ModelName, trees: Trees, n: int, k: int, context: Context) -> Realizations | None:
    """The realizations that the options ask for, with a note where they fall short."""
    options = context.options
    try:
        kept = realize(trees, n, k, options.realizations, options.tolerance, generator(name, context))
    except NoEstimate as reason:
        context.note("no_realizations", f"The {MODEL_LABELS[name]} was not simulated. {reason}")
        return None
    if kept.tolerance > options.tolerance:
        context.note(
            "tolerance_widened",
            f"Too few realizations of the {MODEL_LABELS[name]} had a number of {context.categories} within "
            f"{about(100 * options.tolerance)}% of yours. The nearest were kept, all within "
            f"{about(100 * kept.tolerance)}%.",
        )
    return kept
