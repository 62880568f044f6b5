import numpy as np
import pytest
from pytest import approx

from harness.samples import diversity_of
from tests.diversity.samples import ANT_UNITS, ANTS, SPIDERS, random_sample
from unseen.analysis.context import Context
from unseen.analysis.diversity import ESTIMATORS, run_batch
from unseen.analysis.options import Options
from unseen.data import Sample
from unseen.figures.terms import Terms
from unseen.report.sections.diversity import NOTES
from unseen.stats.table import FrequencyTable


def analyse(counts, units=None, brief=False, **options):
    table = counts if isinstance(counts, FrequencyTable) else FrequencyTable.from_counts(counts)
    context = Context(Options(**options), brief=brief)
    return diversity_of(Sample("", table, units=units), context), {
        note.code: NOTES[note.code](Terms(), **note.values) for note in context.notes
    }


def test_chao1_variants_are_named():
    totals = analyse([1, 1, 1, 1, 2, 2, 5, 9])[0].richness
    names = ("chao1_classic", "chao1_bias_corrected", "chao1")
    assert [totals[name].estimate for name in names] == approx([12, 10, 8 + 4 * 21 / 22])


def test_every_estimator_has_a_label_and_the_main_one_comes_first():
    items, incidence = analyse(SPIDERS)[0].richness, analyse(ANTS, ANT_UNITS)[0].richness
    assert set(items) | set(incidence) == set(ESTIMATORS)
    assert (next(iter(items)), next(iter(incidence))) == ("chao1", "chao2")


def test_the_interval_of_a_total_starts_above_the_observed():
    classic = analyse([1, 1, 1, 2, 3, 8])[0].richness["chao1_classic"]
    assert (classic.estimate, classic.standard_error) == approx((10.5, 7.194), abs=1e-3)
    assert 6 < classic.lower < 7


def test_scales_and_formulas_are_kept_apart():
    observed = analyse([5, 3, 2])[0].observed
    assert (observed.shannon_entropy.estimate, observed.hill.q1.estimate) == approx((1.029653, 2.800094))
    assert (observed.simpson.estimate, observed.hill.q2.estimate) == approx((0.38, 1 / 0.38))
    result = analyse([4, 3, 1, 1, 1])[0]
    assert (result.saturation, result.goods_coverage) == approx((0.5, 0.7))


def test_no_singletons():
    result, notes = analyse([7, 4, 2, 2])
    assert result.richness["chao1"].estimate == 4
    assert "only repeat the 4 seen" in notes["no_singletons"]


def test_a_small_sample_is_not_sure_of_its_coverage():
    result = analyse([14, 6])[0]
    assert result.coverage.lower < 0.86
    assert result.predictions[0].new_categories.upper >= 3


def test_few_rare_categories_cannot_bound_the_total():
    assert "Chao1 is unsteady" in analyse([1, 1, 2, 3, 3, 4, 5, 6, 40, 900])[1]["unsteady_total"]
    assert analyse(FrequencyTable.from_pairs([(1, 30), (2, 12), (3, 6)]))[1] == {}


def test_without_repeats_the_infinite_values_are_missing():
    result, notes = analyse([1] * 20)
    assert (result.fisher_alpha, result.asymptotic.hill.q2, result.asymptotic.simpson) == (None, None, None)
    assert "no_repeats" in notes


def test_one_or_two_categories():
    assert analyse([30, 31])[0].fisher_alpha == approx(0.397, abs=5e-4)
    assert analyse([57])[0].curves.q1.estimate[-1] == 1


@pytest.mark.parametrize(("counts", "units"), [([1], None), ([1, 1, 1], 1), ([5, 1], 4)])
def test_unusable_samples_are_refused(counts, units):
    context = Context(Options())
    assert diversity_of(Sample("", FrequencyTable.from_counts(counts), units=units), context) is None
    assert "sampling units" in context.notes[0].values["reason"]


def test_incidence_predicts_by_sampling_units():
    result = analyse(ANTS, ANT_UNITS)[0]
    assert (result.size, result.incidence, result.fisher_alpha) == (200, True, None)
    assert [prediction.additional for prediction in result.predictions] == [200, 800, 1800, 19800]
    assert result.predictions[0].new_categories.estimate == approx(65.6840727520 - 56)
    assert (result.curves.sizes[0], result.curves.sizes[-1]) == (1, 600)
    assert result.curves.q0.estimate[0] == approx(ANTS.n / 200)


def test_the_seed_plays_no_part():
    assert analyse([4, 2, 1, 1], 4, seed=1) == analyse([4, 2, 1, 1], 4, seed=2)


def test_brief_only_shortens_the_curves():
    full, brief = (analyse(SPIDERS, brief=brief, additional=[50])[0] for brief in (False, True))
    assert len(brief.curves.sizes) <= 16 < len(full.curves.sizes)
    assert brief.model_copy(update={"curves": full.curves}) == full


def numbers(value):
    if isinstance(value, dict | list):
        return [x for each in (value.values() if isinstance(value, dict) else value) for x in numbers(each)]
    return [np.nan if value is None else float(value)]


def test_a_batch_gives_each_sample_what_it_gets_alone():
    rng = np.random.default_rng(1)
    samples = [Sample("", table, units=units) for table, units in (random_sample(rng) for _ in range(60))]
    samples += [Sample("", FrequencyTable.from_counts(rng.lognormal(1, 2, 50 * i))) for i in range(1, 9)]
    contexts = [Context(Options(), brief=i % 4 > 0, withheld=i % 5 == 0) for i in range(len(samples) + 1)]
    *together, unusable = run_batch([*samples, Sample("", FrequencyTable.from_counts([1]))], contexts)
    assert (unusable, contexts[-1].notes[0].code) == (None, "not_applicable")
    for sample, context, result in zip(samples, contexts, together, strict=False):
        alone = diversity_of(sample, context)
        # Curves are rounded to five digits.
        for fields, tolerance in (({"exclude": "curves"}, 1e-6), ({"include": "curves"}, 1e-4)):
            ours, theirs = (numbers(x.model_dump(**{k: {v} for k, v in fields.items()})) for x in (result, alone))
            assert ours == approx(theirs, rel=tolerance, abs=1e-9, nan_ok=True)


def test_a_withheld_sample_says_nothing_of_its_completeness():
    context = Context(Options(), withheld=True)
    result = diversity_of(Sample("", FrequencyTable.from_counts([2, 2, 2, 3, 3, 5, 9, 40])), context)
    assert (result.coverage, result.goods_coverage, result.curves.coverage, result.asymptotic.hill.q0) == (None,) * 4
    assert (set(result.richness.values()), result.predictions, context.notes) == ({None}, [], [])
    assert (result.curves.sizes[-1], result.observed.hill.q0.estimate) == (66, 8)


def test_any_sample_gives_ordered_limits_and_concave_curves():
    rng, additional = np.random.default_rng(0), [0, 1, 1000, 10**18]
    for _ in range(150):
        table, units = random_sample(rng)
        result = analyse(table, units, additional=additional)[0]
        curves, new = result.curves, [prediction.new_categories for prediction in result.predictions]
        assert curves.q0.estimate[curves.sizes.index(result.size)] == approx(table.k, rel=1e-4)
        for band in (curves.coverage, curves.q0, curves.q1, curves.q2):
            assert (np.diff([band.lower, band.estimate, band.upper], axis=0) >= 0).all()
        assert 0 <= curves.coverage.lower[0] <= curves.coverage.upper[-1] <= 1
        found = np.array(curves.q0.estimate)
        sizes = np.array(curves.sizes, dtype=float)
        chords = found[:-2] + (found[2:] - found[:-2]) * (sizes[1:-1] - sizes[:-2]) / (sizes[2:] - sizes[:-2])
        assert (found[1:-1] >= chords * (1 - 1e-4)).all()
        assert all(table.k <= total.lower <= total.estimate <= total.upper for total in result.richness.values())
        assert all(0 <= x.lower <= x.estimate <= x.upper for x in new)
        assert [x.lower for x in new] == sorted(x.lower for x in new)
        assert units or all(x.upper <= more for x, more in zip(new, additional, strict=True))
