"""Every form works as its page filled it in, with no JavaScript, and so does every command that a page prints."""

import io
import json
import os
import shutil
import subprocess
from urllib.parse import urlsplit

import openpyxl
import pytest
from playwright.sync_api import expect

from harness.visit import NO_SHAPE, ORDERS, SHARES, TREATMENTS, TWELVE_PLOTS, TWO_PLOTS
from unseen.report.examples import EXAMPLES

AWKWARD_NAME = 'it\'s a; b, "c".csv'
PRESENCES = "quadrat,species\n" + "".join(f"q{q},s{s}\n" for q in range(1, 9) for s in range(1, 30) if q * 7 % s < 2)
# A file's content and name, and the fields that are filled in beside it.
UPLOADS = {
    "records": (ORDERS, "orders.csv", {"additional": "100,000; 5k", "items_name": "order lines"}),
    "two samples": (TWO_PLOTS, AWKWARD_NAME, {"parts": NO_SHAPE}),
    "groups": (TWELVE_PLOTS, "plots.csv", {"metadata": TREATMENTS, "group_by": "treatment", "parts": NO_SHAPE}),
    "units": (PRESENCES, "quadrats.csv", {}),
    "question": (SHARES, "shares.txt", {}),
}
# Those that a browser would not send as they are, and the one that ends the visit.
FORMS = "main form:not(:has(:invalid)):not([action$='/delete'])"


def workbook():
    book = openpyxl.Workbook()
    book.active.title = "first"
    for sheet, rows in (
        (book.active, [["species", "a", "b"], ["oak", 5, 1], ["ash", 2, 1], ["elm", 1, 4]]),
        (book.create_sheet("second"), [["species", "c", "d"], ["oak", 9, 1], ["ash", 3, 2], ["yew", 1, 1]]),
    ):
        for row in rows:
            sheet.append(row)
    book.save(out := io.BytesIO())
    return out.getvalue()


def stored(server, address):
    id = urlsplit(address).path.split("/")[2]
    return server.client.get(f"/api/v1/analyses/{id}").json()


def counts(result):
    return [(sample["name"], sample["frequencies"]) for sample in result["samples"]]


def submit_every_form(visit, server):
    """Returns the labels of the buttons that were pressed."""
    page, pressed = visit.page, []
    before = stored(server, page.url)
    for address in visit.tabs():
        page.goto(address)
        for index in range(page.locator(FORMS).count()):
            if page.url != address:
                page.goto(address)
            form = visit.unfold().page.locator(FORMS).nth(index)
            name, button = form.get_attribute("id"), form.locator("button:visible").last
            pressed.append(label := button.inner_text())
            visit.follow(button)
            after = stored(server, page.url)
            if before["status"] == "done" and name:
                assert after["status"] == "done", (label, after)
                if "/samples/" not in address:
                    assert counts(after) == counts(before), label
            assert page.locator(".refusal, .fault").all_inner_texts() == [], label
            assert page.locator(".tabs").count() or page.locator("h1").inner_text() == "One question first", label
    return pressed


def run(command, folder):
    if shutil.which("curl") is None:
        pytest.skip("curl is not on PATH")
    reply = subprocess.run(command, shell=True, cwd=folder, env=os.environ | {"no_proxy": "*"}, capture_output=True)
    return json.loads(reply.stdout)


@pytest.mark.parametrize("kind", UPLOADS)
def test_forms_and_commands_of_a_result(visitor, server, tmp_path, kind):
    content, name, fields = UPLOADS[kind]
    visit = visitor(java_script_enabled=False).upload(content, name, **fields)
    address = visit.page.url
    pressed = submit_every_form(visit, server)
    assert {"Read with these roles", "Read again"} <= set(pressed)
    if kind == "question":
        return
    assert {"Work it out", "Analyse again"} <= set(pressed)

    visit.page.goto(address + "?tab=downloads")
    result = stored(server, address)
    (tmp_path / result["input"]["filename"]).write_text(content)
    (tmp_path / "metadata.csv").write_text(TREATMENTS)
    repeated = run(visit.page.locator("pre").inner_text(), tmp_path)
    assert (repeated["options"], repeated["answers"]) == (result["options"], result["answers"])


def test_forms_of_a_sample_and_of_a_guest(visitor, server):
    owner, guest = visitor(java_script_enabled=False).upload(TWO_PLOTS), visitor(java_script_enabled=False)
    guest.page.goto(owner.page.url + "/samples/2")
    assert submit_every_form(guest, server) == ["Work it out", "Analyse again"]


def test_every_example_opens(visitor):
    visit = visitor(java_script_enabled=False)
    for example in EXAMPLES.values():
        visit.page.goto(visit.url)
        assert example.categories in visit.press(example.title, exact=False).answers


def test_commands_of_the_reference(visit, tmp_path):
    (tmp_path / "counts.csv").write_text("oak,9\nash,2\nelm,1\n")
    visit.page.goto(visit.url + "/docs")
    commands = visit.page.locator("pre").first.inner_text().splitlines()
    assert [run(command, tmp_path)["status"] for command in commands] == ["done", "done"]


def test_a_reading_that_picks_columns_is_repeated_by_its_command(visitor, server, tmp_path):
    visit = visitor(java_script_enabled=False).upload(ORDERS, "orders.csv").tab("What was read")
    for column, role in (("date", "Ignored"), ("sku", "Category"), ("quantity", "Count")):
        visit.page.get_by_label(column, exact=True).select_option(label=role)
    assert "279 " in visit.press("Read with these roles").answers
    (tmp_path / "orders.csv").write_text(ORDERS)
    assert run(visit.tab("Methods and downloads").page.locator("pre").inner_text(), tmp_path)["samples"][0]["n"] == 279


def test_returns_are_dropped_from_the_page_that_refuses_them(visitor, server):
    visit = visitor(java_script_enabled=False).upload("sku,count\ntea,5\njam,-1\nrye,2\noat,1\n", "sales.csv")
    expect(visit.page.locator(".refusal")).to_contain_text("cannot be negative")
    visit.page.get_by_text("Settings for the whole file").click()
    visit.page.get_by_label("Keep only").fill("count>0")
    assert counts(stored(server, visit.press("Read again").page.url)) == [("sample", [[1, 1], [2, 1], [5, 1]])]


def test_another_sheet_is_read_afresh(visitor, server):
    visit = visitor(java_script_enabled=False).upload(workbook(), "book.xlsx")
    if visit.page.locator(".tabs").count() == 0:
        visit.press("first", exact=False)
    visit.tab("What was read").press("rows", exact=False)
    assert [name for name, _ in counts(stored(server, visit.page.url))] == ["oak", "ash", "elm"]
    visit.tab("What was read").press("Read the sheet 'second'")
    assert [name for name, _ in counts(stored(server, visit.page.url))] == ["c", "d"]


@pytest.mark.parametrize("java_script", [False, True])
def test_a_slip_keeps_the_typing_and_stands_beside_its_field(visitor, java_script):
    visit = visitor(java_script_enabled=java_script).upload(TWO_PLOTS)
    page = visit.page

    def refused(button, name, words, **fields):
        visit.fill(**fields).page.get_by_role("button", name=button, exact=True).click()
        expect(page.locator(f".field:has(#field-{name}[aria-invalid]) .fault")).to_contain_text(words)
        for field, value in fields.items():
            expect(page.locator(f"#field-{field}")).to_have_value(value)

    visit.tab("Options")
    refused("Analyse again", "additional", "Further sizes: 'lots' was not", additional="lots", items_name="trees")
    refused("Analyse again", "level", "at most 99.9%", additional="1,000", level="100%")
    visit.tab("Planner")
    refused("Work it out", "target_coverage", "below 100%", target_coverage="100", cost_per_item="$0.10")
    # This one is found only by the analysis.
    visit.tab("Richness")
    refused("Compare", "compare_to", "east", compare_to="east")
    page.goto(visit.url + "/analyses")
    expect(page.locator(".upload li")).to_have_count(1)
    page.goto(visit.url + "/tree")
    refused("Predict", "k", "not a count", n="1,000", k="some")
