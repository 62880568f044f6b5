"""Refusals that need no worker: who may ask, and how much."""

import asyncio

import httpx
import pytest

from harness.servers import ANALYSES, until
from unseen.jobs import job, store
from unseen.web import guard

AT_ONCE = f"{ANALYSES}?wait=0"
FILE = "/static/examples/naegleria_aerobic.tsv"
COUNTS = {"counts": [5, 3, 1, 1]}


def refusal(reply, status):
    assert (reply.status_code, reply.headers["content-type"]) == (status, "application/problem+json"), reply.text
    assert reply.json()["status"] == status
    return reply.json()["detail"]


def upload(client, size):
    return client.post(AT_ONCE, files={"file": ("counts.txt", b"1" * size)})


def test_health_notices_that_there_is_no_worker(idle):
    assert "No worker" in refusal(idle().get("/healthz"), 503)


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({}, 202),
        ({"Origin": "http://localhost:8000"}, 202),
        ({"Origin": "null", "Sec-Fetch-Site": "same-origin"}, 202),
        ({"Origin": "https://lab.example", "Sec-Fetch-Site": "same-origin"}, 202),
        ({"Origin": "null"}, 403),
        ({"Origin": "http://localhost:8001"}, 403),
        ({"Origin": "https://other.example"}, 403),
        ({"Sec-Fetch-Site": "same-site"}, 403),
        ({"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Mode": "navigate"}, 403),
    ],
)
def test_only_our_pages_and_programs_may_submit(idle, headers, status):
    assert idle().post(AT_ONCE, data={"text": "5\n3"}, headers=headers).status_code == status


def test_another_site_may_link_but_not_read(idle):
    client = idle()
    address = client.post(AT_ONCE, json=COUNTS).headers["location"]
    followed = client.get(address, headers={"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Mode": "navigate"})
    assert followed.status_code == 200
    assert "access-control-allow-origin" not in followed.headers
    for mode in ("cors", "no-cors"):
        refusal(client.get(address, headers={"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Mode": mode}), 403)


@pytest.mark.parametrize(
    ("settings", "answered", "refused"),
    [
        ({}, ["localhost:1", "127.0.0.1", "[::1]:8000"], ["other.example", "localhost.other.example", "[", ""]),
        ({"host": "0.0.0.0"}, ["lab.example"], []),
        ({"host": "0.0.0.0", "allowed_hosts": "a.example, B.example"}, ["b.example:443"], ["other.example"]),
    ],
)
def test_host_names(idle, settings, answered, refused):
    client = idle(**settings)
    for host in answered:
        assert client.get(FILE, headers={"Host": host}).status_code == 200
    for host in refused:
        assert "allowed_hosts" in refusal(client.get(FILE, headers={"Host": host}), 421)


def test_a_token_closes_everything_but_health(idle):
    client = idle(token="sésame")
    for path in (
        "/",
        "/docs",
        "/openapi.json",
        "/static/plotly-basic.min.js",
        "/analyses/x",
        f"{ANALYSES}/x",
        "/healthz/",
    ):
        reply = client.get(path)
        refusal(reply, 401)
        assert reply.headers["www-authenticate"].startswith("Basic ")
    for header in ("Bearer wrong", "Basic A", "Bearer ", "Basic Og=="):
        refusal(client.post(AT_ONCE, json=COUNTS, headers={"Authorization": header}), 401)
    assert client.get(FILE, auth=("anyone", "sésame")).status_code == 200
    assert client.get("/openapi.json", auth=("", "sésame")).json()["security"] == [{"token": []}]
    assert client.get("/healthz").status_code == 503
    assert client.get(FILE, headers={"Authorization": "bearer sésame".encode()}).status_code == 200


@pytest.mark.parametrize("forwarded", ["", "/lab/unseen"], ids=["proxy strips the prefix", "proxy keeps it"])
def test_under_a_prefix(idle, forwarded):
    client = idle(root_path="lab/unseen/")
    assert client.post(forwarded + AT_ONCE, json=COUNTS).headers["location"].startswith(f"/lab/unseen{ANALYSES}/")
    assert "/lab/unseen/openapi.json" in client.get(f"{forwarded}/docs").text
    assert client.get(f"{forwarded}/openapi.json").json()["servers"] == [{"url": "/lab/unseen"}]
    assert client.get(f"{forwarded}/static/examples/naegleria_aerobic.tsv").status_code == 200


def test_every_reply_has_the_safe_headers(idle):
    client = idle()
    for reply in (client.get("/"), client.get("/missing"), client.get(FILE, headers={"Host": "other.example"})):
        policy = reply.headers["content-security-policy"]
        assert policy.startswith("default-src 'self';")
        assert "frame-ancestors 'none'" in policy
        assert "unsafe" not in policy.replace("style-src 'self' 'unsafe-inline'", "")
        assert (reply.headers["referrer-policy"], reply.headers["cache-control"]) == ("same-origin", "no-store")


def test_upload_size(idle):
    client = idle(max_upload_mb=1)
    assert upload(client, 1_000_000).status_code == 202
    for size in (1_000_001, 3_000_000):
        assert "max_upload_mb = 1" in refusal(upload(client, size), 413)
        assert "max_upload_mb = 1" in refusal(
            client.post(AT_ONCE, content=b" " * size, headers={"Content-Type": "application/json"}), 413
        )


@pytest.mark.parametrize(("headers", "most_chunks"), [({"Content-Length": "100000000"}, 0), ({}, 13)])
def test_a_large_body_is_refused_without_being_read(idle, headers, most_chunks):
    client, sent = idle(max_upload_mb=1), []

    async def chunks():
        for _ in range(1000):
            sent.append(1)
            yield b" " * 100_000

    async def post():
        async with httpx.AsyncClient(transport=httpx.ASGITransport(client.app), base_url="http://localhost") as sender:
            return await sender.post(AT_ONCE, content=chunks(), headers={"Content-Type": "application/json"} | headers)

    refusal(client.portal.call(post), 413)
    assert len(sent) == most_chunks


def test_uploads_arriving_together(idle):
    client = idle(max_receiving_mb=3)

    async def post_during_a_slow_upload():
        arrived, go_on = asyncio.Event(), asyncio.Event()

        async def slowly():
            yield b'--b\r\nContent-Disposition: form-data; name="file"; filename="a"\r\n\r\n' + b"1" * 2_000_000
            arrived.set()
            await go_on.wait()
            yield b"\r\n--b--\r\n"

        async with httpx.AsyncClient(transport=httpx.ASGITransport(client.app), base_url="http://localhost") as sender:
            headers = {"Content-Type": "multipart/form-data; boundary=b"}
            slow = asyncio.create_task(sender.post(AT_ONCE, content=slowly(), headers=headers))
            await arrived.wait()
            large, small = await upload(sender, 2_000_000), await upload(sender, 1000)
            go_on.set()
            return large, small, await slow, await upload(sender, 2_000_000)

    large, *others = client.portal.call(post_during_a_slow_upload)
    assert "max_receiving_mb = 3" in refusal(large, 503)
    assert [reply.status_code for reply in others] == [202] * 3


@pytest.mark.parametrize("how", ["data", "files"])
def test_pasted_text_size(idle, how):
    client = idle(max_paste_mb=1)

    def paste(size):
        return client.post(AT_ONCE, **{how: {"text": "1" * size if how == "data" else (None, "1" * size)}})

    assert paste(999_000).status_code == 202
    assert "max_paste_mb = 1" in refusal(paste(1_000_001), 413)


def test_queue_length(idle):
    client = idle(max_queued_analyses=2)
    first, second, third = (client.post(AT_ONCE, json=COUNTS) for _ in range(3))
    assert (second.json()["status"], second.json()["progress"]) == ("queued", {"done": 0, "total": 1})
    assert "max_queued_analyses = 2" in refusal(third, 503)
    assert third.headers["retry-after"]
    client.delete(first.headers["location"], headers={"X-Delete-Key": first.json()["delete_key"]})
    assert client.post(AT_ONCE, json=COUNTS).status_code == 202


def test_disk_used(idle):
    client = idle(max_disk_mb=1)
    first = upload(client, 800_000)
    assert "max_disk_mb = 1" in refusal(upload(client, 800_000), 507)
    client.delete(first.headers["location"], headers={"X-Delete-Key": first.json()["delete_key"]})
    assert upload(client, 800_000).status_code == 202


def test_free_disk(idle):
    assert "min_free_disk_mb" in refusal(upload(idle(min_free_disk_mb=10**12), 10), 507)


def test_requests_from_one_client(idle, monkeypatch):
    client = idle(max_requests_per_minute=4, max_submissions_per_minute=1)
    assert client.post(AT_ONCE, json=COUNTS).status_code == 202
    assert "max_submissions_per_minute = 1" in refusal(client.post(AT_ONCE, json=COUNTS), 429)
    assert [client.get(FILE).status_code for _ in range(3)] == [200, 200, 429]
    assert 0 < int(client.get(FILE).headers["retry-after"]) <= 60
    assert client.get("/healthz").status_code == 503
    later = guard.time.monotonic() + 60
    monkeypatch.setattr(guard, "time", type("Clock", (), {"monotonic": lambda: later}))
    assert client.get(FILE).status_code == 200


@pytest.mark.parametrize(
    ("under", "over", "setting"),
    [
        ({"realizations": 2000}, {"realizations": 2001}, "max_realizations"),
        ({"additional": [1] * 50}, {"additional": [1] * 51}, "max_additional_sizes"),
    ],
)
def test_limits_on_options_are_checked_before_queueing(idle, under, over, setting):
    client = idle()
    assert client.post(AT_ONCE, json=COUNTS | under).status_code == 202
    assert setting in refusal(client.post(AT_ONCE, json=COUNTS | over), 422)


def test_a_fault_is_a_problem_too(idle, monkeypatch):
    monkeypatch.setattr(store.Store, "get", None)
    assert "fault in Unseen" in refusal(idle().get(f"{ANALYSES}/x"), 500)


def test_an_analysis_that_keeps_crashing_the_server_is_given_up(idle, monkeypatch):
    monkeypatch.setattr(job, "MOST_STARTS", 0)
    assert "the server stopped" in refusal(idle().post(ANALYSES, json=COUNTS), 422)


def test_expiry(idle, monkeypatch):
    monkeypatch.setattr(job, "MOST_STARTS", 0)
    client = idle(failed_upload_hours=1e-5, expiry_days=2e-5)
    failed = client.post(ANALYSES, json=COUNTS)
    address, key = failed.headers["location"], {"X-Delete-Key": failed.json()["delete_key"]}
    until(lambda: client.post(f"{address}/rerun", headers=key).status_code == 410, seconds=10)
    until(lambda: client.get(address).status_code == 404, seconds=10)


def test_many_fields_count_together_against_the_limit_on_text(idle):
    fields = [("text", (None, "1" * 600_000))] * 2
    assert "max_paste_mb = 1" in refusal(idle(max_paste_mb=1).post(AT_ONCE, files=fields), 413)


def test_a_json_request_is_held_to_what_can_be_loaded(idle):
    assert "max_loaded_mb = 1" in refusal(idle(max_loaded_mb=1).post(AT_ONCE, json={"counts": [1] * 600_000}), 413)


def test_a_browser_is_refused_with_a_page(idle):
    client, accept = idle(token="secret"), {"Accept": "text/html,*/*"}
    for status, headers in ((401, {}), (403, {"Origin": "null"}), (421, {"Host": "other.example"})):
        reply = client.post("/analyses", headers=accept | headers)
        assert (reply.status_code, reply.headers["content-type"]) == (status, "text/html; charset=utf-8")
