import inspect
import json
import os
import pickle
import re
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest

import unseen
from harness.visit import EXAMPLES
from tests.library.inputs import plots
from unseen.analysis.options import Options, Questions
from unseen.readers.inputs import Source
from unseen.readers.options import ReadOptions

ROOT = Path(__file__).parent.parent.parent
AEROBIC = EXAMPLES / "naegleria_aerobic.tsv"
QUICK = {"parts": ["forecast"]}


@pytest.fixture(scope="module")
def one():
    return unseen.analyze(AEROBIC, realizations=5)


@pytest.mark.parametrize(
    ("function", "model", "others"),
    [
        (unseen.read, ReadOptions, {"counts", "metadata", "taxonomy"}),
        (unseen.analyze, Options, {"counts", "metadata", "taxonomy", "progress"}),
        (unseen.Analysis.plan, Questions, {"self", "sample"}),
    ],
)
def test_every_option_is_a_documented_keyword_with_its_default(function, model, others):
    keywords = inspect.signature(function).parameters
    assert keywords.keys() == model.model_fields.keys() | others
    for name, field in model.model_fields.items():
        assert keywords[name].default == (None if isinstance(field.default, list) else field.default), name
    documented = re.findall(r"^ +(\w+): ", unseen.read.__doc__ + unseen.analyze.__doc__, re.M)
    assert keywords.keys() - {"self", "sample"} <= set(documented)


def test_a_list_an_array_a_mapping_and_series_give_one_result():
    counts = [9, 4, 2, 1, 1, 0]
    labelled = dict(zip("abcdef", counts, strict=True))
    forms = counts, np.array(counts), labelled, pd.Series(labelled), pl.Series(counts)
    first, *others = (unseen.analyze(form, **QUICK).samples[0].model_dump(exclude={"name"}) for form in forms)
    assert first["k"] == 5
    assert others == [first] * 4


def test_options_may_be_numpys_or_typed():
    forms = np.array([5000]), [np.int64(5000)], 5000, "5k", range(5000, 5001)
    assert [unseen.analyze([3, 1, 1], additional=form, **QUICK).options.additional for form in forms] == [[5000]] * 5


def test_what_was_read_is_analysed_as_the_file_is():
    dataset = unseen.read(AEROBIC, keep_totals=True)
    assert dataset.table.counts.shape[0] == 1
    assert len(repr(dataset)) < 400
    direct = unseen.analyze(AEROBIC, keep_totals=True, **QUICK)
    assert unseen.analyze(dataset, **QUICK) == unseen.analyze(dataset, **QUICK) == direct
    for late in ({"header": True}, {"metadata": {}}):
        with pytest.raises(ValueError, match=f"`{next(iter(late))}` to unseen.read"):
            unseen.analyze(dataset, **late)


def test_files_of_one_name_stay_apart(tmp_path):
    for folder in "ab":
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "x.hist").write_text("1\t40\n2\t9\n3\t2\n")
    paths = sorted(tmp_path.glob("*/x.hist"))
    assert unseen.read(list(map(str, paths))).table.samples == ["a/x", "b/x"]
    with pytest.raises(ValueError, match="twice"):
        unseen.read([paths[0], paths[0]])
    with pytest.raises(FileNotFoundError):
        unseen.read([str(paths[0]), str(tmp_path / "c.hist")])


def test_a_bug_raises(monkeypatch):
    monkeypatch.setattr("unseen.analysis.forecast.run.run_batch", lambda *_: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        unseen.analyze([3, 1, 1], **QUICK)


def test_progress_counts_up():
    calls = []
    unseen.analyze([3, 1, 1], parts=["forecast", "diversity"], progress=lambda *step: calls.append(step))
    assert calls == [(1, 2), (2, 2)]


def test_a_result_is_shown_briefly_and_labels_stay_text(one, study, run_of_libraries):
    for result in (one, study, run_of_libraries):
        assert len(repr(result)) < 800
        assert len(repr(result.samples[0])) < 800
        assert "<table>" in result._repr_html_()
        assert len(result._repr_html_()) < 12_000
    assert "473 categories" in repr(one)
    shown = unseen.analyze(plots(3)[0], **QUICK)._repr_html_()
    assert "<img" not in shown
    assert "<td>&lt;img" in shown


def test_a_result_survives_pickle_and_json(one, tmp_path):
    one.to_json(tmp_path / "a.json")
    for again in (
        pickle.loads(pickle.dumps(one)),
        unseen.Analysis.model_validate_json((tmp_path / "a.json").read_text()),
    ):
        assert again.model_dump() == one.model_dump()
        assert again.table("forecast").equals(one.table("forecast"))


def test_every_figure_is_plotlys(one, study):
    bare = unseen.analyze([5, 1, 1], parts=["diversity"])
    for result, sample in ((one, None), (study, None), (study, "007"), (bare, None)):
        names = result.figures(sample)
        assert {"forecast", "samples"} <= set(names)
        assert all(result.figure(name, sample=sample).data for name in names)


def test_the_planner_repeats_the_forecast(one, study):
    assert one.plan(further=959).further.new_categories == one.samples[0].headline.doubling
    more = study.plan(further=24, effort="samples").further.new_categories
    assert more == study.pooled.more_samples.doubling
    assert study.plan(further=500, at_least=[2], sample="007") == study.samples[1].forecast.plan


def test_refusals_say_what_there_is(one, run_of_libraries):
    for call, words in (
        (lambda: one.table("groups"), "It has: samples, forecast"),
        (lambda: one.table(library="arrow"), "library"),
        (lambda: one.figure("pie"), "It has: samples, forecast"),
        (lambda: one.plan(further=-1), "further"),
        (lambda: one.plan(sample="x"), "No sample is called 'x'"),
        (lambda: run_of_libraries.plan(further=5), "such as 'lib00'"),
        (lambda: unseen.analyze([3, 1], level=7), "level"),
    ):
        with pytest.raises(unseen.InputError, match=words):
            call()


def test_import_is_light_and_a_forked_pool_works_after_a_call():
    script = f"""
import multiprocessing, sys, unseen
assert not {{"numpy", "pydantic"}} & set(sys.modules)
path = {str(EXAMPLES / "mammal_species_per_genus.csv")!r}
first = unseen.analyze(path)
with multiprocessing.get_context("fork").Pool(1) as pool:
    assert pool.apply_async(unseen.analyze, [path]).get(30).answers == first.answers
    pool.apply_async(unseen.analyze, [[-1]], error_callback=print).wait(30)
assert first.hierarchy
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, timeout=150)
    assert done.returncode == 0, done.stderr
    assert "negative" in done.stdout


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """An environment in which the package is the wheel's copy."""
    folder = tmp_path_factory.mktemp("wheel")
    subprocess.run([sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", folder], cwd=ROOT, check=True)
    with zipfile.ZipFile(next(folder.glob("*.whl"))) as wheel:
        wheel.extractall(folder / "site")
    return folder / "site", os.environ | {"PYTHONPATH": str(folder / "site")}


def test_the_example_notebook_runs_from_a_wheel(installed, tmp_path):
    site, environment = installed
    book, copy = json.loads((site / "unseen" / "docs" / "example.ipynb").read_text()), tmp_path / "example.ipynb"
    check = {"id": "where", "source": f"assert unseen.__file__.startswith({str(site)!r})"}
    book["cells"].append(book["cells"][-1] | check)
    copy.write_text(json.dumps(book))
    command = [sys.executable, "-c", "from nbclient.cli import main; main()", "--inplace", copy.name]
    subprocess.run(command, cwd=tmp_path, env=environment, check=True, timeout=300)
    outputs = [out for cell in json.loads(copy.read_text())["cells"] for out in cell.get("outputs", [])]
    assert {"text/html", "application/vnd.plotly.v1+json"} <= {kind for out in outputs for kind in out.get("data", {})}
    assert (tmp_path / "plots.xlsx").exists()


def test_mypy_knows_the_public_names(installed, tmp_path):
    # Each `type: ignore` in the script must be needed, so its mistakes are caught too.
    (tmp_path / "script.py").write_text((Path(__file__).parent / "typed_script.py").read_text())
    command = [sys.executable, "-m", "mypy", "--strict", "--cache-dir", ROOT / ".mypy_cache" / "wheel", "script.py"]
    done = subprocess.run(command, cwd=tmp_path, env=installed[1], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout


def test_a_questions_traceback_lists_the_keywords_that_answer_it():
    with pytest.raises(unseen.InputError) as asked:
        unseen.read(Source(b"oak,30\nash,12\nelm,5\nyew,3\nrest,50"))
    assert [note.rpartition(": ")[2] for note in asked.value.__notes__[:2]] == ["keep_totals=False", "keep_totals=True"]
