"""For many seeded studies, the sentences and figures agree with the result."""

import json
import re
from itertools import product

import numpy as np
import pytest
from pytest import approx

import unseen
from tests.diversity.studies import analyse, draw, table_of
from unseen.analysis.options import OptionError, Options
from unseen.figures.figure import Figure
from unseen.report.compose import main_page
from unseen.report.methods import articles, bibtex_of, references
from unseen.report.page import Page, exhibits_in
from unseen.report.sections import comparison, groups, next_samples, samples, turnover
from unseen.report.sections.tests import is_judged
from unseen.stats.study import design

NUMBER = r"([-−]?[\d,]*\.?\d+)"
NAME = r"((?:sample |site )?\w+)"


def number(text):
    return float(text.replace(",", "").replace("−", "-"))


def near(value):
    """Within the rounding of a sentence."""
    return approx(value, abs=0.51 if abs(value) >= 9.9 else 0.051, rel=0.005)


def random_study(seed):
    rng = np.random.default_rng(seed)
    count, groups = [(2, 0), (2, 0), (5, 0), (9, 0), (8, 2), (14, 2), (12, 3), (24, 4)][seed % 8]
    kinds, names = rng.choice([1, 3, 30, 300], max(groups, count), p=[0.1, 0.2, 0.4, 0.3]), rng.permutation(90) + 10
    sizes = rng.choice([0, 3, 40, 300, 900], count, p=[0.03, 0.03, 0.14, 0.4, 0.4])
    rows = {
        f"{'s' * (seed % 3 == 0)}{names[row]}": draw(kinds[row % (groups or count)], sizes[row], seed + row, 300)
        for row in range(count)
    }
    options = {"level": rng.choice([0.9, 0.95]), "compare_to": rng.choice([None, *list(rows)[:2]])}
    options |= [{}, {}, {"depth": 30}, {"at_coverage": 0.6}][rng.integers(4)]
    metadata = {}
    if groups:
        metadata["site"] = [f"{'g' * (seed % 5 > 1)}{row % groups}" for row in range(count)]
        metadata["block"] = [str(row // groups) for row in range(count)]
        metadata |= {
            "side": ["lr"[row // groups % 2] for row in range(count)],
            "wet": list(map(str, rng.random(count))),
        }
        options |= {"group_by": "site", "within": rng.choice([None, "block"])}
        options |= [{}, {"group_by": ["site", "side"]}, {"along": "wet"}, {"adjust_for": "wet"}, {}][seed // 8]
    try:
        return analyse(table_of(rows, metadata=metadata), **options)
    except OptionError:
        return analyse(table_of(rows))


@pytest.fixture(scope="module")
def results():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(design, "PERMUTATIONS", 499)
        return [random_study(seed) for seed in range(40)]


def study_page(result):
    return Page.of("", samples.findings(result))


def first_answer(result):
    return study_page(result).answers[0].text


def study_methods(result):
    return " ".join(sentence for part in (comparison, groups, turnover) for sentence in part.methods(result))


def test_the_richer_sample_comes_first_with_a_positive_difference(results):
    checked = 0
    for result in results:
        if not result.comparison or result.options.group_by:
            continue
        matched = result.comparison.by_coverage if result.options.at_coverage else result.comparison.by_size
        text, richness = first_answer(result), {each.name: each.hill.q0.estimate for each in matched.samples}
        assert ("coverage" in text.partition(",")[0]) == bool(result.options.at_coverage)
        if len(richness) == 2:
            pattern = rf", {NAME} is (not clearly )?richer than {NAME}: {NUMBER} \w+ against {NUMBER}, .*? {NUMBER}"
            high, unclear, low, *values = re.search(pattern, text).groups()
            high, low, gap = richness[high.split()[-1]], richness[low.split()[-1]], matched.differences[0].q0
            assert high >= low
            assert list(map(number, values)) == [near(high), near(low), near(high - low)]
            assert bool(unclear) == (gap.lower <= 0 <= gap.upper)
        else:
            low, poorest, high, richest = re.search(
                rf"from {NUMBER} \w+ in {NAME} to {NUMBER} in {NAME}\.", text
            ).groups()
            assert richness[poorest.split()[-1]] == min(richness.values()) == near(number(low))
            assert richness[richest.split()[-1]] == max(richness.values()) == near(number(high))
        checked += 1
    assert checked > 10


def test_the_sentence_on_groups_has_the_results_means_and_verdict(results):
    grouped = [result for result in results if result.groups]
    assert len(grouped) > 10
    for result in grouped:
        text, test = first_answer(result), result.groups.tests["q0"]
        means = {level.name: level.q0.estimate for level in result.groups.levels if level.q0}
        found = re.findall(rf"{NUMBER}(?: categor\w+)? in {NAME}", text.partition(" As sampled")[0])
        said = [(name.split()[-1], number(value)) for value, name in found]
        assert [means[name] for name, _ in said] == [near(value) for _, value in said]
        assert ("chance could" in text) == (test.verdict == "unclear")
        assert {value for name, value in means.items() if name in dict(said)} == {
            min(means.values()),
            max(means.values()),
        }
        if len(means) == 2:
            size, higher = re.search(rf"{NUMBER} more categor\w+ in {NAME}", text).groups()
            assert (number(size), means[higher.split()[-1]]) == (near(np.ptp([*means.values()])), max(means.values()))


def test_an_interval_and_its_p_value_agree(results):
    checked = 0
    for result in results:
        for test in result.groups.terms if result.groups else ():
            pairs = [(test.slope, test.p_value)] if test.slope else [(gap, gap.p_value) for gap in test.differences]
            for gap, p_value in (pair for pair in pairs if pair[0].lower is not None):
                assert (p_value > 1 - result.options.level) == (gap.lower < 0 < gap.upper)
                checked += 1
    assert checked > 50


def test_the_methods_name_what_was_done_and_nothing_else(results):
    for result in results:
        text, grouped = study_methods(result), result.groups
        assert "xtrapolat" not in text
        first, composition = grouped and grouped.tests["q0"], result.turnover and result.turnover.permanova
        judged = [test for test in (first, composition) if test and is_judged(test)]
        assert ("Welch" in text) == any(
            each.welch_f and is_judged(each) for each in (grouped.terms if grouped else ()) if each.measure == "q0"
        )
        assert ("PERMANOVA" in text) == (composition in judged)
        assert ("Holm" in text) == (composition in judged and len(composition.pairs) > 1)
        assert ("permutations within block" in text) == (composition in judged and grouped.scheme == "within_blocks")
        if grouped:
            assert ("set aside" in text) == bool(grouped.left_out)
            assert (f"subsamples of {grouped.depth} items (Hurlbert" in text) == (grouped.depth is not None)
        cited = set(re.findall(r"[A-Z][A-Za-z]+(?: and [A-Z][a-z]+| et al\.)? (?:19|20)\d\d", text))
        assert cited <= set(articles())
        assert len(references(text)) == bibtex_of(text).count("@article{") == len(cited)


def test_no_bare_number_for_a_name_no_wrong_plural_and_no_options_name(results):
    for result in results:
        page = study_page(result)
        texts = [text for answer in page.answers for text in (answer.text, *answer.doubts)]
        texts += [f"{each.figure}. {each.meaning}" for each in page.key_figures]
        text = " ".join([*texts, study_methods(result)])
        assert not re.search(r"(?<![\d.,])(?<!site )1 (more |other |new )?(categories|samples|items|pairs)\b", text), (
            text
        )
        assert not re.search(
            r"\b(?<!time )(?<!1 )(in|than|with|for|or) \d\d\b(?! (of|other|pairs|items|samples)|%|\.\d)", text
        ), text
        assert not any(name in text for name in Options.model_fields if "_" in name)


def test_every_figure_and_table_can_be_made(results):
    for result in results:
        for section in study_page(result).sections:
            for exhibit in exhibits_in(section.all_blocks):
                header, *rows = exhibit.rows()
                assert {len(row) for row in rows} == {len(header)}
                json.dumps(exhibit.spec() if isinstance(exhibit, Figure) else exhibit.cells(), allow_nan=False)


def treatments(kinds=(60, 200, 25), size=300, replicates=4):
    """Each treatment once in each block, with sizes that rise from row to row."""
    count = len(kinds) * replicates
    rows = [draw(kinds[row % len(kinds)], size + 10 * row, row, max(kinds)) for row in range(count)]
    metadata = {
        "site": ["abc"[row % len(kinds)] for row in range(count)],
        "block": [f"b{row // len(kinds)}" for row in range(count)],
        "barcode": [f"x{row}" for row in range(count)],
        "year": ["2020"] * count,
    }
    return table_of(rows, metadata=metadata)


@pytest.fixture(scope="module")
def planned():
    return analyse(treatments(), group_by="site", within="block", parts=["forecast", "diversity", "turnover"])


def exhibit(result, name):
    return next(each for each in main_page(result).exhibits() if each.name == name)


def test_a_reader_can_subtract_the_numbers_of_a_sentence():
    kinds = (2000, 2600)
    grouped = first_answer(analyse(treatments(kinds, 9000, 2), group_by="site"))
    plain = first_answer(analyse(table_of([draw(size, 9000) for size in kinds])))
    for found in (
        re.search(rf"was {NUMBER} in .*? and {NUMBER} in .*?: {NUMBER} more", grouped),
        re.search(rf"{NUMBER} categories against {NUMBER}, a difference of {NUMBER}", plain),
    ):
        first, second, gap = map(number, found.groups())
        assert second > 1000 and first - second == approx(gap, abs=1) and gap == round(gap)


@pytest.mark.parametrize("further", [1, 3, 10, 25])
def test_no_other_split_of_further_samples_gains_much_more(planned, further):
    fits = next_samples.group_fits(planned)
    gains = [[fit.new_after(size).estimate for size in range(further + 1)] for fit in fits.values()]
    splits = [sizes for sizes in product(range(further + 1), repeat=3) if sum(sizes) == further]
    best = max(sum(own[size] for own, size in zip(gains, sizes, strict=True)) for sizes in splits)
    found = next_samples.split(fits, further)
    assert sum(each.additional for each in found.samples) == further
    assert found.new_categories.estimate == approx(best, rel=0.02)


def test_new_to_a_group_is_told_from_new_to_the_study(planned):
    assert not Page.of("", next_samples.findings(planned)).answers
    asked = planned.model_copy(update={"options": planned.options.model_copy(update={"additional_samples": [10]})})
    (answer,) = Page.of("", next_samples.findings(asked)).answers
    given = {name: int(size) for size, name in re.findall(r"(\d+) to ([abc])\b", answer.text)}
    assert sum(given.values()) == 10 and max(given, key=given.get) == "b"
    assert "the groups' own lists" in answer.before
    whole = re.search(rf"{NUMBER} categories new to the whole study", answer.after)[1]
    assert number(whole) == near(planned.pooled.more_samples.fit.new_after(10).estimate)


def test_choosing_groups_keeps_the_answer_to_whether_that_was_enough(planned):
    grouped, plain = main_page(planned), main_page(analyse(treatments(), parts=planned.options.parts))
    kept, before = (
        [(key.label, key.figure, key.doubts) for key in keys]
        for keys in (grouped.key_figures[2:], plain.key_figures[2:])
    )
    assert kept == before and kept[0][0].startswith("Sample coverage")
    assert "New to the whole study" in grouped.key_figures[3].meaning
    assert "forecast" in [section.name for section in grouped.sections if section.overview]
    assert "Sample coverage" not in [column.label for column in exhibit(planned, "groups-completeness").columns]


def test_each_number_says_what_it_does_with_blocks(planned):
    page = main_page(planned)
    text = " ".join(answer.text for answer in page.answers)
    assert "within block, mean richness by site" in text and "F(2, 6) = " in text
    assert "within block, site explained" in text and "of the total variation" in text and "pseudo-F(2, 9)" in text
    assert all("difference, within block" in key.meaning for key in page.key_figures[:2])
    assert page.block_columns == ["site", "block"]


def test_a_depth_that_leaves_no_groups_says_so_first():
    page = main_page(analyse(treatments(), group_by="site", depth=390))
    first = page.key_figures[0]
    assert (first.label, first.figure) == ("Richness by site", "Not compared")
    assert "Leave the depth or coverage blank" in first.doubts[-1]
    assert not [each for section in page.sections for each in exhibits_in(section.overview)]


@pytest.mark.parametrize("nouns", [{}, {"items_name": "reads", "categories_name": "ASVs"}])
def test_two_denoised_samples_are_not_called_comparable(nouns):
    rows = [draw(size, 6000, size) for size in (900, 1500)]
    result = analyse(table_of([row * (row > 1) for row in rows]), parts=["forecast", "diversity"], **nouns)
    page, (note,) = main_page(result), [note for note in result.notes if note.code == "filtered_samples"]
    richness = next(section for section in page.sections if section.name == "comparison")
    assert note.message in richness.blocks[0].doubts and note.message in page.answers[0].doubts
    assert sum("such samples comparable" in doubt for key in page.key_figures for doubt in key.doubts) == 1


def test_a_reference_reads_as_one():
    assert references("(D'Amico et al. 2017)")[0].startswith("D'Amico, G., Rabadan, R. and Kleban, M. (2017). A random")
    assert bibtex_of("(Holm 1979)").startswith("@article{holm1979,\n  author = {Holm, S.},")
    assert [text[:7] for text in references("(McArdle and Anderson 2001)")] == ["McArdle"]
    assert not any("others" in entry for entry in articles().values())


@pytest.mark.parametrize(("thinned", "said"), [(1, False), (8, True)])
def test_groups_of_very_unequal_size_are_also_given_as_sampled(thinned, said):
    rng, shares = np.random.default_rng(0), np.full(30, 1 / 30)
    rows = {f"p{i}": rng.multinomial(160 // (thinned if i % 2 else 1), shares) for i in range(12)}
    table = {name: {f"c{c}": int(n) for c, n in enumerate(row) if n} for name, row in rows.items()}
    metadata = {name: {"site": "ab"[i % 2]} for i, name in enumerate(rows)}
    answer = unseen.analyze(table, metadata=metadata, group_by="site", parts=["diversity"]).answers[0]
    assert bool(re.search(r"among 20 items in .*b, against .* among 160 items in .*a\.", answer)) == said
