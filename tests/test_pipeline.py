import pickle

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import unseen
from tests.report.pages import every_page
from unseen.analysis.options import Options
from unseen.analysis.pipeline import Failure, assemble, prepare
from unseen.analysis.results import Result
from unseen.limits import Limits
from unseen.readers.inputs import Inputs
from unseen.report.examples import EXAMPLES, load
from unseen.report.html import Site
from unseen.report.notes import worded
from unseen.report.page import View
from unseen.report.result_page import page_html
from unseen.report.table import to_csv
from unseen.report.views import outline

SAMPLES = {"a": [40, 9, 4, 2, 2, 1, 1, 1], "b": [20, 12, 3, 2, 1, 0, 0, 1]}


def failed_parts(result):
    holders = [result, *result.all_samples]
    return [note.part for holder in holders for note in holder.notes if note.code == "part_failed"]


def assert_whole(result):
    """No part failed, the JSON reads back, and every page can be set."""
    assert failed_parts(result) == []
    stored = result.model_dump_json().encode()
    assert Result.model_validate_json(stored).model_dump() == result.model_dump()
    for page in every_page(result):
        assert page.answers
        assert page_html(page, outline(result), len(result.samples), View(), Site(owner=True))[1] == 200
        assert all(to_csv(exhibit.rows()) for exhibit in page.exhibits())


def test_tasks_may_run_anywhere_in_any_order():
    work = prepare(Inputs(SAMPLES), Options(), Limits())
    backwards = [pickle.loads(pickle.dumps(task))() for task in reversed(work.tasks)]
    assert worded(assemble(work.draft, backwards[::-1])).model_dump() == unseen.analyze(SAMPLES).model_dump()


def test_a_lost_task_fails_alone():
    work = prepare(Inputs(SAMPLES["a"]), Options(), Limits())
    result = assemble(work.draft, [Failure("it overran") if task.part == "shape" else task() for task in work.tasks])
    assert failed_parts(result) == ["shape"]
    assert result.samples[0].shape is None
    assert result.samples[0].forecast == unseen.analyze(SAMPLES["a"]).samples[0].forecast


def test_a_fault_fails_alone_and_its_message_is_not_logged(monkeypatch, caplog):
    def run(samples, _):
        raise KeyError(samples[0].name)

    monkeypatch.setattr("unseen.analysis.pitman_yor.run_batch", run, raising=False)
    with pytest.raises(KeyError):
        unseen.analyze(SAMPLES)
    work = prepare(Inputs({"confidential": SAMPLES["a"], "b": SAMPLES["b"]}), Options(), Limits())
    result = assemble(work.draft, [task() for task in work.tasks])
    assert failed_parts(result) == ["pitman_yor"] * 3
    assert all(sample.diversity for sample in result.all_samples)
    assert "KeyError" in caplog.text
    assert "confidential" not in caplog.text


def test_past_twenty_samples_shape_is_for_the_pool_and_those_asked_for():
    result = unseen.analyze({f"s{i}": [i, 9, 3, 2, 1, 1] for i in range(1, 22)}, shape_for=["s4"], min_count=1)
    assert [sample.name for sample in result.all_samples if sample.shape.models] == ["s4", "(pooled)"]
    alone = unseen.analyze([5, 9, 3, 2, 1, 1]).samples[0]
    assert result.samples[4].forecast.predictions == alone.forecast.predictions


@settings(max_examples=40, deadline=None, derandomize=True, database=None)
@given(st.lists(st.lists(st.integers(0, 4) | st.integers(0, 10**12), min_size=1, max_size=12), min_size=1, max_size=3))
def test_any_counts_give_a_whole_result(samples):
    assert_whole(unseen.analyze({f"s{i}": counts for i, counts in enumerate(samples)}, realizations=10))


@pytest.mark.parametrize("part", ["shape", "pitman_yor", "forecast", "diversity", "turnover"])
def test_any_part_can_stand_alone(part):
    result = unseen.analyze(SAMPLES, parts=[part])
    assert_whole(result)
    present = {name for name in ("shape", "pitman_yor", "forecast", "diversity") if getattr(result.pooled, name)}
    assert present == {part} - {"turnover"}


@pytest.mark.parametrize("filename", EXAMPLES)
def test_every_example(filename):
    source, options = load(filename)
    result = unseen.analyze(source, **options.model_dump(exclude_defaults=True))
    assert_whole(result)
    assert (result.hierarchy is not None) == filename.startswith("mammal")
