"""What stands in for a lost task."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Failure:
    """Stands for the outcome of a task that met a fault, killed its worker or overran."""

    reason: str
