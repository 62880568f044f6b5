"""Questions about a reading, and the edits that answer them, in a browser."""

from playwright.sync_api import expect

from harness.servers import Server
from tests.readers.files import SALES, WOODS

PHONE = {"viewport": {"width": 360, "height": 640}}


def roles(visit):
    return visit.page.locator(".preview th").evaluate_all("all => all.map(column => column.dataset.role)")


def test_each_offer_keeps_a_role_that_was_changed(visit):
    visit.upload(SALES).tab("What was read")
    visit.page.select_option("#role-2", "2=ignored")
    changed = visit.press("Read with these roles").tab("What was read").page.url
    offers = visit.page.locator(".choices button").all_text_contents()
    assert len(offers) > 2 and not any("'store'" in offer for offer in offers)
    for offer in offers:
        visit.page.goto(changed)
        before = roles(visit)
        after = roles(visit.press(offer).tab("What was read"))
        assert after[1] == "ignored" and after != before, offer


def test_a_question_shows_what_each_answer_gives(visit):
    page = visit.upload(WOODS).page
    assert "in 4 categories, from 12 samples" in " ".join(page.locator(".choices").first.text_content().split())
    assert roles(visit)[4:6] == ["metadata", "count"]
    page.fill("#field-run", "8-9=ignored")
    visit.press("Read with these roles").tab("What was read")
    assert roles(visit.press("Samples are in columns").tab("What was read"))[5:] == ["count"] * 2 + ["ignored"] * 2


def test_each_sample_has_a_box_for_its_total(visit):
    page = visit.upload("species,north,south\noak,75.0,60.0\nash,12.5,20.0\nelm,12.5,20.0").page
    page.get_by_label("Total of north").fill("1,600")
    page.get_by_label("Total of south").fill("10")
    visit.press("Analyse").tab("What was read")
    assert "1,610 individuals" in page.locator("#roles").text_content()


def test_a_refused_role_is_on_a_phone_s_screen(visitor):
    visit = visitor(**PHONE).upload(WOODS)
    visit.page.select_option("#role-9", "9=ignored")
    visit.page.fill("#field-run", "6-9=ignored")
    fault = visit.press("Read with these roles").page.get_by_role("alert")
    assert "nothing to count" in fault.text_content()
    box = fault.bounding_box()
    assert 0 <= box["y"] <= 640 - box["height"] and box["x"] + box["width"] <= 360
    assert visit.page.input_value("#role-9") == "9=ignored"


def test_a_question_whose_upload_has_expired_says_so(visitor, tmp_path):
    with Server(tmp_path, failed_upload_hours=1e-5) as server:
        page = visitor(server.url).upload(WOODS).page
        for _ in range(200):
            if not page.locator(".choices").count():
                break
            page.wait_for_timeout(100)
            page.reload()
        expect(page.locator("main")).to_contain_text("The upload has expired")
