from itertools import product

import numpy as np
import pytest
from pytest import approx
from scipy import stats

from benchmarks.studies import checks, rejections
from tests.diversity.studies import analyse, draw, notes, table_of
from unseen.analysis.groups.replicates import group_columns
from unseen.analysis.options import OptionError
from unseen.stats.study import means, permutation
from unseen.stats.study.depth import differ_in_size
from unseen.stats.study.permutation import Design, holm

HALVES = {"side": ["left"] * 6 + ["right"] * 6}


def two_sides(right=60, **more):
    return table_of([draw(60 if row < 6 else right, 300 + 10 * row, row, 200) for row in range(12)], **more)


def test_every_reference_value(shared):
    results = list(checks(shared / "data" / "studies"))
    assert len(results) > 600
    assert [(name, check) for name, check in results if check.deviation > check.tolerance] == []


def test_welch_agrees_with_scipy():
    rng = np.random.default_rng(0)
    groups = [rng.normal(mean, spread, size) for mean, spread, size in ((0, 1, 14), (1, 3, 9), (0.5, 2, 11))]
    values, design = np.concatenate(groups)[:, None], Design.of(np.repeat(range(3), [14, 9, 11]))
    anova, ours = stats.f_oneway(*groups, equal_var=False), means.mean_test(values, design, rng)
    assert (ours.welch_f[0], ours.p_value[0]) == (approx(anova.statistic), approx(anova.pvalue, abs=0.03))
    pair = next(design.pairs())
    gap, p_value = means.mean_difference(values[pair.samples], pair.design, 0.9)
    assert (gap.lower[0], gap.upper[0]) == approx(
        stats.ttest_ind(*groups[:2], equal_var=False).confidence_interval(0.9)
    )
    assert p_value[0] == approx(stats.ttest_ind(*groups[:2], equal_var=False).pvalue)


def test_replicates_without_spread_claim_no_certainty():
    gap, p_value = means.mean_difference(np.array([[3.0, 5], [3, 5], [4, 5], [4, 5]]), Design.of([0, 0, 1, 1]), 0.95)
    assert np.isnan(gap.lower).all()
    assert p_value == approx([1 / 3, 1])


def test_within_pairs_it_is_the_paired_test():
    rng = np.random.default_rng(1)
    before = rng.normal(0, 10, 8)
    after = before + rng.normal(0.7, 1, 8)
    values, design = np.r_[before, after][:, None], Design.of(np.repeat([0, 1], 8), np.tile(range(8), 2))
    gap, _ = means.mean_difference(values, design, 0.95)
    assert (gap.lower[0], gap.upper[0]) == approx(stats.ttest_rel(before, after).confidence_interval())
    flips = abs(np.array(list(product((1, -1), repeat=8))) @ (before - after))
    assert means.mean_test(values, design, rng).p_value[0] == approx((flips >= flips[0] - 1e-9).mean(), abs=0.01)
    assert design.least_p_value == approx(2 / 2**8)


def test_repeated_samples_of_a_subject_count_once():
    subjects = [draw(categories, 4000, width=200) for categories in (40, 50, 150, 200)]
    rng = np.random.default_rng(2)
    rows = [rng.multivariate_hypergeometric(subject, 300) for subject in subjects for _ in range(5)]
    table = table_of(rows, metadata={"diet": ["a"] * 10 + ["b"] * 10, "mouse": [str(row // 5) for row in range(20)]})
    assert analyse(table, group_by="diet").groups.tests["q0"].p_value < 0.001
    result = analyse(table, group_by="diet", within="mouse")
    assert result.groups.scheme == "whole_blocks"
    assert [result.groups.tests["q0"].p_value, result.turnover.permanova.p_value] == approx([1 / 3] * 2, abs=0.02)
    assert "below about 0.33" in notes(result)["too_few_replicates"]


def test_holm():
    assert holm(np.array([0.01, 0.04, 0.03, 0.005, 0.9])) == approx([0.04, 0.09, 0.09, 0.025, 0.9])


@pytest.mark.parametrize("thinning", ["by chance", "a fifth"])
def test_depth_does_not_decide_a_test_even_where_size_goes_with_content(monkeypatch, thinning):
    monkeypatch.setattr(permutation, "PERMUTATIONS", 99)
    rng = np.random.default_rng(3)
    shares = rng.dirichlet(np.full(30, 0.4), 2)
    rows = [rng.multinomial(int(rng.lognormal(2.3 + 2 * (row % 2), 0.6)) + 1, shares[row % 2]) for row in range(80)]
    rates = rejections(table_of(rows), 100, thinning)
    assert rates.pop("kept") > 0.6
    assert max(rates.values()) <= 0.09


def test_a_real_difference_is_found_and_its_interval_holds_it():
    groups = analyse(two_sides(right=200, metadata=HALVES), group_by="side").groups
    truth = [np.mean([np.count_nonzero(draw(size, 300, seed)) for seed in range(300)]) for size in (60, 200)]
    (gap,) = groups.tests["q0"].differences
    assert (groups.depth, gap.group, gap.reference) == (300, "left", "right")
    assert gap.lower < truth[0] - truth[1] < gap.upper < 0
    assert gap.p_value == groups.tests["q0"].p_value == approx(2 / 924, abs=0.002)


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
        ("c", 1, 0),
        ("None", 2, 2),
    ]
    assert {each.name: each.reason for each in groups.left_out} == {
        "s4": "It has no value for g.",
        "s5": "Its group has only one usable sample.",
        "s6": "It is empty.",
        "s7": "It has only 3 items, and 300 are needed.",
    }


def test_a_group_of_blanks_does_not_drag_the_others_down():
    rows = [draw(100, 5000 + row, row) for row in range(24)] + [draw(100, 9 + row, row) for row in range(6)]
    groups = analyse(table_of(rows, metadata={"g": list("ab" * 12 + "c" * 6)}), group_by="g").groups
    assert (groups.depth, groups.kept_share, [level.compared for level in groups.levels]) == (5000, 1, [12, 12, 0])


def test_a_chosen_depth_keeps_all_that_reach_it_and_warns_of_uneven_loss():
    rows = [draw(60, 20 * (row + 1), row) for row in range(20)]
    result = analyse(table_of(rows, metadata={"g": ["a"] * 10 + ["b"] * 10}), group_by="g", depth=120)
    assert (result.groups.depth, result.turnover.depth, len(result.groups.samples)) == (120, 120, 15)
    assert "uneven_loss" in notes(result)


def test_groups_at_a_coverage_have_the_values_of_the_comparison():
    result = analyse(two_sides(right=100, metadata=HALVES), group_by="side", at_coverage=0.8)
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


@pytest.mark.parametrize(
    ("options", "name", "words"),
    [
        ({"group_by": "Side"}, "group_by", "Try 'side'"),
        ({"group_by": "id"}, "group_by", "two groups of two"),
        ({"within": "side"}, "within", "column of groups too"),
        ({"group_by": "side", "within": "side"}, "within", "itself"),
        ({"group_by": "side", "within": "farm"}, "within", "no column 'farm'"),
    ],
)
def test_what_cannot_be_obeyed_is_refused_by_name(options, name, words):
    with pytest.raises(OptionError, match=words) as refusal:
        analyse(two_sides(metadata={**HALVES, "id": list("abcdefghijkl")}), **options)
    assert list(refusal.value.faults) == [name]


def test_one_shallow_group_among_five_is_noticed():
    rng, groups = np.random.default_rng(0), np.arange(100) % 5
    sizes = rng.lognormal(5, 1.7, (300, 100))
    assert np.mean([differ_in_size(groups, each) for each in sizes]) < 0.08
    sizes[:, groups == 1] /= 5
    overall = np.mean(stats.kruskal(*(sizes[:, groups == group] for group in range(5)), axis=1).pvalue < 0.01)
    assert np.mean([differ_in_size(groups, each) for each in sizes]) > overall + 0.1


@pytest.mark.parametrize("seed", range(6))
def test_three_against_three_is_never_below_a_tenth(seed):
    values = np.array([[1.0], [2], [4], [20], [25], [33]])
    test = means.mean_test(values, Design.of(np.repeat([0, 1], 3)), np.random.default_rng(seed))
    assert 0.1 - 1e-12 < test.p_value[0] < 0.11
    assert test.freedom == approx(stats.ttest_ind(values[:3], values[3:], equal_var=False).df)
