"""Write the store that test_releases.py opens. Run it once for each release, and keep the earlier files.

python -m tests.service.write_store
"""

import asyncio
import gzip
import json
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
        STORES.mkdir(exist_ok=True)
        (STORES / f"{__version__}.gz").write_bytes(gzip.compress((server.data_dir / STORE_NAME).read_bytes(), mtime=0))
        (STORES / f"{__version__}.json").write_text(json.dumps(tickets, indent=2) + "\n")


if __name__ == "__main__":
    main()
