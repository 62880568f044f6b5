import json
import re
import subprocess
import sys
import zipfile

import numpy as np
import pytest

import unseen
from tests.pages.visit import EXAMPLES, TWO_PLOTS
from unseen.cli import main

AEROBIC = str(EXAMPLES / "naegleria_aerobic.tsv")


def run(capsys, *arguments):
    status = main([str(argument) for argument in arguments])
    printed = capsys.readouterr()
    return status, " ".join((printed.out + printed.err).split())


def test_help_loads_no_numerical_library():
    command = [sys.executable, "-X", "importtime", "-m", "unseen", "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    loaded = {line.split("|")[-1].strip() for line in done.stderr.splitlines()}
    assert "unseen.cli" in loaded
    assert not loaded & {"scipy", "numpy", "polars", "fastapi"}


def test_the_command_and_the_function_agree(capsys):
    status, out = run(capsys, "analyze", AEROBIC, "--json", "--additional", "500", "2k", "--seed", "3")
    assert status == 0
    assert json.loads(out) == unseen.analyze(AEROBIC, additional=[500, 2000], seed=3).model_dump(mode="json")


def test_the_summary_is_in_the_users_words(capsys):
    _, out = run(
        capsys, "analyze", AEROBIC, "--items-name", "reads", "--categories-name", "genes", "--population", 5000
    )
    assert out.startswith("The sample holds 959 reads in 473 genes")
    assert "5,000" in out


def test_each_sample_has_its_plan(capsys, tmp_path):
    (file := tmp_path / "a.csv").write_text(TWO_PLOTS)
    assert re.findall(r"(\S+): 700 more individuals", run(capsys, "analyze", file, "--further", 700)[1]) == [
        "north",
        "south",
        "(pooled)",
    ]


def test_files_are_written(capsys, tmp_path):
    run(capsys, "analyze", AEROBIC, "--html", tmp_path / "a.html", "--csv", tmp_path / "a.zip")
    assert "473 categories" in (tmp_path / "a.html").read_text()
    assert b"959," in zipfile.ZipFile(tmp_path / "a.zip").read("forecast.csv")


def test_the_input_is_never_overwritten(capsys, tmp_path):
    (file := tmp_path / "a.csv").write_text("3\n1\n")
    assert run(capsys, "analyze", file, "--csv", file)[0] == 2
    assert file.read_text() == "3\n1\n"


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["analyze", "missing.csv"], "missing.csv: No such file"),
        (["analyze", AEROBIC, "--level", "195"], "level"),
        (["analyze", AEROBIC, "--realizations", "999999"], "max_realizations"),
        (["analyze", AEROBIC, "--compare-to", "nobody"], "No sample is called 'nobody'"),
        (["tree", "959", "473", "--realizations", "999999"], "max_realizations"),
        (["analyze", AEROBIC, "--cost-per-item", "1e300"], "cost_per_item"),
        (["tree", "ten", "3"], "'ten' is not a count"),
        (["serve", "--port", "high"], "port"),
    ],
)
def test_refusals_name_their_cause(capsys, arguments, cause):
    status, out = run(capsys, *arguments)
    assert status == 2
    assert cause in out


def test_a_label_cannot_command_the_terminal(capsys, tmp_path):
    (file := tmp_path / "a.json").write_text(json.dumps({"samples": {"a\x1b[2Jb": [3, 1, 1], "c": [4, 2, 1]}}))
    _, out = run(capsys, "analyze", file)
    assert "[2Jb" in out
    assert "\x1b" not in out


def test_the_tree_from_totals(capsys):
    assert json.loads(run(capsys, "tree", 959, 473, "--json")[1])["q"] == unseen.predict_tree(959, 473).q == 6234
    assert "5,760 are empty" in run(capsys, "tree", 959, 473)[1]


def test_a_list_an_array_and_a_mapping_give_one_result():
    counts = [9, 4, 2, 1, 1, 0]
    forms = counts, np.array(counts), dict(zip("abcdef", counts, strict=True))
    first, *others = (unseen.analyze(form).samples[0].model_dump(exclude={"name"}) for form in forms)
    assert first["k"] == 5
    assert others == [first, first]
