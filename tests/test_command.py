import io
import json
import re
import subprocess
import sys
import threading
import zipfile

import pandas as pd
import pytest

import unseen
from harness.visit import EXAMPLES, TWO_PLOTS
from tests.library.inputs import plots, write_histograms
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
        "(pooled)",
        "north",
        "south",
    ]


def test_files_are_written(capsys, tmp_path):
    run(
        capsys,
        "analyze",
        AEROBIC,
        "--html",
        tmp_path / "a.html",
        "--csv",
        tmp_path / "a.zip",
        "--xlsx",
        tmp_path / "a.xlsx",
        "--bibtex",
        tmp_path / "a.bib",
    )
    assert pd.read_excel(tmp_path / "a.xlsx", "samples", engine="openpyxl")["k"][0] == 473
    assert "@article" in (tmp_path / "a.bib").read_text()
    assert "473 categories" in (tmp_path / "a.html").read_text()
    assert b"959," in zipfile.ZipFile(tmp_path / "a.zip").read("forecast.csv")


def test_the_input_is_never_overwritten(capsys, tmp_path):
    (file := tmp_path / "a.csv").write_text("3\n1\n")
    assert run(capsys, "analyze", file, "--csv", file)[0] == 2
    assert run(capsys, "analyze", AEROBIC, "--metadata", file, "--xlsx", file)[0] == 2
    assert file.read_text() == "3\n1\n"


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["analyze", "missing.csv"], "missing.csv: No such file"),
        (["analyze", AEROBIC, "--level", "195"], "level"),
        (["analyze", AEROBIC, "--realizations", "999999"], "max_realizations"),
        (["analyze", AEROBIC, "--compare-to", "nobody"], "compare_to: It needs several samples"),
        (["tree", "959", "473", "--realizations", "999999"], "max_realizations"),
        (["analyze", AEROBIC, "--cost-per-item", "1e300"], "cost_per_item"),
        (["analyze", AEROBIC, "--csv", "-", "--json"], "not both"),
        (["analyze", AEROBIC, "--xlsx", "-"], "--xlsx needs a file's name"),
        (["analyze", AEROBIC, "--csv", "no/such.zip"], "no such folder"),
        (["analyze", AEROBIC, "--csv", "same", "--html", "same"], "same name"),
        (["analyze", AEROBIC, "--table", "chairs"], "Choose from: samples"),
        (["analyze", AEROBIC, "--multiqc", "run.json"], "_mqc.json"),
        (["analyze", AEROBIC, "-"], "Standard input"),
        (["analyze", AEROBIC, "--taxonomy", "missing.tsv"], "missing.tsv: No such file"),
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


def test_one_row_a_library_as_text_and_as_csv(capsys, tmp_path):
    paths = write_histograms(tmp_path, 48)
    assert main(["analyze", *map(str, paths), "--further", "1m", "--multiqc", str(tmp_path / "run_mqc.json")]) == 0
    out = capsys.readouterr().out
    assert re.findall(r"^  (lib\d\d) ", out, re.M) == [path.stem for path in paths]
    assert len(out.splitlines()) < 48 + 30
    assert len(json.loads((tmp_path / "run_mqc.json").read_text())["data"]) == 48
    assert main(["analyze", *map(str, paths), "--further", "1m", "--csv", "-"]) == 0
    printed = capsys.readouterr()
    assert printed.err == ""
    assert printed.out.startswith('"sample","reads",')
    assert "\r" not in printed.out
    expected = unseen.analyze(paths, further=10**6).table("libraries")
    pd.testing.assert_frame_equal(pd.read_csv(io.StringIO(printed.out)), expected)


def test_a_large_study_is_printed_briefly_and_written_whole(capsys, tmp_path):
    counts, metadata = plots(60)
    pd.DataFrame(counts).to_csv(tmp_path / "a.csv", index_label="species")
    pd.DataFrame(metadata).T.to_csv(tmp_path / "b.csv", index_label="plot")
    inputs = [tmp_path / "a.csv", "--metadata", tmp_path / "b.csv", "--parts", "forecast", "--further", "700"]
    assert main(["analyze", *map(str, inputs), "--csv", str(tmp_path / "out.csv")]) == 0
    out = capsys.readouterr().out
    assert len(out.splitlines()) < 60
    assert "The first 10 of 60 rows" in out
    assert "(pooled):\n700 more" in out
    assert list(pd.read_csv(tmp_path / "out.csv")["soil"]) == ["clay", "sand"] * 30
    assert run(capsys, "analyze", *inputs, "--table", "plan")[1].count("700 more") == 61


def test_a_terminal_is_shown_progress_and_then_a_clean_line(capsys, monkeypatch):
    shown = threading.Event()

    class Terminal(io.StringIO):
        def isatty(self):
            return True

        def flush(self):
            if "Step 1 of 2 done" in self.getvalue():
                shown.set()

    def slowly(*arguments, progress, **options):
        return analyze(*arguments, progress=lambda *step: (progress(*step), shown.wait(30)), **options)

    analyze = unseen.analyze
    monkeypatch.setattr(unseen, "analyze", slowly)
    monkeypatch.setattr("unseen.cli.QUIET_SECONDS", 0)
    monkeypatch.setattr(sys, "stderr", terminal := Terminal())
    assert main(["analyze", AEROBIC, "--parts", "forecast", "diversity"]) == 0
    assert shown.is_set()
    assert terminal.getvalue().endswith("\r\x1b[K")
