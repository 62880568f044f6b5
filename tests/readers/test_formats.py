"""Workbooks, JSON, and the files of the field's programs."""

import gzip
import json

import numpy as np
import pytest

from tests.readers import files
from tests.readers.files import ROWS, TWO_SAMPLES, by_sample, counts, load, offered, read_values, refusal
from unseen.errors import InputError
from unseen.limits import Limits
from unseen.readers.options import ReadOptions

RECORDS = [dict(zip(ROWS[0], row, strict=True)) for row in ROWS[1:]]
BY_LABEL = {"north": {"oak": 5, "ash": 1, "elm": 1}, "south": {"ash": 3, "elm": 1}}
TABLES = {
    "BIOM 1.0": [files.biom_json(), files.biom_json("dense")],
    "BIOM 2.1": [files.biom_hdf5(), gzip.compress(files.biom_hdf5())],
    "QIIME 2 artifact": [files.qza("FeatureTable[Frequency]", "feature-table.biom", files.biom_hdf5())],
    "Classic QIIME table": [files.CLASSIC],
    "mothur shared": [files.SHARED],
    "mothur taxonomy summary": [files.TAX_SUMMARY],
    "EstimateS input": [files.ESTIMATES, "Woods\t*SampleSet*\t2\t0\t1\n3\t2\nnorth\t5\t1\t1\nsouth\t0\t3\t1"],
    "DADA2 sequence table": [f'"","{"A" * 40}","{"C" * 40}","{"G" * 40}"\n"north",5,1,1\n"south",0,3,1'],
    "CSV": [gzip.compress(files.WIDE.encode()), files.zipped({"a/t.csv": files.WIDE, "__MACOSX/._t.csv": "x" * 99})],
    "JSON": [
        *map(json.dumps, [ROWS, RECORDS, {"title": "Woods", "data": RECORDS}, BY_LABEL, {"samples": BY_LABEL}]),
        json.dumps({name: [row[i] for row in ROWS[1:]] for i, name in enumerate(ROWS[0])}),
        json.dumps({"columns": ROWS[0], "data": ROWS[1:]}),
        "\n".join(map(json.dumps, RECORDS)),
    ],
}


@pytest.mark.parametrize(("name", "number"), [(name, i) for name, kinds in TABLES.items() for i in range(len(kinds))])
def test_one_table_in_each_format(name, number):
    dataset = load(TABLES[name][number])
    assert (dataset.account.format, by_sample(dataset), files.spread(dataset.pooled)) == (name, TWO_SAMPLES, [5, 4, 2])


@pytest.mark.parametrize("content", [files.biom_json(), files.biom_hdf5()], ids=["json", "hdf5"])
def test_biom_carries_taxonomy(content):
    dataset = load(content)
    assert dataset.lineages.paths == ["k__B;p__F", "k__B;p__F", "k__B;p__P"]
    assert (dataset.account.items_name, dataset.account.categories_name) == ("reads", "OTUs")


def test_biom_refusals():
    assert "feature 'o1' of sample 'south'" in refusal(files.biom_hdf5([5, 1, 1, -3, 1])).detail
    assert refusal(files.biom_hdf5([0.5, 0.25, 0.25, 0.75, 0.25])).needs == "total"
    assert "damaged" in refusal(files.biom_hdf5()[:2000]).detail
    assert "FeatureData[Taxonomy]" in refusal(files.qza("FeatureData[Taxonomy]", "taxonomy.tsv", "x")).detail


def test_biom_reads_no_other_file(tmp_path):
    (other := tmp_path / "other").write_bytes(np.ones(5).tobytes())
    content = files.biom_hdf5(shape=(5,), dtype=float, external=[(str(other), 0, 40)])
    assert "not a BIOM table" in refusal(content).detail


@pytest.mark.parametrize("write", [files.xlsx, files.xls, files.ods])
def test_workbooks(write):
    table = [[], [None, "Woods, 2024"], [], *([None, *row] for row in ROWS)]
    content = write({"about": [["Counted in May"]], "plots": table, "birds": [["jay", 2], ["tit", 1]]})
    dataset = load(content)
    assert by_sample(dataset) == TWO_SAMPLES
    assert "Sheet 'plots'" in dataset.account.description
    assert counts(content, **offered(dataset, "'birds'")) == [2, 1]
    assert "'about', 'plots', 'birds'" in refusal(content, sheet="trees").detail
    assert "row 8, column C" in refusal(write({"plots": [*table, [None, "fir", -2, 1]]})).detail


PLOTS = [["plot", "stones", "logs"], *([f"p{i}", i % 7, i % 4] for i in range(30))]


@pytest.mark.parametrize(
    "sheets",
    [
        {"2023": [ROWS[0], *([name, a + 1, b] for name, a, b in ROWS[1:])], "2024": ROWS},
        {"Sheet1": PLOTS, "2024": ROWS},
        {"Raw data": PLOTS, "2024": ROWS},
        {"species traits": PLOTS, "2024": ROWS},
    ],
)
def test_sheets_that_could_each_hold_the_counts_are_asked_about(sheets):
    content = files.xlsx(sheets)
    question = refusal(content)
    assert question.is_question
    assert {offer.options["sheet"] for offer in question.readings} == set(sheets)
    assert by_sample(load(content, **offered(question, "'2024'"))) == TWO_SAMPLES
    assert offered(refusal(content, where=["species!=elm"]), "'2024'")["where"] == ["species!=elm"]


def test_the_names_of_sheets_or_metadata_sheet_spare_the_question():
    assert by_sample(load(files.xlsx({"env": PLOTS, "counts": ROWS}))) == TWO_SAMPLES
    sites = [["site", "stones", "logs"], ["north", 1, 2], ["south", 3, 4]]
    assert by_sample(load(files.xlsx({"a": sites, "b": ROWS}), metadata_sheet="a")) == TWO_SAMPLES


def test_a_sheet_of_rates_is_refused_and_not_passed_over():
    rates = [["site", "oak", "ash", "elm"], [1, 0, 0.25, 0], [2, 1.234, 0, 0]]
    assert "whole numbers" in refusal(files.xlsx({"beetles": rates, "key": [["a", "x"], ["a", "y"]]})).detail


@pytest.mark.parametrize("text", [files.RABUND, files.SABUND])
def test_mothur_reads_one_cutoff(text):
    dataset = load(text)
    assert (by_sample(dataset), dataset.pooled) == ({"unique": [3, 2, 1, 1]}, None)
    assert counts(text, **offered(dataset, "0.03")) == [6, 1]
    assert "'unique', '0.03'" in refusal(text, cutoff="0.5").detail


def test_mothur_shared():
    assert by_sample(load(files.SHARED, cutoff="0.03")) == {"north": [6, 1], "south": [3, 1]}
    assert "line 3" in refusal(files.SHARED.replace("0\t3\t1\t", "0\t3")).detail


@pytest.mark.parametrize("text", [files.KRAKEN, files.KRAKEN.replace("  ", ""), files.KRAKEN.replace("\t", " ")])
def test_kraken_never_counts_a_clade_with_its_children(text):
    dataset = load(text)
    assert by_sample(dataset) == {"sample": [9, 4, 1]}
    assert dataset.account.left_out == ["6 reads not assigned to any species", "5 items under 'unclassified'"]
    assert [path.split(dataset.lineages.separator)[1] for path in dataset.lineages.paths] == [
        "Escherichia",
        "Escherichia",
        "",
    ]
    assert counts(text, rank="Genus") == [13]
    assert counts(text, rank="all") == [5, 4, 4, 3, 2, 1, 1]
    assert counts(text, keep_unclassified=True) == [9, 5, 4, 1]


def test_profiles():
    assert counts(files.BRACKEN) == [30, 11]
    assert counts(files.BRACKEN, **offered(load(files.BRACKEN), "kraken_assigned")) == [21, 10]
    assert refusal(files.METAPHLAN).needs == "total"
    assert counts(files.METAPHLAN, total=8) == [5, 3]
    assert counts("d__B\t9\nd__B|g__E\t7\nd__B|g__E|s__a\t5\nd__B|g__E|s__b\t1") == [5, 1]


@pytest.mark.parametrize(
    ("text", "key", "expected"),
    [
        (files.AIRR, None, [6, 1]),
        (files.AIRR, "genes_and_junction", [3, 3, 1]),
        (files.AIRR, "amino_acids", [7]),
        (files.AIRR, "row", [3, 2, 1, 1]),
        (files.AIRR.replace("duplicate_count", "np1_length"), None, [3, 1]),
        (files.IMMUNARCH, None, [5, 2, 1]),
        (files.IMMUNARCH, "junction", [5, 3]),
    ],
)
def test_clonotypes(text, key, expected):
    assert counts(text, clonotype=key) == expected


def test_estimates():
    expected = {"sample 1": [5, 1, 1], "sample 2": [3, 1]}
    assert by_sample(load(files.TRIPLETS)) == by_sample(load("Woods\n3 2\n5 0\n1 3\n1 1")) == expected
    batch = f"*MultipleSampleSets*\t2\n{files.ESTIMATES}{files.TRIPLETS.replace('Woods', 'Fields')}"
    assert by_sample(load(batch)) == TWO_SAMPLES
    assert by_sample(load(batch, sheet="Fields")) == expected
    assert "line 2" in refusal(files.ESTIMATES.replace("3\t2\n", "4\t2\n")).detail


@pytest.mark.parametrize(
    "text",
    [
        '{"a": 2, "b": "1", "a": 1}',
        '["a", "b", "a", "a"]',
        '{"x": {"a": 3}, "y": {"z": {"a": 1}}}',
        '{"name": "r", "children": [{"name": "a", "size": 3}, {"name": "b", "children": [{"name": "c", "value": 1}]}]}',
        '{"frequencies": [[3, 1], [1, 1]]}',
    ],
)
def test_json_shapes(text):
    assert counts(text) == [3, 1]


def test_broken_json_names_the_place():
    assert "line 2, column 6" in refusal('{"a": 1,\n "b" 2}').detail


def test_a_request_is_never_given_another_layout():
    pairs = [1, 9, 2, 5, 3, 4, 4, 2, 6, 1, 9, 1]
    assert counts(json.dumps({"counts": pairs, "seed": 3}), kind="request") == sorted(pairs, reverse=True)
    ones = {name: [1, 1, 0] for name in "abc"}
    assert len(load(json.dumps({"samples": ones}), kind="request").samples) == 3
    assert refusal('{"counts": [4, 2, 1]}', kind="request", incidence=True).needs == "units"


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ("[1]", "exactly one"),
        ('{"counts": [1], "samples": {}}', "exactly one"),
        ('{"counts": []}', "no counts"),
        ('{"counts": "1,2"}', "must be a list"),
        ('{"counts": [1, true]}', "value 2"),
        ('{"counts": [1, "2"]}', "value 2"),
        ('{"counts": [1, NaN]}', "not a number"),
        ('{"counts": [[1, 2]]}', "value 1"),
        ('{"counts": {"a": 1.5}}', "'a'"),
        ('{"counts": [1' + "0" * 400 + "]}", "above"),
        ('{"frequencies": [[1, 2], [3]]}', "Entry 2"),
        ('{"frequencies": [[1e15, 1e15]]}', "more than 1e+15"),
        ('{"samples": {"a": [1], "b": [-1]}}', "sample 'b'"),
    ],
)
def test_bad_requests(body, words):
    assert words in refusal(body, kind="request").detail


def from_python(values, **options):
    return by_sample(read_values(values, ReadOptions(**options), Limits()))


def test_python_values():
    for values in ([3, 1, 0], (3, 1), np.array([3.0, 1.0]), {7: np.int8(3), "b": 1}, iter([3, 1])):
        assert from_python(values) == {"sample": [3, 1]}
    assert from_python(BY_LABEL) == from_python({"north": np.array([5, 1, 1]), "south": (0, 3, 1)}) == TWO_SAMPLES
    assert from_python([[5, 0], [1, 3]]) == {"column 1": [5, 1], "column 2": [3]}
    assert from_python(np.array([[5, 0], [1, 3]]), orientation="samples_in_rows") == {"row 1": [5], "row 2": [3, 1]}
    assert from_python([[1, 2], [3, 1]], layout="frequencies") == {"sample": [3, 1, 1]}
    for values in (None, 5, [], [[1], [1, 2]], np.ones((2, 2, 2)), [1, "a"], np.zeros((2, 0))):
        with pytest.raises(InputError, match=r"no counts|must be a list|differ in length|dimensions|not a number"):
            from_python(values)


def test_pandas_values():
    pd = pytest.importorskip("pandas")
    frame = pd.DataFrame(RECORDS)
    assert from_python(frame.set_index("species")) == from_python(frame) == TWO_SAMPLES
    assert from_python(pd.Series([2, 1, 1], index=["a", "b", "a"])) == {"sample": [3, 1]}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_unicode_is_never_taken_for_another_encoding(encoding):
    assert list(by_sample(load("species,Plot α,€ ✓\noak,5,1\nash,1,2\nelm,1,0".encode(encoding)))) == ["Plot α", "€ ✓"]


def test_another_sheet_is_read_without_the_options_of_the_last():
    content = files.xlsx({"plots": ROWS, "birds": [["jay", 2], ["tit", 1]]})
    given = {"sheet": "plots", "orientation": "samples_in_rows", "units": 9}
    assert counts(content, **given | offered(load(content, **given), "'birds'")) == [2, 1]
