"""The options that stand in a JSON request."""

import json
from typing import Any

from unseen.analysis.options import Options
from unseen.errors import InputError
from unseen.limits import Limits
from unseen.readers.formats.json_file import parse
from unseen.readers.formats.structured import KEYS
from unseen.readers.ledger import Ledger

EXAMPLE = '{"counts": [5, 3, 1, 1]}'
MOST_OPTION_BYTES = 100_000
OPTIONS_TOO_LONG = f"The options are longer than {MOST_OPTION_BYTES:,} bytes. Send fewer."


def json_options(body: bytes, limits: Limits, with_data: bool) -> dict[str, Any]:
    """The options in a JSON object, which may also have to hold the data."""
    given = parse(body, Ledger(Options(), limits))
    if not isinstance(given, dict):
        raise InputError(f"The body must be one JSON object, such as {EXAMPLE if with_data else '{}'}.")
    if with_data and sum(given.pop(key, None) is not None for key in KEYS) != 1:
        raise InputError(f"Give exactly one of counts, frequencies and samples, such as {EXAMPLE}.")
    try:
        size = len(json.dumps(given, ensure_ascii=False).encode())
    except UnicodeEncodeError:
        raise InputError("An option holds half of a surrogate pair, which is not text. Correct it.") from None
    if size > MOST_OPTION_BYTES:
        raise InputError(OPTIONS_TOO_LONG)
    return given
