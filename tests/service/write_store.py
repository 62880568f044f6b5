"""Write the store that test_releases.py opens. Run it once for each release, and keep the earlier files.

python -m tests.service.write_store
"""

import asyncio
import gzip
import json
import shutil
import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path

from tests.service.servers import ANALYSES, Server
from unseen import __version__
from unseen.analysis.options import Options
from unseen.jobs.records import Upload
from unseen.jobs.schema import STORE_NAME
from unseen.jobs.store import Store, Submission
from unseen.readers.inputs import Source

STORES = Path(__file__).parent / "stores"
ROWS = "".join(f"order{row % 3}/species{row},{60 // row},{row % 4}\n" for row in range(1, 41))
UPLOADS = {"done": f"species,north,south\n{ROWS}", "failed": "5\n-3\n", "queued": "9\n4\n2\n1\n1\n"}


def restore(release, folder):
    """Put a release's store in the folder. Returns the id and the key of each analysis, by its status."""
    folder.mkdir(exist_ok=True)
    (folder / STORE_NAME).write_bytes(gzip.decompress((STORES / f"{release}.gz").read_bytes()))
    if (STORES / release).exists():
        shutil.copytree(STORES / release, folder, dirs_exist_ok=True)
    return json.loads((STORES / f"{release}.json").read_text())


def main():
    tickets = {}
    with tempfile.TemporaryDirectory() as folder:
        with Server(folder) as server:
            for status in ("done", "failed"):
                reply = server.client.post(ANALYSES, data={"text": UPLOADS[status], "realizations": 5}).json()
                tickets[status] = [reply["id"], reply["delete_key"]]
        with closing(Store(server.data_dir)) as store:
            upload = Upload.of(Source(UPLOADS["queued"].encode()))
            tickets["queued"], _ = asyncio.run(store.add(Submission(Options(realizations=5), [upload])))
        with closing(sqlite3.connect(server.data_dir / STORE_NAME)) as db:
            # No other code reads the pickled parts, and they name the folders of the machine that wrote them.
            db.executescript(
                "DELETE FROM parts WHERE name = 'outline' OR name LIKE 'page/%';"
                "UPDATE analyses SET split_by = 'a release' WHERE split_by != ''; VACUUM"
            )
        shutil.rmtree(STORES / __version__, ignore_errors=True)
        shutil.copytree(server.data_dir / "uploads", STORES / __version__ / "uploads")
        (STORES / f"{__version__}.gz").write_bytes(gzip.compress((server.data_dir / STORE_NAME).read_bytes(), mtime=0))
        (STORES / f"{__version__}.json").write_text(json.dumps(tickets, indent=2) + "\n")


if __name__ == "__main__":
    main()
