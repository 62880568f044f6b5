"""Names for samples that stay apart in MultiQC, which cuts each at the first ending that it knows."""

import re
from collections import Counter

from unseen.analysis.results import Result
from unseen.data import ONLY_SAMPLE
from unseen.readers.combine import stem_of

# Wider than MultiQC's own list, which grows with each release.
_ENDING = re.compile(r"\.(?=[A-Za-z])|_(?=trim|val\b|counts|summary|matrix|qual|star|tophat|bismark|dup|fastqc|mqc)")


def multiqc_names(result: Result) -> list[str]:
    """One file's only sample is named for the file. Where two would be cut alike, their endings get hyphens."""
    names = [sample.name for sample in result.samples]
    if names == [ONLY_SAMPLE]:
        return [stem_of(result.input.filename) or ONLY_SAMPLE]
    uses = Counter(cuts := [_ENDING.split(name)[0] for name in names])
    return [name if uses[cut] == 1 else _ENDING.sub("-", name) for name, cut in zip(names, cuts, strict=True)]
