"""Categories found as effort grows, in each of several samples or groups."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import cycle

import numpy as np

from unseen.analysis.diversity import Curves, curve_sizes
from unseen.analysis.forecast.result import Forecast, StoredFit
from unseen.analysis.results import SampleResult
from unseen.analysis.study.result import Groups
from unseen.figures.figure import (
    DATA,
    FORECAST,
    FROM_ZERO,
    GREY,
    INK,
    MOST_POINTS,
    PALETTE,
    Axis,
    Figure,
    Series,
    Values,
    between,
    bundle,
    shortened,
    spaced,
)
from unseen.figures.terms import Terms, called, capital
from unseen.results import Band, plotted
from unseen.stats.diversity.hill import rarefied_missing, rarefied_richness
from unseen.stats.diversity.survey import Survey
from unseen.stats.table import FrequencyTable

COVERAGE_AXIS = Axis("Coverage (Chao and Jost)", more={"tickformat": ".3~%", "nticks": 6})
MOST_LINES, POINTS_A_LINE = 100, 16
USUAL_MULTIPLE = 4
# More bands than this, of groups, merge into grey.
MOST_BANDS = 2


def size_axis(incidence: bool, terms: Terms) -> Axis:
    return Axis("Sampling units" if incidence else f"{capital(terms.items)} sampled")


def found_axis(terms: Terms) -> Axis:
    return Axis(f"{capital(terms.categories)} found", more=FROM_ZERO)


def rarefaction(
    name: str, curves: Curves, band: Band, size: int, colour: str, *, by_coverage: bool = False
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


def rarefactions(
    samples: Sequence[SampleResult],
    terms: Terms,
    size: float = 0,
    ranked: Sequence[str] = (),
    *,
    by_coverage: bool = False,
) -> Figure:
    """Of samples that have their diversity and, for `by_coverage`, a coverage. At `size` they are `ranked` so."""
    series: list[Series] = []
    if len(samples) <= len(PALETTE) and not any(sample.brief for sample in samples):
        for sample, name, colour in zip(samples, shortened([called(each.name) for each in samples]), cycle(PALETTE)):
            assert sample.diversity
            curves, own = sample.diversity.curves, sample.diversity.size
            series += rarefaction(name, curves, curves.q0, own, colour, by_coverage=by_coverage)
            if sample.forecast and not by_coverage:
                series.append(forecast_line(name, sample.forecast, own, sample.k, 2 * own, colour))
        ahead = ", and dashed lines the forecast" if any(line.style == "dashed" for line in series) else ""
        caption = f"Dots are the samples, solid lines their rarefaction{ahead}. Bands are {terms.interval}s"
        caption += (
            ": of the mean over fresh samples up to a dot, and of this sample's future beyond it." if ahead else "."
        )
    else:
        picked = dict(zip([*ranked[:1], *ranked[-1:]], ("Richest", "Poorest"), strict=False))
        series += _crowd(samples, picked, by_coverage)
        caption = f"Each line is one sample's rarefaction, and ends at the sample.{_how_many(len(samples), terms)}"
    if size:
        top = max(y for line in series for y in (*line.y, *(line.upper or ())) if y is not None)
        series.append(Series("Size compared", [size, size], [0, top], GREY, "dotted"))
    basis, x = ("coverage", COVERAGE_AXIS) if by_coverage else ("size", size_axis(samples[0].units is not None, terms))
    title = f"{capital(terms.categories)} found, by sample {basis}"
    return Figure(f"samples-by-{basis}", title, caption, x, found_axis(terms), series)


def forecasts(samples: Sequence[SampleResult], terms: Terms, until: Sequence[int] = (), asked: str = "") -> Figure:
    """`until` is the further effort that was asked of each sample, which a ring marks. `asked` names the rings."""
    fitted = [
        (sample.name, sample.forecast.fit, further)
        for sample, further in zip(samples, until or [0] * len(samples), strict=True)
        if sample.forecast
    ]
    caption = f"Each curve is one sample's forecast, from the dot where it stands now.{_how_many(len(fitted), terms)}"
    if len(fitted) > MOST_LINES:
        fitted = spaced(sorted(fitted, key=lambda entry: entry[1].k), MOST_LINES)
    curves = {name: _curve(fit, further) for name, fit, further in fitted}
    if len(curves) <= len(PALETTE):
        series = [Series.of_band(name, *curves[name], colour) for name, colour in zip(curves, cycle(PALETTE))]
        caption += f" Bands are {terms.interval}s."
    else:
        lines = [(x, band.estimate) for x, band in curves.values()]
        series = [bundle("Forecast", lines, FORECAST, list(curves), smooth=True)]
    seen = sizes([sample for sample in samples if sample.name in curves] or samples, terms)
    series += seen.series
    if rings := [(name, fit, further) for name, fit, further in fitted if 0 < further <= fit.additional[-1]]:
        x = [fit.n + further for _, fit, further in rings]
        y = [fit.k + fit.new_after(further).estimate for _, fit, further in rings]
        names = [name for name, _, _ in rings]
        series.append(Series(asked, x, y, INK, "points", labels=names, marker={"symbol": "circle-open", "size": 8}))
    title = f"{capital(terms.categories)} found as each sample grows"
    return Figure("forecasts", title, caption, seen.x, seen.y, series)


def sizes(samples: Sequence[SampleResult], terms: Terms) -> Figure:
    shown = spaced(samples, MOST_POINTS)
    efforts, found = [sample.units or sample.n for sample in shown], [sample.k for sample in shown]
    return Figure(
        "samples",
        f"{capital(terms.categories)} seen in each sample",
        "One dot a sample." if len(samples) <= MOST_POINTS else f"One dot for each of {MOST_POINTS:,} samples.",
        Axis("Sampling units" if samples[0].units else capital(terms.items), more=FROM_ZERO),
        found_axis(terms),
        [Series("Seen so far", efforts, found, DATA, "points", labels=[sample.name for sample in shown])],
    )


def accumulation(groups: Groups, further: int, units: str, terms: Terms) -> Figure:
    series: list[Series] = []
    names = shortened([called(group.name, groups.by) for group in groups.levels])
    for group, name, colour in zip(groups.levels, names, cycle(PALETTE)):
        if group.curves:
            series += rarefaction(name, group.curves, group.curves.q0, group.samples, colour)
            if group.forecast:
                end = group.samples + max(group.samples, further)
                series.append(forecast_line(name, group.forecast, group.samples, group.categories or 0, end, colour))
    banded = len(groups.levels) <= MOST_BANDS
    return Figure(
        "groups-by-samples",
        f"{capital(terms.categories)} found in each group, by its number of {units}",
        f"Dots are the groups with all their {units}, and solid lines the mean over fewer."
        + " Dashed lines are the forecast." * any(line.style == "dashed" for line in series)
        + f" Bands are {terms.interval}s." * banded,
        Axis(capital(units)),
        found_axis(terms),
        series if banded else [replace(line, lower=None, upper=None) for line in series],
        direct_labels="right" if len(groups.levels) <= len(PALETTE) else None,
    )


def _how_many(count: int, terms: Terms) -> str:
    drawn = f" {MOST_LINES} of the {count:,} are drawn, evenly spaced by their {terms.categories}."
    return drawn if count > MOST_LINES else ""


def _curve(fit: StoredFit, further: int) -> tuple[list[float], Band]:
    end = min(max(USUAL_MULTIPLE * fit.n, further), fit.additional[-1])
    # Closer together at the start, where the curve bends most.
    additional = end * np.linspace(0, 1, POINTS_A_LINE) ** 2
    return plotted(fit.n + additional), Band.rounded(*(fit.k + fit.projection().at(additional).new))


def _crowd(samples: Sequence[SampleResult], picked: dict[str, str], by_coverage: bool) -> list[Series]:
    """Too many for a colour each: all in grey, but for those `picked`, which go by name to what marks them out.

    A brief sample keeps few points of its curve, so the lines are worked out from the frequency tables.
    """
    others = sorted((sample for sample in samples if sample.name not in picked), key=lambda sample: sample.k)
    marked = [sample for name in picked for sample in samples if sample.name == name]
    drawn = marked + spaced(others, MOST_LINES - len(marked))
    tables = [FrequencyTable.from_pairs(sample.frequencies) for sample in drawn]
    lines: dict[int, tuple[Values, Values]] = {}
    for places, survey in Survey.batches(tables, [sample.units for sample in drawn]):
        at = np.minimum(curve_sizes(survey.effort), survey.effort - by_coverage)
        x, y = 1 - rarefied_missing(survey, at) if by_coverage else at, rarefied_richness(survey, at)
        for row, place in enumerate(places):
            distinct = np.diff(at[row], prepend=0) > 0
            lines[place] = plotted(x[row, distinct]), plotted(y[row, distinct])
    names, grey = [called(sample.name) for sample in drawn], range(len(marked), len(drawn))
    return [
        bundle("Samples", [lines[i] for i in grey], "rgba(110, 116, 128, 0.4)", names[len(marked) :], in_legend=False),
        *(
            Series(f"{picked[sample.name]}: {name}", *lines[place], PALETTE[place])
            for place, (sample, name) in enumerate(zip(marked, shortened(names), strict=False))
        ),
    ]
