"""The data folder's plain files: the uploads, and some room set aside for a full disk."""

import hashlib
import os
import secrets
import shutil
from collections.abc import Collection, Iterable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import IO

BLOCK_BYTES = 2**20
# Erasing writes to the database's log, and so does opening it.
RESERVE_BYTES = 8 * BLOCK_BYTES


class Folder:
    def __init__(self, path: Path) -> None:
        self.path = path.resolve()
        self.uploads = self.path / "uploads"
        self._reserve = self.path / "reserve"

    def free_bytes(self) -> int:
        return shutil.disk_usage(self.path).free

    def write(self, content: IO[bytes]) -> tuple[str, bytes]:
        """Put an upload safely on disk. Returns its name there, and its digest."""
        name, digest = secrets.token_hex(16), hashlib.sha256()
        try:
            with open(self.uploads / name, "xb", opener=partial(os.open, mode=0o600)) as file:
                content.seek(0)
                for block in iter(partial(content.read, BLOCK_BYTES), b""):
                    digest.update(block)
                    file.write(block)
                file.flush()
                os.fsync(file.fileno())
            _sync_folder(self.uploads)
        except BaseException:
            self.erase([name])
            raise
        return name, digest.digest()

    def erase(self, names: Iterable[str]) -> None:
        for name in names:
            path = self.uploads / name
            # Where overwriting takes new room, as on a copy-on-write file system, there may be none.
            with suppress(OSError), path.open("r+b") as file:
                size = path.stat().st_size
                for start in range(0, size, BLOCK_BYTES):
                    file.write(bytes(min(BLOCK_BYTES, size - start)))
                file.flush()
                os.fsync(file.fileno())
            path.unlink(missing_ok=True)

    def erase_all_but(self, names: Collection[str]) -> None:
        """Remove what a crash left between writing an upload and recording it, or in the midst of erasing."""
        self.erase([path.name for path in self.uploads.iterdir() if path.name not in names])

    def fill_reserve(self) -> None:
        """Take as much of it as the disk has."""
        with suppress(OSError), self._reserve.open("ab", buffering=0) as file:
            while (missing := RESERVE_BYTES - file.tell()) > 0:
                # Zeros would take no room on a file system that compresses.
                file.write(os.urandom(min(missing, BLOCK_BYTES)))

    def make_room(self, needed_bytes: int) -> None:
        """Give up the reserve if the disk has less."""
        if self.free_bytes() < needed_bytes:
            self._reserve.unlink(missing_ok=True)


def _sync_folder(path: Path) -> None:
    """A new file's name is part of its folder. Windows cannot open one, and needs no such step."""
    if os.name == "posix":
        descriptor = os.open(path, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
