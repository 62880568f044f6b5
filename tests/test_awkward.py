"""Small inputs of the kinds that break other tools, from the bytes to the page."""

import html
import re
from math import comb

import numpy as np
import pytest

import unseen
from tests.test_pipeline import assert_whole
from unseen.errors import InputError
from unseen.readers.inputs import Source
from unseen.report.compose import main_page
from unseen.report.html import Site
from unseen.report.page import View
from unseen.report.result_page import page_html
from unseen.report.views import outline


def analyse(data, **options):
    quick = {} if {"units", "incidence"} & options.keys() else {"realizations": 20}
    result = unseen.analyze(Source(data.encode()) if isinstance(data, str) else data, **quick, **options)
    assert_whole(result)
    return result


def only(data, **options):
    (sample,) = analyse(data, **options).samples
    return sample


def histogram(frequencies):
    return "count,categories\n" + "".join(f"{count},{categories}\n" for count, categories in frequencies.items())


def markup(result):
    """Every tab."""
    page = main_page(result)
    tabs = ["", *(section.name for section in page.sections), "downloads"]
    return "".join(
        page_html(page, outline(result), len(result.samples), View(tab), Site(owner=True))[0] for tab in tabs
    )


def shown(result):
    return " ".join(html.unescape(re.sub(r"<script.*?</script>|<[^>]*>", " ", markup(result), flags=re.S)).split())


def headline(result):
    return " ".join(answer.text for answer in main_page(result).answers)


def notes(holder):
    return " ".join(note.message for note in holder.notes)


def test_no_singletons_gets_an_answer_and_the_true_reason_for_caution():
    sample = only("40,25,9,4,3")
    assert only("40,25,9,4,3", min_count=1).forecast.predictions
    assert re.search("no singletons.*unseen.*filtered", notes(sample))


def test_without_singletons_no_total_is_claimed():
    sample = only("7,4,2,2")
    assert (sample.k, sample.withheld, sample.diversity.richness["chao1"]) == (4, True, None)
    assert "no_singletons" in [note.code for note in sample.notes]


def test_a_tiny_incidence_sample_gives_one_answer():
    first, second = (only([4, 2, 1, 1], units=4) for _ in range(2))
    assert first == second
    assert first.diversity.richness["chao2"].estimate == pytest.approx(4 + 3 / 4 * 2**2 / 2)


def test_full_coverage_gives_observed_values_at_any_target_size():
    result = analyse({"A": [900, 300, 40, 1], "B": [500, 60, 8]}, additional=[10**15])
    assert [sample.diversity.predictions[0].hill.q0.estimate for sample in result.samples] == [4, 3]


def test_one_or_two_species():
    one, two = analyse({"one": [57], "two": [30, 31]}, min_count=1).samples
    assert (one.pitman_yor, one.k, one.notes[0].code) == (None, 1, "one_category")
    assert ("not_applicable", "pitman_yor") in [(note.code, note.part) for note in one.notes]
    assert two.diversity.fisher_alpha == pytest.approx(0.397, abs=5e-4)


def test_an_empty_sample_stops_nothing():
    assert only("0,0,0").k == 0
    empty, full = analyse("label,empty,full\na,0,5\nb,0,2\nc,0,1").samples
    assert (empty.k, empty.coverage, empty.forecast, empty.notes[0].code) == (0, None, None, "empty_sample")
    assert full.forecast == only([5, 2, 1]).forecast


def test_nearly_all_singletons():
    sample = only(histogram({1: 5000, 2: 1}), additional=[500])
    assert 490 < sample.forecast.predictions[0].new_categories.estimate <= 500
    assert re.search("nearly every further.*duplicates", notes(sample))


def test_saturation_is_good_news():
    sample = only("5000,3000,1500,499,1")
    assert sample.coverage > 0.999
    assert not [note for note in sample.notes if note.part is None]


def test_big_counts_in_many_columns_stay_on_a_small_grid():
    result = analyse({f"s{i}": [200000, 40000, 9000, 900, 90, 5, 2, 1, 1, 1] for i in range(60)})
    assert len(result.samples) == 60
    assert all(len(sample.diversity.curves.sizes) < 100 for sample in result.samples)


def test_percentages_are_refused_and_rebuilt():
    with pytest.raises(InputError, match="percent") as refusal:
        analyse("52.5,30.0,12.5,2.5,2.5")
    assert refusal.value.needs == "total"
    assert only("52.5,30.0,12.5,2.5,2.5", total=40).frequencies == [(1, 2), (5, 1), (12, 1), (21, 1)]


def test_a_common_factor_is_pointed_out_and_can_be_divided_out():
    result = analyse("9000,4000,2000,1000,1000,1000")
    assert "1,000" in " ".join(main_page(result).answers[0].doubts)
    assert {"divide_by": 1000} in [reading.options for reading in result.input.readings]
    assert only("9000,4000,2000,1000,1000,1000", divide_by=1000).frequencies == [(1, 3), (2, 1), (4, 1), (9, 1)]


def test_denoised_data_are_not_called_complete():
    result = analyse("310,120,44,17,8,5,3,2,2,2")
    assert "filtered out" in notes(result.samples[0])
    assert not re.search("100%|no new|to exist", headline(result))


def test_a_denoised_plateau_is_not_taken_for_completeness():
    counts = zip([50, 20, 6, 3, 2, 0, 0, 0], [500, 200, 60, 30, 20, 9, 4, 2], strict=True)
    result = analyse("ASV,shallow,deep\n" + "".join(f"ASV{i},{a},{b}\n" for i, (a, b) in enumerate(counts)))
    assert "denoising" in notes(result.samples[0])
    assert "Rarefying does not undo that" in notes(result)
    assert "100%" not in headline(result)


def test_singletons_can_be_distrusted_side_by_side():
    data = histogram({1: 900, 2: 40, 3: 22, 4: 14, 5: 9})
    trusting, distrusting = analyse(data), analyse(data, min_count=2)
    assert "Distrust the singletons" in shown(trusting)
    assert "If every count is trusted" in shown(distrusting)
    forecast, trusted = distrusting.samples[0].forecast, trusting.samples[0].forecast.predictions
    assert [each.new_categories for each in forecast.filtering.trusting_all] == [t.new_categories for t in trusted]
    assert forecast.predictions[0].new_categories.upper < trusted[0].new_categories.lower


def test_a_table_and_its_transpose():
    tall, wide = analyse("label,s1,s2\na,5,0\nb,1,3\nc,0,1"), analyse("label,a,b,c\ns1,5,1,0\ns2,0,3,1")
    assert [(s.name, s.frequencies, s.forecast.predictions) for s in tall.all_samples] == [
        (s.name, s.frequencies, s.forecast.predictions) for s in wide.all_samples
    ]
    assert (len(tall.samples), tall.pooled.k) == (2, 3)
    assert "samples_in_rows" in [reading.options.get("orientation") for reading in tall.input.readings]


def test_curves_rise_bend_down_and_add_at_most_m():
    sizes = np.arange(20) * 33
    predictions = only(histogram({1: 10, 2: 6, 3: 1, 4: 2}), additional=sizes.tolist()).forecast.predictions
    new = np.array([each.new_categories.estimate for each in predictions])
    assert (np.diff(new) > 0).all() and (np.diff(new, 2) <= 1e-9).all() and (new <= sizes).all()


def test_probabilities_stay_in_range_at_a_high_threshold():
    sample = only(histogram({1: 30, 2: 12, 3: 6, 4: 3, 9: 1}), extras=["species_sampling"], rare_threshold=500)
    varieties = sample.pitman_yor.species_sampling.rare_variety
    chances = [each.probability for variety in varieties for each in [variety, *variety.by_count]]
    assert min(chances) >= 0
    assert 0.5 < max(chances) <= 1


def test_few_rare_categories_do_not_bound_the_total():
    text = shown(analyse("1,1,2,3,3,4,5,6,40,900"))
    assert text.index("Doubling the effort") < text.index("Chao1 is unsteady here") and "at least 12" in text


def test_the_pool_is_told_apart_and_holds_all_that_was_seen():
    result = analyse({"A": {"a": 5, "b": 1}, "B": {"c": 4, "d": 1}, "C": {"e": 6, "f": 1}})
    assert min(estimate.lower for estimate in result.pooled.diversity.richness.values()) >= 6
    assert "The pool of all 3 samples" in headline(result)


def test_chao1_variants_are_named():
    result = analyse("1,1,1,1,2,2,5,9")
    richness = result.samples[0].diversity.richness
    estimates = [richness[name].estimate for name in ("chao1_classic", "chao1_bias_corrected", "chao1")]
    assert estimates == pytest.approx([12, 10, 11.818], abs=5e-4)
    assert re.search("iNEXT's form.*Chao1, classic.*bias-corrected", shown(result))


def test_entropy_and_its_effective_number_are_both_labelled():
    assert re.search(r"exp of Shannon entropy\) 2\.8 .*Shannon entropy, in nats 1\.03 ", shown(analyse("5,3,2")))


def test_saturation_and_coverage_stand_with_their_formulas():
    assert "Good's coverage 70% 1 − f1/n Sequencing saturation 50% 1 − k/n" in shown(analyse("4,3,1,1,1"))


def test_a_total_has_a_labelled_lopsided_interval():
    result = analyse("1,1,1,2,3,8")
    chao = result.samples[0].diversity.richness["chao1_classic"]
    assert (chao.estimate, round(chao.standard_error, 1)) == (10.5, 7.2)
    assert chao.lower >= 6 and chao.upper - chao.estimate > chao.estimate - chao.lower
    assert "95% interval, which is log-normal" in shown(result)


def test_rarefaction_is_the_exact_expectation_and_the_seed_is_printed():
    result = analyse("9,5,3,1,1,1")
    curves = result.samples[0].diversity.curves
    exact = sum(1 - comb(20 - count, 10) / comb(20, 10) for count in (9, 5, 3, 1, 1, 1))
    assert curves.q0.estimate[curves.sizes.index(10)] == pytest.approx(exact, rel=1e-4)
    assert result == analyse("9,5,3,1,1,1")
    assert "seed 0" in shown(result)


def overlay(result):
    return next(exhibit for exhibit in main_page(result).exhibits() if exhibit.name == "samples-by-size")


def test_nine_samples_are_drawn_as_a_crowd():
    crowd, *picked = overlay(analyse({f"s{i}": [5, 2, 1, 1] for i in range(9)})).series
    assert (len(set(crowd.labels)), [each.style for each in picked].count("line")) == (7, 2)


def test_every_figure_offers_its_downloads():
    figures = re.findall(r"<figure.*?</figure>", markup(analyse("8,4,2,1,1")), re.S)
    assert len(figures) > 8
    assert all(f">{form}<" in figure for figure in figures for form in ("SVG", "PNG", "CSV"))


def test_each_sample_has_a_curve_of_its_own():
    series = overlay(analyse({"A": [1, 1, 1, 1, 1, 1, 2], "B": [50, 30, 20]})).series
    assert [(each.name, each.x[-1], each.y[-1]) for each in series if each.style == "line"] == [
        ("A", 8, 7),
        ("B", 100, 3),
    ]


def test_a_small_sample_says_what_it_could_miss():
    assert re.search(r"n = 20.*No rare.*14%.*1 time in 20", notes(only("14,6", min_count=1)))


def test_a_known_population():
    total = only("1,1,1,1,1,2,2,4", population=40).forecast.plan.population.total_categories
    assert 8 <= total.lower < total.estimate < total.upper <= 35


def test_the_wait_for_the_next_discovery():
    forecast = only("900,60,30,5,2,1,1,1", cost_per_item=0.01).forecast
    wait = forecast.plan.next_discovery
    assert 1 - forecast.coverage.estimate == pytest.approx(0.003, rel=0.35)
    assert wait.cost.estimate == pytest.approx(wait.additional.estimate / 100, rel=1e-3)
    assert "adapts" in forecast.plan.warning
