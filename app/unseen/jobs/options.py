"""The options that stand in a JSON request."""

from typing import Any

from unseen.jobs.records import MOST_OPTION_BYTES, OPTIONS_TOO_LONG
from unseen.jobs.tasks import read_request
from unseen.limits import Limits

__all__ = ["MOST_OPTION_BYTES", "OPTIONS_TOO_LONG", "json_options"]


def json_options(body: bytes, limits: Limits, with_data: bool) -> dict[str, Any]:
    return read_request(limits, with_data, body).options
