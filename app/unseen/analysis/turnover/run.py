"""Dissimilarities between samples at one depth, their ordination and tests, and the categories that are shared."""

from bisect import bisect_left
from itertools import combinations

import numpy as np

from unseen.analysis.comparison import matching
from unseen.analysis.comparison.run import MAX_SAMPLES_FOR_PAIRS
from unseen.analysis.context import Context
from unseen.analysis.groups.replicates import (
    MOST_GROUPS_FOR_PAIRS,
    Replicates,
    in_order,
    listed,
    replicates,
    study_depth,
)
from unseen.analysis.needs import can_match
from unseen.analysis.options import Dissimilarity, OptionError
from unseen.analysis.turnover.result import (
    Dispersion,
    Ordination,
    Overlap,
    PackedMatrix,
    Permanova,
    PermanovaPair,
    Sharing,
    Similarity,
    Turnover,
)
from unseen.data import CountTable
from unseen.results import Interval
from unseen.stats.study import dissimilarity, overlap
from unseen.stats.study.ordination import partition, principal_coordinates
from unseen.stats.study.overlap import Community
from unseen.stats.study.permutation import holm
from unseen.stats.table import Floats, Integers, NoEstimate

# Memory and time grow as the square of the samples.
MOST_SAMPLES = 5000
MOST_OVERLAPS = 100
# Of estimated work on the dissimilarities. It leaves the tests, and a slower machine, room in a server's task.
MOST_SECONDS = 150


def check(table: CountTable, context: Context) -> None:
    if context.options.dissimilarity is None:
        return
    if not can_match(table):
        fault = "It needs two or more samples, with each category's count in each."
    elif "turnover" not in context.options.parts:
        fault = "It needs turnover, which was left out of the parts."
    elif table.incidence and context.options.dissimilarity == "morisita":
        fault = "Morisita's index needs counts. For presences, choose Bray-Curtis or Jaccard."
    elif len(table.samples) > MOST_SAMPLES:
        fault = _too_many(table)
    elif context.options.dissimilarity == "bray_curtis" and (too_deep := _asked_too_deep(table, context)):
        fault = too_deep
    else:
        return
    raise OptionError({"dissimilarity": fault})


def run(table: CountTable, context: Context) -> Turnover:
    if len(table.samples) > MOST_SAMPLES:
        raise NoEstimate(_too_many(table))
    options, (depth, rows, left_out) = context.options, _compared(table, context)
    index = options.dissimilarity or "bray_curtis"
    if index == "bray_curtis" and (fault := _too_deep(table, depth, rows, context)):
        raise NoEstimate(fault)

    matrix = _dissimilarities(table, rows, index, depth)
    packed, mean = PackedMatrix.of(matrix), matrix.sum() / (rows.size * (rows.size - 1))
    squares = np.square(matrix, out=matrix)
    coordinates = principal_coordinates(squares)
    result = Turnover(
        dissimilarity=index,
        depth=depth,
        samples=[table.samples[row] for row in rows],
        matrix=packed,
        mean=mean,
        ordination=Ordination(
            axes=coordinates.points.T.tolist(),
            eigenvalues=coordinates.eigenvalues.tolist(),
            explained=[value / coordinates.total for value in coordinates.eigenvalues],
        ),
        overlaps=_group_overlaps(table, context) if options.group_by else _sample_overlaps(table, context),
        overlap_of_groups=options.group_by is not None,
        left_out=listed(table, left_out),
    )
    if options.group_by:
        try:
            chosen = replicates(table, left_out, context, trim=depth is not None and options.depth is None)
        except NoEstimate as reason:
            context.note("not_applicable", reason=str(reason))
        else:
            places = np.searchsorted(rows, chosen.rows)
            tested = squares if places.size == rows.size else squares[np.ix_(places, places)]
            result.permanova, result.dispersion = _tests(tested, chosen, context)
    return result


def _too_many(table: CountTable) -> str:
    return (
        f"Turnover is computed for at most {MOST_SAMPLES:,} samples, since it compares every pair. "
        f"There are {len(table.samples):,}."
    )


def _compared(table: CountTable, context: Context) -> tuple[int | None, Integers, dict[int, str]]:
    """The depth, the rows that reach it, and why each other row is set aside."""
    depth = None if table.incidence else study_depth(table, context)
    left_out = matching.too_small(table, depth or 0, context)
    rows = np.setdiff1d(np.arange(len(table.samples)), list(left_out))
    if rows.size < 2:
        raise NoEstimate("Fewer than two samples hold enough data to be compared.")
    return depth, rows, left_out


def _too_deep(table: CountTable, depth: int | None, rows: Integers, context: Context) -> str | None:
    """Where mean Bray-Curtis would take too long: a message, with a round depth that would do."""
    if depth is None or dissimilarity.bray_curtis_seconds(table.counts, depth, rows) <= MOST_SECONDS:
        return None
    sizes, remedy = matching.sizes_of(table), "Jaccard's or Morisita's index would do"

    def is_too_deep(lower: int) -> bool:
        return dissimilarity.bray_curtis_seconds(table.counts, lower, np.flatnonzero(sizes >= lower)) > MOST_SECONDS

    depths = [10**power for power in range(1, len(str(depth - 1)))]
    if quick := bisect_left(depths, True, key=is_too_deep):
        remedy = f"A lower depth would do, such as {depths[quick - 1]:,}. So would Jaccard's or Morisita's index"
    return f"Bray-Curtis would take too long for {rows.size:,} samples at {depth:,} {context.items} each. {remedy}."


def _asked_too_deep(table: CountTable, context: Context) -> str | None:
    try:
        depth, rows, _ = _compared(table, context)
    except NoEstimate:
        return None
    return _too_deep(table, depth, rows, context)


def _dissimilarities(table: CountTable, rows: Integers, index: Dissimilarity, depth: int | None) -> Floats:
    if index == "jaccard":
        return dissimilarity.jaccard(table.counts, depth, rows)
    if index == "morisita":
        return dissimilarity.morisita(table.counts, rows)
    if depth is None:
        return dissimilarity.sorensen(table.counts, None, rows)
    return dissimilarity.bray_curtis(table.counts, depth, rows)


def _tests(squares: Floats, chosen: Replicates, context: Context) -> tuple[Permanova, Dispersion]:
    rng, design, names = np.random.default_rng(context.options.seed), chosen.design, chosen.names
    overall = partition(squares, design, rng)
    pairs = [pair for pair in design.pairs() if pair.design.varies] if 2 < len(names) <= MOST_GROUPS_FOR_PAIRS else []
    tests = [partition(squares[np.ix_(pair.samples, pair.samples)], pair.design, rng) for pair in pairs]
    permanova = Permanova(
        pseudo_f=overall.pseudo_f,
        r2=overall.r2,
        p_value=overall.p_value,
        permutations=design.permutations,
        samples=len(squares),
        groups=len(names),
        pairs=[
            PermanovaPair(
                group=names[pair.first], reference=names[pair.second], pseudo_f=test.pseudo_f, r2=test.r2, p_value=p
            )
            for pair, test, p in zip(pairs, tests, holm(np.array([test.p_value for test in tests])), strict=True)
        ],
    )
    return permanova, Dispersion(
        spreads=dict(zip(names, overall.spreads.tolist(), strict=True)),
        f=overall.spread_f,
        p_value=overall.spread_p_value,
        unadjusted_f=overall.unadjusted_spread_f,
    )


def _group_overlaps(table: CountTable, context: Context) -> list[Overlap]:
    values = table.metadata[context.options.group_by or ""]
    names, groups = in_order(values), {}
    for name in names if len(names) <= MOST_GROUPS_FOR_PAIRS else []:
        rows, presences = [row for row, value in enumerate(values) if value == name], np.zeros(table.counts.shape[1])
        for row in rows:
            presences[table.counts.indices[slice(*table.counts.indptr[row : row + 2])]] += 1
        if presences.any():
            groups[name] = Community(presences, len(rows))
    return [_overlap((a, b), groups[a], groups[b], context.withheld, context) for a, b in combinations(groups, 2)]


def _sample_overlaps(table: CountTable, context: Context) -> list[Overlap]:
    """Of every pair among a few samples, or of each with the one that the user named."""
    if table.incidence:
        return []
    rows, reference = np.flatnonzero(np.diff(table.counts.indptr)).tolist(), context.options.compare_to
    pairs = list(combinations(rows, 2)) if len(rows) <= MAX_SAMPLES_FOR_PAIRS else []
    if reference is not None and (chosen := table.samples.index(reference)) in rows and len(rows) <= MOST_OVERLAPS:
        pairs = [(row, chosen) for row in rows if row != chosen]

    def of_pair(first: int, second: int) -> Overlap:
        both, names = table.counts[[first, second]], (table.samples[first], table.samples[second])
        one, other = (
            Community(row, int(row.sum())) for row in both[:, np.unique(both.indices)].toarray().astype(float)
        )
        return _overlap(names, one, other, context.withheld or not context.withheld_samples.isdisjoint(names), context)

    return [of_pair(*pair) for pair in pairs]


def _overlap(names: tuple[str, str], first: Community, second: Community, withheld: bool, context: Context) -> Overlap:
    def sharing(shared: tuple[float, ...], totals: tuple[float, float], similarity: tuple[float, ...]) -> Sharing:
        estimate, lower, upper, q0, q1, q2 = (None if np.isnan(x) else x for x in (*shared, *similarity))
        return Sharing(
            shared=Interval.of(estimate or 0, lower, upper),
            only_first=totals[0] - shared[0],
            only_second=totals[1] - shared[0],
            similarity=Similarity(q0=q0 or 0, q1=q1 or 0, q2=q2),
        )

    both, each = float(np.count_nonzero(first.counts * second.counts)), (first.seen, second.seen)
    seen, estimated = sharing((both, np.nan, np.nan), each, overlap.seen_similarity(first, second)), None
    if not withheld and min(first.effort, second.effort) > 1:
        shared = overlap.shared_total(first, second, context.options.level)
        estimated = sharing(shared, (first.chao, second.chao), overlap.estimated_similarity(first, second))
    return Overlap(first=names[0], second=names[1], seen=seen, estimated=estimated)
