"""Tables as a console prints them: SQL clients, pandas, tibbles and Markdown."""

import re

from unseen.errors import InputError
from unseen.readers.ledger import Ledger, quote

# A larger file was written by a program, not copied from a screen.
MAX_PRINTED_BYTES = 1 << 22
# A table's first rule or row of types is this near its top, and its footer this near its end.
EDGE_LINES = 6
_RULE = re.compile(r"(?=.*[-=─━═]{2})[-=+|: \u2500-\u257f]{4,}")
_TYPES = re.compile(r"(?:\s*<[a-z0-9]{3,7}>){2,}|[|│](?: *(?:varchar|u?int\d+|double|date|boolean) *[|│])+")
_FOOTER = re.compile(
    r"\(\d+ rows?(?: affected)?\)|\d+ rows? (?:in set|selected).*|(?:(?:Name|Freq): .*, )?dtype: \w+|Time: [\d.]+ ?m?s"
)
_CUT_SHORT = re.compile(
    r"# .{0,20}\d more rows.*|.*Length: \d+, dtype: \w+|\[ reached .{0,40}max.print.*|only showing top \d+ rows"
)


def without_frame(text: bytes, ledger: Ledger) -> bytes:
    """The text with its rules, row of types and footer emptied, so that every line keeps its number."""
    if len(text) > MAX_PRINTED_BYTES or ledger.options.layout == "log":
        return text
    top, bottom = text.lstrip().split(b"\n", EDGE_LINES)[:EDGE_LINES], text.rstrip().rsplit(b"\n", EDGE_LINES)
    first, last = ([line.decode().strip() for line in lines] for lines in (top, bottom[-EDGE_LINES:]))
    if cut := next(filter(_CUT_SHORT.fullmatch, last), None):
        raise InputError(
            f"This printout shows only some of the rows: it says {quote(cut)}. Save the whole table as CSV."
        )
    ruled = any(_RULE.fullmatch(line) or _TYPES.fullmatch(line) for line in first)
    if not ruled and not _FOOTER.fullmatch(last[-1]):
        return text
    ledger.leave_out("the frame of the printed table")
    frame = re.compile("|".join(pattern.pattern for pattern in (_RULE, _TYPES, _FOOTER)))
    lines = ["" if frame.fullmatch(line.strip()) else line for line in text.decode().split("\n")]
    bold = r"(?<=[| ])\*\*([^*|\n]+)\*\*(?= *\|)"
    return re.sub(bold, r"\1", re.sub("[│┃┆]", "|", "\n".join(lines))).encode()
