"""Release 0.1.0 withheld a filtered sample's coverage, yet stored other measures of its completeness."""

import json

import numpy as np
import pytest

import unseen
from unseen.analysis.migration import upgrade
from unseen.report.compose import main_page
from unseen.report.notes import worded
from unseen.report.table import Table

COUNTS = {f"b{i % 5}/c{i}": count for i, count in enumerate(np.random.default_rng(0).zipf(1.7, 400).tolist())}


@pytest.fixture(scope="module")
def stored():
    """As that release wrote a result: with no `headline` and no `withheld`."""
    result = unseen.analyze(COUNTS, realizations=4, extras=["species_sampling"])
    document = json.loads(result.model_dump_json())
    del document["samples"][0]["headline"], document["samples"][0]["withheld"], document["hierarchy"]["least_complete"]
    return document


def claims(document):
    result = worded(upgrade({**document, "version": "0.1.0"}))
    before, page = result.model_dump_json(), main_page(result)
    assert result.model_dump_json() == before
    tables = {each.name: each.without_empty_columns() for each in page.exhibits() if isinstance(each, Table)}
    (pitman_yor,) = (section.blocks for section in page.sections if section.name == "pitman-yor")
    return {
        "empty leaves": any("empty" in row[0] for row in tables["tree"].values),
        "chance of a new one": "puts the chance" in pitman_yor[0],
        "predictions": not all(isinstance(block, str) for block in pitman_yor),
        "no word of why": "predictions are left out" not in str(pitman_yor[-1]),
        **{name: "Coverage" in [column.label for column in tables[name].columns] for name in ("levels", "branches")},
    }


def test_an_old_result_with_a_coverage_shows_them_all(stored):
    assert all(claims(stored).values())


def test_an_old_result_without_one_shows_none_and_keeps_its_numbers(stored):
    shown = claims({**stored, "samples": [{**stored["samples"][0], "coverage": None}]})
    assert shown == dict.fromkeys(shown, False)
