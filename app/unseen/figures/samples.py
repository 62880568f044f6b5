"""Several samples in one figure. However many there are, a figure draws only as many as can be read."""

import math
from collections.abc import Mapping, Sequence
from typing import TypeVar

import numpy as np

from unseen.analysis.diversity import curve_sizes
from unseen.analysis.results import SampleResult
from unseen.analysis.study.result import ComparedSample, MatchedSamples
from unseen.figures.diversity import COVERAGE_AXIS, forecast_line, found_axis, rarefaction, size_axis
from unseen.figures.figure import (
    FROM_ZERO,
    GREY,
    PALETTE,
    TREE,
    Axis,
    Figure,
    Series,
    Values,
    bundle,
    shortened,
)
from unseen.figures.terms import Terms, called, capital
from unseen.results import plotted
from unseen.stats.diversity.hill import rarefied_missing, rarefied_richness
from unseen.stats.diversity.survey import Survey
from unseen.stats.table import FrequencyTable

Thing = TypeVar("Thing")

MOST_LINES = 100
MOST_ROWS = 80
ROWS_AT_EACH_END = 20
MOST_POINTS = 3000
MOST_STEPS = 200
FEWEST_FOR_A_PATTERN = 3


def spaced(things: Sequence[Thing], most: int) -> list[Thing]:
    """All of them, or `most` at even steps from the first to the last."""
    return [things[place] for place in np.linspace(0, len(things) - 1, min(len(things), most)).round().astype(int)]


def overlay(
    samples: Sequence[SampleResult],
    by_size: MatchedSamples | None,
    terms: Terms,
    *,
    by_coverage: bool = False,
) -> Figure:
    """Of samples that have their diversity and, for `by_coverage`, a coverage."""
    matched = None if by_coverage else by_size
    if len(samples) <= len(PALETTE) and not any(sample.brief for sample in samples):
        series = _with_size_compared(_each_in_colour(samples, by_coverage), matched)
        ahead = ", and dashed lines the forecast" if any(line.style == "dashed" for line in series) else ""
        caption = f"Dots are the samples, solid lines their rarefaction{ahead}. Bands are {terms.percent} intervals"
        caption += (
            ": of the mean over fresh samples up to a dot, and of this sample's future beyond it." if ahead else "."
        )
    else:
        ranked = [sample.name for sample in richest_first(matched)] if matched else []
        picked = dict(zip(ranked[:1] + ranked[-1:], ("Richest", "Poorest"), strict=False))
        series = _with_size_compared(_crowd(samples, picked, by_coverage), matched)
        caption = "Each line is one sample's rarefaction, and ends at the sample."
        if len(samples) > MOST_LINES:
            caption += f" {MOST_LINES} of the {len(samples):,} are drawn, evenly spaced by their {terms.categories}."
    basis = "coverage" if by_coverage else "size"
    return Figure(
        f"samples-by-{basis}",
        f"{capital(terms.categories)} found, by sample {basis}",
        caption,
        COVERAGE_AXIS if by_coverage else size_axis(samples[0].units is not None, terms),
        found_axis(terms),
        series,
    )


def richest_first(matched: MatchedSamples) -> list[ComparedSample]:
    return sorted(matched.samples, key=lambda sample: -(sample.hill.q0.estimate if sample.hill.q0 else 0))


def ranking(matched: MatchedSamples, name: str, where: str, terms: Terms) -> Figure:
    ordered, hidden = richest_first(matched), len(matched.samples) - 2 * ROWS_AT_EACH_END
    rows: list[ComparedSample | None] = [*ordered]
    if len(ordered) > MOST_ROWS:
        rows[ROWS_AT_EACH_END:-ROWS_AT_EACH_END] = [None]
    shown = [(place, called(row.name), row.hill.q0) for place, row in enumerate(rows, 1) if row and row.hill.q0]
    points = Series.of_intervals("Richness", shown, PALETTE[0], horizontal=True, marker={"size": 8})
    return Figure(
        name,
        "Richness of each sample",
        f"{where}, richest first. Whiskers are {terms.percent} intervals.",
        Axis(capital(terms.categories)),
        Axis.listing([called(row.name) if row else f"… {hidden:,} more …" for row in rows]),
        [points],
    )


def kept_by_depth(sizes: Mapping[str, Sequence[int]], depth: int, noun: str) -> Figure:
    """`sizes` are those of the samples of each group, or of all as one."""
    series, least = [], max(1, 0.8 * min(size for own in sizes.values() for size in own if size) // 1)
    for place, (name, own) in enumerate(sizes.items()):
        ordered = np.sort(own)
        steps = np.union1d(spaced(np.unique(ordered.clip(least)).tolist(), MOST_STEPS), [least, depth])
        reaching, beyond = (ordered.size - np.searchsorted(ordered, steps, side) for side in ("left", "right"))
        kept = np.column_stack([reaching, beyond]).ravel().tolist()
        colour = PALETTE[place % len(PALETTE)]
        series.append(Series(name, np.repeat(steps, 2).tolist(), kept, colour, in_legend=len(sizes) > 1))
    most, deepest = max(map(len, sizes.values())), max(map(max, sizes.values()))
    series.append(Series(f"Depth used: {depth:,}", [depth, depth], [0, most], GREY, "dotted"))
    return Figure(
        "samples-kept",
        "Samples kept at each depth",
        f"A sample is kept if it has at least that many {noun}. A greater depth uses more of each, and keeps fewer.",
        Axis(f"Depth, in {noun}", log=deepest > 10 * least),
        Axis("Samples kept", more={**FROM_ZERO, **({"dtick": 1} if most < 10 else {})}),
        series,
    )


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


def _with_size_compared(series: list[Series], matched: MatchedSamples | None) -> list[Series]:
    if matched is None:
        return series
    top = max(y for line in series for y in (*line.y, *(line.upper or ())) if y is not None)
    return [*series, Series("Size compared", [matched.target] * 2, [0, top], GREY, "dotted")]


def _each_in_colour(samples: Sequence[SampleResult], by_coverage: bool) -> list[Series]:
    series: list[Series] = []
    names = shortened([called(sample.name) for sample in samples])
    for sample, name, colour in zip(samples, names, PALETTE, strict=False):
        if diversity := sample.diversity:
            curves, size = diversity.curves, diversity.size
            series += rarefaction(name, curves, curves.q0, size, colour, by_coverage=by_coverage)
            if sample.forecast and not by_coverage:
                series.append(forecast_line(name, sample.forecast, size, sample.k, 2 * size, colour))
    return series


def _crowd(samples: Sequence[SampleResult], picked: dict[str, str], by_coverage: bool) -> list[Series]:
    """Too many for a colour each: all in grey, but for those `picked`, which go by name to what marks them out.

    A brief sample keeps few points of its curve, so the lines are worked out from the frequency tables.
    """
    others = sorted((sample for sample in samples if sample.name not in picked), key=lambda sample: sample.k)
    marked = [sample for name in picked for sample in samples if sample.name == name]
    drawn = marked + spaced(others, MOST_LINES - len(marked))
    tables, lines = (
        [FrequencyTable.from_pairs(sample.frequencies) for sample in drawn],
        dict[int, tuple[Values, Values]](),
    )
    for places, survey in Survey.batches(tables, [sample.units for sample in drawn]):
        sizes = np.minimum(curve_sizes(survey.effort), survey.effort - by_coverage)
        x, y = 1 - rarefied_missing(survey, sizes) if by_coverage else sizes, rarefied_richness(survey, sizes)
        for row, place in enumerate(places):
            distinct = np.diff(sizes[row], prepend=0) > 0
            lines[place] = plotted(x[row, distinct]), plotted(y[row, distinct])
    names, grey = [called(sample.name) for sample in drawn], range(len(marked), len(drawn))
    return [
        bundle("Samples", [lines[i] for i in grey], "rgba(110, 116, 128, 0.4)", names[len(marked) :], in_legend=False),
        *(
            Series(f"{picked[sample.name]}: {name}", *lines[place], PALETTE[place])
            for place, (sample, name) in enumerate(zip(marked, shortened(names), strict=False))
        ),
    ]
