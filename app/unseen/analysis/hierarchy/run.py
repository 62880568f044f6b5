"""Results by level and by branch."""

from unseen.analysis.context import Context
from unseen.analysis.hierarchy.branches import discoveries, main_branches
from unseen.analysis.hierarchy.detect import are_dates_or_ratios, groups_categories
from unseen.analysis.hierarchy.doubling import doubling, fit_quietly
from unseen.analysis.hierarchy.levels import levels
from unseen.analysis.hierarchy.result import Hierarchy
from unseen.analysis.hierarchy.shares import Shares
from unseen.analysis.hierarchy.tree import Lineages, grow
from unseen.analysis.hierarchy.treemap import boxes
from unseen.data import CountTable, Sample
from unseen.stats.table import FrequencyTable, NoEstimate


def run(table: CountTable, context: Context) -> Hierarchy | None:
    lineages = Lineages.of(table)
    return describe(lineages, context) if lineages else None


def describe(lineages: Lineages, context: Context) -> Hierarchy | None:
    """None where the labels are not paths after all."""
    if are_dates_or_ratios(lineages):
        return None
    tree = grow(lineages)
    if not groups_categories(tree, declared=bool(lineages.level_names)):
        return None

    table = FrequencyTable.from_counts(lineages.counts)
    try:
        fitted = fit_quietly(Sample("", table, lineages.timeline), context)
    except NoEstimate as reason:
        context.note("no_branch_forecast", f"The levels and branches have counts but no forecast. {reason}")
        fitted = None
    if fitted and fitted.cutoff.min_count > 1:
        context.note(
            "branches_filtered",
            f"Counts under {fitted.cutoff.min_count:,} are taken as not recorded, so each branch may hold"
            f" {context.categories} that were drawn but left out. They are not counted among its new ones.",
        )
    whole = doubling(fitted) if fitted else None
    shares = Shares(tree, whole, context.options.level)
    root = [name for name in tree.root if name]
    return Hierarchy(
        root=root,
        additional=table.n,
        levels=levels(tree, lineages, fitted, whole, context),
        branches=main_branches(shares),
        discoveries=discoveries(shares),
        nodes=boxes(shares, root[-1] if root else "All"),
    )
