"""The figures of the random categorization paper, in its colours."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Literal

import numpy as np

from unseen.analysis.results import SampleResult
from unseen.analysis.shape.result import MODEL_LABELS, DepthLaw, Histogram, ModelName, RankCurves, Robustness, Shape
from unseen.figures.figure import (
    DATA,
    FORECAST,
    FROM_ZERO,
    GREY,
    MOST_POINTS,
    PALETTE,
    REALIZATION,
    TREE,
    Axis,
    Figure,
    Series,
    Values,
    bundle,
    spaced,
    wrapped,
)
from unseen.figures.terms import Terms, capital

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
SHORT_NAMES: dict[ModelName, str] = {
    "beta_tree": "Unequal splits",
    "multiway_tree": "Multiway splits",
    "biased_tree": "Biased splits",
    "power_law_cutoff": "Cut-off power law",
}
SMALLEST_KL = 1e-6
# Of a row's height.
RIDGE_HEIGHT = 0.8
FEW_RANKS = 100
FEWEST_FOR_A_PATTERN = 3


def rank_abundance(curves: RankCurves, terms: Terms, shape: Shape | None = None, *, log_ranks: bool = True) -> Figure:
    """The log-linear form is the fuller one: it has the single realizations, and the canonical lognormal."""
    ranks, series = curves.ranks, []
    caption = f"The largest {terms.categories} come first. A line is a model's mean"
    caption += ", and it fits where it follows the dots." if curves.data else "."
    if curves.realizations and not log_ranks:
        numbers = [f"Realization {number}" for number in range(1, len(curves.realizations) + 1)]
        lines = [(ranks, counts) for counts in curves.realizations]
        series.append(bundle("Single random trees", lines, REALIZATION, numbers, hover=False))
    if curves.canonical_lognormal and not log_ranks:
        series.append(Series("Canonical lognormal", ranks, curves.canonical_lognormal, GREY, "dotted"))
        caption += " The canonical lognormal is ecology's classic curve, set by the totals alone."
    if shape:
        series += [_model(name, ranks, y, shape) for name, y in curves.models.items() if name in by_divergence(shape)]
    if tree := curves.tree:
        line = _model("random_tree", ranks, tree.estimate, shape)
        series.append(replace(line, lower=tree.lower, upper=tree.upper) if log_ranks else line)
        caption += f" The band holds {terms.percent} of random trees at each rank." if log_ranks else ""
    if likeliest := _likeliest(ranks, "counts", shape):
        series += likeliest
        caption += " The likeliest model's line is its median."
    if curves.data:
        series.append(Series("Observed", ranks, curves.data, DATA, "points", marker={"size": 6}))
    name, scale = ("ranks-log", "log-log") if log_ranks else ("ranks-linear", "log-linear")
    x, y = _rank_axes(curves, terms, log_ranks)
    return Figure(name, f"Rank and abundance, {scale}", caption, x, y, series, "left" if log_ranks else None)


def _rank_axes(curves: RankCurves, terms: Terms, log_ranks: bool) -> tuple[Axis, Axis]:
    last, tree = curves.ranks[-1], curves.tree
    ticks = [step * 10**power for power in range(19) for step in ((1, 2, 5) if last < FEW_RANKS else (1,))]
    x = Axis("Rank", log_ranks, {"tickvals": [tick for tick in ticks if tick <= last]} if log_ranks else {})
    # A poor rival must not set the scale.
    framed = [*(curves.data or []), *([*tree.lower, *tree.upper] if tree else [])] or [1]
    return x, Axis(capital(terms.items), True, {"range": [math.log10(min(framed) / 2), math.log10(max(framed) * 2)]})


def histogram(bins: Histogram, terms: Terms, shape: Shape | None = None, *, withheld: bool = False) -> Figure:
    doublings = [math.log2(edge) for edge in bins.edges[:-1]]
    labels = [f"{low:,}" if high == low + 1 else f"{low:,} to {high - 1:,}" for low, high in pairwise(bins.edges)]
    series = (
        [Series("Observed", doublings, bins.data, DATA, "bars", labels=labels, in_legend=False)] if bins.data else []
    )
    expected: dict[ModelName, list[float] | None] = {"random_tree": bins.tree, "lognormal": bins.lognormal}
    expected |= {name: y for name, y in bins.others.items() if shape and _marks(name, shape)}
    lines = [_model(name, doublings, y, shape) for name, y in expected.items() if y]
    series += [replace(line, labels=labels) for line in lines + _likeliest(doublings, "histogram", shape)]
    step = -(-len(doublings) // 5)
    ticks = {"tickvals": doublings[::step], "ticktext": [f"{edge:,}" for edge in bins.edges[:-1:step]]}
    return Figure(
        "histogram",
        f"{capital(terms.categories)} by their count",
        ("Bars are observed, and lines are what the models expect. " if bins.data else "The line is the mean tree. ")
        + (
            "Low counts look unrecorded, so the left side says nothing of what is unseen."
            if withheld
            else "A peak at the far left means that many are still unseen."
        ),
        Axis("Count (bins that double)", more=ticks),
        Axis(capital(terms.categories), more=FROM_ZERO),
        series,
    )


class Ridges(Figure):
    """A density to each row of the y axis, standing on its `lower` line."""

    def rows(self) -> Iterator[Sequence[object]]:
        yield "series", "label", self.x.title, "Density, scaled to its peak"
        for series in self.series:
            blank = [None] * len(series.x)
            for label, x, y, base in zip(
                series.labels or blank, series.x, series.y, series.lower or blank, strict=True
            ):
                yield series.name, label, x, round((base - y) / RIDGE_HEIGHT, 4) if base and y else None


def divergences(shape: Shape, terms: Terms) -> Figure:
    lines = [_model(name, [], shape.models[name].kl, shape) for name in by_divergence(shape)]
    lines += _likeliest([], "kl", shape)
    series, draws = [], [np.maximum(np.array(line.y), SMALLEST_KL) for line in lines]
    order = np.argsort([np.median(kl) for kl in draws], kind="stable")
    for row, at in enumerate(order.tolist(), start=1):
        line, logs, base = lines[at], np.log(draws[at]), row + 0.4
        bandwidth = max(1.06 * logs.std() * logs.size**-0.2, 0.02)  # Silverman's rule
        grid = np.linspace(logs.min() - 3 * bandwidth, logs.max() + 3 * bandwidth, 80)
        density = np.exp(-0.5 * ((grid[:, None] - logs) / bandwidth) ** 2).sum(axis=1)
        heights = (base - RIDGE_HEIGHT * density / density.max()).round(4).tolist()
        hump = {"x": np.exp(grid).round(9).tolist(), "y": heights, "lower": [base] * grid.size, "upper": heights}
        ridge, median = replace(line, in_legend=False, hover=False, **hump), [float(np.median(draws[at]))]
        dot = Series(line.name, median, [base], line.colour, "points", labels=["median"], marker={"size": 10})
        series += [ridge, replace(dot, in_legend=False)]
    ends = [math.log10(x or 1) for each in series for x in each.x]
    names = [lines[at].name for at in order]
    rows, ticks = Axis.listing(names), ["<br>".join(wrapped(name)) for name in names]
    return Ridges(
        "divergence",
        "How far each model is from the data, by KL",
        "Further left is nearer. A hump is the density of a model's realizations, and a dot their median. KL weighs "
        f"the largest {terms.categories} most, so by eye another model may fit better.",
        Axis("KL divergence (nats)", True, {"range": [min(ends), max(ends)]}),
        Axis("", more={**rows.more, "ticktext": ticks, "range": [len(names) + 0.6, 0.5]}),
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


def by_divergence(shape: Shape) -> list[ModelName]:
    """The paper's models, nearest first, without a negative binomial that only repeats the log-series."""
    names = [name for name, fit in shape.models.items() if fit.parameters.get("r") != 0]
    return sorted(names, key=lambda name: shape.models[name].median_kl)


def _marks(name: ModelName, shape: Shape) -> list[str]:
    marks = ["likeliest"] if shape.min_count == 1 and name in shape.plausible[:1] else []
    if name in shape.nearest:
        marks.append("nearest" if len(shape.nearest) == 1 else "nearest, tie")
    return marks


def _model(name: ModelName, x: Values, y: Values, shape: Shape | None) -> Series:
    marks = _marks(name, shape) if shape else []
    label = SHORT_NAMES.get(name, capital(MODEL_LABELS[name])) + f" ({', '.join(marks)})" * bool(marks)
    return Series(label, x, y, MODEL_COLOURS[name], "bold" if "likeliest" in marks else "line" if marks else "thin")


def _likeliest(x: Values, curve: Literal["counts", "histogram", "kl"], shape: Shape | None) -> list[Series]:
    """The likeliest model's line, unless that model is among the paper's and fitted to the same counts."""
    if not shape or not (best := shape.likeliest) or (shape.min_count == 1 and best.model in shape.models):
        return []
    mark = f"likeliest from {shape.min_count:,}" if shape.min_count > 1 else "likeliest"
    name, y = SHORT_NAMES.get(best.model, capital(MODEL_LABELS[best.model])), getattr(best, curve)
    return [Series(f"{name} ({mark})", x[: len(y)], y, FORECAST, "bold")]


def normality(samples: Sequence[SampleResult], terms: Terms) -> Figure | None:
    """The paper's figure 1b."""
    points = [
        (sample.name, sample.n / sample.k, shape.shapiro_w, shape.q / sample.k)
        for sample in samples
        if (shape := sample.shape) and shape.shapiro_w is not None and shape.q
    ]
    if len(points) < FEWEST_FOR_A_PATTERN:
        return None
    names, depth, w, emptiness = zip(*spaced(points, MOST_POINTS), strict=True)
    labels = [f"{name} (q/k = {ratio:.3g})" for name, ratio in zip(names, emptiness, strict=True)]
    marker = {"size": [round(min(7 + 4 * math.log(ratio), 40), 1) for ratio in emptiness], "opacity": 0.55}
    return Figure(
        "normality",
        "How lognormal each sample is, by its depth",
        "W near 1 means bell-shaped log counts. A larger dot has more of the random tree still empty (q/k).",
        Axis(f"{capital(terms.items)} / {terms.categories} (n/k)", log=True),
        Axis("Shapiro-Wilk W of the log counts"),
        [Series("Samples", depth, w, TREE, "points", labels=labels, in_legend=False, marker=marker)],
    )
