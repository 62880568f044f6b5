"""Pitman-Yor beside Good-Toulmin, and the laws of the number of new categories."""

from unseen.analysis.pitman_yor import DiscoveryCurves, GoodToulminCurve, LargeSampleLimit, NewDistribution
from unseen.figures.figure import GREY, INK, PALETTE, Axis, Figure, Series, Values, between
from unseen.figures.terms import Terms, capital
from unseen.rounding import counted

COLOUR = PALETTE[1]
SHOWN_MULTIPLE = 3


def new_categories(curves: DiscoveryCurves, n: int, terms: Terms) -> Figure:
    further, band = between(curves.additional, curves.new_categories, 0, SHOWN_MULTIPLE * n)
    rival = curves.good_toulmin
    return Figure(
        "pitman-yor-new",
        f"New {terms.categories}: Pitman-Yor and Good-Toulmin",
        f"The band is Pitman-Yor's {terms.percent} credible interval, which takes that model as true. Good-Toulmin "
        "assumes no model, but its sum breaks down (dotted) near the size of the sample.",
        Axis(f"Further {terms.items}", more={"range": [0, further[-1]]}),
        Axis(f"New {terms.categories}", more={"range": [0, 1.3 * max(*band.upper, 1)]}),
        [
            Series.of_band("Pitman-Yor", further, band, COLOUR),
            *_good_toulmin(rival, rival.new_categories, rival.new_admissible_until),
        ],
        direct_labels="right",
    )


def discovery_chance(curves: DiscoveryCurves, n: int, terms: Terms) -> Figure:
    further = [additional for additional in curves.additional if additional <= SHOWN_MULTIPLE * n]
    chances, rival = curves.discovery_probability[: len(further)], curves.good_toulmin
    top = min(1.3 * max(chances[0], rival.discovery_probability[0] or 0) or 1, 1.02)
    return Figure(
        "pitman-yor-chance",
        "The chance that the next one is new",
        f"It falls as more {terms.items} are drawn. Good-Toulmin starts at Turing's estimate, and is dotted "
        "where its sum breaks down.",
        Axis(f"Further {terms.items}", more={"range": [0, further[-1]]}),
        Axis("Chance", more={"range": [0, top], "tickformat": ".3~p"}),
        [
            Series("Pitman-Yor", further, chances, COLOUR),
            *_good_toulmin(rival, rival.discovery_probability, rival.probability_admissible_until),
        ],
        direct_labels="right",
    )


def distribution(law: NewDistribution, terms: Terms) -> Figure:
    series = [
        Series("Exact" if law.exact else "From exact moments", law.new_categories, law.probability, COLOUR, "bars")
    ]
    if law.limit_probability:
        series.append(Series("Large-sample limit", law.new_categories, law.limit_probability, INK, "dashed"))
    return Figure(
        f"new-in-{law.additional}",
        f"New {terms.categories} in {counted(law.additional, f'more {terms.items}')}",
        "Every outcome's chance under Pitman-Yor. The limit is poor until the further sample is far larger than yours.",
        Axis(f"New {terms.categories}"),
        Axis("Probability"),
        series,
    )


def limit(law: LargeSampleLimit, terms: Terms) -> Figure:
    return Figure(
        "large-sample-limit",
        "The large-sample limit",
        f"For very many further {terms.items} m, the new {terms.categories} over {law.scale} follow this law.",
        Axis(f"{capital(terms.categories)} / {law.scale}"),
        Axis("Density"),
        [Series("Limit", law.grid, law.density, COLOUR, in_legend=False)],
    )


def _good_toulmin(curve: GoodToulminCurve, values: Values, until: int) -> list[Series]:
    sound = sum(additional <= until for additional in curve.additional)
    return [
        Series("Good-Toulmin", curve.additional[:sound], values[:sound], INK),
        Series("Inadmissible", curve.additional[sound - 1 :], values[sound - 1 :], GREY, "dotted", in_legend=False),
    ]
