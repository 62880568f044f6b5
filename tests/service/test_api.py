"""The API of a real server."""

import gzip
import json

import pytest

import unseen
from harness.servers import ANALYSES
from tests.service.test_guards import refusal
from unseen.report.assets import plotly_js
from unseen.web.api import Finished

COUNTS = [40, 25, 9, 4, 3, 2, 2, 1, 1, 1, 1]
QUICK = {"parts": ["diversity"]}


def key_of(reply):
    return {"X-Delete-Key": reply.json()["delete_key"]}


def test_the_reply_is_the_functions_result_with_an_envelope(server):
    reply = server.client.post(ANALYSES, json={"counts": COUNTS, "additional": [100], "realizations": 10})
    assert reply.status_code == 201
    document = Finished.model_validate_json(reply.content)
    assert document.progress.done == document.progress.total > 2
    direct = unseen.analyze(COUNTS, additional=[100], realizations=10)
    assert document.samples[0].model_dump(exclude={"name"}) == direct.samples[0].model_dump(exclude={"name"})
    assert reply.headers["location"] == f"{ANALYSES}/{document.id}"
    assert reply.headers["content-encoding"] == "gzip"
    without_key = {name: value for name, value in reply.json().items() if name != "delete_key"}
    assert server.client.get(reply.headers["location"]).json() == without_key


@pytest.mark.parametrize(
    "request_",
    [
        {"json": {"counts": {"a": 3, "b": 1, "c": 1}} | QUICK},
        {"json": {"frequencies": [[1, 2], [3, 1]]} | QUICK},
        {"json": {"samples": {"only": [3, 1, 1]}} | QUICK},
        {"json": {"counts": [3, 1, 1] + [0] * 100_000} | QUICK},
        {"data": {"text": "3\n1\n1"} | QUICK},
        {"files": {"file": ("counts.txt.gz", gzip.compress(b"3\n1\n1\n"))}, "data": QUICK},
    ],
)
def test_every_way_of_sending_counts(server, request_):
    (sample,) = server.client.post(ANALYSES, **request_).json()["samples"]
    assert (sample["n"], sample["k"], sample["singletons"], sample["shape"]) == (5, 3, 2, None)


def test_a_bad_option_in_a_large_body_is_refused(server):
    assert "seed: " in refusal(server.client.post(ANALYSES, json={"counts": [1] * 100_000, "seed": -1}), 422)


def test_not_waiting_then_waiting(server):
    accepted = server.client.post(ANALYSES, params={"wait": 0}, json={"counts": COUNTS} | QUICK)
    assert (accepted.status_code, "samples" in accepted.json()) == (202, False)
    assert server.client.get(accepted.headers["location"], params={"wait": 120}).json()["samples"][0]["k"] == 11


def test_a_link_reads_but_only_the_key_deletes(server):
    reply = server.client.post(ANALYSES, json={"counts": COUNTS} | QUICK)
    address = reply.headers["location"]
    for headers in ({}, {"X-Delete-Key": reply.json()["id"]}):
        refusal(server.client.delete(address, headers=headers), 403)
    assert server.client.delete(address, headers=key_of(reply)).status_code == 204
    refusal(server.client.get(address), 404)
    refusal(server.client.delete(address, headers=key_of(reply)), 404)
    refusal(server.client.get(ANALYSES), 405)


def test_a_refused_upload_keeps_its_reason_and_can_be_read_another_way(server):
    refused = server.client.post(ANALYSES, data={"text": "52.5\n30.0\n12.5\n2.5\n2.5"} | QUICK)
    detail = refusal(refused, 422)
    assert refused.json()["needs"] == "total"
    stored = server.client.get(refused.headers["location"], headers=key_of(refused)).json()
    assert (stored["status"], stored["problem"]["detail"]) == ("failed", detail)
    assert refused.json()["delete_key"] not in json.dumps(stored)
    again = server.client.post(refused.headers["location"] + "/rerun", json={"total": 40}, headers=key_of(refused))
    assert (again.status_code, again.json()["samples"][0]["n"]) == (201, 40)


def test_the_log_holds_no_link_key_or_data(server):
    replies = [
        server.client.post(ANALYSES, files={"file": ("C:\\privatefolder\\privatefile.csv", content)}, data=QUICK)
        for content in (b"privatelabel,5\nother,3\n", b"privatelabel,-5\nother,3\n")
    ]
    assert replies[0].json()["input"]["filename"] == "privatefile.csv"
    for reply in replies:
        for path in (reply.headers["location"], f"/analyses/{reply.json()['id']}", f"/typo/{reply.json()['id']}"):
            server.client.get(path, params={"privatequery": 1})
    server.client.get("/healthz")
    assert "GET /api/v1/analyses/{id} 200" in server.log
    for secret in ("private", *(reply.json()[name] for reply in replies for name in ("id", "delete_key"))):
        assert secret not in server.log


def test_head_is_get_without_the_body(server):
    reply = server.client.head("/healthz")
    assert (reply.status_code, reply.content) == (200, b"")
    assert server.client.get("/healthz").json() == {"status": "ok", "workers": 1}


def test_plotly_is_compressed_and_kept(server):
    reply = server.client.get("/static/plotly-basic.min.js?v=1")
    assert (reply.content, reply.headers["content-encoding"]) == (plotly_js().read_bytes(), "gzip")
    assert "immutable" in reply.headers["cache-control"]
    assert server.client.get("/static/plotly-basic.min.js", headers={"Accept-Encoding": ""}).content == reply.content


def test_the_planner_answers_as_the_analysis_would(server):
    questions = {"target_coverage": 0.99, "population": 1000}
    reply = server.client.post(ANALYSES, json={"counts": COUNTS, "parts": ["forecast"]} | questions)
    plan = server.client.get(reply.headers["location"] + "/plan", params=questions)
    assert plan.json() == reply.json()["samples"][0]["forecast"]["plan"]


def test_the_planner_says_what_it_lacks(server):
    def plan(body, **params):
        address = server.client.post(ANALYSES, json=body).headers["location"]
        return server.client.get(f"{address}/plan", params={"target_new": 1} | params)

    two = {"samples": {"a": {"x": 1, "y": 1, "z": 4}, "b": {"x": 2, "w": 1}}, "parts": ["forecast"]}
    assert plan(two).json() != plan(two, sample="a").json() != plan(two, sample="b").json()
    assert "No sample is called 'c'" in refusal(plan(two, sample="c"), 422)
    assert "no forecast" in refusal(plan({"counts": COUNTS} | QUICK), 422)
    refusal(plan({"counts": [-1]}), 409)


def test_the_tree_from_n_and_k(server):
    reply = server.client.get("/api/v1/tree", params={"n": 1000, "k": 100, "realizations": 10})
    assert reply.json() == unseen.predict_tree(1000, 100, realizations=10).model_dump(mode="json")
    refusal(server.client.get("/api/v1/tree", params={"n": 10, "k": 100}), 422)
    refusal(server.client.get("/api/v1/tree", params={"n": 100, "k": 10, "realizations": 10**6}), 422)


def test_metadata_comes_with_a_request_or_with_a_rerun(server):
    def rerun(earlier, **request):
        return server.client.post(earlier.headers["location"] + "/rerun", headers=key_of(earlier), **request)

    samples = {"north": {"oak": 5, "ash": 1}, "south": {"oak": 2}}
    soils = {"north": {"soil": "clay"}, "south": {"soil": "sand"}}
    first = server.client.post(ANALYSES, json={"samples": samples, "metadata": soils, "parts": []})
    assert first.json()["metadata"] == rerun(first, json={"seed": 1}).json()["metadata"] == soils
    without = rerun(first, json={"metadata": None})
    assert without.json()["metadata"] == {}
    assert rerun(without, json={"metadata": soils}).json()["metadata"] == soils
    sheet = ("sites.csv", b"site,soil\nnorth,clay\nsouth,sand\n")
    assert rerun(without, files={"metadata": sheet}).json()["metadata"] == soils
    assert "metadata: " in refusal(rerun(first, json={"metadata": ["clay"]}), 422)
    assert "new analysis" in refusal(rerun(first, files={"file": sheet}), 422)
    assert server.client.delete(first.headers["location"], headers=key_of(first)).status_code == 204
    assert rerun(without).status_code == 201


def test_several_files_are_several_samples(server):
    files = [("file", ("north.csv", b"oak,5\nash,1\n")), ("file", ("south.csv", b"oak,2\nelm,2\n"))]
    document = server.client.post(ANALYSES, files=files, data=QUICK).json()
    assert [(sample["name"], sample["n"]) for sample in document["samples"]] == [("north", 6), ("south", 4)]
    assert document["pooled"]["k"] == 3
