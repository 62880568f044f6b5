"""Every kind of page is accessible, fits a phone, and shows users' text as text."""

import csv
import io

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from tests.pages.visit import EXAMPLES, drifting_log

MARKUP = "<img src=x onerror=alert(1)><b>\"bold\" & 'brave'"
SCRIPT = "</script><script>alert(2)</script>"
LINK = "<a href='/elsewhere'>%{x} {{7*7}}</a>"
FORMULA = "=HYPERLINK(1+1)"
LONG = "W" * 120


def table_of(samples, branches):
    out = io.StringIO()
    rows = [
        [f"{branches[i % len(branches)]};g{i % 7};t{i}", *(90 // (i + s) + 1 for s in range(len(samples)))]
        for i in range(1, 140)
    ]
    csv.writer(out).writerows([["taxon", *samples], *rows])
    return out.getvalue()


PAGES = {
    "first": lambda visit: visit.page.goto(visit.url),
    "reference": lambda visit: visit.page.goto(visit.url + "/docs"),
    "not found": lambda visit: visit.page.goto(visit.url + "/analyses/nothing"),
    "totals alone": lambda visit: visit.page.goto(visit.url + "/tree?n=959&k=473"),
    "refused": lambda visit: visit.upload("a,1\nb,-2\n"),
    "question": lambda visit: visit.upload("52.5\n30.0\n12.5\n2.5\n2.5\n"),
    "hierarchy": lambda visit: visit.upload(EXAMPLES / "mammal_species_per_genus.csv"),
    "log": lambda visit: visit.upload(drifting_log()),
    "samples": lambda visit: visit.upload(table_of([LONG, "b", "c"], [LONG, "x", "y"]), LONG + ".csv"),
}


@pytest.mark.parametrize("name", PAGES)
def test_accessible_and_no_wider_than_a_phone(visitor, name):
    visit = visitor(viewport={"width": 375, "height": 700})
    PAGES[name](visit)
    visit.figures(unfold=True)
    assert visit.page.evaluate("document.documentElement.scrollWidth") <= 375
    faults = Axe().run(visit.page).response["violations"]
    assert [
        (each["id"], each["nodes"][0]["html"]) for each in faults if each["impact"] in ("serious", "critical")
    ] == []


def test_markup_quotes_and_formulas_stay_text(visit):
    names = [MARKUP, SCRIPT, LINK, FORMULA]
    page = visit.page
    page.goto(visit.url)
    content = table_of(names, [MARKUP, FORMULA, "plain"]).encode()
    page.set_input_files("#file", {"name": "<i>'x'<u>.csv", "mimeType": "text/csv", "buffer": content})
    page.get_by_text("Options").click()
    page.fill("#field-categories_name", "<b>kinds")
    visit.press("Analyse")

    def assert_no_markup_came_alive():
        visit.figures(unfold=True)
        expect(page.locator("main :is(img, b, i, u, script:not([type]), svg a, svg tspan[style*=bold])")).to_have_count(
            0
        )

    assert_no_markup_came_alive()
    expect(page.locator("h1")).to_have_text("<i>'x'<u>.csv")
    expect(page.locator("table[data-name=samples] td:first-child")).to_have_text([*names, "(pooled)"])
    expect(page.locator("figure[data-name=samples-by-size] .legendtext")).to_have_text(names)
    assert MARKUP[:24] + "…" in page.locator("figure[data-name=hierarchy] .slicetext").all_text_contents()
    exported = visit.download(page.get_by_label("CSV of One row a sample")).decode("utf-8-sig")
    assert [row[0] for row in csv.reader(io.StringIO(exported))][1:5] == [MARKUP, SCRIPT, LINK, "'" + FORMULA]

    visit.press(SCRIPT, "link")
    assert_no_markup_came_alive()
    expect(page.locator("h1")).to_have_text(SCRIPT)
    expect(page.locator("figure[data-name=forecast] .ytitle")).to_have_text("<b>kinds found")
