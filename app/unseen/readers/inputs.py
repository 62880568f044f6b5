"""What is given to be read. Importing this loads no numerical library."""

import os
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from unseen.errors import InputError

Kind = Literal["file", "text", "request"]


@dataclass(frozen=True)
class Source:
    """Bytes to read: a file, pasted text in UTF-8, or an API request whose JSON holds the counts."""

    content: bytes | Path
    filename: str = ""
    kind: Kind = "file"


@dataclass(frozen=True, eq=False)
class Inputs:
    """Each is a `Source` or a Python value. `data` may be a list of sources, each of them a sample."""

    data: object
    metadata: object = None
    taxonomy: object = None


def as_source(value: Any) -> Any:
    """A path or an open file as a source, and a list of them as a list of sources. Each can be read again."""
    if isinstance(value, os.PathLike):
        return _of_path(Path(value), Path(value).name)
    if hasattr(value, "read") and not hasattr(value, "columns"):
        content, name = value.read(), getattr(value, "name", "")
        name = Path(name).name if isinstance(name, str) else ""
        return Source(content.encode(), name, "text") if isinstance(content, str) else Source(content, name)
    value = list(value) if isinstance(value, Iterator) else value
    first = value[0] if isinstance(value, list | tuple) and value else None
    if not isinstance(first, Source | os.PathLike) and not hasattr(first, "read"):
        return value
    are_paths = all(isinstance(each, os.PathLike) for each in value)
    sources = _of_paths(list(map(Path, value))) if are_paths else list(map(as_source, value))
    return sources if len(sources) > 1 else sources[0]


def _of_paths(paths: list[Path]) -> list[Source]:
    """Files of one name are told apart by their folders."""
    if twice := [path for path, times in Counter(path.resolve() for path in paths).items() if times > 1]:
        raise InputError(f"The file {twice[0].name!r} is given twice. Give each once.")
    if len({path.name for path in paths}) == len(paths):
        return [_of_path(path, path.name) for path in paths]
    shared = os.path.commonpath([path.absolute().parent for path in paths])
    return [_of_path(path, path.absolute().relative_to(shared).as_posix()) for path in paths]


def _of_path(path: Path, name: str) -> Source:
    with path.open("rb") as file:
        # A pipe can be read only once.
        return Source(path if path.is_file() else file.read(), name)
