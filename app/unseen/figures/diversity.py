"""Hill numbers by size and by coverage, for one sample."""

from collections.abc import Iterator

from unseen.analysis.diversity import Curves
from unseen.analysis.forecast.result import Forecast
from unseen.analysis.results import SampleResult
from unseen.figures.figure import FROM_ZERO, PALETTE, Axis, Figure, Series, between
from unseen.figures.terms import Terms, capital
from unseen.results import Band

HILL_LABELS = {"q0": "All (Hill 0)", "q1": "Common (Hill 1)", "q2": "Dominant (Hill 2)"}
COVERAGE_AXIS = Axis("Coverage (Chao and Jost)", more={"tickformat": ".3~%", "nticks": 6})


def size_axis(incidence: bool, terms: Terms) -> Axis:
    return Axis("Sampling units" if incidence else f"{capital(terms.items)} sampled")


def found_axis(terms: Terms) -> Axis:
    return Axis(f"{capital(terms.categories)} found", more=FROM_ZERO)


def rarefaction(
    name: str, curves: Curves, band: Band, size: int, colour: str, *, by_coverage: bool
) -> Iterator[Series]:
    """A line up to the sample, and a dot on it."""
    sizes, part = between(curves.sizes, band, 0, size)
    x = curves.coverage.estimate[: len(sizes)] if by_coverage and curves.coverage else sizes
    yield Series.of_band(name, x, part, colour)
    yield Series(name, x[-1:], part.estimate[-1:], colour, "points", in_legend=False, marker={"size": 9})


def forecast_line(name: str, forecast: Forecast, size: int, seen: int, furthest: float, colour: str) -> Series:
    """The categories seen and forecast, from the sample to a size of `furthest`."""
    further, band = between(forecast.curve.additional, forecast.curve.new_categories, 0, furthest - size, seen)
    return Series.of_band(name, [size + more for more in further], band, colour, style="dashed", in_legend=False)


def hill_curves(sample: SampleResult, curves: Curves, terms: Terms, *, by_coverage: bool) -> Figure:
    """Against coverage the curves end at the sample. Against size, further richness is the forecast's."""
    size, forecast, series = sample.units or sample.n, sample.forecast, list[Series]()
    for (order, name), colour in zip(HILL_LABELS.items(), PALETTE, strict=False):
        band: Band = getattr(curves, order)
        series += rarefaction(name, curves, band, size, colour, by_coverage=by_coverage)
        if by_coverage or curves.sizes[-1] == size:
            continue
        if order != "q0":
            sizes, part = between(curves.sizes, band, size, float("inf"))
            series.append(Series.of_band(name, sizes, part, colour, style="dashed", in_legend=False))
        elif forecast:
            series.append(forecast_line(name, forecast, size, sample.k, curves.sizes[-1], colour))
    caption = f"Dots are the sample, and solid lines its rarefaction. Bands are {terms.percent} intervals."
    if any(piece.style == "dashed" for piece in series):
        caption += f" Dashed is {'the forecast for order 0, and ' if forecast else ''}Chao's extrapolation for 1 and 2."
    basis = "coverage" if by_coverage else "size"
    x = COVERAGE_AXIS if by_coverage else size_axis(sample.units is not None, terms)
    y = Axis(f"Effective number of {terms.categories}", more=FROM_ZERO)
    return Figure(f"hill-by-{basis}", f"Diversity by sample {basis}", caption, x, y, series, "right")
