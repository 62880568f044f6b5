"""A server on a small disk of its own, which is really filled. That takes Linux and a private mount."""

import os
import random
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest

from harness.servers import ANALYSES, Server

PRIVATELY = ["unshare", "--map-root-user", "--mount", "sh", "-c"]
MOUNT = 'mount -t tmpfs -o size=60m tmpfs "$0"'


def test_on_a_full_disk_the_server_starts_reads_and_deletes(tmp_path):
    (disk := tmp_path / "disk").mkdir()
    if sys.platform != "linux" or subprocess.run([*PRIVATELY, MOUNT, disk], capture_output=True).returncode:
        pytest.skip("no private mount can be made here")
    run = subprocess.run(
        [*PRIVATELY, f'{MOUNT} && exec "$1" -m {__spec__.name} "$0"', disk, sys.executable],
        cwd=Path(__file__).parents[2],
        capture_output=True,
        text=True,
    )
    assert run.returncode == 0, run.stderr


def fill(disk):
    with suppress(OSError), (disk / "filler").open("ab", buffering=0) as filler:
        while filler.write(bytes(2**16)):
            pass
    assert os.statvfs(disk).f_bavail == 0


def on_its_own_disk(disk):
    # Both the upload and the stored result are larger than the room that the server sets aside.
    names = [f"secret{random.Random(number).randbytes(2500).hex()}" for number in range(200)]
    metadata = {"a": {f"column{number}": random.Random(number).randbytes(100_000).hex() for number in range(40)}}
    large = {"samples": {"a": dict.fromkeys(names, 2), "b": {names[0]: 1}}, "metadata": metadata, "parts": []}
    server = Server(disk.parent, data_dir=disk / "data", min_free_disk_mb=1)
    with server:
        client = server.client
        *small, large = [
            client.post(ANALYSES, json=body).raise_for_status().json()
            for body in ({"counts": {"secret": 3, "b": 1}, "parts": []},) * 3 + (large,)
        ]
        for analysis, restart in zip([*small, large], [server.stop, server.kill, None, None], strict=True):
            if restart:
                restart()
            fill(disk)
            if restart:
                server.start(with_workers=False)
                fill(disk)
            address = f"{ANALYSES}/{analysis['id']}"
            assert client.get(address).json()["samples"] == analysis["samples"]
            assert client.post(ANALYSES, json={"counts": [1]}).status_code == 507
            assert client.delete(address, headers={"X-Delete-Key": analysis["delete_key"]}).status_code == 204
            assert client.get(address).status_code == 404
        kept = [path for path in (disk / "data").rglob("*") if path.is_file() and path.name != "reserve"]
        assert sum(path.stat().st_size for path in kept) < 200_000
        assert not any(b"secret" in path.read_bytes() for path in kept)
        assert client.post(ANALYSES, json={"counts": [1], "parts": []}).status_code == 201


if __name__ == "__main__":
    on_its_own_disk(Path(sys.argv[1]))
