import csv
import io
import json

import numpy as np
import plotly.graph_objects as go
import pytest

import unseen
from harness.visit import EXAMPLES, TWO_PLOTS
from tests.report.pages import every_page
from unseen.figures.figure import Axis, Figure, Series, shortened
from unseen.readers.inputs import Source
from unseen.report.table import Column, Table, to_csv
from unseen.report.tree import tree_page
from unseen.results import Interval
from unseen.rounding import exact

EVERYTHING = {"extras": ["variants", "robustness", "species_sampling"], "realizations": 20}
PAGES = {
    "paths": lambda: every_page(unseen.analyze(EXAMPLES / "mammal_species_per_genus.csv", **EVERYTHING)),
    "two samples": lambda: every_page(unseen.analyze(Source(TWO_PLOTS.encode()), realizations=20))[:1],
    "many samples": lambda: every_page(unseen.analyze({f"s{i}": [i, 9, 3, 2, 1, 1] for i in range(1, 31)}))[:2],
    "totals alone": lambda: [tree_page(unseen.predict_tree(959, 473, realizations=20))],
}


def parsed(content):
    return list(csv.reader(io.StringIO(content.decode("utf-8-sig"), newline="")))


@pytest.mark.parametrize("name", PAGES)
def test_plotly_accepts_every_figure_and_its_csv_holds_the_same_points(name):
    for page in PAGES[name]():
        exhibits = list(page.exhibits())
        assert len({exhibit.name for exhibit in exhibits}) == len(exhibits) > 0
        for exhibit in exhibits:
            header, *rows = parsed(to_csv(exhibit.rows()))
            assert {len(row) for row in rows} == {len(header)}
            if isinstance(exhibit, Figure):
                spec = json.loads(json.dumps(exhibit.spec(), allow_nan=False))
                drawn = [trace for trace in go.Figure(spec).to_dict()["data"] if "fill" not in trace]
                assert len(rows) == sum(value is not None for trace in drawn for value in trace["y"])
                assert {trace["type"] for trace in drawn} <= {"scatter", "bar"}


@pytest.mark.parametrize("label", ["=1+1", "+1", "-x", "@SUM(A1)", "\t=1", "\r=1", "  =1"])
def test_a_label_cannot_become_a_formula(label):
    assert parsed(to_csv([[label, -2.5]])) == [["'" + label, "-2.5"]]


def test_a_label_stays_one_cell_where_semicolons_separate():
    assert to_csv([["a;=1+1"]]).decode("utf-8-sig") == '"a;=1+1"\r\n'


def test_a_table_is_rounded_to_read_and_whole_in_csv():
    rows = [["a", 1234567, Interval(estimate=1243.7182, lower=1100.5, upper=None)], ["b", 2, None]]
    table = Table("t", "T", [Column("name", "", None), Column("n", "", exact), Column("new", "")], rows)
    assert [cell[:2] for cell in table.cells()[0]] == [("a", ""), ("1,234,567", ""), ("1,240", "at least 1,100")]
    assert parsed(to_csv(table.rows())) == [
        ["name", "n", "new", "new_lower", "new_upper"],
        ["a", "1234567", "1243.7182", "1100.5", ""],
        ["b", "2", "", "", ""],
    ]


@pytest.mark.parametrize("seed", range(20))
def test_shortened_names_stay_distinct(seed):
    rng = np.random.default_rng(seed)
    parts = ["Upper_Rhine_floodplain_", "plot", "_2021_replicate_of_the_core", "A", "B", "1", " "]
    names = ["".join(rng.choice(parts, rng.integers(1, 7))) for _ in range(60)]
    short = shortened(names)
    assert len(set(short)) == len(set(names)) == len(set(zip(names, short, strict=True)))
    assert max(map(len, short)) <= 29


def test_a_shortened_name_keeps_the_place_where_it_differs():
    names = [f"Upper_Rhine_floodplain_plot{plot}_2021_replicate_core" for plot in (17, 42)]
    assert ["plot17" in name for name in shortened(names)] == [True, False]
    assert shortened(["short", "short"]) == ["short", "short"]


def test_direct_labels_replace_the_legend_and_do_not_overlap():
    lines = [Series(f"<{name}>", [0, 9], [0, 5], "#0072b2") for name in "abc"]
    beyond = Series("<a>", [9, 12], [5, 5], "#0072b2", "dashed", in_legend=False)
    spec = Figure("f", "F", "", Axis("x"), Axis("y"), [*lines, beyond], direct_labels="right").spec()
    labels = go.Figure(spec).layout.annotations
    assert {label.text: label.x for label in labels} == {"&lt;a&gt;": 12, "&lt;b&gt;": 9, "&lt;c&gt;": 9}
    assert np.diff(sorted(label.yshift for label in labels)).min() >= 15
    assert not spec["layout"]["showlegend"]


def test_a_figure_for_print_names_its_subject_and_is_180_mm_wide():
    figure = Figure("f", "Found", "Bands are 95% intervals.", Axis("x"), Axis("y"), [Series("a", [1], [1], "#000000")])
    layout = go.Figure(figure.spec()).update_layout(figure.print_layout("soil.csv, <b>plot 3")).layout
    assert layout.title.text == "<b>Found</b><br>soil.csv, &lt;b&gt;plot 3<br>Bands are 95% intervals."
    assert layout.width / 96 * 25.4 == pytest.approx(180, abs=0.2)
