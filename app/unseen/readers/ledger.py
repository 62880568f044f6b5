"""The old name of `Intake`, until the service has moved off it."""

from unseen.readers.intake import Intake

Ledger = Intake
