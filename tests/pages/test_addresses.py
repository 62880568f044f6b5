"""What a browser is sent, where no browser is needed to see it."""

import re
from urllib.parse import urljoin

import pytest

from harness.visit import TREATMENTS, TWELVE_PLOTS
from unseen.report.assets import MANUAL
from unseen.report.result_page import MANUAL_PAGES
from unseen.report.table import PAGE_ROWS, Column, Table

BROWSER = {"Accept": "text/html,*/*;q=0.8"}


@pytest.mark.parametrize(
    ("method", "path", "headers", "status"),
    [
        ("GET", "/nothing", {}, 404),
        ("GET", "/analyses/nothing", {}, 404),
        ("GET", "/api/v1/analyses/nothing", {}, 404),
        ("GET", "/static/nothing.js", {}, 404),
        ("GET", "/manual/nothing.md", {}, 404),
        ("GET", "/analyses/nothing/rerun", {}, 405),
        ("GET", "/analyses?page=x", {}, 422),
        ("GET", "/", {"Host": "elsewhere.test"}, 421),
        ("POST", "/analyses", {"Sec-Fetch-Site": "cross-site"}, 403),
    ],
)
def test_a_browser_is_refused_with_a_page(server, method, path, headers, status):
    reply = server.client.request(method, path, headers=BROWSER | headers)
    assert (reply.status_code, reply.headers["content-type"]) == (status, "text/html; charset=utf-8")
    assert "Start a new analysis" in reply.text


@pytest.mark.parametrize(
    ("path", "target"), [("/tree/?n=9&k=2", "/tree?n=9&k=2"), ("//elsewhere.test/", "/elsewhere.test")]
)
def test_a_trailing_slash_leads_to_the_page_on_this_server(server, path, target):
    assert server.client.get(server.url + path, headers=BROWSER).headers["location"] == target


def test_every_link_of_the_manual_and_of_a_study_leads_somewhere(server):
    files = {"file": ("plots.csv", TWELVE_PLOTS), "metadata": ("metadata.csv", TREATMENTS)}
    id = server.client.post("/api/v1/analyses", files=files, data={"group_by": "treatment"}).json()["id"]
    waiting, seen = ["/manual", f"/analyses/{id}"], set()
    while waiting:
        if (address := waiting.pop()) in seen:
            continue
        seen.add(address)
        reply = server.client.get(address, headers=BROWSER)
        assert reply.status_code == 200, address
        if reply.headers["content-type"].startswith("text/html") and "content-disposition" not in reply.headers:
            links = re.findall(r'(?:href|src)="(?!http|#)([^"#]+)', reply.text)
            waiting += [urljoin(address, link) for link in links if not re.search(r"sort=|/samples/(?!1\b)", link)]
    assert {f"/manual/{page.name}" for page in MANUAL.glob("*.md")} <= seen
    assert {f"/manual/{name}" for name in MANUAL_PAGES.values()} <= seen


def test_pages_of_a_table_hold_every_row_once_in_order():
    rows = [[f"plot {index}", None if index % 7 == 0 else index % 11, None] for index in range(2 * PAGE_ROWS + 3)]
    columns = [Column("name", "Name", None), Column("k", "K"), Column("empty", "Empty")]
    table = Table("t", "T", columns, [*rows, ["pool", 5, None]], pinned=1)
    for sort, expected in {
        "name": rows,
        "-name": rows[::-1],
        "-k": sorted(rows, key=lambda row: 1 if row[1] is None else -row[1]),
    }.items():
        pages = [table.paged(sort, number) for number in (1, 2, 3)]
        assert [row for page in pages for row in page.values[:-1]] == [row[:2] for row in expected]
        assert [page.values[-1] for page in pages] == [["pool", 5]] * 3
    assert table.paged(page=99) == table.paged(page=3)
    assert table.shortened().paged() == table.paged()
