"""Asking about days and units in a browser."""

from playwright.sync_api import expect

from harness.visit import ORDERS


def ask(visit, text):
    visit.page.fill("#field-further", text)
    visit.page.get_by_role("button", name="Forecast").click()


def first_row(visit, table):
    """On the page, and in its CSV."""
    card = visit.page.locator(f"#table-{table}")
    saved = visit.download(card.get_by_role("link", name="CSV")).decode().splitlines()[1]
    return card.locator("tbody td").first.inner_text(), float(saved.split(",")[0])


def test_a_typed_unit_is_understood_whatever_the_menu_says(visit):
    page = visit.upload(ORDERS).page
    ask(visit.fill(effort="items"), "6 weeks")
    expect(page.locator(".reply")).to_contain_text("42 more days would find")
    expect(page.locator("#field-effort")).to_have_value("days")
    ask(visit, "10 plots")
    expect(page.locator(".fault")).to_contain_text("'10 plots'")


def test_a_cost_for_each_item_is_not_charged_for_each_day(visit):
    page = visit.upload(ORDERS).tab("Planner").press("further items", role="link").page
    visit.fill(further="100", cost_per_item="50 cents").page.get_by_text("Work it out").click()
    expect(page.locator(".reply")).to_contain_text("At 0.5 for each item, the cost is about 50.")
    ask(visit.tab("Overview").fill(effort="days"), "100")
    expect(page.locator(".reply")).to_contain_text("100 more days")
    expect(page.locator(".reply")).not_to_contain_text("cost")


def test_what_was_just_asked_is_in_the_tables_and_their_csv(visit):
    ask(visit.upload(ORDERS).fill(effort="items"), "777")
    expect(visit.page.locator(".reply")).to_contain_text("777 more")
    assert first_row(visit.tab("Forecast"), "predictions") == ("777", 777)
    visit.tab("Days ahead").fill(further="2 months").press("Forecast")
    expect(visit.page.locator(".reply")).to_contain_text("61 more days")
    assert first_row(visit, "by-time") == ("61", 61)
