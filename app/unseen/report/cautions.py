"""The words of the notes on the data themselves."""

from unseen.report.page import Wordings

NOTES: Wordings = {}
