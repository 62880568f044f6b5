"""The methods paragraph, its references, and the command that repeats an analysis."""

import json
import re
import shlex
from collections.abc import Iterator

from unseen.analysis.results import Result, SampleResult
from unseen.report.references import references
from unseen.report.sections import forecast, order, samples

__all__ = ["references"]


def methods(result: Result, sample: SampleResult | None) -> str:
    """Of one sample's page, or with None of the overview, which shows no model of shape and no Pitman-Yor."""
    shown = sample or result.all_samples[-1].model_copy(update={"shape": None, "pitman_yor": None})
    return " ".join(_sentences(result, shown, compared=sample is None or len(result.samples) == 1))


def curl_line(result: Result, address: str) -> str:
    name = result.input.filename or "counts.txt"
    # Unquoted, curl reads ';' and ',' in a file's name as its own syntax, and '-' as standard input.
    file = name if re.fullmatch(r"\w[\w.-]*", name) else '"./' + re.sub(r'(["\\])', r"\\\1", name) + '"'
    words = ["curl", "-F", f"file=@{file}"]
    for option, value in result.options.model_dump(mode="json", exclude_defaults=True).items():
        words += ["--form-string", f"{option}={as_field(value)}"]
    return shlex.join([*words, address])


def as_field(value: object) -> str:
    """An option's value as a form field holds it."""
    return "" if value is None else value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _sentences(result: Result, sample: SampleResult, compared: bool) -> Iterator[str]:
    options = result.options
    yield f"Data were analysed in Unseen {result.version} (seed {options.seed}, {options.level * 100:g}% intervals)."
    yield from forecast.methods(sample)
    yield from order.methods(sample)
    if sample.diversity:
        yield "Lower bounds on richness, and Hill numbers (Chao et al. 2014), use the estimators of iNEXT."
    if compared:
        yield from samples.methods(result)
    if sample.shape and sample.shape.models:
        yield (
            f"{options.realizations} draws of the random categorization model (D'Amico et al. 2017), each within "
            f"{options.tolerance * 100:g}% of the {result.categories} seen, were compared with maximum-likelihood fits "
            "of standard distributions by the median Kullback-Leibler divergence of ranked counts."
        )
    if sample.pitman_yor:
        yield (
            "A Pitman-Yor process was fitted by empirical Bayes (De Blasi et al. 2015), and set beside the estimator "
            "of Good and Toulmin 1956."
        )
