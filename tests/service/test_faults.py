"""Kills, a full disk, many clients, and the other ways in which a server is disturbed."""

import resource
import sqlite3
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import psutil
import pytest

from harness.clients import collect, disturbed, load, submit, survey
from harness.servers import ANALYSES, Cluster, Server, is_running, until
from tests.service.test_guards import refusal, upload
from unseen.jobs.schema import STORE_NAME
from unseen.jobs.store import UNFINISHED

REQUESTS = [survey(seed, items=200) | {"realizations": 5} for seed in range(8)]


@pytest.fixture(scope="module")
def expected(server):
    return collect(server, submit(server, REQUESTS))


def test_killing_workers_and_the_server_changes_no_number(tmp_path, expected):
    with Server(tmp_path, workers=2) as server:
        results, interrupted = disturbed(server, REQUESTS, 1, server.workers, worker_kills_per_round=1)
    assert results == expected
    assert interrupted[0] > 0
    assert "starting another" in server.log


def test_dask_over_tls_gives_the_same_numbers_through_the_loss_of_a_worker_and_the_scheduler(tmp_path, expected):
    cert, key = tmp_path / "cert.pem", tmp_path / "key.pem"
    make = "openssl req -x509 -newkey rsa:2048 -nodes -days 1 -subj /CN=localhost"
    subprocess.run([*make.split(), "-keyout", key, "-out", cert], check=True, capture_output=True)
    files = {"scheduler_ca_file": cert, "scheduler_cert_file": cert, "scheduler_key_file": key}
    with (
        Cluster(tmp_path, tls=["--tls-ca-file", cert, "--tls-cert", cert, "--tls-key", key]) as cluster,
        Server(tmp_path, workers=2, scheduler=cluster.address, **files) as server,
    ):
        assert server.workers() == []
        results, _ = disturbed(server, REQUESTS[:4], 0, cluster.workers, worker_kills_per_round=1)
        addresses = submit(server, REQUESTS[4:])
        cluster.restart_scheduler()
        assert results + collect(server, addresses) == expected


def test_sigterm_answers_those_who_wait_leaves_no_worker_and_loses_nothing(server, expected):
    until(lambda: server.log.count("is ready") >= 2)
    workers, logged = server.workers(), len(server.log)
    with ThreadPoolExecutor() as threads:
        for worker in workers:
            worker.suspend()
        waiting = threads.submit(server.client.post, ANALYSES, params={"wait": 600}, json=REQUESTS[0])
        with closing(sqlite3.connect(server.data_dir / STORE_NAME)) as db:
            until(lambda: db.execute("SELECT 1 FROM analyses WHERE starts AND " + UNFINISHED).fetchall())
        assert server.stop() == 0
        assert (waiting.result().status_code, waiting.result().json()["status"]) == (202, "running")
        assert not any(map(is_running, workers))
        assert "Traceback" not in server.log[logged:]
        server.start()
        assert collect(server, [waiting.result().headers["location"]]) == expected[:1]


@pytest.mark.skipif(not hasattr(resource, "prlimit"), reason="needs Linux, to make a running server's writes fail")
def test_a_full_disk_refuses_new_work_and_damages_nothing(server, expected):
    earlier = submit(server, REQUESTS[:1])
    collect(server, earlier)
    workers, process = server.workers(), psutil.Process(server.process.pid)
    room = process.rlimit(resource.RLIMIT_FSIZE)
    try:
        for worker in workers:
            worker.suspend()
        accepted = submit(server, REQUESTS[1:2])
        process.rlimit(resource.RLIMIT_FSIZE, (1, room[1]))
    finally:
        for worker in workers:
            worker.resume()
    try:
        for size in (100, 3_000_000):
            assert "disk" in refusal(upload(server.client, size), 507)
        assert collect(server, earlier + accepted) == expected[:2]
    finally:
        process.rlimit(resource.RLIMIT_FSIZE, room)
    with closing(sqlite3.connect(server.data_dir / STORE_NAME)) as db:
        until(
            lambda: db.execute("SELECT result_bytes FROM analyses WHERE id = ?", [accepted[0][-32:]]).fetchall()[0][0]
        )
        assert db.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
    assert upload(server.client, 1).status_code == 202


def test_many_clients_at_once_get_no_error_and_lose_nothing(server):
    run = load(server, clients=12, analyses=12)
    assert (set(run.statuses), run.statuses[201], run.lost) == ({200, 201}, 12, 0)
