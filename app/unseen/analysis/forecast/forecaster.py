"""The forecast of one sample, with its cut-off and its order taken into account."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np
from numpy.typing import ArrayLike

from unseen.analysis.context import Context
from unseen.analysis.forecast.prediction import ForecastPrediction, count_interval, coverage_interval
from unseen.data import Sample
from unseen.stats.forecast.cutoff import Cutoff, edge_odds, judge, mix
from unseen.stats.forecast.order import Log, category_totals
from unseen.stats.forecast.posterior import Posterior, posteriors, projections, require_counts
from unseen.stats.forecast.projection import Projection, size_grid
from unseen.stats.forecast.window import MAX_MIN_COUNT
from unseen.stats.table import Floats, FrequencyTable, NoEstimate
from unseen.stats.timeline import Timeline

# Added to the log odds of a filter: for sequence reads; for a log, or a pool whose samples all have singletons.
SEQUENCES_LEAN, RAW_LEAN = 1.5, -2


@dataclass(frozen=True, eq=False)
class Forecaster:
    # The fit that has most say in the estimate.
    posterior: Posterior
    cutoff: Cutoff
    level: float
    # None unless the sample is a log.
    log: Log | None = None
    # Where a filter is only suspected, the forecast is a mix: each fit, with its weight in the estimate and limits.
    mixed: Sequence[tuple[Posterior, Floats]] = ()
    # The share of further items that are draws. The others are wasted, as optical duplicates are.
    useful: float = 1

    @property
    def parts(self) -> Sequence[tuple[Posterior, Floats]]:
        return self.mixed or [(self.posterior, np.ones(3))]

    def projection(self, additional: ArrayLike) -> Projection:
        return project_each([self], [additional])[0]

    def predictions(self, additional: list[int]) -> list[ForecastPrediction]:
        projection = self.projection(additional)
        return [
            ForecastPrediction(additional=size, new_categories=count_interval(new), coverage=coverage_interval(chance))
            for size, new, chance in zip(additional, projection.new.T, projection.chance.T, strict=True)
        ]

    def unrecorded(self) -> Floats:
        """The estimate and limits of the categories that were drawn too seldom to be recorded."""
        cut = [(fit, weights) for fit, weights in self.parts if fit.kernel.min_count > 1]
        band = sum((weights * fit.unrecorded(self.level)[:, 0] for fit, weights in cut), np.zeros(3))
        return band * (1, self.cutoff.verdict != "cannot_tell" or not self.mixed, 1)


def forecaster(sample: Sample, context: Context) -> Forecaster:
    """Raises NoEstimate where the cut-off leaves nothing to forecast from."""
    (found,) = forecasters([sample], [context])
    if isinstance(found, NoEstimate):
        raise found
    return found


def forecasters(samples: Sequence[Sample], contexts: Sequence[Context]) -> list[Forecaster | NoEstimate]:
    """Many samples fitted at once, each with the numbers that it would get alone, or the reason why it has none."""
    found: dict[int, Forecaster | NoEstimate] = {}
    cutoffs = {}
    for i, (sample, context) in enumerate(zip(samples, contexts, strict=True)):
        try:
            cutoffs[i] = _within_reach(sample.table, chosen_cutoff(sample, context))
        except NoEstimate as reason:
            found[i] = reason
    wanted = [(i, least) for i, cutoff in cutoffs.items() for least in cutoff.min_counts]
    fits = posteriors([samples[i].table for i, _ in wanted], [least for _, least in wanted])
    rivals = [fit for fit, (i, _) in zip(fits, wanted, strict=True) if cutoffs[i].edges]
    doublings = iter(projections(rivals, [np.array([float(fit.n)]) for fit in rivals], 0.95))
    each_fit = iter(fits)
    for i, cutoff in cutoffs.items():
        own, level = list(islice(each_fit, len(cutoff.min_counts))), contexts[i].options.level
        timeline = trusted_timeline(samples[i], contexts[i])
        log = Log.of(timeline) if timeline else None
        if cutoff.edges:
            weights = cutoff.weights(np.array([next(doublings).new[0, 0] for _ in own]))
            mixed = [(fit, column) for fit, column in zip(own, weights.T, strict=True) if column.any()]
            found[i] = Forecaster(own[weights[0].argmax()], cutoff, level, log, mixed)
        else:
            found[i] = Forecaster(own[0], cutoff, level, log)
        if samples[i].wasted and isinstance(fitted := found[i], Forecaster):
            found[i] = replace(fitted, useful=samples[i].table.n / samples[i].effort)
    return [found[i] for i in range(len(samples))]


def project_each(fitted: Sequence[Forecaster], additional: Sequence[ArrayLike]) -> list[Projection]:
    """Each at its own sizes, and all at one level.

    They are worked out beside the fixed grid, so that limits asked for apart still never fall.
    """
    if not fitted:
        return []
    asked = [np.asarray(sizes, dtype=float) for sizes in additional]
    grids = [np.union1d(size_grid(each.posterior.n), sizes) for each, sizes in zip(fitted, asked, strict=True)]
    wanted = [(fit, grid * each.useful) for each, grid in zip(fitted, grids, strict=True) for fit, _ in each.parts]
    projected = iter(projections([fit for fit, _ in wanted], [grid for _, grid in wanted], fitted[0].level))
    found = []
    for each, sizes, grid in zip(fitted, asked, grids, strict=True):
        projection = mix([(next(projected), weights) for _, weights in each.mixed]) if each.mixed else next(projected)
        if each.log and each.log.trust:
            projection = each.log.follow(projection, each.level)
        found.append(replace(projection, additional=grid, chance=projection.chance * each.useful).tidy().pick(sizes))
    return found


def chosen_cutoff(sample: Sample, context: Context) -> Cutoff:
    """The data's own verdict, with the user's minimum count in place of the detected one."""
    found, given = detected_cutoff(sample, context.sequences), context.options.min_count
    return found if given is None else Cutoff(found.verdict, given, found.log_odds)


def detected_cutoff(sample: Sample, sequences: bool) -> Cutoff:
    """From the low counts, and from the kind of data that they came in."""
    if sample.cutoff:
        return sample.cutoff
    table = sample.table
    odds = edge_odds(table)
    if sample.by_unit is not None and sample.units is None:
        # A filter may have been put on the totals, or on each sample. The second shows in the cells of the table.
        cells = sample.by_unit
        with_singletons = np.unique(np.searchsorted(cells.indptr, np.flatnonzero(cells.data == 1), "right")).size
        odds = {edge: each + RAW_LEAN * with_singletons / cells.shape[0] for edge, each in odds.items()}
        for edge, each in edge_odds(FrequencyTable.from_counts(cells.data)).items():
            odds[edge] = max(each, odds.get(edge, each))
    if sample.timeline is not None:
        # Bursts make low counts scarce in a log, where only their near absence points to a filter.
        for edge in odds:
            below, below_twice = table.fewer_than([edge, 2 * edge])
            odds[edge] = min(odds[edge], 4 * float(3 + 0.03 * below_twice - below)) + RAW_LEAN
    cutoff = judge(table, {edge: each + SEQUENCES_LEAN * sequences for edge, each in odds.items()})
    # Raw reads all but always hold singletons.
    return cutoff._replace(verdict="cannot_tell") if sequences and cutoff.verdict == "census" else cutoff


def trusted_timeline(sample: Sample, context: Context) -> Timeline | None:
    """A log without the categories that the user distrusts."""
    timeline, least = sample.timeline, context.options.min_count or 1
    if timeline is None or least == 1:
        return timeline
    return timeline.select(category_totals(timeline)[timeline.category] >= least)


def _within_reach(table: FrequencyTable, cutoff: Cutoff) -> Cutoff:
    """Without the edges that are too high to see past. Raises NoEstimate if one is certain, or was asked for."""
    if cutoff.verdict == "filtered" or not cutoff.edges:
        require_counts(table, cutoff.min_count)
    if cutoff.min_count > MAX_MIN_COUNT:
        return cutoff._replace(min_count=1, edges=())
    return cutoff._replace(edges=tuple(edge for edge in cutoff.edges if edge[0] <= min(MAX_MIN_COUNT, table.j[-1])))
