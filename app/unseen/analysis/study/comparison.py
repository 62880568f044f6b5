"""Samples rarefied to equal size and to equal coverage (Chao and Jost 2012), and the differences between them."""

from collections.abc import Callable
from itertools import combinations

import numpy as np

from unseen.analysis.context import Context
from unseen.analysis.diversity import HillNumbers, intervals
from unseen.analysis.needs import can_match
from unseen.analysis.options import OptionError
from unseen.analysis.study.columns import tested
from unseen.analysis.study.matching import Matching
from unseen.analysis.study.result import ComparedSample, Comparison, Difference, MatchedSamples, reached
from unseen.data import CountTable
from unseen.rounding import counted
from unseen.stats.diversity.standardise import Profile, at_coverages, at_sizes
from unseen.stats.diversity.survey import Survey
from unseen.stats.intervals import Estimates, difference
from unseen.stats.study.depth import best_cut

# Nearer to 1 than this, a coverage no longer pins down a size.
FULL_COVERAGE = 1 - 1e-12
MAX_SAMPLES_FOR_PAIRS = 6


def check(table: CountTable, context: Context) -> None:
    for name in ("depth", "at_coverage", "compare_to"):
        if context.options.changes(name) and (fault := _fault(name, Matching(table, context))):
            raise OptionError({name: fault})


def run(table: CountTable, context: Context) -> Comparison | None:
    matching, level, asked = Matching(table, context), context.options.level, context.options.at_coverage
    if (depth := matching.depth) is None:
        return None
    small = matching.too_small(depth)
    by_size = _matched(matching, small, depth, lambda survey: at_sizes(survey, depth, level))
    result = Comparison(incidence=table.units is not None, by_size=by_size, by_coverage=None)

    # At a coverage that the user chose, the default depth sets nothing aside.
    small = matching.too_small(matching.least) if asked else small
    coverages = matching.coverages()
    coverages[list(small)] = np.nan
    if (known := coverages[~np.isnan(coverages)]).size > 1:
        # The odds of a repeat play the part that depth plays for size. A sample cannot show odds above its size.
        odds = known / (1 - known + 1 / matching.sizes[~np.isnan(coverages)].max())
        target = asked or float(known[odds >= best_cut(odds)].min())

        def profile(survey: Survey) -> Profile:
            full = target >= FULL_COVERAGE
            return at_sizes(survey, survey.effort, level) if full else at_coverages(survey, target, level)

        left_out = matching.too_incomplete(target) | small
        result.by_coverage = _matched(matching, left_out, 1.0 if target >= FULL_COVERAGE else target, profile)
        if (rows := matching.by_extrapolation()) is not None:
            further = _matched(matching, dict.fromkeys(matching.rows_but(rows).tolist(), ""), target, profile)
            result.extrapolated = further.model_copy(update={"differences": [], "reference": None, "left_out": []})

    main = (asked and result.by_coverage) or result.by_size
    if main.left_out:
        context.note("left_out", count=len(main.left_out), by_size=main is result.by_size)
    if context.options.compare_to not in (None, main.reference):
        context.note("reference_left_out", name=context.options.compare_to)
    if context.withheld:
        context.note("filtered_samples")
    return result


def _fault(name: str, matching: Matching) -> str | None:
    table, options = matching.table, matching.options
    is_tested, are_separate = bool(tested(options)), len(table.samples) == 1 or not table.poolable
    # The depth of separate libraries is also the one to forecast to, so they need not reach it.
    are_libraries = matching.context.libraries and are_separate and not (table.incidence or table.units)
    if name == "depth" and not is_tested and are_libraries:
        return None
    if table.incidence:
        return "Presences have no counts to rarefy, so the sampling units are compared as they are."
    if len(table.samples) < 2:
        return "There is only one sample, so there is nothing to compare it with."
    if not options.rarefy:
        return "It needs samples that are brought to one depth, and these are to be compared as they stand."
    in_turnover = name == "depth" and "turnover" in options.parts and can_match(table)
    if not (is_tested or in_turnover or "diversity" in options.parts):
        return "Samples are compared in the diversity part, which was left out."
    if name == "depth" and options.depth:
        return _beyond_depth(options.depth, matching)
    return _beyond_coverage(options.at_coverage, matching) if name == "at_coverage" and options.at_coverage else None


def _beyond_depth(depth: int, matching: Matching) -> str | None:
    if matching.options.at_coverage:
        return "Give a depth or a coverage, not both."
    if depth < matching.least:
        return f"Fewer than {matching.least} {matching.noun} say too little to compare samples by."
    if depth <= (most := np.sort(matching.sizes)[-2]):
        return None
    fault = f"Fewer than two samples are that large. The most that two of them have is {counted(most, matching.noun)}."
    hint = " If these are libraries to forecast to that depth, set `kind` to libraries."
    return fault if matching.table.poolable else fault + hint


def _beyond_coverage(target: float, matching: Matching) -> str | None:
    coverages = matching.coverages()
    known = np.sort(coverages[~np.isnan(coverages)])
    if known.size < 2:
        why = "their lowest counts look unrecorded" if matching.context.withheld else "they hold too few repeats"
        return f"The coverage of these samples cannot be estimated, since {why}. Compare them at a depth."
    if known[-2] < target:
        return f"Fewer than two samples are that complete. Two of them reach {reached(known[-2])}."
    return None


def _matched(
    matching: Matching, left_out: dict[int, str], target: float, profile_of: Callable[[Survey], Profile]
) -> MatchedSamples:
    kept, context = [matching.samples[row] for row in matching.two_or_more(left_out)], matching.context
    names, sizes, limits = [sample.name for sample in kept], np.empty(len(kept)), np.empty((4, 3, len(kept), 1))
    for places, survey in Survey.batches([sample.table for sample in kept], [sample.units for sample in kept]):
        profile = profile_of(survey)
        sizes[places], limits[:, :, places] = profile.sizes[:, 0], profile[1:]

    reference = names.index(chosen) if (chosen := context.options.compare_to) in names else None
    if reference is None and len(kept) > MAX_SAMPLES_FOR_PAIRS:
        reference = int(np.argsort(limits[1, 0, :, 0], kind="stable")[(len(kept) - 1) // 2])
    others = range(len(kept))
    pairs = list(combinations(others, 2)) if reference is None else [(i, reference) for i in others if i != reference]
    first, second = np.array(pairs).T
    gaps = (difference(Estimates(*order[:, first]), Estimates(*order[:, second])) for order in limits[1:])
    values = (intervals(Estimates(*quantity)) for quantity in limits)
    return MatchedSamples(
        target=target,
        samples=[
            ComparedSample(
                name=sample.name,
                size=size,
                coverage=None if context.withheld else coverage,
                hill=HillNumbers(q0=q0, q1=q1, q2=q2),
                extrapolated=size > (sample.units or sample.table.n) * (1 + 1e-6),
            )
            for sample, size, [coverage], [q0], [q1], [q2] in zip(kept, sizes.tolist(), *values, strict=True)
        ],
        reference=None if reference is None else names[reference],
        differences=[
            Difference(sample=names[one], reference=names[other], q0=q0, q1=q1, q2=q2)
            for (one, other), [q0], [q1], [q2] in zip(pairs, *map(intervals, gaps), strict=True)
        ],
        left_out=matching.listed(left_out),
    )
