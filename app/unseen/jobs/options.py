"""Options as a client gives them, checked, with refusals that say what to change."""

import difflib
from collections.abc import Iterable, Mapping
from typing import Any

from pydantic import ValidationError
from pydantic_core import from_json

from unseen.analysis.options import Options
from unseen.errors import InputError

DATA_KEYS = ("counts", "frequencies", "samples")
MOST_FAULTS_NAMED = 5


def parse_options(given: Mapping[str, Any]) -> Options:
    """None leaves an option at its default."""
    try:
        return Options.model_validate({name: value for name, value in given.items() if value is not None})
    except ValidationError as error:
        raise InputError(describe(error.errors()[:MOST_FAULTS_NAMED])) from None


def parse_object(body: bytes) -> dict[str, Any]:
    try:
        value = from_json(body.removeprefix(b"\xef\xbb\xbf"), allow_inf_nan=False)
    except ValueError as error:
        raise InputError(f"The body is not valid JSON: {error}. Correct it and send it again.") from None
    if not isinstance(value, dict):
        raise InputError('The body must be a JSON object, such as {"counts": [5, 3, 1, 1]}.')
    return value


def options_of_request(body: bytes) -> Options:
    """The options that stand beside the data in a JSON request."""
    given = parse_object(body)
    if sum(given.pop(key, None) is not None for key in DATA_KEYS) != 1:
        raise InputError('Give exactly one of counts, frequencies and samples, such as {"counts": [5, 3, 1, 1]}.')
    return parse_options(given)


def describe(faults: Iterable[Mapping[str, Any]]) -> str:
    """Pydantic's complaints as sentences."""
    sentences = []
    for fault in faults:
        name = ".".join(map(str, fault["loc"]))[:80]
        if fault["type"] == "extra_forbidden":
            near = difflib.get_close_matches(name, Options.model_fields, n=1)
            sentences.append(
                f"There is no option {name!r}. " + (f"Did you mean {near[0]!r}?" if near else "Remove it.")
            )
        else:
            sentences.append(f"{name or 'Options'}: {fault['msg']}.")
    return " ".join(sentences)
