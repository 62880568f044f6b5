"""The figures of the random categorization paper, in its colours."""

from itertools import pairwise

import numpy as np

from unseen.analysis.shape.result import MODEL_LABELS, DepthLaw, Histogram, ModelName, RankCurves, Robustness, Shape
from unseen.figures.figure import (
    DATA,
    GREY,
    PALETTE,
    REALIZATION,
    TREE,
    Axis,
    Figure,
    Series,
    Style,
    Words,
    bundle,
    capital,
)

MODEL_COLOURS: dict[ModelName, str] = {
    "random_tree": TREE,
    "lognormal": "#f08a00",
    "log_series": "#7b3fb5",
    "geometric": "#2a9d3f",
    "negative_binomial": "#000000",
    "beta_tree": "#00a3b8",
    "multiway_tree": "#8c564b",
    "biased_tree": "#9a9a00",
}
SMALLEST_KL = 1e-6


def rank_abundance(curves: RankCurves, words: Words, *, log_ranks: bool = True) -> Figure:
    ranks, series = curves.ranks, []
    if curves.realizations:
        numbers = [f"Realization {number}" for number in range(1, len(curves.realizations) + 1)]
        lines = [(ranks, counts) for counts in curves.realizations]
        series.append(bundle("Tree realizations", lines, REALIZATION, numbers, hover=False))
    if curves.canonical_lognormal:
        series.append(Series("Canonical lognormal", ranks, curves.canonical_lognormal, GREY, "dotted"))
    series += [_model(name, ranks, counts) for name, counts in curves.models.items()]
    if curves.tree:
        series.append(_model("random_tree", ranks, curves.tree.estimate))
    if curves.data:
        series.append(Series("Observed", ranks, curves.data, DATA, "points", marker={"size": 5}))
    # A poor rival must not set the scale.
    framed = [*(curves.data or []), *([*curves.tree.lower, *curves.tree.upper] if curves.tree else [])] or [1]
    bottom, top = min(framed), max(framed)
    caption = f"The largest {words.categories} come first" + (", and this axis spreads them out." if log_ranks else ".")
    canonical = " The canonical lognormal is ecology's classic curve, set by the totals alone." if log_ranks else ""
    return Figure(
        "ranks-log" if log_ranks else "ranks-linear",
        f"Rank and abundance, {'log-log' if log_ranks else 'log-linear'}",
        caption + (" A model fits where its line follows the dots." if curves.data else "") + canonical,
        Axis("Rank", log_ranks),
        Axis(capital(words.items), True, {"range": [float(np.log10(bottom / 2)), float(np.log10(top * 2))]}),
        series,
    )


def histogram(bins: Histogram, words: Words) -> Figure:
    doublings = [float(np.log2(edge)) for edge in bins.edges[:-1]]
    labels = [f"{low:,}" if high == low + 1 else f"{low:,} to {high - 1:,}" for low, high in pairwise(bins.edges)]
    series = [Series("Observed", doublings, bins.data, DATA, "bars", labels=labels)] if bins.data else []
    expected: dict[ModelName, list[float] | None] = {"random_tree": bins.tree, "lognormal": bins.lognormal}
    series += [_model(name, doublings, values, labels) for name, values in expected.items() if values]
    step = -(-len(doublings) // 6)
    ticks = {"tickvals": doublings[::step], "ticktext": [f"{edge:,}" for edge in bins.edges[:-1:step]]}
    return Figure(
        "histogram",
        f"{capital(words.categories)} by their count",
        "A bell means a thorough sample. Bars that are tallest on the left mean that many are still unseen.",
        Axis("Count (bins that double)", more=ticks),
        Axis(capital(words.categories), more={"rangemode": "tozero"}),
        series,
    )


def divergences(shape: Shape) -> Figure:
    series = []
    for name, fit in shape.models.items():
        logs = np.log(np.maximum(fit.kl, SMALLEST_KL))
        bandwidth = max(1.06 * logs.std() * logs.size**-0.2, 0.02)  # Silverman's rule
        grid = np.linspace(logs.min() - 3 * bandwidth, logs.max() + 3 * bandwidth, 80)
        density = np.exp(-0.5 * ((grid[:, None] - logs) / bandwidth) ** 2).sum(axis=1)
        line = _model(name, np.exp(grid).round(9).tolist(), (density / density.max()).round(4).tolist())
        median = [max(fit.median_kl, SMALLEST_KL)] * 2
        series += [
            line,
            Series(line.name, median, [0, 1.05], line.colour, "dashed", labels=["median"] * 2, in_legend=False),
        ]
    return Figure(
        "divergence",
        "How far each model is from the data",
        "Further left is a better fit. Dashed lines are medians; where humps overlap, the contest is close.",
        Axis("KL divergence from the data (nats)", log=True),
        Axis("Density, scaled to its peak", more={"rangemode": "tozero"}),
        series,
    )


def depth_law(law: DepthLaw) -> Figure:
    return Figure(
        "depth",
        "Depths of the tree's leaves",
        f"Each split halves a leaf's share. The mean depth is {law.mean:.1f}, and the variance {law.variance:.1f}.",
        Axis("Splits from the root"),
        Axis("Share of leaves"),
        [Series("Depth law", law.depths, law.probabilities, TREE, "bars", in_legend=False)],
    )


def robustness(check: Robustness) -> Figure:
    return Figure(
        "robustness",
        "Does the tolerance matter?",
        "Trees are kept if they fill about as many categories as were seen. Near 1, the margin matters little.",
        Axis("Rank", log=True),
        Axis("Mean count, relative to the strictest"),
        [
            Series(f"Within {curve.tolerance:.0%}", check.ranks, curve.ratio, colour)
            for curve, colour in zip(check.curves, PALETTE, strict=False)
        ],
    )


def _model(name: ModelName, x: list[int] | list[float], y: list[float], labels: list[str] | None = None) -> Series:
    # The negative binomial often is the log-series, which must show through it.
    style: Style = "dotted" if name == "negative_binomial" else "line"
    return Series(capital(MODEL_LABELS[name]), x, y, MODEL_COLOURS[name], style, labels=labels)
