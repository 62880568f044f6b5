"""Where further samples should go among the groups, and how that differs from what the whole study would gain."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

from unseen.analysis.forecast.budget import share_budget
from unseen.analysis.forecast.planner import fits
from unseen.analysis.forecast.result import Budget, Plan, StoredFit
from unseen.analysis.forecast.run import TESTED_MULTIPLE
from unseen.analysis.results import Result
from unseen.analysis.study.result import Group, Groups
from unseen.figures.curves import accumulation
from unseen.figures.terms import Terms, called, capital
from unseen.report import plans
from unseen.report.page import Finding, Section, Statement, joined
from unseen.report.table import Column, Table, Value
from unseen.rounding import about_count, counted, exact, percent, singular

MOST_GROUPS_NAMED = 6
# A gain below this rounds to nothing.
LEAST_GAIN = 0.5
# An even split with this share of the best gain comes first, since it keeps a design balanced.
NEARLY = 0.85


def group_fits(result: Result) -> dict[str, StoredFit]:
    """Each group's forecast for further samples, if there are two to choose between."""
    found = {g.name: g.forecast.fit for g in result.groups.levels if g.forecast} if result.groups else {}
    return found if len(found) > 1 else {}


def split(by_group: Mapping[str, StoredFit], further: int) -> Budget:
    """The split that adds most to the groups' own lists. A sample brings a chance of a discovery with each presence."""

    def per_sample(fit: StoredFit) -> StoredFit:
        presences = sum(units * categories for units, categories in fit.frequencies or ()) / fit.n
        rate = [presences * chance for chance in fit.discovery_chance.estimate]
        return fit.model_copy(update={"discovery_chance": fit.discovery_chance.model_copy(update={"estimate": rate})})

    budget = share_budget({name: per_sample(fit) for name, fit in by_group.items()}, further)
    assert budget is not None
    return budget


def findings(result: Result) -> Iterator[Finding]:
    if (groups := result.groups) is None or not any(group.curves for group in groups.levels):
        return
    terms, units, title, said = Terms.of(result), result.units, "How complete is each group?", []
    further = next((group.forecast.predictions[0].additional for group in groups.levels if group.forecast), 0)
    if result.options.additional_samples and (by_group := group_fits(result)):
        advice, whole = _advice(by_group, groups.by, further), ""
        if (fit := fits(result.pooled or result.samples[0]).get("samples")) and further <= fit.additional[-1]:
            new = fit.new_after(further)
            whole = (
                f" In the present mix, {counted(further, f'more {fit.items}')} would find "
                f"{plans.roughly(new.estimate, fit.categories)} new to the whole study{terms.limits(new)}."
            )
        title, said = f"Where should {_next(further, units)} go?", [replace(advice, after=advice.after + whole)]
    exhibits = accumulation(groups, further, units, terms), _completeness(groups, units, terms)
    yield from said
    yield Section("next-samples", "Groups", title, [*said, *exhibits], overview=said)


def replies(by_group: Mapping[str, StoredFit], by: str | list[str] | None, plan: Plan) -> list[str]:
    """The planner's replies, which are for the whole study. That on further samples is followed by their split."""
    said = plans.replies(plan)
    if by_group and plan.effort == "samples" and plan.further and (size := plan.further.additional) and size.estimate:
        said[0] += " That counts only what is new to the whole study."
        said.insert(1, _advice(by_group, by[0] if isinstance(by, list) else by or "", int(size.estimate)).text)
    return said


def _next(further: int, units: str) -> str:
    return f"the next {singular(units) if further == 1 else counted(further, units)}"


def _advice(by_group: Mapping[str, StoredFit], by: str, further: int) -> Statement:
    budget, fit = split(by_group, further), next(iter(by_group.values()))
    samples = _next(budget.additional, fit.items)
    if budget.new_categories.estimate < LEAST_GAIN:
        return Statement(f"No group's own list of {fit.categories} is likely to grow, wherever {samples} may go.")
    funded = sorted((each for each in budget.samples if each.additional), key=lambda each: -each.additional)
    parts = [f"{each.additional:,} to {called(each.name, by)}" for each in funded[:MOST_GROUPS_NAMED]]
    if rest := funded[MOST_GROUPS_NAMED:]:
        parts.append(f"{sum(each.additional for each in rest):,} to {counted(len(rest), 'other groups')}")
    best, even = about_count(budget.new_categories.estimate), about_count(budget.if_equal.estimate)
    before, figure = f"The split of {samples} that would add most to the groups' own lists is ", joined(parts)
    after = f": about {best} {fit.categories} in all, against {even} for an even split."
    if budget.if_equal.estimate >= NEARLY * budget.new_categories.estimate:
        before, after = "For the groups' own lists, ", f": it would add about {even} {fit.categories} in all."
        after += f" The best, {figure}, would add {best}."
        figure = f"an even split of {samples} would do about as well as any"
    after += " What is new to one group may be known from another."
    if any(each.additional > TESTED_MULTIPLE["samples"] * by_group[each.name].n for each in funded):
        after += " That is far past a group's effort so far, so the split is only a rough guide."
    return Statement(before, figure, after)


def _completeness(groups: Groups, units: str, terms: Terms) -> Table:
    further = [each.additional for group in groups.levels if group.forecast for each in group.forecast.predictions]
    further, categories = list(dict.fromkeys(further)), terms.categories

    def gains(group: Group) -> list[Value]:
        return [each.new_categories for each in group.forecast.predictions] if group.forecast else [None] * len(further)

    return Table(
        "groups-completeness",
        "What each group has shown",
        [
            Column("group", groups.by, None),
            Column("samples", capital(units), exact),
            Column("k", f"{capital(categories)} seen", exact),
            Column("coverage", "Coverage of presences", percent),
            Column("chao2", "At least (Chao2)", exact),
            *(Column(f"new_in_{more}", f"New to it, if it got {more:,} more", about_count) for more in further),
        ],
        [[g.name, g.samples, g.categories, g.coverage, g.richness, *gains(g)] for g in groups.levels],
        f"Coverage of presences is the share of a further {singular(units)}'s {categories} that the group has already "
        f"shown, each counted once however abundant. Small print is the {terms.interval}."
        if any(group.coverage for group in groups.levels)
        else "",
    )
