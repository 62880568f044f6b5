"""MultiQC's custom content: a table with one row a library. It reads a file whose name ends in _mqc.json."""

import json
import re
from collections import Counter
from html import escape

from unseen.analysis.results import Result
from unseen.data import ONLY_SAMPLE
from unseen.errors import InputError
from unseen.figures.terms import Terms
from unseen.readers.combine import stem_of
from unseen.report.sections import libraries
from unseen.report.table import Limited
from unseen.results import Interval
from unseen.rounding import exact, percent, span

COUNT, SHARE = {"format": "{:,.0f}"}, {"format": "{:,.1f}", "suffix": "%", "min": 0, "max": 100, "scale": "OrRd"}
# MultiQC cuts a name at the first ending that it knows. This is wider than its list, which grows with each release.
_ENDING = re.compile(r"\.(?=[A-Za-z])|_(?=trim|val\b|counts|summary|matrix|qual|star|tophat|bismark|dup|fastqc|mqc)")


def multiqc(result: Result) -> bytes:
    """MultiQC sets names and titles in its page as they stand, so they are escaped."""
    if result.samples[0].units is not None:
        raise InputError("These are presences in sampling units, which have no duplication to report to MultiQC.")
    table, interval = libraries.table(result), Terms.of(result).interval
    headers: dict[str, object] = {}
    data: dict[str, dict[str, object]] = {escape(name): {} for name in _names(result)}
    for at, column in enumerate(table.columns[1:], 1):
        is_share, limits = column.show is percent, f"{column.key}_limits"
        headers[column.key] = {"title": escape(column.label), **(SHARE if is_share else COUNT)}
        if isinstance(column.key, Limited):
            headers[limits] = {"title": f"{escape(column.label)}, {interval}", "scale": False}
        for row, value in zip(data.values(), (values[at] for values in table.values), strict=True):
            if isinstance(value, Interval):
                row[limits], value = span(value, "{:.1%}".format if is_share else exact), value.estimate
            if value is not None:
                row[column.key] = value * (100 if is_share else 1)
    content = {
        "id": "unseen",
        "section_name": "Library complexity (Unseen)",
        "description": f"Duplication now, and Unseen's forecast {escape(libraries.asked_depth(result))}.",
        "plot_type": "table",
        "pconfig": {"id": "unseen_libraries", "title": "Unseen: library complexity", "col1_header": "Library"},
        "headers": headers,
        "data": data,
    }
    return json.dumps(content, indent=1).encode()


def _names(result: Result) -> list[str]:
    """One file's only sample is named for the file. Where two would be cut alike, their endings get hyphens."""
    names = [sample.name for sample in result.samples]
    if names == [ONLY_SAMPLE]:
        return [stem_of(result.input.filename) or ONLY_SAMPLE]
    uses = Counter(cuts := [_ENDING.split(name)[0] for name in names])
    return [name if uses[cut] == 1 else _ENDING.sub("-", name) for name, cut in zip(names, cuts, strict=True)]
