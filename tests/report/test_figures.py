import csv
import io
import json

import plotly.graph_objects as go
import pytest

import unseen
from tests.pages.visit import EXAMPLES, TWO_PLOTS
from unseen.figures.figure import Figure
from unseen.readers.inputs import Source
from unseen.report.compose import every_page, tree_page
from unseen.report.table import Column, Table, exact, to_csv
from unseen.results import Interval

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
                assert len(rows) == sum(
                    value is not None for trace in drawn for value in trace.get("y", trace.get("ids"))
                )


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
