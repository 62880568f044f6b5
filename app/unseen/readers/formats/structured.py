"""The old home of `KEYS`, until the service has moved off it."""

from unseen.readers.values import KEYS

__all__ = ["KEYS"]
