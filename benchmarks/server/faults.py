"""Submit analyses while killing workers and the server with SIGKILL, and compare with an undisturbed run.

python -m benchmarks.server.faults [--analyses 200] [--server-kills 3]
"""

import argparse
import tempfile
import time
from pathlib import Path

from harness.clients import collect, disturbed, submit, survey
from harness.servers import Cluster, Server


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
