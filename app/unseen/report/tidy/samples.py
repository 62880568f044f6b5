"""The tidy tables of what is found for each sample."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from pydantic import BaseModel

from unseen.analysis.diversity import Curves
from unseen.analysis.forecast.result import AtLeast, Forecast
from unseen.analysis.forecast.run import seen_at_least
from unseen.analysis.pitman_yor import PitmanYor
from unseen.analysis.results import Result, SampleResult
from unseen.analysis.shape.result import Shape
from unseen.data import POOLED
from unseen.report.methods import methods
from unseen.report.sections.forecast import forecast_rows
from unseen.report.table import Declared, Limited, limited
from unseen.results import Band, Interval

PLANNED = ("additional", "new_categories", "total_categories", "coverage", "cost", "worth", "sufficient", "at_horizon")
Numbers = Iterator[tuple[str, Interval | float]]
# A model's name, the further effort that a number is for, and the numbers.
Fitted = Iterator[tuple[str, float | None, Numbers]]
# A curve's name, its x, and its series by their names.
Drawn = Iterator[tuple[str, Sequence[float], Mapping[Any, Band | Sequence[float | None] | None]]]
ESTIMATE = Limited("estimate")


def forecast(result: Result) -> Declared:
    return forecast_rows(_every_forecast(result))


def periods(result: Result) -> Declared:
    yield "sample", "kind", "after", "until", *limited("new_categories")
    for name, each in _every_forecast(result):
        for kind, found in (("past", each.by_time.recent), ("forecast", each.by_time.coming)) if each.by_time else ():
            yield from ((name, kind, str(at.after), str(at.until), at.new_categories) for at in found)


def plan(result: Result) -> Declared:
    yield "sample", "effort", "question", "asked", "outcome", *limited(*PLANNED), "message"
    for name, each in _every_forecast(result):
        if asked := each.plan:
            for question, answer in asked.by_question().items():
                numbers = (getattr(answer, column) for column in PLANNED)
                yield name, asked.effort, question, answer.asked, answer.outcome, *numbers, answer.message


def at_least(result: Result) -> Declared:
    yield "sample", "effort", "times", "observed", "additional", *limited("categories")
    options, samples = result.options, {sample.name: sample for sample in result.all_samples}
    for name, each in _every_forecast(result):
        found: list[tuple[str, AtLeast]] = [(each.effort, seen) for seen in each.at_least]
        if asked := each.plan:
            found += [(asked.effort, seen) for answer in asked.by_question().values() for seen in answer.at_least]
        rows: dict[tuple[str, int, int, float], Interval] = {
            (effort, seen.times, seen.observed, ahead.additional): ahead.categories
            for effort, seen in found
            for ahead in seen.predictions
        }
        if each.by_time and (days := options.additional_days):
            table = samples[name].table_behind(each)
            for seen in seen_at_least(each, table, options.at_least, days, options.level, "days"):
                for size, ahead in zip(days, seen.predictions, strict=True):
                    rows["days", seen.times, seen.observed, size] = ahead.categories
        yield from ((name, *key, rows[key]) for key in sorted(rows))


def budget(result: Result) -> Declared:
    yield "sample", "additional", *limited("new_categories")
    for each in result.budget.samples if result.budget else ():
        yield each.name, each.additional, each.new_categories


def diversity(result: Result) -> Declared:
    yield "sample", "measure", "basis", "size", ESTIMATE, "standard_error"
    for sample in result.all_samples:
        if (part := sample.diversity) is None:
            continue
        name, size = sample.name, part.size
        single = {key: getattr(part, key) for key in ("goods_coverage", "saturation", "fisher_alpha")}
        single = {"coverage": sample.headline.coverage, "chao_jost_coverage": part.coverage, **single}
        yield from ((name, measure, "observed", size, value, None) for measure, value in quantities(single))
        for basis, at, indices in (("observed", size, part.observed), ("asymptotic", None, part.asymptotic)):
            for measure, numbers in (*quantities(indices.hill), *quantities(indices, "hill")):
                yield name, measure, basis, at, numbers, None
        for estimator, richness in part.richness.items():
            if richness:
                yield name, estimator, "asymptotic", None, richness, richness.standard_error
        for ahead in part.predictions:
            for measure, numbers in (*quantities(ahead.hill), *quantities(ahead, "hill", "size", "additional")):
                measure = "chao_jost_coverage" if measure == "coverage" else measure
                yield name, measure, "extrapolated", size + ahead.additional, numbers, None


def models(result: Result) -> Declared:
    yield "sample", "model", "quantity", "additional", ESTIMATE
    for sample in result.all_samples:
        fitted = *_shapes(sample.shape), *_pitman_yor(sample.pitman_yor), *_assumptions(sample.forecast)
        for model, additional, numbers in fitted:
            yield from ((sample.name, model, quantity, additional, value) for quantity, value in numbers)
    for quantity, value in quantities(result.budget, "additional"):
        yield whole_study(result), "budget", quantity, result.budget.additional if result.budget else None, value


def checks(result: Result) -> Declared:
    yield "sample", "effort", "split", "kept", "hidden", "truth", "method", ESTIMATE
    for name, each in _every_forecast(result):
        for check in filter(None, (each.check, each.far_check, each.order.check if each.order else None)):
            trial = name, each.effort, check.split, check.kept, check.hidden, check.truth
            for tried in check.methods:
                yield *trial, tried.method, check.interval if tried.method == "forecast" else tried.forecast
        for past in each.by_time.past if each.by_time else ():
            period = f"{past.after.isoformat()}/{past.until.isoformat()}"
            yield name, "items", period, None, past.items, past.truth, "forecast", past.interval


def frequencies(result: Result) -> Declared:
    yield "sample", "count", "categories"
    for sample in result.all_samples:
        yield from ((sample.name, *pair) for pair in sample.frequencies)


def curves(result: Result) -> Declared:
    yield "sample", "curve", "series", "x", "estimate", "lower", "upper"
    for name, drawn in _every_curve(result):
        for curve, x, series in drawn:
            for label, y in series.items():
                if isinstance(y, Band):
                    yield from ((name, curve, label, *at) for at in zip(x, y.estimate, y.lower, y.upper, strict=True))
                elif y:
                    points = zip(x, y, strict=True)
                    yield from ((name, curve, label, *at, None, None) for at in points if at[1] is not None)


def notes(result: Result) -> Declared:
    yield "sample", "part", "code", "message"
    whole, account = whole_study(result), result.input
    yield from ((whole, "answers", "answer", answer) for answer in result.answers)
    yield whole, "input", "read", f"Read as {account.format}. {account.description}"
    yield from ((whole, "input", "left_out", entry) for entry in account.left_out)
    yield from ((whole, "input", note.code, note.message) for note in account.notes)
    for option, value in result.options.model_dump(exclude_defaults=True).items():
        yield whole, "options", option, "; ".join(map(str, value)) if isinstance(value, list) else str(value)
    yield whole, "methods", "methods", methods(result)
    yield from ((whole, note.part or "data", note.code, note.message) for note in result.notes)
    for part in ("groups", "turnover"):
        if found := getattr(result, part):
            yield from ((each.name, part, "left_out", each.reason) for each in found.left_out)
    for sample in result.all_samples:
        yield from ((sample.name, note.part or "data", note.code, note.message) for note in sample.notes)
        if sample.forecast and (order := sample.forecast.order):
            yield sample.name, "order", order.verdict, order.message


def _shapes(shape: Shape | None) -> Fitted:
    if shape is None:
        return
    yield "lognormal", None, quantities({name: getattr(shape, name) for name in ("shapiro_w", "canonical_sigma")})
    others = "shapiro_w", "canonical_sigma", "close", "models", "min_count", "likeliest"
    yield "random_tree", None, quantities(shape, *others)
    for each in shape.fits:
        yield each.model, None, quantities(vars(each) | {"min_count": shape.min_count}, prefix="fit_")
    if best := shape.likeliest:
        yield best.model, None, quantities(best, prefix="likeliest_")
    for name, fit in shape.models.items():
        # The tree's q is given above.
        parameters = {key: value for key, value in fit.parameters.items() if (name, key) != ("random_tree", "q")}
        yield name, None, quantities({**parameters, "median_kl": fit.median_kl, "nearest": name in shape.nearest})


def _pitman_yor(part: PitmanYor | None) -> Fitted:
    if part is None:
        return
    yield "pitman_yor", None, quantities(part, "curves", "species_sampling")
    for ahead in part.predictions:
        yield "pitman_yor", ahead.additional, quantities(ahead, "additional")
    if full := part.species_sampling:
        yield "pitman_yor", None, quantities(full)
        for rare in full.rare_variety:
            yield "pitman_yor", rare.additional, quantities(rare, "additional", prefix="rare_")
            for seen in rare.by_count:
                yield "pitman_yor", rare.additional, quantities(seen, "times", prefix=f"seen_{seen.times}_times_")
        for prior in full.priors:
            yield f"{prior.name}_prior", None, quantities(prior)


def _assumptions(part: Forecast | None) -> Fitted:
    """What the forecast made of low counts and of order, and what it would be otherwise."""
    if part is None:
        return
    if part.filtering.min_count > 1:
        yield "filtering", None, quantities(part.filtering)
    yield "order", None, quantities(part.order, "check")
    yield "pace", None, quantities(part.by_time, "fit")
    ignoring = part.order.ignoring_order if part.order else []
    for name, predictions in (("trusting_all", part.filtering.trusting_all), ("ignoring_order", ignoring)):
        yield from ((name, ahead.additional, quantities(ahead, "additional")) for ahead in predictions)


def _every_curve(result: Result) -> Iterator[tuple[str, Drawn]]:
    for name, each in _every_forecast(result):
        yield name, _forecast_curves(each)
    for sample in result.all_samples:
        yield sample.name, _sample_curves(sample)
    for group in result.groups.levels if result.groups else ():
        if group.curves:
            yield group_name(group.name), _hill_curves(group.curves)


def _forecast_curves(part: Forecast) -> Drawn:
    curve = part.curve
    yield f"new_by_further_{part.effort}", curve.additional, {"forecast": curve.new_categories, **curve.others}
    if part.by_time:
        yield "new_by_further_days", part.by_time.fit.additional, {"forecast": part.by_time.fit.new_categories}
    if log := part.order and part.order.curve:
        yield "seen_by_position", log.items, {"observed": log.real, "shuffled": log.shuffled}


def _sample_curves(sample: SampleResult) -> Drawn:
    if sample.diversity:
        yield from _hill_curves(sample.diversity.curves)
    if shape := sample.shape:
        if ranks := shape.rank_curves:
            yield "count_by_rank", ranks.ranks, {"observed": ranks.data, "random_tree": ranks.tree}
            yield "count_by_rank", ranks.ranks, {"canonical_lognormal": ranks.canonical_lognormal, **ranks.models}
            if (best := shape.likeliest) and shape.histogram:
                yield "count_by_rank", ranks.ranks[: len(best.counts)], {"likeliest": best.counts}
                yield "histogram", shape.histogram.edges[:-1], {"likeliest": best.histogram}
                yield "kl_by_realization", range(1, len(best.kl) + 1), {"likeliest": best.kl}
        if bins := shape.histogram:
            bars = {"observed": bins.data, "random_tree": bins.tree, "lognormal": bins.lognormal}
            yield "histogram", bins.edges[:-1], {**bars, **bins.others}
        if shape.depth:
            yield "leaf_depth", shape.depth.depths, {"random_tree": shape.depth.probabilities}
        if robust := shape.robustness:
            yield "count_by_rank", robust.ranks, {f"tolerance_{each.tolerance:g}": each.mean for each in robust.curves}
        for name, fit in shape.models.items():
            yield "kl_by_realization", range(1, len(fit.kl) + 1), {name: fit.kl}
    if (part := sample.pitman_yor) and (own := part.curves):
        yield "new_by_further_items", own.additional, {"pitman_yor_posterior": own.new_categories}
        yield "discovery_chance", own.additional, {"pitman_yor": own.discovery_probability}
        yield "discovery_chance", own.good_toulmin.additional, {"good_toulmin": own.good_toulmin.discovery_probability}
    if part and (full := part.species_sampling):
        for law in full.distributions:
            series = {"pitman_yor": law.probability, "limit": law.limit_probability}
            yield f"law_of_new_after_{law.additional}", law.new_categories, series
        yield "limit_density", full.limit.grid, {"pitman_yor": full.limit.density}


def whole_study(result: Result) -> str:
    """What stands in the column `sample` for a row that concerns them all."""
    return result.samples[0].name if len(result.samples) == 1 else POOLED


def group_name(name: str) -> str:
    return f"(group {name})"


def _every_forecast(result: Result) -> Iterator[tuple[str, Forecast]]:
    for sample in result.all_samples:
        yield from ((sample.name, forecast) for forecast in (sample.forecast, sample.more_samples) if forecast)
    for group in result.groups.levels if result.groups else ():
        if group.forecast:
            yield group_name(group.name), group.forecast


def quantities(part: BaseModel | dict[str, float] | None, *without: str, prefix: str = "") -> Numbers:
    """Each single number of a part, under its name in the JSON. True and false are 1 and 0."""
    for name, value in (part if isinstance(part, dict) else vars(part) if part else {}).items():
        if value is None or name in without:
            continue
        if isinstance(value, int | float):
            yield prefix + name, float(value)
        elif isinstance(value, Interval):
            yield prefix + name, value
        elif isinstance(value, dict):
            yield from quantities(value, prefix=prefix)
        elif isinstance(value, BaseModel):
            yield from quantities(value, prefix=f"{prefix}{name}_")


def _hill_curves(curves: Curves) -> Drawn:
    yield "rarefaction", curves.sizes, {"coverage": curves.coverage, "q0": curves.q0, "q1": curves.q1, "q2": curves.q2}
