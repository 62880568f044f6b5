"""The old home of `parse`, until the service has moved off it."""

from typing import Any

from unseen.readers import values
from unseen.readers.intake import Intake


def parse(content: bytes, intake: Intake) -> Any:
    return values.parse(content, intake.limits)
