"""Hill numbers by size and by coverage, for one sample."""

from collections.abc import Iterator

from unseen.analysis.diversity.result import Diversity
from unseen.figures.figure import PALETTE, Axis, Chart, Series, Words, between, capital
from unseen.results import Band

ORDERS = {"q0": "All (Hill 0)", "q1": "Common (Hill 1)", "q2": "Dominant (Hill 2)"}
COVERAGE_AXIS = Axis("Coverage", more={"tickformat": ".3~%", "nticks": 6})


def size_axis(diversity: Diversity, words: Words) -> Axis:
    return Axis("Sampling units" if diversity.incidence else f"{capital(words.items)} sampled")


def through_sample(name: str, diversity: Diversity, band: Band, colour: str, *, by_coverage: bool) -> Iterator[Series]:
    """Solid up to the sample, a dot on it, and dashed beyond."""
    curves, size = diversity.curves, diversity.size
    for low, high, style in ((0, size, "line"), (size, float("inf"), "dashed")):
        x, part = between(curves.sizes, band, low, high)
        if by_coverage:
            x = between(curves.sizes, curves.coverage, low, high)[1].estimate
        yield Series.of_band(name, x, part, colour, style=style, in_legend=style == "line")
    yield Series(name, x[:1], part.estimate[:1], colour, "points", in_legend=False, marker={"size": 9})


def hill_curves(diversity: Diversity, words: Words, level: float, *, by_coverage: bool = False) -> Chart:
    series = [
        piece
        for (order, name), colour in zip(ORDERS.items(), PALETTE, strict=False)
        for piece in through_sample(name, diversity, getattr(diversity.curves, order), colour, by_coverage=by_coverage)
    ]
    footing = "coverage" if by_coverage else "size"
    return Chart(
        f"hill-by-{footing}",
        f"Diversity by sample {footing}",
        f"The dot is your sample, with {level * 100:g}% bands. Dashed is Chao's extrapolation, which tends to run low.",
        COVERAGE_AXIS if by_coverage else size_axis(diversity, words),
        Axis(f"Effective number of {words.categories}", more={"rangemode": "tozero"}),
        series,
    )
