"""Every kind of page is accessible, fits a phone, and shows users' text as text."""

import csv
import io
import re

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from harness.visit import EXAMPLES, NO_SHAPE, ORDERS, SHARES, TREATMENTS, TWELVE_PLOTS
from unseen.analysis.options import Options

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


def opening(path):
    return lambda visit: visit.page.goto(visit.url + path)


# How to reach each kind of page, and which of its tabs no other kind shows.
PAGES = {
    "first": (opening("/"), []),
    "reference": (opening("/docs"), []),
    "manual": (opening("/manual/reading-a-result.md"), []),
    "not found": (opening("/nothing"), []),
    "totals alone": (opening("/tree?n=959&k=473"), []),
    "refused": (lambda visit: visit.upload("a,1\nb,-2\n"), []),
    "question": (lambda visit: visit.upload(SHARES), []),
    "own analyses": (lambda visit: visit.upload("9\n2\n1\n", LONG + ".csv").press("Your analyses", "link"), []),
    "one sample": (
        lambda visit: visit.upload(EXAMPLES / "mammal_species_per_genus.csv"),
        ["Hierarchy", "Shape", "Diversity", "Pitman-Yor", "Options"],
    ),
    "log": (lambda visit: visit.upload(ORDERS), ["Forecast", "Planner"]),
    "samples": (
        lambda visit: visit.upload(table_of([LONG, "b", "c"], [LONG, "x", "y"]), LONG + ".csv"),
        ["Samples", "Richness", "What was read", "Methods and downloads"],
    ),
    "groups": (
        lambda visit: visit.upload(TWELVE_PLOTS, parts=NO_SHAPE, metadata=TREATMENTS, group_by="treatment"),
        ["Groups", "Turnover"],
    ),
}
PHONE = {"width": 375, "height": 700}
API_NAMES = re.compile("|".join(rf"\b{name}\b" for name in Options.model_fields if "_" in name))


def assert_accessible_and_no_wider_than_a_phone(visit):
    page = visit.page
    visit.figures(unfold=True)
    assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"], page.url
    # Plotly's drawings are images to a screen reader, and checking their many parts is slow.
    faults = Axe().run(page, context={"exclude": [".plot > *"]}).response["violations"]
    serious = [(each["id"], each["nodes"][0]["html"]) for each in faults if each["impact"] in ("serious", "critical")]
    assert serious == [], page.url


@pytest.mark.parametrize("name", PAGES)
def test_accessible_and_no_wider_than_a_phone(visitor, name):
    visit, (reach, tabs) = visitor(viewport=PHONE), PAGES[name]
    reach(visit)
    assert_accessible_and_no_wider_than_a_phone(visit)
    for tab in tabs:
        assert_accessible_and_no_wider_than_a_phone(visit.tab(tab))
        assert API_NAMES.findall(" ".join(visit.page.locator("main p").all_inner_texts())) == []


def test_the_page_of_progress_is_accessible_too(visitor, server, stalled):
    visit = visitor(viewport=PHONE)
    with stalled():
        reply = server.client.post("/api/v1/analyses?wait=0", json={"counts": [5, 1]})
        visit.page.goto(f"{visit.url}/analyses/{reply.json()['id']}")
        expect(visit.page.locator("#state")).to_be_visible()
        assert_accessible_and_no_wider_than_a_phone(visit)
        visit.page.goto(visit.url)


def test_a_table_of_samples_is_whole_on_a_laptop(visitor):
    visit = visitor(viewport={"width": 1280, "height": 900}).upload(TWELVE_PLOTS).tab("Samples")
    assert visit.page.locator("#table-samples .scroll").evaluate("box => box.scrollWidth <= box.clientWidth")


def test_markup_quotes_and_formulas_stay_text(visit):
    names = [MARKUP, SCRIPT, LINK, FORMULA]
    page = visit.page
    visit.upload(table_of(names, [MARKUP, FORMULA, "plain"]), "<i>'x'<u>.csv", categories_name="<b>kinds")
    visit.follow(page.locator("form:has([name=min_count][value='1']) button"))

    def assert_no_markup_came_alive():
        visit.figures(unfold=True)
        expect(page.locator("main :is(img, b, i, u, script:not([type]), svg a)")).to_have_count(0)

    expect(page.locator("h1")).to_have_text("<i>'x'<u>.csv")
    for tab in ("Overview", "Hierarchy", "What was read", "Samples"):
        visit.tab(tab)
        assert_no_markup_came_alive()
    expect(page.locator("table[data-name=samples] td:first-child")).to_have_text([*names, "(pooled)"])
    assert "<img src=x" in page.locator("figure .plot").first.text_content()
    exported = visit.download(page.locator("#table-samples").get_by_label("CSV of")).decode("utf-8-sig")
    assert [row[0] for row in csv.reader(io.StringIO(exported))][1:5] == [MARKUP, SCRIPT, LINK, "'" + FORMULA]

    visit.press(SCRIPT, "link")
    assert_no_markup_came_alive()
    expect(page.locator("h1")).to_have_text(SCRIPT)
    expect(page.locator("figure[data-name=forecast] .ytitle")).to_have_text("<b>kinds found")
