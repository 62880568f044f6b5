"""Options are understood as people type them, and are obeyed or refused by name."""

import pickle

import pytest
from pydantic import ValidationError

import unseen
from unseen.analysis.options import OptionError, Options, parse_options

COUNTS = [40, 25, 9, 4, 3, 2, 2, 1, 1, 1]
PLOTS = {"north": {"oak": 9, "ash": 2, "elm": 1}, "south": {"oak": 5, "yew": 1}, "west": {"ash": 4, "box": 1}}


@pytest.mark.parametrize(
    ("typed", "sizes"),
    [
        (500, [500]),
        ("200 million reads", [2 * 10**8]),
        ("100000 order lines", [100_000]),
        ("12,345 more order lines", [12_345]),
        ("1,250", [1250]),
        ("1,5 million", [1_500_000]),
        ("100,000", [100_000]),
        ("1 000 000", [10**6]),
        ("500,1000", [500, 1000]),
        ("500, 959", [500, 959]),
        (["1.5M; 200 million", "2e8"], [1_500_000, 2 * 10**8, 2 * 10**8]),
    ],
)
def test_sizes_as_typed(typed, sizes):
    assert Options(additional=typed).additional == sizes


@pytest.mark.parametrize(
    "typed", ["500,959", "1.000", "2.5", "lots", "-4", "5 millions", "5 milion", "3 lakhs", "2 dozen eggs", "10 times"]
)
def test_an_ambiguous_or_impossible_size_is_refused(typed):
    with pytest.raises(ValidationError):
        Options(additional=typed)


def test_coverage_in_percent():
    assert Options(target_coverage="99,5 %").target_coverage == 0.995


@pytest.mark.parametrize(
    ("name", "typed", "value"),
    [
        *(("total", typed, 1250) for typed in ("1,250", "1 250", "1'250", "1250 reads")),
        *(("cost_per_item", typed, 0.1) for typed in ("$0.10", "0,10", "0,100", "0,10 €", ".1", "EUR 0.1", "1e-1")),
        *(("cost_per_item", typed, 1000) for typed in ("1,000", "£1,000.00", "1.000,00", "$1k", "1 000")),
        *(("target_coverage", typed, 0.95) for typed in ("0,95", "0.95", ".95", "95", "95 %")),
        ("target_coverage", "0,95%", 0.0095),
        *(
            ("cost_per_item", typed, 0.5)
            for typed in ("50 cents", "50c", "50p", "50 euro cents", "0.500", "$0.50 each")
        ),
        ("cost_per_item", "1.125", 1.125),
        ("target_coverage", "about 89%", 0.89),
        ("additional_days", "1 month; 3 months; a fortnight; 1,5 weeks; 12 hours; 6w", [30, 91, 14, 10.5, 0.5, 42]),
        ("level", "90%", 0.9),
        ("realizations", "1,000", 1000),
        ("split_bias", "1,5", 1.5),
        ("additional_days", "4 weeks; 10; 1 year", [28, 10, 365]),
    ],
)
def test_numbers_as_typed(name, typed, value):
    assert getattr(parse_options({name: typed}), name) == value


@pytest.mark.parametrize(
    ("name", "given", "fault"),
    [
        ("target_coverage", "100", "It must be below 100%."),
        ("additional", [5, -1], "It must be at least 0."),
        ("cost_per_item", "cheap", "'cheap' was not understood. Give a number, such as 0.25."),
        ("total", "2.5", "'2.5' was not understood. Give a whole number, such as 2500."),
        ("items_name", "x" * 41, "It may have at most 40 characters."),
    ],
)
def test_a_fault_is_worded_to_stand_beside_its_field(name, given, fault):
    with pytest.raises(OptionError) as caught:
        parse_options({name: given})
    assert pickle.loads(pickle.dumps(caught.value)).faults == {name: fault}
    assert caught.value.detail == f"{name}: {fault}"


def test_every_option_has_a_label():
    assert [name for name, field in Options.model_fields.items() if not field.title or "_" in field.title] == []


@pytest.mark.parametrize(
    ("data", "others", "name", "value"),
    [
        (COUNTS, {}, "additional_samples", [5]),
        (COUNTS, {}, "additional_days", [7]),
        (COUNTS, {}, "budget", 100),
        (COUNTS, {}, "effort", "samples"),
        (COUNTS, {}, "compare_to", "north"),
        (PLOTS, {}, "effort", "days"),
        (PLOTS, {}, "shape_for", ["east"]),
        (PLOTS, {"incidence": True}, "effort", "items"),
    ],
)
def test_an_option_that_cannot_be_obeyed_is_refused(data, others, name, value):
    with pytest.raises(OptionError) as caught:
        unseen.analyze(data, **others, **{name: value})
    assert list(caught.value.faults) == [name]


def test_an_option_of_an_extra_asks_for_it():
    asked = unseen.analyze(COUNTS, parts=["pitman_yor"], rare_threshold=5, extras=["species_sampling"])
    assert unseen.analyze(COUNTS, parts=["pitman_yor"], rare_threshold=5).samples == asked.samples
    assert unseen.analyze(COUNTS, parts=["pitman_yor"]).samples != asked.samples


def test_a_question_asks_for_the_part_that_answers_it():
    (sample,) = unseen.analyze(COUNTS, parts=["diversity"], target_new=1, extras=["robustness"]).samples
    assert sample.forecast.plan.target_new.additional.estimate > 1
    assert sample.shape is not None
    assert sample.pitman_yor is None
