"""What a result shows to someone who has its link and not its key: only what the analysis used."""

import re

from unseen.analysis.options import Options
from unseen.analysis.results import Result
from unseen.readers.select import named_in
from unseen.results import Note

# Up to 0.2.0 an account listed the metadata's columns.
NAMES_METADATA = re.compile(r"(?<=\. )'.{1,40}' describes the samples\. ?| ?Metadata: '.*")
# Of what was left out, only these entries quote nothing but conditions, and rows that were read as totals or blanks.
QUOTES_WHAT_WAS_USED = re.compile(r"the totals in |[\d,]+ \w+ (outside|under|with no value in) ")


def columns_used(options: Options) -> list[str]:
    """Those that the options name. A column of subjects that was found by itself is left private."""
    conditions = named_in(options.where)
    named = *options.factors, options.within, options.along, *options.adjust_for, *options.pool_by, *conditions
    return list(filter(None, named))


def shared(result: Result) -> Result:
    """The fields that it leaves alone are the result's own objects."""
    used = columns_used(result.options)
    rows = {name: {each: row[each] for each in used if each in row} for name, row in result.metadata.items()}
    metadata = rows if any(rows.values()) else {}
    told = {
        "description": NAMES_METADATA.sub("", result.input.description),
        "left_out": [each for each in result.input.left_out if "'" not in each or QUOTES_WHAT_WAS_USED.match(each)],
        "notes": _notes(result.input.notes),
        "readings": [],
    }
    account = result.input.model_copy(update=told)
    return result.model_copy(update={"metadata": metadata, "input": account, "notes": _notes(result.notes)})


def shows_less(result: Result, link: Result) -> bool:
    """Whether a link's pages and tables differ from the owner's. Neither holds the other readings."""
    return link != result.model_copy(update={"input": result.input.model_copy(update={"readings": []})})


def _notes(notes: list[Note]) -> list[Note]:
    """A note that quotes rows or columns which were not used has a code that starts with 'metadata_'."""
    return [note for note in notes if not note.code.startswith("metadata_") and note.code != "other_sheets"]
