"""The rules by which readings are scored, a module for each step of the choice. Importing one enters its rules."""

from unseen.readers.rules import counts, labels, lists, numbers, orientation
from unseen.readers.rules.scoring import Step, score

__all__ = ["Step", "counts", "labels", "lists", "numbers", "orientation", "score"]
