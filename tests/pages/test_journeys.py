"""What people come to do, in Chromium."""

import csv
import io
import re

from playwright.sync_api import expect

from tests.pages.visit import EXAMPLES, TWO_PLOTS, drifting_log
from tests.service.servers import Server

AEROBIC = EXAMPLES / "naegleria_aerobic.tsv"
FIGURES = [
    *("forecast", "ranks-log", "ranks-linear", "histogram", "divergence"),
    *("hill-by-size", "hill-by-coverage", "pitman-yor-new", "pitman-yor-chance"),
]


def test_an_upload_gives_the_answers_and_every_figure_with_its_downloads(visit):
    assert "959 items in 473 categories" in visit.upload(AEROBIC).answers
    assert "expects 5,760 more categories to exist" in visit.answers
    assert visit.figures() == FIGURES

    figure = visit.page.locator("figure[data-name=forecast]")
    expect(figure.locator(".legendtext")).to_have_count(3)
    figure.get_by_text("Other methods").click()
    expect(figure.locator(".legendtext")).to_have_count(8)
    assert visit.download(figure.get_by_text("SVG")).startswith(b"<svg")
    assert visit.download(figure.get_by_text("PNG")).startswith(b"\x89PNG")
    rows = list(csv.reader(io.StringIO(visit.download(figure.get_by_text("CSV")).decode("utf-8-sig"))))
    assert ["Your sample", "", "959", "473", "", ""] in rows


def test_an_example_by_keyboard_alone(visit):
    visit.page.goto(visit.url)
    for _ in range(20):
        visit.page.keyboard.press("Tab")
        if "Mammal" in visit.page.evaluate("document.activeElement.innerText"):
            break
    visit.page.keyboard.press("Enter")
    assert "5,760 species in 1,333 genera" in visit.answers
    assert "hierarchy" in visit.figures()


def test_a_dropped_file(visit):
    visit.page.goto(visit.url)
    files = visit.page.evaluate_handle(
        "() => { const all = new DataTransfer(); all.items.add(new File(['7\\n2\\n1\\n1'], 'a.txt')); return all }"
    )
    visit.page.dispatch_event("h1", "drop", {"dataTransfer": files})
    assert "11 items in 4 categories" in visit.press("Analyse").answers


def test_a_refusal_keeps_the_chosen_file_and_the_back_button_works(visit):
    page = visit.page
    page.goto(visit.url)
    page.set_input_files("#file", AEROBIC)
    page.get_by_text("Options").click()
    page.fill("#field-additional", "lots")
    page.get_by_role("button", name="Analyse").click()
    expect(page.get_by_role("alert")).to_contain_text("'lots' was not understood")
    page.fill("#field-additional", "500")
    answers = visit.press("Analyse").answers
    assert "500 more items" in answers
    visit.figures()
    page.go_back()
    page.get_by_role("heading", name="What have you not seen yet?").wait_for()
    page.go_forward()
    assert visit.answers == answers
    page.locator("footer").wait_for()
    assert visit.figures() == FIGURES
    page.go_back()
    page.get_by_role("heading", name="What have you not seen yet?").wait_for()


def test_without_javascript_a_mistake_loses_nothing_and_the_planner_works(visitor):
    visit = visitor(java_script_enabled=False).paste("oak,9\nash,-3\nelm,1")
    expect(visit.page.get_by_role("alert")).to_contain_text(re.compile(r"(line|row) 2", re.I))
    expect(visit.page.locator("#text")).to_have_value("oak,9\nash,-3\nelm,1")
    assert "13 items in 3 categories" in visit.paste("oak,9\nash,3\nelm,1").answers
    visit.page.fill("#field-population", "40")
    expect(visit.press("Work it out").page.locator(".reply")).to_contain_text("40")


def test_the_planner_answers_in_place_as_the_api_does(visit, server):
    page = visit.upload(AEROBIC).page
    address = page.url.replace("/analyses/", "/api/v1/analyses/") + "/plan"
    expected = server.client.get(address, params={"further": 2000, "target_coverage": 0.9}).json()
    page.fill("#field-further", "2,000")
    page.fill("#field-target_coverage", "90")
    page.get_by_text("Work it out").click()
    expect(page.locator(".reply")).to_have_count(2)
    assert set(page.locator(".reply").all_inner_texts()) == {
        expected[key]["message"] for key in ("further", "target_coverage")
    }
    page.fill("#quick", "2k reads")
    page.keyboard.press("Enter")
    expect(page.locator("#quick-answer")).to_have_text(expected["further"]["message"])
    page.fill("#field-further", "lots")
    page.get_by_text("Work it out").click()
    expect(page.get_by_role("alert")).to_contain_text("whole number")


def test_samples_are_compared_sorted_and_opened(visit):
    assert "north is not clearly richer than south" in visit.upload(TWO_PLOTS).answers
    table = visit.page.locator("table[data-name=samples]")
    for order in (["(pooled)", "north", "south"], ["south", "north", "(pooled)"]):
        table.get_by_role("button", name="Individuals").click()
        expect(table.locator("td:first-child")).to_have_text(order)
    assert "in 40 species" in visit.press("south", "link").answers
    assert visit.figures() == FIGURES


def test_one_click_reads_the_table_the_other_way(visit):
    visit.paste("otu,s1,s2\na,5,0\nb,1,3\nc,1,1")
    assert "both samples" in visit.answers
    assert "all 3 samples" in visit.press("rows", exact=False).answers


def test_percentages_are_rebuilt_from_their_total(visit):
    visit.paste("52.5\n30.0\n12.5\n2.5\n2.5").page.fill("#field-total", "40")
    assert "40 items in 5 categories" in visit.press("Analyse").answers


def test_a_link_lets_others_read_and_go_further_but_not_delete(visitor):
    owner, guest = visitor().upload(AEROBIC), visitor()
    link = owner.page.url
    guest.page.goto(link)
    assert guest.answers == owner.answers
    expect(guest.page.get_by_text("Delete this analysis")).to_have_count(0)
    assert [guest.page.request.post(f"{link}/{action}").status for action in ("delete", "rerun")] == [403, 403]

    guest.page.get_by_text("Other tree models").click()
    assert "Of 8 models" in guest.press("Add these").answers
    assert {"robustness", "new-in-959", "large-sample-limit", "depth"} <= set(guest.figures(unfold=True))

    owner.page.get_by_text("Delete", exact=True).click()
    owner.press("Delete this analysis")
    assert guest.page.goto(link).status == 404


def test_a_log_is_never_analysed_again_without_its_order(visitor):
    owner, guest = visitor().upload(drifting_log()), visitor()
    guest.page.goto(owner.page.url)
    assert "Order matters" in guest.answers
    expect(guest.page.get_by_text("Other tree models")).to_have_count(0)
    assert guest.page.request.post(owner.page.url + "/alone").status == 404
    owner.page.get_by_text("Other tree models").click()
    assert "Order matters" in owner.press("Add these").answers


def test_progress_shows_until_the_result_replaces_it(visit, server):
    samples = {f"s{index}": [9, 4, 2, 1, 1, index] for index in range(1, 300)}
    reply = server.client.post("/api/v1/analyses?wait=0", json={"samples": samples})
    visit.page.goto(f"{visit.url}/analyses/{reply.json()['id']}")
    expect(visit.page.get_by_role("status")).to_contain_text("steps done", timeout=60_000)
    assert "all 299 samples" in visit.answers
    assert "samples-by-size" in visit.figures()
    visit.press("s7", "link").press("Analyse this sample in full")
    assert "models of shape" in visit.answers


def test_the_offline_file_needs_no_server(visitor, tmp_path):
    online = visitor().upload(TWO_PLOTS)
    saved = tmp_path / "report.html"
    saved.write_bytes(online.download(online.page.get_by_text("Download as one HTML file")))
    offline = visitor(saved.as_uri(), offline=True)
    offline.page.goto(offline.url)
    assert offline.answers == online.answers
    assert offline.figures() == online.figures()
    offline.page.get_by_role("link", name="south").click()
    expect(offline.page.locator("#sample-2 figure[data-name=histogram] .main-svg").first).to_be_visible()
    assert b'"north",' in offline.download(offline.page.get_by_label("CSV of One row a sample"))


def test_behind_a_prefix_and_a_token(visitor, tmp_path):
    with Server(tmp_path, root_path="/lab/unseen", token="a-long-enough-secret") as closed:
        sign_in = {"username": "", "password": "a-long-enough-secret"}
        visit = visitor(closed.url + "/lab/unseen", http_credentials=sign_in).upload(TWO_PLOTS)
        assert visit.press("north", "link").figures() == FIGURES
        assert visit.download(visit.page.get_by_text("Download JSON")).startswith(b"{")
        assert visit.download(visit.page.get_by_text("Download all as CSV")).startswith(b"PK")
