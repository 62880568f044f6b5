"""What was counted is shown in the text and the notebook, and drawn for a study. Also MultiQC's names."""

import json

import pytest

import unseen
from tests.readers.test_inputs import text

COUNTS = """species,p1,p2,p3,p4,p5,p6
oak,50,10,0,4,1,0
ash,30,10,6,0,1,0
<b>elm,20,0,2,4,1,0
yew,0,0,2,2,1,0
Total,100,20,10,10,4,0
"""
SOILS = {"p1": {"soil": "sand"}, "p2": {"soil": "clay"}, "p3": {"soil": "sand"}, "p4": {"soil": "clay"}}
TAXA = {"oak": "p__A;f__Fag", "ash": "p__A;f__Ole", "<b>elm": "p__B;f__", "yew": "p__;f__"}


@pytest.fixture(scope="module")
def study():
    return unseen.analyze(text(COUNTS), metadata=SOILS, taxonomy=TAXA, group_by="soil", parts=["diversity"])


def test_the_first_lines_name_what_was_counted(study):
    for shown in (repr(study), str(study), study._repr_html_()):
        assert "oak (45%), ash (33%)" in shown
        assert "the totals in" in shown
    assert "6 samples: p1, p2, p3, p4 and 2 more" in repr(study)
    assert "<b>elm" not in study._repr_html_()


def test_a_groups_bar_is_the_mean_of_its_samples_shares(study):
    own, phyla = study.composition
    assert [(bar.name, bar.group) for bar in own.samples][1:3] == [("p4", "clay"), ("p1", "sand")]
    assert [bar.shares[0] for bar in own.groups] == [(10 / 20 + 4 / 10) / 2, (50 / 100 + 0) / 2]
    assert (phyla.rank, phyla.names, phyla.samples[1].shares) == ("phylum", ["A", "B"], [0.4, 0.4])


@pytest.mark.parametrize(
    "name", ["composition", "composition-groups", "composition-phylum", "composition-groups-phylum"]
)
def test_every_bar_reaches_the_top(study, name):
    figure = study.figure(name)
    assert figure.layout.barmode == "stack"
    for heights in zip(*(trace.y for trace in figure.data), strict=True):
        assert sum(heights) == pytest.approx(1, abs=1e-4)


def test_counts_with_no_labels_have_no_composition():
    assert unseen.analyze([5, 3, 1], parts=["diversity"]).composition == []


@pytest.mark.parametrize(
    ("files", "names"),
    [
        (["libA.hist.gz"], ["libA"]),
        (["lib.1.sorted.hist", "lib.1.trimmed.hist", "b.sorted.hist"], ["lib.1-sorted", "lib.1-trimmed", "b.sorted"]),
    ],
)
def test_multiqc_gets_names_that_it_keeps_apart(files, names, tmp_path):
    result = unseen.analyze([text("1\t90\n2\t12\n3\t4", name) for name in files], parts=["forecast"])
    result.to_multiqc(path := tmp_path / "run_mqc.json")
    assert list(json.loads(path.read_text())["data"]) == names


def test_presence_data_keep_their_taxonomy():
    result = unseen.analyze(text(COUNTS), taxonomy=TAXA, incidence=True, parts=["diversity"])
    assert (result.composition[1].names, result.composition[1].shares) == (["A", "B"], [8 / 15, 4 / 15])
