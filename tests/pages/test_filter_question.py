"""The question whether rare categories were removed, answered in Chromium."""

import numpy as np
import pytest
from playwright.sync_api import expect

COUNTS = np.random.default_rng(0).zipf(1.7, 900)
WITHOUT_SINGLETONS = "otu,reads\n" + "".join(f"OTU{at},{count}\n" for at, count in enumerate(COUNTS) if count > 1)


@pytest.mark.parametrize(
    ("answer", "unknown"),
    [("No, none were removed", 0), ("Only those seen once", 1), ("Others too, by a denoiser or any other rule", 2)],
)
def test_one_click_answers_it(visit, answer, unknown):
    page = visit.upload(WITHOUT_SINGLETONS).page
    expect(page.locator("#filter-question")).to_be_in_viewport()
    expect(page.locator(".key strong", has_text="Not known")).to_have_count(2)
    visit.press(answer)
    expect(page.locator("#filter-question")).to_have_count(0)
    expect(page.locator(".key strong", has_text="Not known")).to_have_count(unknown)
