import io
import json
import re
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pytest
from pydantic import BaseModel

import unseen
from harness.visit import EXAMPLES
from tests.library.inputs import AWKWARD_NAMES, plots
from unseen.analysis.options import Questions
from unseen.report import files, text, tidy
from unseen.results import Interval


def dated_log(folder):
    rng = np.random.default_rng(3)
    days = np.datetime64("2024-01-01") + np.sort(rng.integers(0, 200, 3000))
    lines = (f"{day},e{rng.zipf(1.4) + at // 100}\n" for at, day in enumerate(days))
    (folder / "log.csv").write_text("date,error\n" + "".join(lines))
    return folder / "log.csv"


@pytest.fixture(scope="module")
def results(study, run_of_libraries, tmp_path_factory):
    counts, metadata = plots(8)
    extras = ["variants", "robustness", "species_sampling"]
    return {
        "study": study,
        "libraries": run_of_libraries,
        "one": unseen.analyze(EXAMPLES / "naegleria_aerobic.tsv", extras=extras, realizations=5, target_coverage=0.5),
        "log": unseen.analyze(dated_log(tmp_path_factory.mktemp("log")), parts=["forecast"], additional_days=[30]),
        "units": unseen.analyze(counts, metadata=metadata, incidence=True, group_by="soil", further=3),
        "filtered": unseen.analyze([2] * 300 + [3] * 150 + [4] * 80 + [9] * 30 + [40] * 5, realizations=5),
        "bare": unseen.analyze([5, 1, 1], parts=["shape"], realizations=5),
    }


@pytest.fixture(params=["study", "libraries", "one", "log", "units", "filtered", "bare"])
def result(request, results):
    return results[request.param]


def intervals(value, path=""):
    if isinstance(value, Interval):
        yield path, value
    elif isinstance(value, BaseModel | dict):
        for name, each in dict(value).items():
            yield from intervals(each, f"{path}.{name}")
    elif isinstance(value, list):
        for each in value:
            yield from intervals(each, path)


def test_every_interval_of_a_result_is_in_a_table(result):
    written = set()
    for name in result.tables:
        for row in tidy.rows_of(result, name):
            written.update(zip(row, row[1:], row[2:], strict=False))
    assert {path for path, each in intervals(result) if (each.estimate, each.lower, each.upper) not in written} == set()


def test_every_table_is_reached_and_described_in_the_manual(results):
    assert {name for result in results.values() for name in result.tables} == set(tidy.TABLES)
    manual = (EXAMPLES.parent.parent / "docs" / "command-and-python.md").read_text()
    assert [name for name in tidy.TABLES if not re.search(rf"^\| [^|]*`{name}`", manual, re.M)] == []


def test_the_zip_and_both_kinds_of_frame_hold_the_same(result):
    archive = zipfile.ZipFile(io.BytesIO(files.csv_archive(result)))
    assert archive.namelist() == [f"{name}.csv" for name in result.tables]
    assert {"samples", "forecast"} <= set(result.tables)
    for name in result.tables:
        content, frame = archive.read(f"{name}.csv"), result.table(name, library="polars")
        assert content == b"".join(files.blocks(result, f"tables/{name}.csv"))
        assert frame.columns[0] == "sample"
        assert result.table(name).shape == frame.shape
        saved = pl.read_csv(content, new_columns=frame.columns, schema_overrides=frame.dtypes)
        assert saved.select(pl.selectors.numeric()).equals(frame.select(pl.selectors.numeric()))
        assert saved["sample"].str.strip_prefix("'").equals(frame["sample"])


def test_metadata_are_joined_with_their_types(study):
    table = study.table("samples")
    assert isinstance(table, pd.DataFrame)
    assert list(table["sample"]) == [sample.name for sample in study.samples]
    assert list(table.loc[1, ["sample", "soil", "height", "tag", "metadata_n"]]) == ["007", "sand", -1.5, "001", "=A1"]
    assert list(table["n"]) == [sample.n for sample in study.samples]
    means = table.groupby("soil")["q0_at_depth"].mean()
    assert list(means) == pytest.approx([group.q0.estimate for group in study.groups.levels])


def test_the_matrix_is_the_results(study):
    matrix = study.table("dissimilarity").set_index("sample")
    assert list(matrix.index) == study.turnover.samples
    assert matrix.to_numpy() == pytest.approx(study.turnover.matrix.square(), abs=1e-7)


def test_text_stays_text_in_the_workbook(study, monkeypatch):
    monkeypatch.setattr(files, "MOST_WORKBOOK_CELLS", 5000)
    book = openpyxl.load_workbook(io.BytesIO(files.workbook(study)))
    assert [(cell.value, cell.data_type) for cell in book["samples"]["A"][1:6]] == [(n, "s") for n in AWKWARD_NAMES]
    assert {cell.data_type for sheet in book for row in sheet for cell in row} == {"s", "n"}
    assert [row[5] for row in book["forecast"].values][1:] == pytest.approx(
        list(study.table("forecast").new_categories)
    )
    contents = dict(book["contents"].values)
    assert "curves" not in book
    assert "take curves.csv" in contents["curves"]


def test_what_is_withheld_is_in_no_table(results):
    result = results["filtered"]
    assert result.samples[0].withheld
    for name in result.tables:
        table = result.table(name)
        assert table.filter(regex="coverage|chao").isna().all(axis=None), name
        for column in {"measure", "quantity", "series"} & set(table):
            assert not table[column].str.contains("coverage|chao[12]|unseen|turing|discovery_prob").any(), name


def test_questions_asked_later_are_as_if_asked_at_once():
    counts, _ = plots(2)
    plain, asked = (unseen.analyze(counts, parts=["forecast"], **more) for more in ({}, {"further": 4321}))
    later = files.asking(plain, Questions(further=4321))
    assert later.model_dump() == asked.model_dump()
    assert "plan" not in plain.tables
    assert list(later.table("plan").query("question == 'further'")["sample"]) == ["=1+1", "007", "(pooled)"]
    sheet = openpyxl.load_workbook(io.BytesIO(files.workbook(later)))["plan"]
    for made in (files.offline_result(later), text.result_text(later), str(list(sheet.values))):
        assert made.count("4,321 more items") >= 3
    with pytest.raises(unseen.InputError, match="dates"):
        files.asking(plain, Questions(further=3, effort="days"))


def test_the_methods_works_are_in_bibtex(study):
    assert files.bibtex(study).decode().count("@article{") >= 3


def test_multiqc_gets_the_tables_numbers(run_of_libraries):
    content, table = json.loads(files.multiqc(run_of_libraries)), run_of_libraries.table("libraries")
    assert list(content["data"]) == list(table["sample"])
    assert [row["duplication_then"] for row in content["data"].values()] == list(100 * table.duplication_then)
    assert all(row.keys() == content["headers"].keys() for row in content["data"].values())
