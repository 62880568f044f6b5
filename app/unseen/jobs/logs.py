"""Logs that hold none of the users' data. An exception's message may quote them, so only its type and place show."""

import logging
import traceback
from typing import Any


class PrivateFormatter(logging.Formatter):
    def formatException(self, ei: Any) -> str:
        return _outline(ei[1])


def _outline(error: BaseException) -> str:
    if isinstance(error, BaseExceptionGroup):
        causes = list(error.exceptions)
    else:
        causes = [error.__cause__] if error.__cause__ else []
    own = "".join(traceback.format_tb(error.__traceback__)) + type(error).__qualname__
    return "\n".join([*map(_outline, causes), own])


def configure_logging() -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(PrivateFormatter("%(asctime)s %(levelname)s %(message)s", "%Y-%m-%dT%H:%M:%S%z"))
    logging.basicConfig(handlers=[handler], force=True)
    logging.getLogger("unseen").setLevel(logging.INFO)
    # Its warnings quote bytes of the form that it could not parse.
    logging.getLogger("python_multipart").setLevel(logging.CRITICAL)
