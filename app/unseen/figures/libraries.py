"""Many samples' forecasts in one figure."""

from collections.abc import Sequence

import numpy as np

from unseen.analysis.forecast.result import StoredFit
from unseen.analysis.results import SampleResult
from unseen.figures.diversity import found_axis
from unseen.figures.figure import DATA, FORECAST, FROM_ZERO, INK, PALETTE, Axis, Figure, Series, bundle
from unseen.figures.samples import spaced
from unseen.figures.terms import Terms, capital
from unseen.results import Band, plotted

MOST_CURVES, MOST_POINTS = 100, 2000
POINTS_A_CURVE = 16
USUAL_MULTIPLE = 4


def forecasts(samples: Sequence[SampleResult], terms: Terms, until: Sequence[int] = (), asked: str = "") -> Figure:
    """`until` is the further effort that was asked of each sample, which a ring marks. `asked` names the rings."""
    fitted = [
        (sample.name, sample.forecast.fit, further)
        for sample, further in zip(samples, until or [0] * len(samples), strict=True)
        if sample.forecast
    ]
    shown = fitted
    caption = "Each curve is one sample's forecast, from the dot where it stands now."
    if len(fitted) > MOST_CURVES:
        shown = spaced(sorted(fitted, key=lambda entry: entry[1].k), MOST_CURVES)
        caption += (
            f" These are {MOST_CURVES} of {len(fitted):,}, evenly from the fewest {terms.categories} to the most."
        )
    curves = [(name, *_curve(fit, further)) for name, fit, further in shown]
    names = [name for name, _, _ in curves]
    if len(curves) <= len(PALETTE):
        lines = [
            Series.of_band(name, x, band, colour) for (name, x, band), colour in zip(curves, PALETTE, strict=False)
        ]
        caption += f" Bands are {terms.percent} intervals."
    else:
        lines = [bundle("Forecast", [(x, band.estimate) for _, x, band in curves], FORECAST, names, smooth=True)]
    drawn = set(names)
    seen = _seen([sample for sample in samples if sample.name in drawn] or samples)
    title = f"{capital(terms.categories)} found as each sample grows"
    return Figure("forecasts", title, caption, *_axes(samples, terms), [*lines, seen, *_rings(shown, asked)])


def sizes(samples: Sequence[SampleResult], terms: Terms) -> Figure:
    caption = "One dot a sample." if len(samples) <= MOST_POINTS else f"One dot for each of {MOST_POINTS:,} samples."
    title = f"{capital(terms.categories)} seen in each sample"
    return Figure("samples", title, caption, *_axes(samples, terms), [_seen(samples)])


def _curve(fit: StoredFit, further: int) -> tuple[list[float], Band]:
    end = min(max(USUAL_MULTIPLE * fit.n, further), fit.additional[-1])
    # Closer together at the start, where the curve bends most.
    additional = end * np.linspace(0, 1, POINTS_A_CURVE) ** 2
    return plotted(fit.n + additional), Band.rounded(*(fit.k + fit.projection().at(additional).new))


def _rings(fitted: Sequence[tuple[str, StoredFit, int]], label: str) -> list[Series]:
    points = [
        (name, fit.n + further, fit.k + fit.new_after(further).estimate)
        for name, fit, further in fitted
        if 0 < further <= fit.additional[-1]
    ]
    if not points:
        return []
    names, efforts, found = map(list, zip(*points, strict=True))
    return [Series(label, efforts, found, INK, "points", labels=names, marker={"symbol": "circle-open", "size": 8})]


def _seen(samples: Sequence[SampleResult]) -> Series:
    shown = spaced(samples, MOST_POINTS)
    efforts, found = [sample.units or sample.n for sample in shown], [sample.k for sample in shown]
    return Series("Seen so far", efforts, found, DATA, "points", labels=[sample.name for sample in shown])


def _axes(samples: Sequence[SampleResult], terms: Terms) -> tuple[Axis, Axis]:
    effort = "Sampling units" if samples[0].units else capital(terms.items)
    return Axis(effort, more=FROM_ZERO), found_axis(terms)
