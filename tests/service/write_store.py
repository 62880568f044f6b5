"""Write the store that test_releases.py opens. Run it once for each release, and keep the earlier files.

python -m tests.service.write_store
"""

import asyncio
import gzip
import json
import shutil
import tempfile
from contextlib import closing
from io import BytesIO
from pathlib import Path

from xlsxwriter import Workbook

from harness.servers import ANALYSES, Server
from unseen import __version__
from unseen.analysis.options import Options
from unseen.jobs.records import Submission, Upload
from unseen.jobs.schema import STORE_NAME
from unseen.jobs.store import Store
from unseen.readers.inputs import Source

STORES = Path(__file__).parent / "stores"
ROWS = "".join(f"order{row % 3}/species{row},{60 // row},{row % 4}\n" for row in range(1, 41))
UPLOADS = {"done": f"species,north,south\n{ROWS}", "failed": "5\n-3\n", "queued": "9\n4\n2\n1\n1\n"}
MARKER = "Zq7Private"


def private_uploads():
    """Requests with the marker in an unused column, a row that has no sample, and a hidden sheet."""
    counts = [["species", *(f"s{sample}" for sample in range(6))]]
    counts += [[f"sp{row}", *((row * sample + 40) // row % 9 for sample in range(1, 7))] for row in range(1, 25)]
    rows = [["sample", "soil", f"{MARKER}_ward", "record"]]
    rows += [[f"s{n}", ("clay", "sand")[n % 2], f"{MARKER}_{n // 3}", f"{MARKER}_no{n}"] for n in range(6)]
    spare = [f"{MARKER}_row", "clay", "", ""]
    with Workbook(content := BytesIO(), {"in_memory": True}) as book:
        for name, table in (("counts", counts), (f"{MARKER}_sheet", [*rows, spare])):
            sheet = book.add_worksheet(name)
            for number, row in enumerate(table):
                sheet.write_row(number, 0, row)
        sheet.hide()

    def csv(table):
        return "table.csv", "\n".join(",".join(map(str, row)) for row in table)

    options = {"parts": "forecast,diversity,turnover"}
    return {
        "metadata": {
            "files": {"file": csv(counts), "metadata": csv([*rows, spare])},
            "data": {**options, "group_by": "soil"},
        },
        "workbook": {"files": {"file": ("book.xlsx", content.getvalue())}, "data": options},
        "refused": {"files": {"file": csv(counts), "metadata": csv([rows[0], spare, spare])}, "data": options},
    }


def restore(release, folder):
    """Put a release's store in the folder. Returns the id and the key of each analysis, by its status."""
    folder.mkdir(exist_ok=True)
    (folder / STORE_NAME).write_bytes(gzip.decompress((STORES / f"{release}.gz").read_bytes()))
    if (STORES / release).exists():
        shutil.copytree(STORES / release, folder, dirs_exist_ok=True)
    return json.loads((STORES / f"{release}.json").read_text())


def write(name, requests, with_queued=False):
    tickets = {}
    with tempfile.TemporaryDirectory() as folder:
        with Server(folder) as server:
            for case, request in requests.items():
                reply = server.client.post(ANALYSES, **request).json()
                tickets[case] = [reply["id"], reply["delete_key"]]
        if with_queued:
            with closing(Store(server.data_dir)) as store:
                upload = Upload.of(Source(UPLOADS["queued"].encode()))
                tickets["queued"], _ = asyncio.run(store.add(Submission(Options(realizations=5), [upload])))
        shutil.rmtree(STORES / name, ignore_errors=True)
        shutil.copytree(server.data_dir / "uploads", STORES / name / "uploads")
        (STORES / f"{name}.gz").write_bytes(gzip.compress((server.data_dir / STORE_NAME).read_bytes(), mtime=0))
        (STORES / f"{name}.json").write_text(json.dumps(tickets, indent=2) + "\n")


def main():
    write(
        __version__, {case: {"data": {"text": UPLOADS[case], "realizations": 5}} for case in ("done", "failed")}, True
    )


if __name__ == "__main__":
    main()
