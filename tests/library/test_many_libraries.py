import re

import numpy as np
import pytest

import unseen
from unseen.figures import curves as figures
from unseen.figures.terms import Terms


def test_a_row_has_the_planners_numbers(run_of_libraries, histograms):
    table = run_of_libraries.table("libraries")
    assert list(table["sample"]) == [path.stem for path in histograms]
    for row, path in zip(table.itertuples(), histograms, strict=True):
        times, molecules = np.loadtxt(path).T
        assert row.duplication == pytest.approx((times - 1) @ molecules / (times @ molecules))
        new = run_of_libraries.plan(further=20_000, sample=row.sample).further.new_categories
        assert (row.new_molecules, row.new_molecules_lower, row.new_molecules_upper) == tuple(dict(new).values())
        assert row.duplication_then_lower == pytest.approx(1 - (row.molecules + new.upper) / (row.reads + 20_000))


def test_the_forecast_duplication_is_near_the_populations(run_of_libraries):
    table = run_of_libraries.table("libraries")
    # Gamma(2) shares give negative binomial counts.
    size, reads = 5000 + 2000 * np.arange(24), table.reads + 20_000
    truth = 1 - size * (1 - (1 + reads / size / 2) ** -2) / reads
    assert np.abs(table.duplication_then - truth).max() < 0.03
    assert ((table.duplication_then_lower < truth) & (truth < table.duplication_then_upper)).sum() >= 21


@pytest.mark.parametrize(
    ("options", "further"),
    [
        ({}, [10_000, 10_100]),
        ({"additional": [700, 9]}, [700, 700]),
        ({"depth": 50_000}, [40_000, 39_900]),
        ({"population": 10_050}, [50, 0]),
    ],
)
def test_each_way_to_ask_for_a_depth(histograms, options, further):
    result = unseen.analyze(histograms[:2], parts=["forecast", "diversity"], **options)
    assert list(result.table("libraries").further_reads) == further
    assert ("Already that deep" in str(result)) == (0 in further)


def test_a_depth_past_the_forecast_gives_no_number(histograms):
    result = unseen.analyze(histograms[:2], parts=["forecast"], further=10**12)
    assert result.table("libraries").new_molecules.isna().all()
    assert "No forecast reaches that far: lib00 and lib01" in " ".join(str(result).split())


def test_the_budget_goes_to_the_complex_libraries(run_of_libraries):
    shares = run_of_libraries.table("budget").additional
    assert shares.sum() == 100_000
    assert shares[0] == 0 < shares[23]
    assert any("100,000 more reads" in answer for answer in run_of_libraries.answers)


def test_reads_are_never_said_to_have_bare_coverage(run_of_libraries, histograms):
    for result in (run_of_libraries, unseen.analyze(histograms[0], parts=["forecast"])):
        assert re.findall(r".{0,30}(?<!sample )coverage.{0,20}", " ".join(str(result).lower().split())) == []


def test_one_figure_overlays_the_forecasts(run_of_libraries, monkeypatch):
    curves, dots, rings = run_of_libraries.figure("forecast").data
    assert set(curves.hovertext) == set(dots.hovertext) == {sample.name for sample in run_of_libraries.samples}
    assert (curves.x[0], curves.y[0]) == (dots.x[0], dots.y[0])
    table = run_of_libraries.table("libraries")
    assert list(rings.x) == list(table.reads + table.further_reads)
    assert list(rings.y) == pytest.approx(list(table.molecules + table.new_molecules))
    monkeypatch.setattr(figures, "MOST_LINES", 10)
    assert len(set(figures.forecasts(run_of_libraries.samples, Terms()).series[0].labels)) == 10


def test_one_library_is_told_its_duplication(histograms):
    result = unseen.analyze(histograms[0], parts=["forecast"], depth=30_000)
    (row,) = result.table("libraries").itertuples()
    (said,) = (answer for answer in result.answers if answer.startswith("Duplication"))
    assert f"is {row.duplication:.0%}. At 30,000 reads" in said
    assert f"would be {row.duplication_then:.0%}" in said


def test_histograms_of_other_things_are_still_compared():
    result = unseen.analyze({"a": [9, 5, 3, 1, 1, 1] * 9, "b": [20, 4, 2, 1] * 9}, parts=["forecast", "diversity"])
    assert "richer" in result.answers[0]
    assert "uplication" not in " ".join(result.answers)
    assert list(result.table("libraries").reads) == [180, 243]
