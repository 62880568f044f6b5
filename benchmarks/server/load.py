"""Many clients on loopback: errors, lost analyses, the delay of /healthz, the gain of a second worker, and memory.

python -m benchmarks.server.load [--clients 50] [--seconds 60] [--analyses 2000]

The clients' share of the processor is kept small, since they run on the server's cores.
"""

import argparse
import tempfile

import numpy as np
import psutil

from harness.clients import load
from harness.servers import Server


def megabytes(processes):
    return sum(process.memory_info().rss for process in processes) / 1e6


def processor_seconds(server):
    """Of the web process with any workers that it has ended, and of the workers."""
    groups = [psutil.Process(server.process.pid)], server.workers()
    return np.array([sum(sum(process.cpu_times()[:4]) for process in group) for group in groups])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--clients", type=int, default=50)
    parser.add_argument("--seconds", type=float, default=60)
    parser.add_argument("--analyses", type=int, default=2000)
    given = parser.parse_args()
    print(f"Processor in use before the start: {psutil.cpu_percent(1):.0f}%")

    rates = []
    for workers in (1, 2):
        with tempfile.TemporaryDirectory() as folder, Server(folder, workers=workers) as server:
            load(server, given.clients, analyses=given.clients)
            before = processor_seconds(server)
            run = load(server, given.clients, seconds=given.seconds)
            web, pool = 1000 * (processor_seconds(server) - before) / run.statuses[201]
        rates.append(run.per_second)
        median, worst = np.quantile(run.health_ms, [0.5, 0.99])
        print(
            f"{workers} worker(s): {run.per_second:.1f} analyses/s, statuses {dict(run.statuses)}, {run.lost} lost; "
            f"/healthz median {median:.1f} ms, 99th percentile {worst:.1f} ms; "
            f"processor time an analysis: {web:.1f} ms in the web process, {pool:.0f} ms in workers",
            flush=True,
        )
    print(f"Two workers give {rates[1] / rates[0]:.2f} times the throughput of one")

    step = given.analyses // 5
    with tempfile.TemporaryDirectory() as folder, Server(folder, workers=2) as server:
        for done in range(step, given.analyses + 1, step):
            run = load(server, given.clients, analyses=step)
            web, pool = megabytes([psutil.Process(server.process.pid)]), megabytes(server.workers())
            print(f"After {done} analyses: server {web:.0f} MB, workers {pool:.0f} MB, {run.lost} lost", flush=True)


if __name__ == "__main__":
    main()
