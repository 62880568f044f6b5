"""What people come to do, in Chromium."""

import csv
import io
import re
import struct

import numpy as np
import pytest
from playwright.sync_api import expect

from harness.servers import Server
from harness.visit import EXAMPLES, NO_SHAPE, SHARES, TREATMENTS, TWELVE_PLOTS, TWO_PLOTS, drifting_log, file_of

AEROBIC = EXAMPLES / "naegleria_aerobic.tsv"
FIGURES = ["forecast", "ranks-log", "histogram", "divergence"]


def test_an_upload_gives_the_first_screen_and_figures_that_stand_alone(visitor):
    visit = visitor(viewport={"width": 1280, "height": 900}).upload(AEROBIC)
    page = visit.page
    assert "959 items in 473 categories" in visit.answers
    expect(page.locator(".key")).to_have_count(4)
    expect(page.locator(".key strong").first).to_have_text("473 categories")
    assert visit.figures() == FIGURES
    figure = page.locator("figure[data-name=forecast]")
    assert figure.locator(".plot").bounding_box()["y"] < 900
    assert page.evaluate("document.documentElement.scrollHeight") <= 2600

    rows = csv.reader(io.StringIO(visit.download(figure.get_by_label("CSV of")).decode("utf-8-sig")))
    assert ["959", "473"] in [row[2:4] for row in rows]
    svg = visit.download(figure.get_by_text("SVG", exact=True)).decode()
    assert re.match(r'<svg[^>]* width="180mm"', svg)
    assert "naegleria_aerobic.tsv" in svg and "95%" in svg and "Your" not in svg
    png = visit.download(figure.get_by_text("PNG", exact=True))
    assert struct.unpack(">I", png[16:20])[0] == pytest.approx(180 / 25.4 * 300, abs=2)
    assert png[37:41] == b"pHYs" and round(struct.unpack(">I", png[41:45])[0] * 0.0254) == 300

    figure.get_by_label("With caption").uncheck()
    bare = visit.download(figure.get_by_text("SVG", exact=True)).decode()
    assert re.match(r'<svg[^>]* width="180mm"', bare) and "xtitle" in bare
    assert "naegleria_aerobic.tsv" not in bare and 'class="gtitle"' in svg and 'class="gtitle"' not in bare

    lines = figure.locator(".scatterlayer .trace").count()
    figure.get_by_text("Other methods").click()
    expect(figure.locator(".scatterlayer .trace")).to_have_count(lines + 5)
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    expect(page.locator(".main-svg:not([width='680'])")).to_have_count(0)


def test_an_example_by_keyboard_alone(visit):
    visit.page.goto(visit.url)
    for _ in range(20):
        visit.page.keyboard.press("Tab")
        if "Mammal" in visit.page.evaluate("document.activeElement.innerText"):
            break
    visit.page.keyboard.press("Enter")
    assert "5,760 species in 1,333 genera" in visit.answers
    assert visit.tab("Hierarchy").figures()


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
    page.get_by_text("Options", exact=True).click()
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


def test_without_javascript_a_mistake_loses_nothing_and_the_planner_works(visitor, browser):
    if browser.browser_type.name == "firefox":
        pytest.skip("Playwright cannot turn JavaScript off in Firefox")
    visit = visitor(java_script_enabled=False).paste("oak,9\nash,-3\nelm,1")
    expect(visit.page.get_by_role("alert")).to_contain_text(re.compile(r"(line|row) 2", re.I))
    expect(visit.page.locator("#text")).to_have_value("oak,9\nash,-3\nelm,1")
    assert "13 items in 3 categories" in visit.paste("oak,9\nash,3\nelm,1").answers
    expect(visit.tab("Planner").fill(population="40").press("Work it out").page.locator(".reply")).to_contain_text("40")


def test_pasted_text_keeps_its_letters(visit):
    visit.paste("species,Plot α,Plot ✓\noak,9,2\nash,3,5\nelm,1,1")
    assert "Plot α" in visit.answers and "Plot ✓" in visit.answers


def test_what_is_asked_is_answered_in_place_and_kept(visitor, server):
    visit = visitor().upload(AEROBIC)
    page = visit.page
    address = page.url.replace("/analyses/", "/api/v1/analyses/") + "/plan"
    expected = server.client.get(address, params={"further": 2000, "target_coverage": 0.95}).json()
    further, coverage = (expected[key]["message"] for key in ("further", "target_coverage"))
    page.get_by_label("What if I add").fill("2k reads")
    page.keyboard.press("Enter")
    expect(page.locator(".reply")).to_have_text([further])

    visit.tab("Planner").fill(target_coverage="0,95").page.get_by_text("Work it out").click()
    expect(page.locator(".reply")).to_have_text([further, coverage])
    page.reload()
    expect(page.locator(".reply")).to_have_text([further, coverage])

    visit.tab("Overview").page.get_by_text("Sentences to paste").click()
    page.evaluate("() => { navigator.clipboard.writeText = async (text) => (window.copied = text) }")
    page.get_by_text("Copy as text").click()
    assert page.evaluate("window.copied").endswith(f"{further} {coverage}")
    visit.tab("Methods and downloads")
    assert "further=2000" in page.locator("pre").inner_text()
    assert further.encode() in visit.download(page.get_by_role("link", name="JSON"))


def test_a_table_is_sorted_paged_and_searched_and_found_again_as_it_was_left(visit, server):
    samples = {f"s{index}": {"a": 9, "b": 4, "c": 1, "d": 1, "e": index} for index in range(1, 121)}
    reply = server.client.post("/api/v1/analyses?wait=600", json={"samples": samples, "min_count": 1})
    page = visit.page
    page.goto(f"{visit.url}/analyses/{reply.json()['id']}?tab=samples")
    table = page.locator("#table-samples")
    names = table.locator("td:first-child")

    def shows(*numbers):
        expect(names).to_have_text([*(f"s{number}" for number in numbers), "(pooled)"])

    shows(*range(1, 51))
    visit.follow(table.get_by_role("link", name="Items")).follow(table.get_by_text("Next"))
    shows(*range(70, 20, -1))
    expect(table).to_contain_text("Rows 51 to 100 of 120")
    assert visit.download(table.get_by_label("CSV of")).count(b"\n") == 122

    visit.press("s37", "link").press("Analyse this sample in full")
    assert "models of shape" in visit.answers
    expect(visit.tab("Methods and downloads").page.locator("pre")).to_have_count(0)
    visit.follow(page.locator(".back a"))
    shows(*range(70, 20, -1))
    table.get_by_label("Name to find").fill("S11")
    visit.follow(table.get_by_text("Find"))
    shows(*range(119, 109, -1), 11)


def test_one_click_reads_the_table_the_other_way(visit):
    visit.paste("otu,s1,s2\na,5,0\nb,1,3\nc,1,1")
    assert "both samples" in visit.answers
    assert "all 3 samples" in visit.tab("What was read").press("rows", exact=False).answers


def test_percentages_are_rebuilt_from_their_total(visit):
    assert "1,000 items in 5 categories" in visit.paste(SHARES).fill(total="1,000").press("Analyse").answers


def test_one_delete_erases_an_upload_with_all_its_readings(visitor, server):
    visit = visitor(java_script_enabled=False).upload("otu,s1,s2\nzorilla,5,0\nb,1,3\nc,1,1", "zorillas.csv")
    page, first = visit.page, visit.page.url
    second = visit.tab("What was read").press("rows", exact=False).page.url
    # As a double click sends it.
    kept, again = (page.request.post(visit.url + "/analyses", form={"text": "9\n3\n1"}).url for _ in range(2))
    assert again == kept

    visit.press("Your analyses", "link")
    assert [upload.locator("li").count() for upload in page.locator(".upload").all()] == [1, 2]
    assert [cookie["name"] for cookie in page.context.cookies()] == ["unseen_browser"]
    visit.unfold().follow(page.locator(".upload", has_text="zorillas.csv").get_by_text("Delete for good"))
    expect(page.get_by_role("status")).to_contain_text("Deleted")
    expect(page.locator(".upload")).to_have_count(1)
    assert page.request.post(second + "/delete").ok
    assert [page.request.get(link).status for link in (first, second, kept)] == [404, 404, 200]
    assert [path for path in server.data_dir.rglob("*") if path.is_file() and b"zorilla" in path.read_bytes()] == []


def test_a_link_lets_others_read_and_go_further_but_not_delete(visitor):
    owner, guest = visitor().upload(AEROBIC), visitor()
    link = owner.page.url
    guest.page.goto(link)
    assert guest.answers == owner.answers
    expect(guest.tab("What was read").page.locator("main :is(form, table)")).to_have_count(0)
    expect(guest.tab("Methods and downloads").page.get_by_text("Delete for good")).to_have_count(0)
    assert [guest.page.request.post(f"{link}/{action}").status for action in ("delete", "rerun")] == [403, 403]

    for box in guest.tab("Options").page.get_by_role("checkbox").all():
        box.check()
    assert "of the paper's models" in guest.press("Analyse again").answers
    assert {"robustness", "depth"} <= set(guest.tab("Shape").figures(unfold=True))

    owner.tab("Methods and downloads").unfold().press("Delete for good")
    assert guest.page.goto(link).status == 404


def test_a_log_is_never_analysed_again_without_its_order(visitor):
    owner, guest = visitor(java_script_enabled=False).upload(drifting_log()), visitor(java_script_enabled=False)
    guest.page.goto(owner.page.url)
    expect(guest.page.locator(".tabs").get_by_text("Options")).to_have_count(0)
    assert guest.page.request.post(owner.page.url + "/alone").status == 404
    assert owner.tab("Options").press("Analyse again").answers == guest.answers


def test_progress_shows_until_the_result_replaces_it(visit, stalled):
    with stalled():
        visit.page.goto(visit.url)
        visit.page.fill("#text", "40\n9\n4\n2\n1\n1")
        visit.page.get_by_role("button", name="Analyse").dblclick()
        expect(visit.page.get_by_role("status")).to_be_visible()
    assert "57 items" in visit.answers
    expect(visit.press("Your analyses", "link").page.locator(".upload li")).to_have_count(1)


def test_several_files_are_a_sample_each(visit):
    visit.page.goto(visit.url)
    files = [file_of("oak,9\nash,2\nelm,1\n", "north.csv"), file_of("oak,3\nyew,7\nelm,1\n", "south.csv")]
    visit.page.set_input_files("#file", files)
    names = visit.press("Analyse").tab("Samples").page.locator("#table-samples td:first-child")
    expect(names).to_have_text(["north", "south", "(pooled)"])


def test_a_run_of_libraries_is_asked_about_a_greater_depth(visit):
    visit.page.goto(visit.url)
    histograms = [f"1\t{ones}\n2\t300\n3\t120\n4\t40\n5\t12\n6\t3\n" for ones in (500, 900)]
    visit.page.set_input_files("#file", [file_of(text, f"library{row}.hist") for row, text in enumerate(histograms)])
    assert "5,000 more" in visit.press("Analyse").fill(additional="5k").press("Forecast").answers
    link = visit.tab("Methods and downloads").page.get_by_role("link", name="For MultiQC")
    assert b"library1" in visit.download(link)


def test_metadata_added_to_a_result_offers_its_groups(visit, server):
    visit.upload(TWELVE_PLOTS, parts=NO_SHAPE).press("Add their metadata", "link").fill(metadata=TREATMENTS).press(
        "Add the metadata"
    )
    assert "mown" in visit.press("treatment").answers
    visit.tab("Turnover").fill(within="block", depth="150", dissimilarity="jaccard").press("Compare")
    expect(visit.page.locator(".tabs [aria-current]")).to_have_text("Turnover")
    result = server.client.get(visit.page.url.replace("/analyses/", "/api/v1/analyses/").partition("?")[0]).json()
    assert (result["groups"]["by"], result["groups"]["depth"]) == ("treatment", 150)
    assert (result["options"]["within"], result["turnover"]["dissimilarity"]) == ("block", "jaccard")


def test_a_long_table_is_copied_whole_in_the_order_on_show(visit):
    counts = np.random.default_rng(0).poisson(40 / np.arange(1, 41)[:, None], (40, 70))
    lines = [["species", *(f"plot {p}" for p in range(70))], *([f"s{at}", *row] for at, row in enumerate(counts))]
    page = visit.upload("\n".join(",".join(map(str, line)) for line in lines)).tab("Samples").page
    visit.follow(page.locator("#table-samples th a").nth(1))
    assert page.locator("#table-samples tbody tr:not(.pinned)").count() == 50
    rows = [line.split("\t") for line in visit.copied(page.locator("#table-samples"))[0].splitlines()]
    assert [int(row[1]) for row in rows if row[0].startswith("plot ")] == sorted(counts.sum(axis=0), reverse=True)


def test_a_study_ends_in_a_table_to_paste_and_a_place_for_the_next_plots(visit):
    page = (
        visit.upload(TWELVE_PLOTS, parts=NO_SHAPE, metadata=TREATMENTS.replace("mown", "=<b>mown"))
        .press("treatment")
        .page
    )
    card = page.locator("#table-groups-means")
    text, html = visit.copied(card)
    title, header, mown, _, caption = (line.split("\t") for line in text.splitlines())
    assert title == [card.locator("h3").inner_text()] and header == card.locator("th").all_inner_texts()
    assert mown[:2] == ["'=<b>mown", "6"] and re.fullmatch(r"\d+\.\d \(\d+\.\d to \d+\.\d\)", mown[2])
    assert re.sub("[()]", "", mown[2]) == card.locator("td").nth(2).text_content()
    assert re.match(r"At \d+ .* In brackets is the 95% interval.* p [=<]", caption[0])
    assert f"<td>{mown[2]}</td>" in html and "&lt;b&gt;mown" in html

    page.fill("#field-further", "7")
    page.get_by_role("button", name="Forecast").click()
    for _ in ("Overview", "Planner"):
        whole, split = page.locator(".reply").nth(0), page.locator(".reply").nth(1)
        expect(whole).to_contain_text("new to the whole study")
        assert sum(map(int, re.findall(r"(\d+) to [w=]", split.inner_text()))) == 7
        visit.tab("Planner")

    visit.tab("Groups").fill(within="block").press("Compare").tab("Groups").unfold()
    expect(page.locator("details:has(#field-depth) figure")).to_have_attribute("data-name", "samples-kept")
    expect(visit.tab("Overview").page.get_by_role("button", name="block", exact=True)).to_have_count(0)


def test_a_taxonomy_added_to_a_result_gives_its_branches(visit):
    lineages = "Feature ID\tTaxon\n" + "".join(f"s{i}\tk__Plants; f__F{i % 3}; g__G{i % 9}\n" for i in range(1, 70))
    visit.upload(TWO_PLOTS).tab("What was read").fill(taxonomy=lineages).press("Add the taxonomy")
    expect(visit.tab("Hierarchy").page.locator("main")).to_contain_text("F1")


def test_the_offline_file_needs_no_server(visitor, tmp_path):
    online = visitor().upload(TWO_PLOTS)
    saved = tmp_path / "report.html"
    answers = online.answers
    saved.write_bytes(
        online.download(online.tab("Methods and downloads").page.get_by_role("link", name="One HTML file"))
    )
    offline = visitor(saved.as_uri(), offline=True)
    offline.page.goto(offline.url)
    assert offline.answers == answers
    assert set(offline.figures()) > set(online.tab("Samples").figures())
    table = offline.page.locator("table[data-name=samples]")
    for order in (["north", "south", "(pooled)"], ["south", "north", "(pooled)"]):
        table.get_by_role("button", name="Individuals").click()
        expect(table.locator("td:first-child")).to_have_text(order)
    offline.page.get_by_role("link", name="south").first.click()
    expect(offline.page.locator("#sample-2 figure[data-name=histogram] .main-svg").first).to_be_visible()
    assert b'"north",' in offline.download(offline.page.get_by_label("CSV of One row a sample"))


def test_behind_a_prefix_and_a_token(visitor, tmp_path):
    with Server(tmp_path, root_path="/lab/unseen", token="a-long-enough-secret") as closed:
        sign_in = {"username": "", "password": "a-long-enough-secret"}
        visit = visitor(closed.url + "/lab/unseen", http_credentials=sign_in).upload(TWO_PLOTS)
        assert visit.tab("Samples").press("north", "link").figures() == FIGURES
        visit.tab("Methods and downloads")
        assert visit.download(visit.page.get_by_role("link", name="JSON")).startswith(b"{")
        assert visit.download(visit.page.get_by_role("link", name="All tables as CSV")).startswith(b"PK")
