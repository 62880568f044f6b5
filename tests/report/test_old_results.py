"""Results that release 0.1.0 computed from seeded counts keep every value, and every page of them can be shown."""

import gzip
import json
import re
from pathlib import Path

import pytest

from tests.report.pages import every_page
from unseen.analysis.migration import upgrade
from unseen.analysis.needs import served
from unseen.report.analysis import Analysis
from unseen.report.html import Site
from unseen.report.notes import worded
from unseen.report.page import View
from unseen.report.result_page import page_html
from unseen.report.views import outline

STORED = json.loads(gzip.decompress(Path(__file__).with_name("results-0.1.0.json.gz").read_bytes()))


def opened(name):
    return worded(upgrade(STORED[name]))


def as_far_as(old, new):
    """The new document without the fields that the old one lacks."""
    if isinstance(old, dict) and isinstance(new, dict):
        return {key: as_far_as(old[key], new[key]) for key in old if key in new}
    if isinstance(old, list) and isinstance(new, list):
        return [as_far_as(*pair) for pair in zip(old, new, strict=True)]
    return new


@pytest.mark.parametrize("name", STORED)
def test_every_value_and_message_is_kept_unless_completeness_was_withheld(name):
    result = opened(name)
    old, new = STORED[name], json.loads(result.model_dump_json())
    if any(sample.withheld for sample in result.all_samples):
        old, new = ([sample["forecast"]["curve"] for sample in each["samples"]] for each in (old, new))
        assert not any(each.forecast.coverage or each.diversity.richness for each in result.samples if each.withheld)
    assert as_far_as(old, new) == old


@pytest.mark.parametrize("name", STORED)
def test_every_tab_and_download_opens(name, tmp_path):
    result = opened(name)
    for page in every_page(result):

        def shown(view, page=page):
            return page_html(page, outline(result), len(result.samples), view, Site(owner=True))

        tabs = re.findall(r"tab=([\w-]+)", re.search(r'class="tabs.*?</nav>', shown(View())[0], re.S)[0])
        assert {shown(View(tab=tab))[1] for tab in tabs} == {200}
    analysis = Analysis(**dict(result))
    analysis.to_csv(tmp_path / "tables.zip")
    assert analysis.table("samples")["n"].to_list() == [sample["n"] for sample in STORED[name]["samples"]]


@pytest.mark.parametrize("name", STORED)
def test_the_options_that_an_old_result_can_serve_are_known(name):
    result = opened(name)
    offered, is_counts = served(result.input_has), result.samples[0].units is None
    assert ("realizations" in offered) == is_counts
    assert ("budget" in offered) == (len(result.samples) > 1)
    assert ("additional_samples" in offered) == (result.pooled is not None)
