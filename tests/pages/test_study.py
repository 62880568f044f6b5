"""A study's design, chosen on the page."""

import numpy as np

ROWS = np.arange(24)
COUNTS = "species," + ",".join(f"p{row}" for row in ROWS) + "\n" + "".join(
    f"s{i}," + ",".join(map(str, np.random.default_rng(i).poisson(np.where(ROWS < 12, 90, 300 / i) / i * own))) + "\n"
    for i in range(1, 40)
    for own in [np.random.default_rng(i).lognormal(0, 0.5, 8)[ROWS // 3]]
)  # fmt: skip
METADATA = "plot,care,season,wet,field\n" + "".join(
    f"p{row},{'wild' if row < 12 else 'mown'},{'abc'[row % 3]} rather late in the year,{row * 7 % 24}.5,f{row // 3}\n"
    for row in ROWS
)


def test_a_design_is_chosen_with_menus_and_a_found_subject_is_overruled_with_a_button(visit):
    visit.upload(COUNTS, metadata=METADATA).press("care")
    assert "with each field as one replicate" in visit.answers
    visit.tab("Groups").press("The samples are independent").tab("Groups").fill(along="wet")
    visit.page.get_by_label("Group by, 2").select_option("season")
    visit.press("Compare")
    assert "the interaction of care and season" in visit.answers and "field" not in visit.answers
    visit.tab("Groups")
    assert {"groups", "groups-2", "groups-3", "groups-4"} <= set(visit.figures())
    assert visit.page.locator("figure[data-name=groups-3] .xtick text:visible").count() == 6
    visit.fill(adjust_for="field").page.get_by_role("button", name="Compare", exact=True).click()
    assert "care is confounded with field" in visit.page.locator("#fault-group_by").text_content()
