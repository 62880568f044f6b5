"""Submit analyses while killing workers and the server with SIGKILL, and compare with an undisturbed run.

python -m benchmarks.faults [--analyses 200] [--server-kills 3]
"""

import argparse
import random
import re
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import psutil

from benchmarks.workload import numbers, survey
from tests.service.servers import ANALYSES, Cluster, Server, is_running, until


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


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--analyses", type=int, default=200)
    parser.add_argument("--server-kills", type=int, default=3)
    given = parser.parse_args()
    requests = [survey(seed) for seed in range(given.analyses)]

    def report(name, server, workers):
        began = time.monotonic()
        results, interrupted = disturbed(server, requests, given.server_kills, workers)
        same = sum(ours == theirs for ours, theirs in zip(results, expected, strict=True))
        print(
            f"{name}: {same} of {len(requests)} as in the undisturbed run, after {3 * (given.server_kills + 1)} kills "
            f"of workers; unfinished at the kills of the server: {interrupted}; {time.monotonic() - began:.0f} s",
            flush=True,
        )
        return same == len(requests)

    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        with Server(folder / "calm", workers=1) as server:
            expected = collect(server, submit(server, requests))
        with Server(folder / "local", workers=2) as server:
            passed = report("Local pool", server, server.workers)
        with Cluster(folder) as cluster, Server(folder / "dask", workers=2, scheduler=cluster.address) as server:
            passed &= report("Dask", server, cluster.workers)
    raise SystemExit(not passed)


if __name__ == "__main__":
    main()
