"""Try each limit just under and well over, and a usual input beside one ten times its size.

python -m benchmarks.server.limits [--cap-mb 2000] [WORD ...]

Words choose cases by name. The cap is on the server and its workers together, and is held as a container's is:
past it, the largest process is killed. A case in which that happens counts as a miss.
"""

import argparse
import gzip
import json
import shutil
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np
import polars as pl
import psutil

from harness.clients import survey
from harness.servers import ANALYSES, Server, until
from unseen.limits import MEGABYTE


class Cap(threading.Thread):
    def __init__(self, pid, megabytes):
        super().__init__(daemon=True)
        self.server, self.megabytes, self.peak, self.kills = psutil.Process(pid), megabytes, 0.0, 0
        self.stopped = threading.Event()

    def sizes(self):
        """Memory that the system could not take back: that is, without the mapped libraries."""
        memory = {process: process.memory_info() for process in [self.server, *self.server.children()]}
        return {process: (info.rss - info.shared) / MEGABYTE for process, info in memory.items()}

    def run(self):
        while self.server.is_running() and not self.stopped.is_set():
            with suppress(psutil.NoSuchProcess):
                sizes = self.sizes()
                self.peak = max(self.peak, sum(sizes.values()))
                if sum(sizes.values()) > self.megabytes:
                    max(sizes, key=sizes.get).kill()
                    self.kills += 1
                    time.sleep(0.3)
            time.sleep(0.02)


def counts(size):
    return np.minimum(np.random.default_rng(0).zipf(1.8, size), 99_999)


def labelled(lines):
    """23 bytes a line."""
    return "".join(f"species_{row:08},{count:5}\n" for row, count in enumerate(counts(lines).tolist())).encode()


def table(rows, columns):
    """Two bytes a cell."""
    cells = np.full((rows, 2 * columns), ord(","), dtype=np.uint8)
    cells[:, ::2] = ord("0") + np.random.default_rng(0).geometric(0.7, (rows, columns)).astype(np.uint8).clip(1, 10) - 1
    cells[:, -1] = ord("\n")
    header = ",".join(["otu", *(f"s{column}" for column in range(columns))]).encode() + b"\n"
    return header + b"".join(b"otu%d,%s" % (number, row.tobytes()) for number, row in enumerate(cells))


def file(content, name="counts.csv", **options):
    return {"files": {"file": (name, content)}, "data": options}


def packed(content, times=1, **options):
    return file(gzip.compress(content, 1) * times, "counts.csv.gz", **options)


def body(content):
    return {"content": content, "headers": {"Content-Type": "application/json"}}


def spaces(megabytes, declared):
    """This client reads no reply until it has sent everything, so the time shown is that of sending."""
    request = body(b" " * MEGABYTE for _ in range(megabytes))
    request["headers"] |= {"Content-Length": str(megabytes * MEGABYTE)} if declared else {}
    return request


def nested(levels):
    return file(b'{"a":' * (levels - 1) + b'{"x":3,"y":1}' + b"}" * (levels - 1), "tree.json")


def json_list(megabytes):
    block = json.dumps(counts(100_000).tolist()).encode()[1:-1] + b","
    return body(iter([b'{"counts":[', *[block] * (megabytes * MEGABYTE // len(block)), b"1]}"]))


def many_lists(rows):
    return body(iter([b'{"frequencies":[', *[b"[1,1]," * 100_000] * (rows // 100_000), b"[2,1]]}"]))


def options(**given):
    return {"json": survey(0) | given}


def lines_of(template, count, categories):
    """A line for each item, in blocks. Every category occurs, and a few are common."""
    rng = np.random.default_rng(0)
    for start in range(0, count, 500_000):
        rows = np.arange(start, min(start + 500_000, count))
        code = np.where(rows % 2, rows // 2 % categories, (rng.random(len(rows)) ** 4 * categories).astype(int))
        frame = pl.DataFrame({"code": code, "day": pl.Series(18_000 + 900 * rows // count).cast(pl.Date)})
        yield frame.select(template).write_csv(include_header=False, quote_style="never").encode()


def orders(count):
    """21 bytes a line."""
    line = pl.format("{},sku{}", "day", pl.col("code").cast(str).str.zfill(6))
    return b"".join([b"date,sku\n", *lines_of(line, count, 1_000_000)])


def paths(count):
    """About 33 bytes a line, each with a path of its own."""
    rows = pl.DataFrame({"row": np.arange(count), "count": counts(count)})
    row = pl.col("row")
    path = pl.format("top{}/middle{}/leaf{}", row % 20, row % 50_000, row).alias("path")
    return rows.select(path, "count").write_csv().encode()


def long_log(megabytes, categories=1_000_000):
    """Gzipped, at 40 bytes a line."""
    line = pl.format("catalogue-item-with-a-long-name-{}", pl.col("code").cast(str).str.zfill(7))
    blocks = lines_of(line, megabytes * MEGABYTE // 40, categories)
    return file(b"".join(gzip.compress(block, 1) for block in blocks), "log.txt.gz")


# Limit, with what is tried: a request within it, and one well over.
SIZES = {
    "max_upload_mb": (lambda: file(labelled(8_600_000)), lambda: spaces(2000, declared=True)),
    "max_loaded_mb": (lambda: json_list(50), lambda: spaces(500, declared=False)),
    "max_filled_cells, JSON": (lambda: many_lists(1_300_000), lambda: many_lists(30_000_000)),
    "max_filled_cells, table": (lambda: packed(table(640_000, 100)), lambda: packed(table(990_000, 100))),
    "max_paste_mb": (lambda: {"data": {"text": "12345\n" * 1_240_000}}, lambda: {"data": {"text": "1" * 10**8}}),
    "max_unpacked_mb": (lambda: long_log(2000), lambda: packed((b"a" * 999 + b"\n") * 20_000, times=200)),
    "max_nesting_levels": (lambda: nested(64), lambda: nested(100_000)),
    "max_samples": (
        lambda: file(table(50, 20_000)),
        lambda: file(table(50, 100_000), orientation="samples_in_columns"),
    ),
    "max_realizations": (lambda: options(realizations=2000), lambda: options(realizations=10**6)),
    "max_additional_sizes": (
        lambda: options(additional=list(range(1000, 51_000, 1000))),
        lambda: options(additional=list(range(5000))),
    ),
}
# Limit: the settings, a request, and how many of it fit.
REPEATED = {
    "max_queued_analyses": ({"max_submissions_per_minute": 10**6}, options(), 2000),
    "max_submissions_per_minute": ({"max_submissions_per_minute": 300}, options(), 300),
    "max_requests_per_minute": ({"max_requests_per_minute": 300}, options(), 300),
    "max_disk_mb": ({"max_disk_mb": 100}, file(b"1\n" * 5 * MEGABYTE), 9),
}
# Uploads that once took the server to 3 GB.
HEAVY = {
    "167 MB of date,sku": lambda: file(orders(7_950_000)),
    "166 MB of path,count": lambda: file(paths(5_200_000)),
}
TENFOLD = {
    "labelled lines": lambda scale: file(labelled(100_000 * scale)),
    "samples": lambda scale: file(table(2000, 50 * scale)),
    "items": lambda scale: {"json": survey(0, items=100_000 * scale)},
    "log lines": lambda scale: file("".join(f"w{count}\n" for count in counts(100_000 * scale).tolist()).encode()),
}


@contextmanager
def capped(megabytes, **settings):
    with tempfile.TemporaryDirectory() as folder, Server(Path(folder), **{"workers": 2} | settings) as server:
        until(lambda: server.log.count("is ready") > server.settings["workers"])
        cap = Cap(server.process.pid, megabytes)
        cap.start()
        yield server, cap


def attempt(server, cap, request, wait=600):
    """The reply, its seconds, and the peak of memory."""
    cap.peak, began = sum(cap.sizes().values()), time.monotonic()
    reply = server.client.post(ANALYSES, params={"wait": wait}, timeout=900, **request)
    return reply, time.monotonic() - began, cap.peak


def judge(name, cap, outcome, expected):
    """`expected` is a status, or the words that a refusal must hold."""
    reply, seconds, peak = outcome
    met = reply.status_code == expected and "part_failed" not in reply.text
    if isinstance(expected, str):
        met = reply.is_error and reply.status_code != 500 and expected in reply.text
    verdict = "ok" if met and not cap.kills else f"MISS, {cap.kills} killed: {reply.text[:200]}"
    print(f"{name:38} {reply.status_code} {seconds:7.2f} s {peak:5.0f} MB  {verdict}", flush=True)
    cap.kills = 0
    return verdict == "ok"


def try_size(name, megabytes):
    under, over = SIZES[name]
    with capped(megabytes) as (server, cap):
        yield judge(f"{name}, over", cap, attempt(server, cap, over()), name.split(",")[0])
        yield judge(f"{name}, under", cap, attempt(server, cap, under()), 201)


def try_heavy(name, megabytes):
    with capped(megabytes) as (server, cap):
        yield judge(name, cap, attempt(server, cap, HEAVY[name]()), 201)


def try_repeating(name, megabytes):
    """Limits that are reached by asking again and again, while the workers are held still."""
    settings, request, most = REPEATED[name]
    with capped(megabytes, **settings) as (server, cap):
        for worker in server.workers():
            worker.suspend()
        outcomes = [attempt(server, cap, request, wait=0) for _ in range(2 * most)]
        yield judge(f"{name}, under", cap, outcomes[most - 1], 202)
        yield judge(f"{name}, over", cap, outcomes[-1], name)


def try_together(name, megabytes):
    def worst_of(uploads):
        all_sent = threading.Barrier(uploads)

        def chunks():
            yield b'--b\r\nContent-Disposition: form-data; name="file"; filename="counts.txt"\r\n\r\n'
            yield from [b"1\n" * (MEGABYTE // 2)] * 190
            all_sent.wait()
            yield b"\r\n--b--\r\n"

        headers = {"Content-Type": "multipart/form-data; boundary=b"}
        requests = [{"content": chunks(), "headers": headers} for _ in range(uploads)]
        with ThreadPoolExecutor(uploads) as threads:
            outcomes = list(threads.map(lambda request: attempt(server, cap, request, wait=0), requests))
        return max(outcomes, key=lambda outcome: outcome[0].status_code)

    with capped(megabytes, max_receiving_mb=1000) as (server, cap):
        for worker in server.workers():
            worker.suspend()
        yield judge(f"{name}, under", cap, worst_of(5), 202)
        yield judge(f"{name}, over", cap, worst_of(15), name)


def try_free_disk(name, megabytes):
    free = shutil.disk_usage(tempfile.gettempdir()).free // MEGABYTE
    with capped(megabytes, min_free_disk_mb=free - 120) as (server, cap):
        yield judge(f"{name}, over", cap, attempt(server, cap, file(bytes(190 * MEGABYTE)), wait=0), name)
        yield judge(f"{name}, under", cap, attempt(server, cap, file(bytes(40 * MEGABYTE)), wait=0), 202)


def try_time(name, megabytes):
    with capped(megabytes, max_task_seconds=1) as (server, cap):
        yield judge(f"{name} = 1, under", cap, attempt(server, cap, options()), 201)
        yield judge(f"{name} = 1, over", cap, attempt(server, cap, packed(table(500_000, 100))), name)


def try_tenfold(name, megabytes):
    with capped(megabytes) as (server, cap):
        outcomes = [attempt(server, cap, TENFOLD[name](scale)) for scale in (1, 1, 10)]
        yield judge(f"{name}, usual", cap, outcomes[1], 201)
        yield judge(f"{name}, tenfold", cap, outcomes[2], 201)
    slower, larger = (outcomes[2][index] / outcomes[1][index] for index in (1, 2))
    print(f"{name}: time grew {slower:.1f} times, memory {larger:.1f} times", flush=True)
    yield max(slower, larger) <= 10


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cap-mb", type=int, default=2000)
    parser.add_argument("words", nargs="*", default=[""])
    given = parser.parse_args()
    cases = dict.fromkeys(SIZES, try_size) | dict.fromkeys(REPEATED, try_repeating)
    cases |= {"max_receiving_mb": try_together, "min_free_disk_mb": try_free_disk, "max_task_seconds": try_time}
    cases |= dict.fromkeys(HEAVY, try_heavy) | dict.fromkeys(TENFOLD, try_tenfold)
    chosen = [name for name in cases if any(word in name for word in given.words)]
    verdicts = [verdict for name in chosen for verdict in cases[name](name, given.cap_mb)]
    print(f"{sum(verdicts)} of {len(verdicts)} met")
    raise SystemExit(not all(verdicts))


if __name__ == "__main__":
    main()
