"""Several samples in one figure."""

import math
from collections.abc import Sequence

from unseen.analysis.comparison.result import Footing
from unseen.analysis.diversity.result import Diversity
from unseen.analysis.results import SampleResult
from unseen.figures.diversity import COVERAGE_AXIS, size_axis, through_sample
from unseen.figures.figure import PALETTE, TREE, Axis, Chart, Series, Words, between, bundle, capital

MOST_NAMED_POINTS = 24
FEWEST_FOR_A_PATTERN = 3


def overlay(
    samples: Sequence[tuple[str, Diversity]], words: Words, level: float, *, by_coverage: bool = False
) -> Chart:
    if len(samples) <= len(PALETTE):
        series = [
            piece
            for (name, diversity), colour in zip(samples, PALETTE, strict=False)
            for piece in through_sample(name, diversity, diversity.curves.q0, colour, by_coverage=by_coverage)
        ]
        caption = (
            f"Dots are the samples; solid is less effort, dashed more (Chao). Bands are {level * 100:g}% intervals."
        )
    else:
        series = _crowd(samples, by_coverage)
        caption = "Each line is one sample's rarefaction, and ends at the sample. Point at one for its name."
    footing = "coverage" if by_coverage else "size"
    return Chart(
        f"samples-by-{footing}",
        f"{capital(words.categories)} found, by sample {footing}",
        caption,
        COVERAGE_AXIS if by_coverage else size_axis(samples[0][1], words),
        Axis(f"{capital(words.categories)} found", more={"rangemode": "tozero"}),
        series,
    )


def ranking(footing: Footing, name: str, title: str, words: Words, level: float) -> Chart:
    ordered = sorted(footing.samples, key=lambda sample: -sample.hill.q0.estimate)
    places, names = list(range(1, len(ordered) + 1)), [sample.name for sample in ordered]
    richness = [sample.hill.q0 for sample in ordered]
    x = Axis("Samples, richest first")
    if len(ordered) <= MOST_NAMED_POINTS:
        x = Axis.named("Sample", names)
    points = Series(
        "Richness",
        places,
        [value.estimate for value in richness],
        PALETTE[0],
        "points",
        lower=[value.lower for value in richness],
        upper=[value.upper for value in richness],
        labels=names,
        in_legend=False,
        marker={"size": 9 if len(ordered) <= MOST_NAMED_POINTS else 4},
    )
    caption = f"Bars are {level * 100:g}% intervals. To judge a pair, read the interval of their difference below."
    return Chart(name, title, caption, x, Axis(capital(words.categories)), [points])


def normality(samples: Sequence[SampleResult], words: Words) -> Chart | None:
    """The paper's figure 1b."""
    points = [
        (sample.name, sample.n / sample.k, shape.shapiro_w, shape.q / sample.k)
        for sample in samples
        if (shape := sample.shape) and shape.shapiro_w is not None and shape.q
    ]
    if len(points) < FEWEST_FOR_A_PATTERN:
        return None
    names, depth, w, emptiness = zip(*points, strict=True)
    labels = [f"{name} (q/k = {ratio:.3g})" for name, ratio in zip(names, emptiness, strict=True)]
    marker = {"size": [round(min(7 + 4 * math.log(ratio), 40), 1) for ratio in emptiness], "opacity": 0.55}
    return Chart(
        "normality",
        "How lognormal each sample is, by its depth",
        "W near 1 means bell-shaped log counts. A larger dot has more of the random tree still empty (q/k).",
        Axis(f"{capital(words.items)} / {words.categories} (n/k)", log=True),
        Axis("Shapiro-Wilk W of the log counts"),
        [Series("Samples", depth, w, TREE, "points", labels=labels, in_legend=False, marker=marker)],
    )


def _crowd(samples: Sequence[tuple[str, Diversity]], by_coverage: bool) -> list[Series]:
    """Too many for a colour each: all in grey, with the two that end highest and lowest picked out."""
    names, lines = [name for name, _ in samples], []
    for _, diversity in samples:
        curves = diversity.curves
        sizes, richness = between(curves.sizes, curves.q0, 0, diversity.size)
        lines.append((curves.coverage.estimate[: len(sizes)] if by_coverage else sizes, richness.estimate))
    by_end = sorted(range(len(lines)), key=lambda index: lines[index][1][-1])
    picked = (("Most", by_end[-1], PALETTE[0]), ("Fewest", by_end[0], PALETTE[1]))
    return [
        bundle(f"All {len(samples):,} samples", lines, "rgba(110, 116, 128, 0.4)", names),
        *(Series(f"{what}: {names[index]}", *lines[index], colour) for what, index, colour in picked),
    ]
