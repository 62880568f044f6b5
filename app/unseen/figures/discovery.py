"""From rarefaction through the sample to the forecast."""

from unseen.analysis.forecast.prediction import METHOD_NAMES, Method
from unseen.analysis.forecast.result import Forecast
from unseen.analysis.results import SampleResult
from unseen.figures.figure import DATA, FORECAST, PALETTE, TREE, Axis, Chart, Series, Words, between, capital

METHOD_COLOURS: dict[Method, str] = {
    "random_tree": TREE,
    "pitman_yor": PALETTE[1],
    "chao": PALETTE[6],
    "good_toulmin": PALETTE[4],
    "smoothed_good_toulmin": PALETTE[7],
}
NEAR_MULTIPLE = 4


def discovery(sample: SampleResult, forecast: Forecast, words: Words, level: float, *, far: bool = False) -> Chart:
    curve, n, k = forecast.curve, sample.n, sample.k
    further, band = between(curve.additional, curve.new_categories, 0, float("inf") if far else NEAR_MULTIPLE * n, k)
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
        Series.of_band(f"Forecast, {level * 100:g}% interval", sizes, band, FORECAST, style="dashed"),
        Series("Your sample", [n], [k], DATA, "points", marker={"size": 11}),
        *others,
    ]
    x = Axis(f"{capital(words.items)} sampled", far, {} if far else {"rangemode": "tozero"})
    y = Axis(f"{capital(words.categories)} found", far, {} if far else {"rangemode": "tozero"})
    if far:
        caption = "The same curve on logarithmic axes. The band widens because the data say less the further one goes."
        return Chart("forecast-far", "Out to 1,000 times the effort", caption, x, y, series)
    caption = (
        f"Left of the dot is less effort, right of it more. Where the curve flattens, few new {words.categories} come."
    )
    return Chart("forecast", f"{capital(words.categories)} found as effort grows", caption, x, y, series)


def _so_far(sample: SampleResult, forecast: Forecast) -> list[Series]:
    if forecast.order and forecast.order.used and forecast.order.curve:
        return [Series("As they came", forecast.order.curve.items, forecast.order.curve.real, DATA)]
    if sample.diversity:
        curves = sample.diversity.curves
        return [Series.of_band("Smaller samples (rarefaction)", *between(curves.sizes, curves.q0, 0, sample.n), DATA)]
    return []
