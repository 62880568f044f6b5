"""From rarefaction through the sample to the forecast."""

import numpy as np

from unseen.analysis.forecast.result import METHOD_NAMES, Forecast, Method
from unseen.analysis.results import SampleResult
from unseen.figures.figure import DATA, FORECAST, FROM_ZERO, PALETTE, TREE, Axis, Figure, Series, between
from unseen.figures.terms import Terms, capital
from unseen.results import plotted
from unseen.rounding import counted
from unseen.stats.rarefaction import expected_categories

METHOD_COLOURS: dict[Method, str] = {
    "random_tree": TREE,
    "pitman_yor": PALETTE[1],
    "chao": PALETTE[6],
    "good_toulmin": PALETTE[4],
    "smoothed_good_toulmin": PALETTE[7],
}
NEAR_MULTIPLE, FAR_MULTIPLE = 4, 1000
RAREFIED_POINTS = 40


def discovery(sample: SampleResult, forecast: Forecast, terms: Terms, *, far: bool = False) -> Figure:
    curve, n, k = forecast.curve, forecast.fit.n, forecast.fit.k
    items, categories = forecast.fit.items, forecast.fit.categories
    # One of many samples has only a few points in its curve.
    drawn = forecast.fit if sample.brief else curve
    further, band = between(drawn.additional, drawn.new_categories, 0, (FAR_MULTIPLE if far else NEAR_MULTIPLE) * n, k)
    sizes = [n + additional for additional in further]
    others = [
        Series(
            METHOD_NAMES[method],
            sizes,
            [None if new is None else k + new for new in values[: len(sizes)]],
            METHOD_COLOURS[method],
            "dotted",
            optional=True,
        )
        for method, values in curve.others.items()
    ]
    series = [
        *_so_far(sample, forecast),
        Series.of_band("Forecast", sizes, band, FORECAST, style="dashed"),
        Series("Seen so far", [n], [k], DATA, "points", marker={"size": 11}),
        *others,
    ]
    x = Axis(capital(items) + " sampled" * (forecast.effort == "items"), far, {} if far else FROM_ZERO)
    y = Axis(f"{capital(categories)} found", far, {} if far else FROM_ZERO)
    band_is = f"The band is the {terms.percent} interval."
    if far:
        caption = f"The same curve on logarithmic axes. {band_is} It widens as the data say less."
        return Figure("forecast-far", "Out to 1,000 times the effort", caption, x, y, series)
    name, title = "forecast", f"{capital(categories)} found as effort grows"
    if forecast is sample.more_samples:
        name, title = "more-samples", f"With more {items} like these"
    elif sample.more_samples:
        title = f"With deeper sampling of the same {sample.more_samples.fit.items}"
    caption = (
        f"The dot is the {counted(n, items)} so far. Where the curve flattens, few new {categories} come. {band_is}"
    )
    return Figure(name, title, caption, x, y, series)


def _so_far(sample: SampleResult, forecast: Forecast) -> list[Series]:
    if forecast.order and forecast.order.used and forecast.order.curve:
        return [Series("As they came", forecast.order.curve.items, forecast.order.curve.real, DATA)]
    table, effort = sample.table_behind(forecast), forecast.fit.n
    sizes = np.union1d(*(space(1, effort, RAREFIED_POINTS).round() for space in (np.linspace, np.geomspace)))
    return [Series("With less effort", sizes.tolist(), plotted(expected_categories(table, effort, sizes)), DATA)]
