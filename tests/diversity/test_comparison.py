import numpy as np
import pytest
from pytest import approx

from tests.diversity.samples import ANT_UNITS, ANTS, SPIDERS, random_sample
from unseen.analysis.comparison.run import compare as run
from unseen.analysis.context import Context
from unseen.analysis.options import Options
from unseen.data import Sample
from unseen.stats.table import FrequencyTable, NoEstimate

SPIDER_COUNTS = np.repeat(SPIDERS.counts, SPIDERS.categories)


def compare(samples, **options):
    context = Context(Options(**options))
    result = run([Sample(name, FrequencyTable.from_counts(counts)) for name, counts in samples.items()], context)
    return result, {note.code: note.message for note in context.notes}


def draw(categories, items, seed=0):
    weights = 1 / np.arange(1, categories + 1)
    return np.random.default_rng(seed).multinomial(items, weights / weights.sum())


def names(rows):
    return [row.name for row in rows]


def test_the_footing_is_the_smallest_sample_doubled():
    result, notes = compare({"spiders": SPIDER_COUNTS, "deep": draw(100, 2000)})
    assert (result.by_size.target, notes) == (336, {})
    assert result.by_coverage.target == approx(0.963570084705749)
    for footing in (result.by_size, result.by_coverage):
        spiders, deep = footing.samples
        assert (spiders.size, spiders.hill.q0.estimate) == approx((336, 34.7307334464))
        assert (spiders.extrapolated, deep.extrapolated) == (True, False)
        (gap,) = footing.differences
        assert (gap.sample, gap.reference) == ("spiders", "deep")
        assert gap.q1.estimate == approx(spiders.hill.q1.estimate - deep.hill.q1.estimate)
        assert gap.q1.upper < 0
    assert result.by_coverage.samples[1].coverage.estimate == approx(result.by_coverage.target)


def test_depth_alone_makes_no_difference():
    result, _ = compare({"shallow": draw(1000, 1000), "deep": draw(1000, 15_000, seed=1)})
    for gap in (*result.by_size.differences, *result.by_coverage.differences):
        assert all(order.lower < 0 < order.upper for order in (gap.q0, gap.q1, gap.q2))


def test_few_samples_get_every_pair_and_many_a_reference():
    samples = {f"s{i}": draw(20 * 2**i, 2000) for i in range(7)}
    few, _ = compare(dict(list(samples.items())[:6]))
    assert (few.by_size.reference, len(few.by_size.differences)) == (None, 15)
    many, notes = compare(samples)
    assert [gap.reference for gap in many.by_size.differences] == ["s3"] * 6
    assert many.by_coverage.reference == "s3"
    assert "default_reference" in notes
    chosen, notes = compare(samples, compare_to="s0")
    assert chosen.by_size.reference == "s0"
    assert "default_reference" not in notes


def test_odd_samples_are_left_out_and_change_nothing():
    good = {f"s{i}": draw(500, 3000, seed=i) for i in range(3)}
    odd = {"empty": [0, 0], "one": [1], "tiny": [50, 9, 1]} | {f"blank{i}": [2, 1] for i in range(9)}
    result, notes = compare(good | odd, compare_to="empty")
    assert set(names(result.by_size.left_out)) == set(odd)
    assert result.by_size.samples == compare(good)[0].by_size.samples
    assert "and 9 more" in notes["left_out"]
    assert "reference_left_out" in notes


def test_incomplete_samples_are_compared_by_size_only():
    good = {f"s{i}": draw(500, 3000, seed=i) for i in range(3)}
    result, _ = compare(good | {"unique": [1] * 3000, "nearly": [1] * 3000 + [2] * 9})
    assert len(result.by_size.samples) == 5
    assert names(result.by_coverage.left_out) == ["unique", "nearly"]
    assert result.by_coverage.target > 0.95


def test_two_samples_are_compared_however_unlike():
    result, notes = compare({"few": [1, 1, 1], "many": draw(500, 30_000)})
    assert (result.by_size.target, result.by_coverage) == (6, None)
    assert "no_common_coverage" in notes


def test_one_usable_sample_is_no_comparison():
    with pytest.raises(NoEstimate, match="Fewer than two"):
        compare({"a": [5, 2, 1], "b": [0]})


@pytest.mark.parametrize("first", [[900, 300, 40, 1], [1] + [2] * 30])
def test_full_coverage_gives_the_observed_values(first):
    result, notes = compare({"A": first, "B": [500, 60, 8]})
    assert [(s.size, s.hill.q0.estimate) for s in result.by_coverage.samples] == [(sum(first), len(first)), (568, 3)]
    assert "full_coverage" in notes


def test_rarefying_does_not_mend_denoised_samples():
    _, notes = compare({"shallow": [50, 20, 6, 3, 2], "deep": [500, 200, 60, 30, 20, 9, 4, 2]})
    assert "rarefying afterwards does not make the samples comparable" in notes["filtered_samples"]


def test_a_few_stray_singletons_do_not_hide_denoising():
    counts = draw(2000, 20_000)
    _, notes = compare({"raw": counts, "denoised": [1, 1, *counts[counts > 1]]})
    assert "from 'denoised'," in notes["filtered_samples"]


def test_incidence_is_matched_by_sampling_units():
    samples = [
        Sample("ants", ANTS, units=ANT_UNITS),
        Sample("few", FrequencyTable.from_counts([20, 9, 2, 1]), units=25),
    ]
    result = run(samples, Context(Options()))
    assert (result.incidence, result.by_size.target) == (True, 50)
    assert result.by_size.samples[0].hill.q0.estimate == approx(40.8755340352)


def test_any_samples_are_compared_or_left_out_with_a_reason():
    rng = np.random.default_rng(0)
    for _ in range(60):
        samples = [Sample(name, random_sample(rng)[0]) for name in "abcd"]
        result = run(samples, Context(Options()))
        for footing in filter(None, (result.by_size, result.by_coverage)):
            assert sorted(names(footing.samples + footing.left_out)) == list("abcd")
            assert all(gap.q0.lower <= gap.q0.estimate <= gap.q0.upper for gap in footing.differences)
