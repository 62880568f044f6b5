"""What is given to be read. Importing this loads no numerical library."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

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
