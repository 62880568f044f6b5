import re

import numpy as np
import pytest
from pytest import approx

from tests.diversity.samples import ANT_UNITS, ANTS, SPIDERS, random_sample
from tests.diversity.studies import analyse, draw, notes, table_of
from unseen.analysis.context import Context
from unseen.analysis.options import OptionError, Options
from unseen.analysis.study.comparison import run
from unseen.stats.study.depth import common_depth

SPIDER_COUNTS = np.repeat(SPIDERS.counts, SPIDERS.categories)


def compare(samples, **options):
    result = analyse(table_of(samples), **options)
    return result.comparison, notes(result)


def names(rows):
    return [row.name for row in rows]


def test_samples_are_rarefied_to_the_smallest_and_none_is_extrapolated():
    result, doubts = compare({"spiders": SPIDER_COUNTS, "deep": draw(100, 2000)})
    assert (result.by_size.target, doubts) == (168, {})
    assert result.by_coverage.target == approx(0.928855438795797)
    for matched in (result.by_size, result.by_coverage):
        spiders, deep = matched.samples
        assert (spiders.size, spiders.hill.q0.estimate) == approx((168, 26))
        assert deep.size < 2000
        (gap,) = matched.differences
        assert (gap.sample, gap.reference) == ("spiders", "deep")
        assert gap.q1.estimate == approx(spiders.hill.q1.estimate - deep.hill.q1.estimate)
        assert gap.q1.upper < 0
    assert result.by_coverage.samples[1].coverage.estimate == approx(result.by_coverage.target)


def test_the_users_depth_or_coverage_is_obeyed():
    samples = {"spiders": SPIDER_COUNTS, "deep": draw(300, 2000), "deeper": draw(300, 3000)}
    assert compare(samples, depth=42)[0].by_size.samples[0].hill.q0.estimate == approx(13.9043678817)
    assert compare(samples, at_coverage=0.8)[0].by_coverage.samples[0].hill.q0.estimate == approx(11.38463)
    assert names(compare(samples, depth=169)[0].by_size.left_out) == ["spiders"]
    result, doubts = compare(samples, at_coverage=0.95)
    assert (result.by_coverage.target, names(result.by_coverage.left_out)) == (0.95, ["spiders"])
    assert "1 sample was set aside" in doubts["left_out"]


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"depth": 500}, "The most that two of them have is 168"),
        ({"depth": 4}, "too little"),
        ({"at_coverage": 0.99}, "reach 92.8%"),
        ({"depth": 50, "at_coverage": 0.5}, "not both"),
        ({"depth": 50, "parts": ["forecast"]}, "left out"),
    ],
)
def test_what_cannot_be_obeyed_is_refused_by_name(options, words):
    with pytest.raises(OptionError, match=words) as refusal:
        compare({"spiders": SPIDER_COUNTS, "deep": draw(100, 2000)}, **options)
    assert list(refusal.value.faults) == [next(iter(options))]


@pytest.mark.parametrize("seed", range(5))
def test_a_coverage_that_is_suggested_or_shown_can_be_typed(seed):
    samples = {"one": draw(300, 700, seed), "other": draw(300, 2000, seed)}
    with pytest.raises(OptionError) as refusal:
        compare(samples, at_coverage=0.999)
    assert not compare(samples, at_coverage=re.search(r"[\d.]+%", str(refusal.value))[0])[0].by_coverage.left_out


def test_the_median_of_a_sentence_on_richness_is_the_median_in_richness():
    even = {f"even{i}": np.full(20 + i, 100) for i in range(4)}
    result = analyse(table_of(even | {f"steep{i}": np.r_[3000, np.full(40 + i, 9)] for i in range(3)}))
    assert "from even3, the median." in result.answers[0]


def test_one_sample_has_no_depth_to_be_compared_at():
    with pytest.raises(OptionError, match="only one sample"):
        compare({"spiders": SPIDER_COUNTS}, depth=50, parts=["diversity"])


def test_libraries_need_not_reach_the_depth_that_they_are_forecast_to():
    table = table_of([draw(900, 500), draw(900, 700)], poolable=False)
    assert (
        analyse(table, depth=10_000, parts=["diversity"], categories_name="molecules").comparison.by_size.target == 500
    )
    with pytest.raises(OptionError, match="that large"):
        analyse(table, depth=10_000, parts=["diversity"])


def test_depth_alone_makes_no_difference():
    result, _ = compare({"shallow": draw(1000, 1000), "deep": draw(1000, 15_000, seed=1)})
    for gap in (*result.by_size.differences, *result.by_coverage.differences):
        assert all(order.lower < 0 < order.upper for order in (gap.q0, gap.q1, gap.q2))


def test_the_default_depth_keeps_most_samples():
    rng = np.random.default_rng(0)
    for _ in range(200):
        sizes = np.round(rng.lognormal(8, rng.uniform(0, 1.2), rng.integers(8, 200)))
        sizes[::2] //= rng.choice([1, 5])
        assert (sizes >= common_depth(sizes, 5)).mean() >= 0.7


def test_few_samples_get_every_pair_and_many_a_reference():
    samples = {f"s{i}": draw(20 * 2**i, 2000) for i in range(7)}
    few, _ = compare(dict(list(samples.items())[:6]))
    assert (few.by_size.reference, len(few.by_size.differences)) == (None, 15)
    assert [gap.reference for gap in compare(samples)[0].by_size.differences] == ["s3"] * 6
    assert compare(samples, compare_to="s0")[0].by_size.reference == "s0"


def test_odd_samples_are_left_out_and_change_nothing():
    good = {f"s{i}": draw(500, 3000, seed=i) for i in range(3)}
    odd = {"empty": [0, 0], "one": [1], "tiny": [50, 9, 1]} | {f"blank{i}": [9, 1] for i in range(9)}
    result, doubts = compare(good | odd, compare_to="empty")
    assert set(names(result.by_size.left_out)) == set(odd)
    assert result.by_size.samples == compare(good)[0].by_size.samples
    assert "12 samples were" in doubts["left_out"]
    assert "reference_left_out" in doubts


def test_incomplete_samples_are_compared_by_size_only():
    good = {f"s{i}": draw(500, 3000, seed=i) for i in range(3)}
    result, _ = compare(good | {"unique": [1] * 3000, "nearly": [1] * 3000 + [2] * 9}, min_count=1)
    assert len(result.by_size.samples) == 5
    assert names(result.by_coverage.left_out) == ["unique", "nearly"]
    assert result.by_coverage.target > 0.9


def test_no_sample_is_called_richer_than_one_of_four_items():
    result = analyse(table_of({"few": [4], "many": draw(500, 30_000)}))
    assert result.comparison is None
    assert "too few to compare" in notes(result)["not_applicable"]
    assert not any("richer" in answer for answer in result.answers)


def test_denoised_samples_get_no_coverage_in_the_comparison():
    denoised = {name: np.where((x := draw(2000, size, size)) > 1, x, 0) for name, size in (("a", 9000), ("b", 20_000))}
    result, doubts = compare(denoised)
    assert (result.by_coverage, [sample.coverage for sample in result.by_size.samples]) == (None, [None, None])
    assert "Rarefying does not undo that" in doubts["filtered_samples"]
    with pytest.raises(OptionError, match="look unrecorded"):
        compare(denoised, at_coverage=0.9)


def test_incidence_is_matched_by_sampling_units():
    table = table_of({"ants": np.repeat(ANTS.counts, ANTS.categories), "few": [20, 9, 2, 1]}, units=[ANT_UNITS, 50])
    result = run(table, Context(Options()))
    assert (result.incidence, result.by_size.target) == (True, 50)
    assert result.by_size.samples[0].hill.q0.estimate == approx(40.8755340352)


def test_any_samples_are_compared_or_left_out_with_a_reason():
    rng = np.random.default_rng(0)
    for _ in range(60):
        tables = [random_sample(rng)[0] for _ in "abcd"]
        starts = np.cumsum([0, *(table.counts.size for table in tables)])
        rows = [np.pad(table.counts, (start, 0)) for table, start in zip(tables, starts, strict=False)]
        table = table_of(dict(zip("abcd", rows, strict=True)), weights=np.concatenate([t.categories for t in tables]))
        result = run(table, Context(Options()))
        for matched in filter(None, (result.by_size, result.by_coverage)):
            assert sorted(names(matched.samples + matched.left_out)) == list("abcd")
            assert all(gap.q0.lower <= gap.q0.estimate <= gap.q0.upper for gap in matched.differences)
            assert all(each.size <= tables["abcd".index(each.name)].n * (1 + 1e-6) for each in matched.samples)
