"""What was asked is answered, with one value, in every output."""

import json
import re

import numpy as np
import pandas as pd
import pytest

import unseen
from unseen.analysis.options import Questions
from unseen.cli import main
from unseen.report import files
from unseen.report.compose import main_page

QUICK = {"parts": "forecast"}


def flat(result):
    return " ".join(str(result).split())


def limits(row, name):
    return row[name], row[f"{name}_lower"], row[f"{name}_upper"]


def ends(interval):
    return interval.estimate, interval.lower, interval.upper


@pytest.fixture(scope="module")
def three(histograms):
    return [histograms[at] for at in (0, 12, 23)]


@pytest.fixture(scope="module")
def orders():
    rng = np.random.default_rng(3)
    dates = pd.Timestamp("2024-01-01") + pd.to_timedelta(np.arange(3000) // 30, "D")
    skus = [f"K{each}" for each in rng.zipf(1.3, 3000) % 1500]
    return pd.DataFrame({"date": dates, "store": rng.choice(["S1", "S2"], 3000), "sku": skus})


@pytest.fixture(scope="module")
def dated(orders):
    return unseen.analyze(orders[["date", "sku"]], additional_days=28, at_least=3, **QUICK)


@pytest.mark.parametrize("asked", [{"depth": 33_000}, {"budget": 50_000}, {"further": 777}, {}])
def test_at_least_is_answered_at_each_librarys_further_reads(three, asked):
    result = unseen.analyze(three, at_least=[5, 2], **asked, **QUICK)
    long, multiqc = result.table("at_least"), json.loads(files.multiqc(result))["data"]
    for (_, row), path in zip(result.table("libraries").iterrows(), three, strict=True):
        name, further = row["sample"], row.further_reads
        (planned,) = result.plan(further=further, at_least=5, sample=name).further.at_least
        then = pytest.approx(ends(planned.predictions[0].categories))
        (_, tidy), *others = long.query("sample == @name and times == 5 and additional == @further").iterrows()
        assert limits(row, "at_least_5_then") == then
        assert (limits(tidy, "categories"), others) == (then, [])
        assert multiqc[name]["at_least_5_then"] == row.at_least_5_then
        times, molecules = np.loadtxt(path).T
        assert row.at_least_5 == multiqc[name]["at_least_5"] == molecules[times >= 5].sum()
    assert "Seen at least 5 times then" in str(result)
    assert any("seen at least twice" in answer for answer in result.answers)


def test_one_library_has_at_least_at_its_depth(three):
    result = unseen.analyze(three[0], depth=33_000, at_least=5, **QUICK)
    assert 23_000 in list(result.table("at_least").additional)
    assert re.search(r"At 33,000 reads, about [\d,]+ molecules \(.*?\) would have been seen at least 5", flat(result))


def test_at_least_asked_later_reaches_the_libraries(three):
    plain, asked = (unseen.analyze(three, budget=50_000, **more, **QUICK) for more in ({}, {"at_least": 5}))
    assert files.asking(plain, Questions(at_least=[5])).table("libraries").equals(asked.table("libraries"))
    assert "at_least" not in plain.tables


def test_a_budget_alone_sets_the_further_reads(three):
    result = unseen.analyze(three, budget=50_000, at_least=2, **QUICK)
    rows, budget = result.table("libraries"), result.table("budget")
    assert list(rows.further_reads) == list(budget.additional)
    assert list(rows.new_molecules) == list(budget.new_categories)
    assert [row["further_reads"] for row in json.loads(files.multiqc(result))["data"].values()] == [*budget.additional]
    assert "twice the reads" not in flat(result)
    # The first gets nothing, so its count is the same now and then.
    assert f"lib00 {rows.at_least_2[0]:,} {rows.at_least_2[0]:,}" in flat(result)


def test_a_budget_beside_a_depth_has_columns_of_its_own(three):
    result = unseen.analyze(three, budget=50_000, depth=33_000, further=5, **QUICK)
    rows, multiqc = result.table("libraries"), json.loads(files.multiqc(result))
    assert list(rows.reads + rows.further_reads) == [33_000] * 3
    assert list(rows.budget_reads) == list(result.table("budget").additional)
    assert [row["budget_reads"] for row in multiqc["data"].values()] == list(rows.budget_reads)
    assert all(row.keys() == multiqc["headers"].keys() for row in multiqc["data"].values())
    assert str(result).count("Further reads") == 1
    assert "lib00: 5 more reads would find" in " ".join(result.answers)


def test_a_studys_one_csv_is_its_budget(orders, tmp_path):
    unseen.analyze(orders[["store", "sku"]], budget=900, **QUICK).to_csv(tmp_path / "one.csv")
    assert pd.read_csv(tmp_path / "one.csv").additional.sum() == 900


def test_multiqc_says_that_histograms_are_libraries(three, tmp_path, capsys):
    paths = [tmp_path / f"{path.stem}.txt" for path in three]
    for path, source in zip(paths, three, strict=True):
        path.write_bytes(source.read_bytes())
    out = tmp_path / "a_mqc.json"
    assert main(["analyze", *map(str, paths), "--depth", "50k", "--multiqc", str(out), "--parts", "forecast"]) == 0
    assert {row["reads"] + row["further_reads"] for row in json.loads(out.read_text())["data"].values()} == {50_000}
    printed = capsys.readouterr().out
    assert "In 3 libraries" in printed
    assert "not pooled" not in printed


def test_the_answers_hold_the_question_asked(orders, three):
    for counts in (orders[["date", "sku"]], orders[["store", "sku"]], three):
        result = unseen.analyze(counts, target_coverage=0.99, **QUICK)
        reply = result.all_samples[-1].forecast.plan.target_coverage.message
        assert any(answer.endswith(reply) for answer in result.answers)
        assert "coverage of 99%" in " ".join(repr(result).split())
        assert reply in result._repr_html_()
        assert not result.pooled or str(result).index("(pooled):") < str(result).index("S1:")
    assert reply in next(each for each in main_page(result).exhibits() if each.name == "plans").values[-1]


def test_coverage_is_planned_in_days(dated):
    items, days = (dated.plan(target_coverage=0.95, effort=effort).target_coverage for effort in ("items", "days"))
    # Thirty records come every day.
    assert days.additional.estimate == pytest.approx(items.additional.estimate / 30, abs=1)
    assert days.additional.lower < items.additional.lower / 30
    assert days.additional.upper > items.additional.upper / 30
    assert "more days" in days.message
    before, then = (
        dated.plan(further=int(days.additional.estimate) + shift, effort="days").further.coverage for shift in (-1, 0)
    )
    assert before.estimate < 0.95 <= then.estimate
    assert "already met" in dated.plan(target_coverage=0.5, effort="days").target_coverage.message


def test_days_have_the_planners_coverage_and_at_least(dated):
    items, days = (dated.plan(further=n, effort=e, at_least=3).further for n, e in ((840, "items"), (28, "days")))
    assert limits(dated.table("forecast").query("effort == 'days'").iloc[0], "coverage") == ends(days.coverage)
    assert days.coverage.estimate == pytest.approx(items.coverage.estimate)
    in_items, in_days = (each.at_least[0].predictions[0].categories for each in (items, days))
    assert limits(dated.table("at_least").query("effort == 'days'").iloc[0], "categories") == ends(in_days)
    assert in_days.estimate == pytest.approx(in_items.estimate)
    assert in_days.lower < in_items.lower < in_items.upper < in_days.upper


def test_one_name_stands_for_a_list_of_one():
    frame = pd.DataFrame({"sku": ["a", "b", "c"], "sold, net": [5, 2, 1], "stock": [9, 9, 1]})
    for column in ("sold, net", 2, [2], ("sold, net",), frame.columns[1:2]):
        assert unseen.read(frame, label_columns="sku", count_columns=column).table.counts.sum() == 8
    assert unseen.read(frame, roles="3=ignored").table.counts.sum() == 8
    many = {str(number): {"a": number, "b": 1} for number in range(1, 23)}
    for name in ("12", 12):
        assert [each.name for each in unseen.analyze(many, shape_for=name, **QUICK).samples if not each.brief] == ["12"]


def test_a_misspelt_keyword_is_a_value_error_with_the_nearest_name(dated):
    for call, nearest in (
        (lambda: unseen.analyze([3, 1], addtional=[5]), "additional"),
        (lambda: unseen.read([3, 1], metdata=None), "metadata"),
        (lambda: unseen.predict_tree(9, 4, sead=1), "seed"),
        (lambda: dated.plan(farther=5), "further"),
    ):
        with pytest.raises(ValueError, match=f"Did you mean '{nearest}'"):
            call()


def test_the_wait_and_its_chance_are_one_number():
    said = unseen.analyze([1] * 50 + [2] * 30 + [3] * 20 + [213] * 50, **QUICK).plan().next_discovery.message
    chance, wait = re.search(r"is 1 in (\d+), .* about (\d+) items", said).groups()
    assert chance == wait
    assert int(wait) % 10
    likely = unseen.analyze([1] * 86 + [2] * 7, **QUICK).plan().next_discovery.message
    assert re.match(r"The chance that the next item is a discovery is \d\d%", likely)


def test_nothing_is_about_zero(three):
    for options in ({"depth": 10_500}, {"depth": 100}, {"further": 0, "at_least": 90}, {"budget": 0}):
        for paths in [three] + [three[:1]] * ("budget" not in options):
            result = unseen.analyze(paths, **options, **QUICK)
            own = [answer for answer in result.answers if not answer.startswith("After")]
            assert not re.search(r"about 0(?![.\d])|no new molecules each", " ".join(own))
    assert "would find no new molecules" in result.plan(further=0, sample="lib00").further.message


def test_sizes_beside_a_depth_are_answered_on_the_first_tab(three):
    result = unseen.analyze(three, depth=33_000, additional=[700], **QUICK)
    (said,) = (answer for answer in result.answers if answer.startswith("With 700 more reads each, they would gain"))
    assert main_page(result).sections[0].overview[0].text == said


def test_the_budgets_table_starts_with_the_largest_part(three):
    table = next(e for e in main_page(unseen.analyze(three, budget=50_000, **QUICK)).exhibits() if e.name == "budget")
    assert ([row[0] for row in table.values], table.pages) == (["lib23", "lib12", "lib00"], ["3", "2", "1"])
