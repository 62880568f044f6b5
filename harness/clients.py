"""What tests and benchmarks both do to a server: seeded requests, kills, many clients, and schemathesis."""

import http.client
import itertools
import json
import random
import re
import subprocess
import sys
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import psutil

from harness.servers import ANALYSES, is_running, until

CHECKS = (
    "not_a_server_error,status_code_conformance,content_type_conformance,"
    "response_headers_conformance,response_schema_conformance"
)


def survey(seed, items=3000):
    """A request for the default analysis of a long-tailed sample. Each seed gives other counts."""
    rng = np.random.default_rng(seed)
    shares = rng.lognormal(sigma=1.8, size=items // 5)
    counts = rng.multinomial(items, shares / shares.sum())
    return {"counts": counts[counts > 0].tolist(), "seed": seed}


def numbers(document):
    """A finished analysis without what differs from one submission to the next."""
    assert document["status"] == "done", document.get("problem")
    return {name: value for name, value in document.items() if name not in ("id", "delete_key", "figures")}


def submit(server, requests):
    replies = [server.client.post(ANALYSES, params={"wait": 0}, json=request) for request in requests]
    return [reply.raise_for_status().headers["location"] for reply in replies]


def collect(server, addresses):
    return [numbers(server.client.get(address, params={"wait": 170}).json()) for address in addresses]


def kill_busy_worker(workers, choose):
    def busy():
        with suppress(psutil.NoSuchProcess):
            return [worker for worker in workers() if worker.status() == psutil.STATUS_RUNNING]

    with suppress(psutil.NoSuchProcess):
        choose(until(busy)).kill()


def disturbed(server, requests, server_kills, workers, worker_kills_per_round=3):
    """The results, and how many analyses were unfinished at each kill of the server.

    Each round submits a batch in parts, killing a busy worker after each part but the last, and then the server.
    """
    choose = random.Random(0).choice
    addresses, interrupted = [], []
    rounds = server_kills + 1
    for round_ in range(rounds):
        batch = requests[len(addresses) : len(requests) * (round_ + 1) // rounds]
        for kill in range(worker_kills_per_round):
            addresses += submit(
                server, [batch.pop(0) for _ in range(len(batch) // (worker_kills_per_round + 1 - kill))]
            )
            kill_busy_worker(workers, choose)
            collect(server, addresses[-1:])
        addresses += submit(server, batch)
        if round_ < server_kills:
            orphans = server.workers()
            server.kill()
            until(lambda orphans=orphans: not any(map(is_running, orphans)))
            server.start()
            interrupted.append(int(re.findall(r"Analyses resumed: (\d+)", server.log)[-1]))
    return collect(server, addresses), interrupted


@dataclass
class Load:
    statuses: Counter
    lost: int
    per_second: float
    health_ms: list


def ask(connection, method, path, body=None):
    connection.request(method, path, body, {"Content-Type": "application/json"})
    reply = connection.getresponse()
    reply.read()
    return reply


def connect(server):
    return closing(http.client.HTTPConnection("127.0.0.1", server.settings["port"], timeout=600))


def load(server, clients, seconds=float("inf"), analyses=float("inf")):
    """Each client submits, waits for its result and submits again, until either bound is reached."""
    bodies = [json.dumps(survey(seed)) for seed in range(200)]
    numbers, began = itertools.count(), time.monotonic()

    def client():
        replies = []
        with connect(server) as connection:
            while time.monotonic() - began < seconds and (number := next(numbers)) < analyses:
                replies.append(ask(connection, "POST", f"{ANALYSES}?wait=300", bodies[number % len(bodies)]))
        return [(reply.status, reply.getheader("Location")) for reply in replies]

    health_ms, statuses = [], Counter()
    with ThreadPoolExecutor(clients) as threads, connect(server) as connection:
        running = [threads.submit(client) for _ in range(clients)]
        while not all(future.done() for future in running):
            asked = time.perf_counter()
            statuses[ask(connection, "GET", "/healthz").status] += 1
            health_ms.append(1000 * (time.perf_counter() - asked))
            time.sleep(0.05)
    elapsed = time.monotonic() - began
    replies = [reply for future in running for reply in future.result()]
    statuses.update(status for status, _ in replies)
    lost = sum(not address or server.client.get(address).json()["status"] != "done" for _, address in replies)
    return Load(statuses, lost, len(replies) / elapsed, health_ms)


def conform(server, folder, *flags):
    """Schemathesis's run. It is given a real id and key, without which it would meet little but 404."""
    real = server.client.post(ANALYSES, json={"counts": [40, 25, 9, 4, 3, 2, 2, 1, 1, 1], "realizations": 5}).json()
    (Path(folder) / "schemathesis.toml").write_text(
        f"""
        [[operations]]
        include-operation-id = ["read", "rerun", "plan", "result_json", "csv_archive", "table_csv", "figures"]
        parameters = {{ "path.id" = "{real["id"]}", "header.X-Delete-Key" = "{real["delete_key"]}" }}
        """
    )
    command = [sys.executable, "-m", "schemathesis.cli", "run", f"{server.url}/openapi.json", "--checks", CHECKS]
    command += ["--request-timeout", "600", "--suppress-health-check", "all", "--max-redirects", "0", *flags]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True)
