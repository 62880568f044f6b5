"""A link shows only what the analysis used: of a new result, and of one that release 0.2.0 stored."""

import pickle
import re
import sqlite3
import zlib
from contextlib import closing
from html import unescape
from io import BytesIO
from pathlib import Path
from zipfile import ZipFile, is_zipfile

import httpx
import pytest

from harness.servers import ANALYSES, Server
from tests.service.write_store import MARKER, private_uploads, restore
from unseen.jobs.schema import STORE_NAME
from unseen.settings import Settings
from unseen.web.downloads import WHOLE_FILES
from unseen.web.server import serve


class Touches:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return Path.touch, (self.path,)


@pytest.fixture(scope="module")
def upgraded(tmp_path_factory):
    """A server on a store of 0.2.0, whose pickled pages would leave a file if they were loaded. Also its tickets."""
    folder = tmp_path_factory.mktemp("upgraded")
    tickets = restore("private/0.2.0", folder / "data")
    with closing(sqlite3.connect(folder / "data" / STORE_NAME)) as db, db:
        content = zlib.compress(pickle.dumps(Touches(folder / "loaded")))
        for name in ("outline", "page//", "page/pool/"):
            db.execute("INSERT INTO parts SELECT number, ?, 0, ? FROM analyses", (name, content))
    with Server(folder) as server:
        yield server, tickets


def text_of(reply):
    if not is_zipfile(content := BytesIO(reply.content)):
        return reply.text
    with ZipFile(content) as archive:
        return " ".join(archive.read(name).decode() for name in archive.namelist())


def everything(server, id):
    """The text at each address that the result's pages lead to, and at each of the API's."""
    page, found = f"/analyses/{id}", {}
    files = [
        *(each.path for each in WHOLE_FILES),
        "figures",
        "plan?further=9",
        "tables.zip?further=9",
        "result.json?further=9",
    ]
    waiting = {page, f"{ANALYSES}/{id}", *(f"{ANALYSES}/{id}/{path}" for path in files)}
    with httpx.Client(base_url=server.url, trust_env=False, timeout=120) as visitor:
        while waiting:
            reply = visitor.get(address := waiting.pop())
            assert reply.status_code in (200, 409, 422), address
            found[address] = text_of(reply)
            links = map(unescape, re.findall(rf'"((?:/api/v1)?{page}[^"#]*)', found[address]))
            # One sample stands for all, and sorting a table shows nothing new.
            skipped = r"/samples/[2-9]|[?&]sort=|/alone|/samples/.*/csv/|/figures/.*\.(svg|png|pdf|html)$"
            waiting |= {link for link in links if link not in found and not re.search(skipped, link)}
    return found


@pytest.mark.parametrize("release", ["this", "0.2.0"])
@pytest.mark.parametrize("case", ["metadata", "workbook", "refused"])
def test_no_keyless_page_document_or_download_holds_the_marker(upgraded, release, case):
    server, tickets = upgraded
    id, key = tickets[case]
    if release == "this":
        reply = server.client.post(ANALYSES, **private_uploads()[case]).json()
        id, key = reply["id"], reply["delete_key"]
    seen = everything(server, id)
    assert [address for address, text in seen.items() if MARKER.lower() in text.lower()] == []
    owned = server.client.get(f"{ANALYSES}/{id}", headers={"X-Delete-Key": key}).text
    # This release does not read the hidden sheet at all.
    assert MARKER in owned or (release, case) == ("this", "workbook")
    if case == "metadata":
        assert len(seen) > 40
        assert '"clay"' in seen[f"/analyses/{id}/tables/samples.csv"]
    assert not (server.folder / "loaded").exists()


def test_the_owner_keeps_every_column_and_is_told_what_the_link_shares(upgraded):
    server, _ = upgraded
    with httpx.Client(base_url=server.url, trust_env=False, timeout=120) as browser:
        page = browser.post("/analyses", **private_uploads()["metadata"]).headers["location"]
        server.client.get(page.replace("/analyses", ANALYSES), params={"wait": 120})
        for path in ("", "/tables.zip", "/tables.xlsx", "/result.json", "/tables/samples.csv"):
            assert MARKER in text_of(browser.get(page + path)), path
        said = browser.get(page, params={"tab": "downloads"}).text
    assert "only the columns that the analysis used" in said
    assert "token" not in re.search(r'<p id="shared">.*?</p>', said, re.S)[0]
    assert server.client.get(page.replace("/analyses", ANALYSES), headers={"X-Delete-Key": "wrong"}).status_code == 403


def test_a_link_names_no_ignored_column_and_no_title(server):
    text = f"Survey for {MARKER}\n\nspecies,count,{MARKER}\noak,5,north\nash,2,north\nelm,1,south\n"
    reply = server.client.post(ANALYSES, data={"text": text, "label_columns": "species", "parts": "diversity"})
    assert [MARKER in entry for entry in reply.json()["input"]["left_out"]] == [True, True]
    assert [address for address, text in everything(server, reply.json()["id"]).items() if MARKER in text] == []


@pytest.mark.parametrize(
    "text",
    [
        f"species,count\noak,5\nash,{MARKER}\nelm,3\nfir,2\nyew,1\n",
        f"species,count\noak,5\nash,7\nelm,3\n{MARKER},15\n",
    ],
    ids=["a bad cell", "a question"],
)
def test_only_the_owner_learns_why_an_upload_was_refused(server, text):
    refused = server.client.post(ANALYSES, data={"text": text}).json()
    assert [address for address, shown in everything(server, refused["id"]).items() if MARKER in shown] == []
    owned = server.client.get(f"{ANALYSES}/{refused['id']}", headers={"X-Delete-Key": refused["delete_key"]})
    assert MARKER in owned.json()["problem"]["detail"]


def test_a_server_with_a_token_promises_no_open_link(idle):
    first_page = idle(token="secret").get("/", headers={"Authorization": "Bearer secret"})
    assert "and this server's token, can open it" in unescape(first_page.text)


def test_an_empty_token_is_refused_and_is_not_taken_for_none(tmp_path, monkeypatch):
    monkeypatch.setenv("UNSEEN_TOKEN", "")
    with pytest.raises(SystemExit, match="single quotes"):
        serve(Settings(data_dir=tmp_path, port=0))


def test_a_visitor_is_offered_no_options_that_would_lose_the_hierarchy(server):
    counts = {f"order{number % 3}/species{number}": 60 // number for number in range(1, 30)}
    id = server.client.post(ANALYSES, json={"counts": counts, "parts": ["hierarchy"]}).json()["id"]
    tabs = re.findall(r"tab=(\w+)", server.client.get(f"/analyses/{id}").text)
    assert "hierarchy" in tabs
    assert "options" not in tabs
    assert server.client.post(f"/analyses/{id}/alone", data={"items_name": "birds"}).status_code == 404


def test_a_refused_sheet_leads_back_to_its_field(server):
    reply = server.client.post("/analyses", **private_uploads()["refused"])
    assert reply.status_code == 422
    assert re.search(r'type="file" id="field-metadata".*id="fault-metadata".*names a sample', reply.text, re.S)


def test_null_removes_the_metadata_whether_it_was_sent_or_found(server):
    counts, sheet = private_uploads()["metadata"]["files"].values()
    with ZipFile(archive := BytesIO(), "w") as both:
        both.writestr("counts.csv", counts[1])
        both.writestr("metadata.csv", sheet[1])
    for files in ({"file": counts, "metadata": sheet}, {"file": ("both.zip", archive.getvalue())}):
        joined = server.client.post(ANALYSES, files=files, data={"parts": "forecast"}).json()
        key = {"X-Delete-Key": joined["delete_key"]}
        without = server.client.post(f"{ANALYSES}/{joined['id']}/rerun", json={"metadata": None}, headers=key).json()
        key = {"X-Delete-Key": without["delete_key"]}
        again = server.client.post(f"{ANALYSES}/{without['id']}/rerun", files={"metadata": sheet}, headers=key).json()
        assert [len(each["metadata"]) for each in (joined, without, again)] == [6, 0, 6]
        assert len(without["samples"]) == 6
