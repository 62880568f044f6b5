"""Samples compared at equal size and at equal coverage, by the rule of Chao and Jost (2012)."""

from itertools import combinations
from statistics import median_low

from unseen.analysis.comparison.result import ComparedSample, Comparison, Difference, Footing, LeftOut
from unseen.analysis.context import Context
from unseen.analysis.diversity.convert import interval, standardised
from unseen.analysis.rounding import percent
from unseen.data import CountTable, Sample
from unseen.stats.diversity.coverage import extrapolated_coverage
from unseen.stats.diversity.standardise import Profile, at_coverages, at_sizes
from unseen.stats.diversity.survey import Survey
from unseen.stats.forecast.cutoff import find_cutoff
from unseen.stats.intervals import difference
from unseen.stats.table import NoEstimate

# Extrapolation is trusted up to this multiple of a sample.
REACH = 2
# A sample is left out where it would pull the others down to less than these shares of the median.
LEAST_SIZE_SHARE = 1 / 20
LEAST_COVERAGE_SHARE = 1 / 2
# Blanks may be most of a run, and so set the median. Under this size, the second largest sample is the yardstick.
BLANK_SIZE = 20
# Nearer to 1 than this, a coverage no longer pins down a size.
FULL_COVERAGE = 1 - 1e-12
MAX_SAMPLES_FOR_PAIRS = 6
NAMES_IN_A_NOTE = 3

Surveys = dict[str, Survey]


def run(table: CountTable, context: Context) -> Comparison:
    return compare(table.each_sample(), context)


def compare(samples: list[Sample], context: Context) -> Comparison:
    level = context.options.level
    surveys, left_out = _large_enough(samples, context)
    size = REACH * min(survey.effort for survey in surveys.values())
    profiles = {name: at_sizes(survey, size, level) for name, survey in surveys.items()}
    by_size = _footing(size, surveys, profiles, left_out, context)

    by_coverage = None
    reached, too_incomplete = _complete_enough(surveys, context)
    if len(reached) > 1:
        coverage = min(reached.values())
        if coverage < FULL_COVERAGE:
            profiles = {name: at_coverages(surveys[name], coverage, level) for name in reached}
        else:
            coverage, profiles = 1.0, {name: at_sizes(surveys[name], surveys[name].effort, level) for name in reached}
        by_coverage = _footing(coverage, surveys, profiles, left_out + too_incomplete, context)

    result = Comparison(incidence=any(s.units for s in samples), by_size=by_size, by_coverage=by_coverage)
    _note_doubts(result, surveys, context)
    return result


def _large_enough(samples: list[Sample], context: Context) -> tuple[Surveys, list[LeftOut]]:
    surveys, left_out = {}, []
    for sample in samples:
        try:
            surveys[sample.name] = Survey(sample.table, sample.units)
        except NoEstimate as error:
            left_out.append(LeftOut(name=sample.name, reason=str(error) if sample.table.n else "It is empty."))
    if len(surveys) < 2:
        raise NoEstimate("Fewer than two samples hold enough data to be compared.")

    sizes = sorted(survey.effort for survey in surveys.values())
    blank = min(BLANK_SIZE, LEAST_SIZE_SHARE * sizes[-2])
    least = max(blank, LEAST_SIZE_SHARE * median_low(size for size in sizes if size >= blank))
    for name, survey in list(surveys.items()):
        if survey.effort < least:
            unit = "sampling units" if survey.units else context.items
            reason = (
                f"It has only {survey.effort:,} {unit}: at that size, most of the other samples' data would be lost."
            )
            left_out.append(LeftOut(name=name, reason=reason))
            del surveys[name]
    return surveys, left_out


def _complete_enough(surveys: Surveys, context: Context) -> tuple[dict[str, float], list[LeftOut]]:
    """The coverage that each sample reaches when doubled, but for those that would drag the common one down."""
    reached = {
        name: extrapolated_coverage(survey.table, (REACH - 1) * survey.effort, survey.units)
        for name, survey in surveys.items()
        if survey.table.k < survey.table.n
    }
    least = LEAST_COVERAGE_SHARE * median_low(reached.values() or [0])
    reasons = {
        name: f"Even doubled, its coverage would be only {percent(reached[name])}, far below that of the others."
        if name in reached
        else f"None of its {context.categories} was seen twice, so its coverage is too low to be estimated."
        for name in surveys
        if reached.get(name, -1) < least
    }
    kept = {name: coverage for name, coverage in reached.items() if name not in reasons}
    return kept, [LeftOut(name=name, reason=reason) for name, reason in reasons.items()]


def _footing(
    target: float, surveys: Surveys, profiles: dict[str, Profile], left_out: list[LeftOut], context: Context
) -> Footing:
    reference = context.options.compare_to if context.options.compare_to in profiles else None
    if reference is None and len(profiles) > MAX_SAMPLES_FOR_PAIRS:
        reference = sorted(profiles, key=lambda name: float(profiles[name].q1.estimate[0]))[(len(profiles) - 1) // 2]
    pairs = combinations(profiles, 2) if reference is None else ((n, reference) for n in profiles if n != reference)
    return Footing(
        target=target,
        samples=[
            ComparedSample(**dict(standardised(p)), name=name, extrapolated=bool(p.sizes[0] > surveys[name].effort))
            for name, p in profiles.items()
        ],
        reference=reference,
        differences=[_difference(name, other, profiles) for name, other in pairs],
        left_out=left_out,
    )


def _difference(name: str, reference: str, profiles: dict[str, Profile]) -> Difference:
    first, second = profiles[name], profiles[reference]
    return Difference(
        sample=name,
        reference=reference,
        q0=interval(difference(first.q0, second.q0)),
        q1=interval(difference(first.q1, second.q1)),
        q2=interval(difference(first.q2, second.q2)),
    )


def _note_doubts(result: Comparison, surveys: Surveys, context: Context) -> None:
    widest = result.by_coverage or result.by_size
    if widest.left_out:
        names = _listed([sample.name for sample in widest.left_out])
        context.note("left_out", f"Too small or too incomplete for one or both comparisons: {names}.")
    if result.by_coverage is None:
        context.note(
            "no_common_coverage",
            "Fewer than two samples have a coverage that can be estimated, so only size is matched.",
        )
    elif result.by_coverage.target == 1:
        context.note("full_coverage", "The common coverage is 100%, so the values at equal coverage are as observed.")

    chosen = context.options.compare_to
    if chosen is not None and widest.reference != chosen:
        context.note("reference_left_out", f"{chosen!r} is left out, so the others are not all compared with it.")
    if widest.reference not in (None, chosen):
        context.note(
            "default_reference",
            "Each sample is set against the one in the middle by Hill number 1. Choose another with compare_to.",
        )

    filtered = [name for name, survey in surveys.items() if not survey.units and find_cutoff(survey.table).suspect]
    if filtered:
        context.note(
            "filtered_samples",
            f"The rarest {context.categories} may have been removed from {_listed(filtered)}, as by denoising. "
            "If so, the plateau of the curves comes from the pipeline, and rarefying afterwards does not make the "
            "samples comparable: deeper samples kept more of their rare "
            f"{context.categories}. Hill numbers 1 and 2 suffer least.",
        )


def _listed(names: list[str]) -> str:
    more = len(names) - NAMES_IN_A_NOTE
    return ", ".join(map(repr, names[:NAMES_IN_A_NOTE])) + (f" and {more:,} more" if more > 0 else "")
