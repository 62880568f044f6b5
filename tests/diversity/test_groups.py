import numpy as np
import pytest
from pytest import approx
from scipy import stats

from tests.diversity.studies import analyse, draw, notes, table_of
from unseen.analysis.context import Context
from unseen.analysis.options import OptionError, Options
from unseen.analysis.study.columns import gradient_columns, group_columns
from unseen.analysis.study.matching import Matching

HALVES = {"side": ["left"] * 6 + ["right"] * 6}


def two_sides(right=60, **more):
    return table_of([draw(60 if row < 6 else right, 300 + 10 * row, row, 200) for row in range(12)], **more)


def mice(kinds=(40, 150, 50, 200, 45, 170, 60, 120), alike=True, seed=2):
    """Five samples of each mouse, of which half have each diet. Mice share a cage in twos."""
    subjects, rng = [draw(size, 4000, size, 200) for size in kinds], np.random.default_rng(seed)
    rows = [rng.multivariate_hypergeometric(each if alike else subjects[0], 300) for each in subjects for _ in range(5)]
    count = len(rows)
    metadata = {
        "diet": ["ab"[2 * row // count] for row in range(count)],
        "day": [f"d{row % 5}" for row in range(count)],
    }
    return table_of(rows, metadata=metadata | {"mouse": [f"m{row // 5}" for row in range(count)]})


def test_repeated_samples_of_a_subject_count_once_by_default():
    table = mice((40, 50, 45, 60, 150, 200, 170, 120))
    found, given, overruled = (analyse(table, group_by="diet", within=within) for within in (None, "mouse", "none"))
    assert (found.groups, found.turnover) == (given.groups, given.turnover)
    assert (found.groups.within, found.turnover.permanova.freedom) == ("mouse", 6)
    assert found.turnover.permanova.p_value == approx(2 / 70, abs=0.02)
    assert "with each mouse as one replicate" in found.answers[0] and "subjects_found" in notes(found)
    assert (overruled.groups.within, overruled.turnover.permanova.freedom) == (None, 38)


def test_a_repeating_column_whose_samples_are_no_more_alike_is_not_the_replicate():
    found = [analyse(mice(alike=False, seed=seed), group_by="diet").groups.within for seed in range(4)]
    assert found.count(None) >= 3


def test_a_subject_that_strays_into_another_group_is_pointed_out():
    table = mice()
    table.metadata["diet"][0] = "b"
    result = analyse(table, group_by="diet")
    assert result.groups.within is None and "mouse" in notes(result)["metadata_repeats"]


def test_subjects_with_a_sample_in_each_group_are_pointed_out():
    result = analyse(mice(), group_by="day")
    assert result.groups.within is None and "choose it as `within`" in notes(result)["metadata_paired"]
    assert "metadata_paired" not in notes(analyse(mice(), group_by="day", within="mouse"))
    unrelated = [notes(analyse(mice(alike=False, seed=seed), group_by="day")) for seed in range(4)]
    assert sum("metadata_paired" in each for each in unrelated) <= 1


def test_each_term_is_tested_among_its_own_replicates():
    result = analyse(mice(), group_by=["diet", "day"])
    assert [(term.name, term.scheme, term.df) for term in result.turnover.terms] == [
        ("diet", "whole_blocks", 1),
        ("day", "within_blocks", 4),
        ("diet:day", "within_blocks", 4),
    ]
    assert [test.freedom for test in result.groups.terms if test.measure == "q0"][1:] == [28, 24]
    assert len(result.groups.means["diet:day"]) == 10


def test_three_against_three_is_too_few_to_test():
    result = analyse(mice((40, 50, 45, 150, 200, 170)), group_by="diet")
    assert {test.verdict for test in (*result.groups.terms, *result.turnover.terms)} == {"too_few"}
    assert result.groups.tests["q0"].differences[0].lower is None
    text = " ".join(result.answers)
    assert "too few to test" in text and "chance" not in text and "p =" not in text


def test_two_against_two_has_no_test_of_spread():
    result = analyse(table_of([draw(40, 200, seed) for seed in range(4)], metadata={"g": list("aabb")}), group_by="g")
    assert (result.turnover.permanova.verdict, result.turnover.dispersion) == ("too_few", None)


def test_empty_samples_cost_no_other_sample_its_place():
    rows = [draw(60 if row < 6 else 20, 400 * (row < 9), row, 60) for row in range(12)]
    result = analyse(table_of(rows, metadata=HALVES), group_by="side")
    assert (result.turnover.permanova.samples, result.groups.tests["q0"].verdict) == (9, "differs")


def test_adjusting_takes_out_a_difference_that_a_gradient_made():
    wet = np.r_[np.linspace(0, 6, 12), np.linspace(4, 10, 12)]
    rows = [draw(int(30 + 6 * x), 500, row, 100) for row, x in enumerate(wet)]
    table = table_of(rows, metadata={"side": ["left"] * 12 + ["right"] * 12, "wet": [f"{x:.2f}" for x in wet]})
    assert analyse(table, group_by="side").groups.tests["q0"].verdict == "differs"
    result = analyse(table, group_by="side", adjust_for="wet")
    (gap,), (left, right) = result.groups.tests["q0"].differences, result.groups.levels
    assert gap.lower < 0 < gap.upper and gap.estimate == approx(left.q0.estimate - right.q0.estimate)
    assert [(term.name, term.is_tested) for term in result.turnover.terms] == [("side", True), ("wet", False)]
    along = analyse(table, along="wet")
    line, slope = along.groups.tests["q0"].line, along.groups.tests["q0"].slope
    assert slope.lower > 0 and line.estimate[-1] - line.estimate[0] == approx(10 * slope.estimate, rel=1e-3)
    assert "richness rose by" in along.answers[0]


def test_without_rarefying_samples_are_compared_as_they_stand():
    table = two_sides(metadata=HALVES)
    result, dense = analyse(table, group_by="side", rarefy=False), table.counts.toarray()
    assert [sample.q0 for sample in result.groups.samples] == np.count_nonzero(dense, axis=1).tolist()
    assert result.turnover.matrix.square()[0, -1] == approx(abs(dense[0] - dense[-1]).sum() / dense[[0, -1]].sum())
    assert (result.groups.depth, result.turnover.depth, result.comparison) == (None, None, None)


@pytest.mark.parametrize("seed", range(8))
def test_the_default_depth_is_one_for_the_study_and_gives_what_typing_it_gives(seed):
    rng = np.random.default_rng(seed)
    sizes = rng.lognormal(rng.uniform(3, 6), 1, 30) / np.repeat([1, 1, rng.choice([1, 5, 20])], 10)
    rows, groups = [draw(40, int(size), row) for row, size in enumerate(sizes)], [None, *np.repeat(list("abc"), 10)[1:]]
    table = table_of(rows, metadata={"g": groups})
    default = analyse(table, group_by="g")
    typed = analyse(table, group_by="g", depth=default.groups.depth)
    assert default.groups.depth == default.turnover.depth == default.comparison.by_size.target
    assert (default.groups, default.turnover, default.answers) == (typed.groups, typed.turnover, typed.answers)
    assert [sample.name for sample in default.groups.samples] == default.turnover.samples


def test_a_cut_that_costs_one_group_its_samples_gets_no_verdict_but_morisita_does():
    rows = [draw(30, 2 + row // 4 if row < 24 else 90, row) for row in range(48)]
    table = table_of(rows, metadata={"g": ["few"] * 24 + ["many"] * 24})
    result = analyse(table, group_by="g")
    assert {(test.verdict, test.p_value) for test in (*result.groups.terms, *result.turnover.terms)} == {
        ("unfair", None)
    }
    assert "12 of the 24 samples of few" in notes(result)["unfair_cut"]
    assert analyse(table, group_by="g", dissimilarity="morisita").turnover.permanova.samples == 48
    assert analyse(table, group_by="g", rarefy=False).groups.tests["q0"].verdict == "differs"


def test_samples_short_of_a_coverage_are_extrapolated_for_description():
    table = two_sides(right=200, metadata=HALVES)
    coverages = sorted(Matching(table, Context(Options())).coverages())
    result = analyse(table, group_by="side", at_coverage=coverages[2])
    assert [level.compared for level in result.groups.extrapolated] == [6, 6]
    sizes = table.counts.sum(axis=1)
    further = result.comparison.extrapolated
    assert all(
        each.extrapolated == (each.size > n) and each.size <= 2 * n
        for each, n in zip(further.samples, sizes, strict=True)
    )
    assert any(each.extrapolated for each in further.samples) and not further.differences
    assert result.groups.extrapolated[1].q0.estimate == approx(
        np.mean([each.hill.q0.estimate for each in further.samples[6:]])
    )


def test_groups_that_are_numbers_or_dates_stand_in_their_order():
    metadata = {"dose": ["0.5", "0.25", "0.05"] * 4, "date": ["03/06/2023", "15/01/2024", "28/02/2023"] * 4}
    doses, dates = (analyse(two_sides(metadata=metadata), group_by=by).groups.levels for by in metadata)
    assert [level.name for level in doses] == ["0.05", "0.25", "0.5"]
    assert [level.name for level in dates] == ["28/02/2023", "03/06/2023", "15/01/2024"]


def test_a_real_difference_is_found_and_its_interval_holds_it():
    groups = analyse(two_sides(right=200, metadata=HALVES), group_by="side").groups
    truth = [np.mean([np.count_nonzero(draw(size, 300, seed)) for seed in range(300)]) for size in (60, 200)]
    (gap,) = groups.tests["q0"].differences
    assert (groups.depth, gap.group, gap.reference) == (300, "left", "right")
    assert gap.lower < truth[0] - truth[1] < gap.upper < 0
    assert gap.p_value == groups.tests["q0"].p_value < 0.001


def test_pairs_allow_for_their_number():
    table = two_sides(metadata={"third": list("aaaabbbbcccc"), "two": [*"aaaabbbb", None, None, None, None]})
    of_three, alone = (analyse(table, group_by=by).groups.tests["q0"].differences[0] for by in ("third", "two"))
    assert of_three.estimate == approx(alone.estimate)
    assert of_three.lower < alone.lower < alone.upper < of_three.upper
    assert of_three.p_value >= alone.p_value - 0.02


def test_each_sample_is_compared_or_set_aside_with_its_reason():
    rows = [draw(60, size, size) for size in (300, 310, 320, 330, 340, 350, 0, 3)]
    groups = analyse(
        table_of(rows, metadata={"g": ["a", "a", "None", "None", None, "c", "a", "a"]}), group_by="g"
    ).groups
    assert [(level.name, level.samples, level.compared) for level in groups.levels] == [
        ("a", 4, 2),
        ("c", 1, 1),
        ("None", 2, 2),
    ]
    assert {each.name: each.reason for each in groups.left_out} == {
        "s4": "It has no value for g.",
        "s6": "It is empty.",
        "s7": "It has only 3 items, and 300 are needed.",
    }


def test_a_group_of_blanks_does_not_drag_the_others_down():
    rows = [draw(100, 5000 + row, row) for row in range(24)] + [draw(100, 9 + row, row) for row in range(6)]
    groups = analyse(table_of(rows, metadata={"g": list("ab" * 12 + "c" * 6)}), group_by="g").groups
    assert (groups.depth, [level.compared for level in groups.levels]) == (5000, [12, 12, 0])


def test_a_chosen_depth_keeps_all_that_reach_it_and_is_judged_as_the_default_is():
    rows = [draw(60, 20 * (row + 1), row) for row in range(20)]
    table = table_of(rows, metadata={"g": ["a"] * 10 + ["b"] * 10})
    assert "uneven_loss" in notes(analyse(table, group_by="g", depth=60))
    result = analyse(table, group_by="g", depth=120)
    assert (result.groups.depth, result.turnover.depth, len(result.groups.samples)) == (120, 120, 15)
    assert "unfair_cut" in notes(result)


def test_groups_at_a_coverage_have_the_values_of_the_comparison():
    result = analyse(two_sides(right=100, metadata=HALVES), group_by="side", at_coverage=0.8, min_count=1)
    assert (result.groups.depth, result.groups.coverage) == (None, 0.8)
    compared = {sample.name: sample.hill.q0.estimate for sample in result.comparison.by_coverage.samples}
    assert {sample.name: sample.q0 for sample in result.groups.samples} == approx(compared)


def test_presences_are_compared_as_they_are():
    table = two_sides(right=200, metadata=HALVES, incidence=True)
    result, present = analyse(table, group_by="side"), np.diff(table.counts.indptr)
    assert (list(result.groups.tests), result.groups.depth, result.turnover.depth) == (["q0"], None, None)
    assert [level.q0.estimate for level in result.groups.levels] == approx([present[:6].mean(), present[6:].mean()])


def test_the_group_with_more_left_to_find_gains_more_from_as_many_samples():
    table = two_sides(right=200, metadata=HALVES)
    left, right = analyse(table, group_by="side", parts=["forecast"], additional_samples=[7]).groups.levels
    few, many = (level.forecast.predictions[0] for level in (left, right))
    assert (few.additional, many.additional) == (7, 7)
    assert few.new_categories.estimate < many.new_categories.estimate
    assert (right.curves.sizes[-1], right.curves.q0.estimate[-1]) == (6, right.categories)


def test_columns_that_could_be_groups():
    metadata = {
        "id": list("abcdefgh"),
        "year": list("11112222"),
        "same": ["x"] * 8,
        "weight": list("12345677"),
        "shrub": ["None"] * 4 + ["Few"] * 3 + [None],
    }
    assert group_columns(metadata) == ["shrub", "year"]
    numbers = dict.fromkeys(("PatientID", "mouse_id", "Plot", "humid"), metadata["weight"])
    assert gradient_columns(metadata | numbers) == ["weight", "humid"]


@pytest.mark.parametrize(
    ("options", "name", "words"),
    [
        ({"group_by": "Side"}, "group_by", "Try 'side'"),
        ({"group_by": "id"}, "group_by", "two groups of two"),
        ({"within": "side"}, "within", "or a gradient, too"),
        ({"group_by": "side", "within": "side"}, "within", "used twice"),
        ({"group_by": "age"}, "group_by", "gradient with `along`"),
        ({"along": "side"}, "along", "not a number"),
        ({"group_by": "side", "adjust_for": ["age", "site"]}, "group_by", "side is confounded with site:"),
        ({"group_by": ["side", "site"]}, "group_by", "side is confounded with site:"),
        ({"depth": 50, "rarefy": False}, "depth", "as they stand"),
        ({"group_by": "side", "within": "farm"}, "within", "no column 'farm'"),
    ],
)
def test_what_cannot_be_obeyed_is_refused_by_name(options, name, words):
    metadata = {"id": list("abcdefghijkl"), "age": list("113345678992"), "site": list("aaabbbcccddd")}
    with pytest.raises(OptionError, match=words) as refusal:
        analyse(two_sides(metadata=HALVES | metadata), **options)
    assert list(refusal.value.faults) == [name]


@pytest.mark.parametrize("presences", [False, True])
def test_where_samples_stand_as_they_are_an_empty_one_has_a_richness_of_zero(presences):
    rows = np.random.default_rng(0).poisson(0.6, (12, 8))
    rows[[0, 1, 2, 7]] = 0
    table = table_of(list(np.minimum(rows, 1) if presences else rows), metadata=HALVES, incidence=presences)
    result = analyse(table, group_by="side", **({} if presences else {"rarefy": False}))
    left, right = np.split((rows > 0).sum(axis=1), 2)
    assert [each.q0.estimate for each in result.groups.levels] == approx([left.mean(), right.mean()])
    assert result.groups.terms[0].p_value == approx(stats.ttest_ind(left, right, equal_var=False).pvalue)
    assert (len(result.groups.left_out), len(result.turnover.left_out)) == (0, 4)
