"""What a large study costs to serve, and what its readers cost a small analysis.

python -m benchmarks.server.serving [--samples 20000] [--old FOLDER] [pages] [columns] [sharing]

`--old` is the `app` folder of another release, which is then measured in the same run.
"""

import argparse
import gzip
import socket
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from statistics import median

import httpx
import numpy as np
import psutil

from benchmarks.server.limits import Cap
from benchmarks.server.load import megabytes, processor_seconds
from harness.clients import survey
from harness.servers import ANALYSES, Server, until

REPEATS = 30
READERS = 5
DOWNLOADS = 8


def study(samples, categories=2000, reads=2000):
    """One line for each filled cell, of which a sample has about 150."""
    rng = np.random.default_rng(samples)
    weights = rng.normal(0, 1.5, categories)
    lines = ["sample,otu,count"]
    for sample in range(samples):
        present = np.argpartition(-(weights + rng.gumbel(size=categories)), 200)[:200]
        shares = np.exp(0.5 * weights[present] + rng.normal(0, 1.5, 200))
        counts = rng.multinomial(rng.integers(reads // 2, 2 * reads), shares / shares.sum())
        lines += [f"s{sample},otu{otu},{count}" for otu, count in zip(present, counts, strict=True) if count]
    return gzip.compress("\n".join(lines).encode(), 1)


@contextmanager
def serving(app_folder):
    launcher = ["env", f"PYTHONPATH={app_folder}"] if app_folder else []
    with tempfile.TemporaryDirectory() as folder, Server(folder, launcher, workers=2, max_task_seconds=3000) as server:
        until(lambda: server.log.count("is ready") > 2)
        yield server


def analysed(server, samples):
    files = {"file": ("study.csv.gz", study(samples))}
    ended = server.log.count(" after ")
    reply = server.client.post(ANALYSES, params={"wait": 0}, files=files, data={"min_count": 1}).raise_for_status()
    until(lambda: server.log.count(" after ") > ended, seconds=3000)
    assert " failed " not in server.log, server.client.get(reply.headers["location"]).text[:2000]
    return reply.json()["id"]


def cost(server, address, repeats):
    """Milliseconds of waiting and of processor time, and bytes as sent."""
    server.client.get(address).raise_for_status()
    waits, before = [], processor_seconds(server).sum()
    for _ in range(repeats):
        began = time.perf_counter()
        reply = server.client.get(address).raise_for_status()
        waits.append(time.perf_counter() - began)
    return 1000 * median(waits), 1000 * (processor_seconds(server).sum() - before) / repeats, reply.num_bytes_downloaded


def pages(name, app_folder, most):
    with serving(app_folder) as server:
        cap = Cap(server.process.pid, float("inf"))
        cap.start()
        ids = {50: analysed(server, 50)}
        began, ids[most] = time.monotonic(), analysed(server, most)
        took = f"{time.monotonic() - began:.0f} s, processor {processor_seconds(server).sum():.0f} s"
        print(f"{name}: {most:,} samples took {took}, and {cap.peak:.0f} MB", flush=True)
        cap.stopped.set()
        for what, address in (
            ("first page", "/analyses/{}"),
            ("a sample's page", "/analyses/{}/samples/37"),
            ("planner, on a page", "/analyses/{}/samples/37?tab=planner&further=5000"),
            ("planner, by the API", ANALYSES + "/{}/plan?sample=s36&further=5000"),
        ):
            few, many = (cost(server, address.format(id), REPEATS) for id in ids.values())
            print(
                f"{name}: {what}, at 50 and {most:,}: {few[0]:.0f} and {many[0]:.0f} ms ({many[0] / few[0]:.1f}x), "
                f"processor {few[1]:.0f} and {many[1]:.0f} ms, {few[2] / 1e3:.0f} and {many[2] / 1e3:.0f} kB",
                flush=True,
            )
        web = [psutil.Process(server.process.pid)]
        before = megabytes(web)
        with ExitStack() as stalled:
            for _ in range(DOWNLOADS):
                stalled.enter_context(asking(server, f"{ANALYSES}/{ids[most]}")).recv(1)
            time.sleep(2)
            print(f"{name}: {DOWNLOADS} stalled downloads of JSON, web process {before:.0f} to {megabytes(web):.0f} MB")
        for path in ("tables.zip", "tables/samples.csv", "tables.xlsx", "report.html", "result.json"):
            download(name, server, f"/analyses/{ids[most]}/{path}")
        server.stop()
        server.start()
        download(f"{name}, after a restart", server, f"/analyses/{ids[most]}")


def download(name, server, address):
    cap, began, before = Cap(server.process.pid, float("inf")), time.monotonic(), processor_seconds(server).sum()
    cap.start()
    with server.client.stream("GET", address, timeout=900, headers={"Accept-Encoding": "identity"}) as reply:
        arrivals = [(time.monotonic() - began, len(block)) for block in reply.iter_raw()]
    cap.stopped.set()
    size = sum(length for _, length in arrivals) / 1e6
    print(
        f"{name}: {address.rpartition('/')[2]}, status {reply.status_code}, {size:.1f} MB, "
        f"from {arrivals[0][0]:.2f} to {arrivals[-1][0]:.1f} s, "
        f"processor {processor_seconds(server).sum() - before:.1f} s, memory {cap.peak:.0f} MB",
        flush=True,
    )


def columns(name, app_folder, samples=5000, width=990):
    """The most metadata that the limits admit, with a value of its own in every cell."""
    rows = ([f"s{row}", *(f"{row}x{column}" for column in range(width))] for row in range(samples))
    sheet = "\n".join(map(",".join, [["sample", *(f"c{column}" for column in range(width))], *rows]))
    with serving(app_folder) as server:
        files, options = (
            {"file": ("study.csv.gz", study(samples)), "metadata": ("wide.csv", sheet)},
            {"parts": "diversity"},
        )
        ticket = server.client.post(ANALYSES, params={"wait": 0}, files=files, data=options).json()
        until(lambda: " after " in server.log, seconds=3000)
        server.client.headers["X-Delete-Key"] = ticket["delete_key"]
        for path in ("tables.zip", "tables/samples.csv", "tables.xlsx", "report.html", "result.json"):
            download(f"{name}, {width} columns", server, f"{ANALYSES}/{ticket['id']}/{path}")


def asking(server, address):
    connection = socket.create_connection(("127.0.0.1", server.settings["port"]))
    connection.sendall(f"GET {address} HTTP/1.1\r\nHost: localhost\r\n\r\n".encode())
    return connection


def small_analysis_seconds(server, repeats=7, patience=25):
    def once(seed):
        began = time.perf_counter()
        server.client.post(ANALYSES, params={"wait": patience}, json=survey(seed)).raise_for_status()
        return time.perf_counter() - began

    seconds = [once(0)]
    return median(seconds if seconds[0] >= patience else map(once, range(repeats)))


def sharing(name, app_folder):
    with serving(app_folder) as server, ThreadPoolExecutor(READERS) as threads:
        address, done = f"/analyses/{analysed(server, 500)}", threading.Event()

        def read():
            with httpx.Client(base_url=server.url, timeout=600, trust_env=False) as client:
                return sum(client.get(address).raise_for_status().is_success for _ in iter(done.is_set, True))

        idle = small_analysis_seconds(server)
        readers = [threads.submit(read) for _ in range(READERS)]
        try:
            with ExitStack() as abandoned:
                for number in range(DOWNLOADS):
                    abandoned.enter_context(asking(server, f"{address}/{('report.html', 'tables.zip')[number % 2]}"))
                time.sleep(0.3)
            busy = small_analysis_seconds(server)
        finally:
            done.set()
        read_pages = sum(reader.result() for reader in readers)
        print(
            f"{name}: a small analysis takes {idle:.2f} s idle, and {busy:.2f} s ({busy / idle:.1f}x) beside "
            f"{READERS} readers, who got {read_pages} pages, and {DOWNLOADS} abandoned downloads",
            flush=True,
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--samples", type=int, default=20_000)
    parser.add_argument("--old")
    parser.add_argument("cases", nargs="*", default=["pages", "columns", "sharing"])
    given = parser.parse_args()
    print(f"Processor in use before the start: {psutil.cpu_percent(1):.0f}%")
    releases = [("This release", None, given.samples)]
    releases += [("The old one", given.old, given.samples)] if given.old else []
    for name, folder, most in releases:
        if "pages" in given.cases:
            pages(name, folder, most)
        if "columns" in given.cases:
            columns(name, folder)
        if "sharing" in given.cases:
            sharing(name, folder)


if __name__ == "__main__":
    main()
