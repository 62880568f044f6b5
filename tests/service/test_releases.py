"""A store written by any release still serves its results, and finishes its work."""

import pytest

from harness.servers import ANALYSES
from tests.service.write_store import STORES, restore
from unseen import __version__
from unseen.web.api import Finished


@pytest.mark.parametrize("release", sorted({__version__, *(path.stem for path in STORES.glob("*.gz"))}))
def test_a_released_store_opens(in_process, tmp_path, release):
    tickets = restore(release, tmp_path / "data")
    client = in_process()
    documents = {status: client.get(f"{ANALYSES}/{id}?wait=120").json() for status, (id, _) in tickets.items()}
    done = Finished.model_validate(documents["done"])
    assert (done.version, [sample.k for sample in done.samples]) == (release, [40, 30])
    assert documents["failed"]["problem"]["status"] == 422
    assert documents["queued"]["samples"][0]["n"] == 17
    assert "north" in client.get(f"/analyses/{done.id}").raise_for_status().text
    key = {"X-Delete-Key": tickets["done"][1]}
    rerun = client.post(f"{ANALYSES}/{done.id}/rerun", json={"parts": []}, headers=key)
    assert rerun.json()["pooled"]["n"] == done.pooled.n
    assert client.delete(f"{ANALYSES}/{done.id}", headers=key).status_code == 204


def test_the_cookie_of_an_old_browser_still_owns_its_analysis(idle, tmp_path):
    id, key = restore("0.1.0", tmp_path / "data")["failed"]
    browser, page = idle(failed_upload_hours=10**7), f"/analyses/{id}"
    assert browser.post(f"{page}/delete").status_code == 403
    browser.cookies.set("unseen_key", key, path=page)
    assert f"{page}/delete" in browser.get(page).text
    assert page in browser.get("/analyses").text
    assert browser.post(f"{page}/delete").status_code == 200
    assert browser.get(page).status_code == 404
