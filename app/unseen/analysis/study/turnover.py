"""Dissimilarities between samples at one depth, their ordination and tests, and the categories that are shared."""

from collections.abc import Iterator
from itertools import combinations

import numpy as np

from unseen.analysis.context import Context
from unseen.analysis.options import OptionError
from unseen.analysis.study.columns import rows_by_group, tested
from unseen.analysis.study.comparison import MAX_SAMPLES_FOR_PAIRS
from unseen.analysis.study.design import MOST_GROUPS_FOR_PAIRS, Study, known
from unseen.analysis.study.matching import MOST_FOR_TURNOVER, Matching
from unseen.analysis.study.result import (
    Dispersion,
    Ordination,
    Overlap,
    PackedMatrix,
    Permanova,
    PermanovaPair,
    Sharing,
    Similarity,
    Term,
    Turnover,
)
from unseen.data import CountTable
from unseen.results import Interval
from unseen.stats.study import dissimilarity, ordination, overlap
from unseen.stats.study.design import holm
from unseen.stats.study.overlap import Community
from unseen.stats.table import Floats, Integers, NoEstimate

MOST_OVERLAPS = 100
# Of samples² × terms × the model's columns: about two minutes of permutations.
MOST_WORK = 2e9


def check(table: CountTable, context: Context) -> None:
    if table.incidence and context.options.dissimilarity not in (None, "bray_curtis", "jaccard"):
        raise OptionError({"dissimilarity": "It needs counts. For presences, choose Bray-Curtis or Jaccard."})
    if context.options.dissimilarity and (fault := _too_large(Matching(table, context))):
        raise OptionError({"dissimilarity": fault})


def run(table: CountTable, context: Context) -> Turnover:
    options, matching = context.options, Matching(table, context)
    if fault := _too_large(matching):
        raise NoEstimate(fault)
    study = _study(matching)
    depth, left_out = (study.depth, study.left_out) if study else (matching.depth, matching.too_small(matching.depth))
    rows = matching.two_or_more(left_out)
    matrix = _dissimilarities(table, rows, context, depth)
    packed, mean = PackedMatrix.of(matrix), matrix.sum() / (rows.size * (rows.size - 1))
    squares = np.square(matrix, out=matrix)
    axes = ordination.principal_coordinates(squares)
    of_positive = bool(axes.eigenvalues.sum() > axes.total * (1 + 1e-9))
    total = ordination.sum_of_positive_eigenvalues(squares) if of_positive else axes.total
    result = Turnover(
        dissimilarity=options.dissimilarity or "bray_curtis",
        depth=depth,
        samples=[table.samples[row] for row in rows],
        matrix=packed,
        mean=mean,
        ordination=Ordination(
            axes=axes.points.T.tolist(),
            eigenvalues=axes.eigenvalues.tolist(),
            explained=(axes.eigenvalues / total).clip(max=1).tolist(),
            of_positive=of_positive,
        ),
        overlaps=_group_overlaps(table, context) if options.factors else list(_sample_overlaps(table, context)),
        overlap_of_groups=bool(options.factors),
        left_out=matching.listed(left_out),
    )
    if study and rows.size**2 * len(study.design.terms) * study.design.columns(study.design.terms).shape[1] > MOST_WORK:
        context.note("not_applicable", reason="PERMANOVA would take too long for so many samples, groups and columns.")
    elif study:
        _add_tests(result, squares, study, np.random.default_rng(options.seed))
    return result


def _too_large(matching: Matching) -> str | None:
    samples, depth = matching.sizes.size, matching.options.depth
    if samples > MOST_FOR_TURNOVER:
        return (
            f"Turnover is computed for at most {MOST_FOR_TURNOVER:,} samples, since it compares every pair. "
            f"There are {samples:,}."
        )
    if not depth or (lower := matching.computable(depth)) == depth:
        return None
    remedy = f"A depth of {lower:,} would do, and so would" if lower else "Choose"
    return f"Bray-Curtis would take too long at {depth:,} {matching.noun} each. {remedy} Jaccard's or Morisita's index."


def _study(matching: Matching) -> Study | None:
    """The groups' own part says why there can be no test."""
    if not tested(matching.options):
        return None
    try:
        study = Study(matching)
        # This index needs no one depth, only a chance of a repeat.
        return Study(matching, least=2) if study.unfair and matching.options.dissimilarity == "morisita" else study
    except NoEstimate:
        return None


def _dissimilarities(table: CountTable, rows: Integers, context: Context, depth: int | None) -> Floats:
    if context.options.dissimilarity == "jaccard":
        return dissimilarity.jaccard(table.counts, depth, rows)
    if context.options.dissimilarity == "morisita":
        return dissimilarity.morisita(table.counts, rows)
    if context.options.dissimilarity == "bray_curtis_proportions":
        return dissimilarity.plain_bray_curtis(dissimilarity.proportions(table.counts[rows]))
    if depth:
        return dissimilarity.bray_curtis(table.counts, depth, rows)
    if table.incidence:
        return dissimilarity.sorensen(table.counts, None, rows)
    return dissimilarity.plain_bray_curtis(table.counts, rows)


def _add_tests(result: Turnover, squares: Floats, study: Study, rng: np.random.Generator) -> None:
    for own in study.design.terms:
        if (term := study.design.term(own)).df:
            test, robust = ordination.permanova(squares, term, rng)
            result.terms.append(Term(pseudo_f=known(test.f), **study.judged(own, term, test, robust)))
    first = study.design.term((0,))
    names = study.groups((0,)) if first.is_factor else []
    result.permanova = Permanova(
        **dict(result.terms[0]),
        permutations=first.permutations,
        samples=len(squares),
        groups=len(names),
        pairs=_pairs(squares, study, names, rng) if 2 < len(names) <= MOST_GROUPS_FOR_PAIRS else [],
    )
    if names and not study.unfair and (spread := ordination.spread(squares, first, rng)):
        result.dispersion = Dispersion(
            spreads={names[label]: distance for label, distance in spread.distances.items()},
            f=spread.f,
            p_value=spread.p_value,
            differs=bool(spread.p_value <= study.alpha),
            unadjusted_f=known(spread.unadjusted_f),
        )


def _pairs(squares: Floats, study: Study, names: list[str], rng: np.random.Generator) -> list[PermanovaPair]:
    """The same model, on the samples of each two groups."""
    labels, found = study.design.labels((0,)), []
    for pair in combinations(range(len(names)), 2):
        chosen = np.isin(labels, pair)
        if (term := study.design.take(chosen).term((0,))).df and term.freedom > 0:
            found.append((pair, term, *ordination.permanova(squares[np.ix_(chosen, chosen)], term, rng)))
    plain, robust = holm(np.array([each[2].p_value for each in found])), holm(np.array([each[3] for each in found]))
    return [
        PermanovaPair(
            group=names[first],
            reference=names[second],
            pseudo_f=known(test.f),
            **study.judged((0,), term, test._replace(p_value=p_value), robust_p_value),
        )
        for ((first, second), term, test, _), p_value, robust_p_value in zip(found, plain, robust, strict=True)
    ]


def _group_overlaps(table: CountTable, context: Context) -> list[Overlap]:
    members, groups = rows_by_group(table, context.options.factors[0]), {}
    for name, rows in members.items() if len(members) <= MOST_GROUPS_FOR_PAIRS else []:
        presences = np.bincount(table.counts[rows].indices, minlength=table.counts.shape[1]).astype(float)
        if presences.any():
            groups[name] = Community(presences, len(rows))
    return [_overlap(a, b, groups[a], groups[b], context) for a, b in combinations(groups, 2)]


def _sample_overlaps(table: CountTable, context: Context) -> Iterator[Overlap]:
    """Of every pair among a few samples, or of each with the one that the user named."""
    rows, reference = np.flatnonzero(np.diff(table.counts.indptr)).tolist(), context.options.compare_to
    pairs = list(combinations(rows, 2)) if len(rows) <= MAX_SAMPLES_FOR_PAIRS else []
    if reference is not None and (chosen := table.samples.index(reference)) in rows and len(rows) <= MOST_OVERLAPS:
        pairs = [(row, chosen) for row in rows if row != chosen]
    for first, second in () if table.incidence else pairs:
        both = table.counts[[first, second]]
        one, other = (Community(row, row.sum()) for row in both[:, np.unique(both.indices)].toarray().astype(float))
        yield _overlap(table.samples[first], table.samples[second], one, other, context)


def _overlap(name: str, other: str, first: Community, second: Community, context: Context) -> Overlap:
    both = float(np.count_nonzero(first.counts * second.counts)), np.nan, np.nan
    seen, estimated = _sharing(both, first.seen, second.seen, overlap.seen_similarity(first, second)), None
    if not context.withheld and min(first.effort, second.effort) > 1:
        shared = overlap.shared_total(first, second, context.options.level)
        estimated = _sharing(shared, first.chao, second.chao, overlap.estimated_similarity(first, second))
    return Overlap(first=name, second=other, seen=seen, estimated=estimated)


def _sharing(shared: tuple[float, ...], first: float, second: float, similarity: tuple[float, ...]) -> Sharing:
    """From the categories in both, with their limits, and those in each."""
    (both, lower, upper), (q0, q1, q2) = shared, similarity
    limits, alike = Interval.of(both, known(lower), known(upper)), Similarity(q0=q0, q1=q1, q2=known(q2))
    return Sharing(shared=limits, only_first=first - both, only_second=second - both, similarity=alike)
