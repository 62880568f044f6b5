"""What every part is given."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Literal

from unseen.analysis.options import Options
from unseen.results import Note
from unseen.stats.table import NoEstimate

DEFAULT_MULTIPLES = (1, 4, 9, 99)
Verdict = Literal["unfiltered", "filtered", "census", "cannot_tell"]
# What a forecast is of: deeper sampling of a sample or of a pool, or further samples.
Target = Literal["sample", "pool", "more_samples"]


@dataclass
class Context:
    """The options of one part's run, and the notes that it writes."""

    options: Options
    # The user's plural nouns, for messages.
    items: str = "items"
    categories: str = "categories"
    samples: str = "samples"
    # One of many samples: leave out what is slow and seldom read. What remains does not change.
    brief: bool = False
    # The items are sequence reads, which may have been denoised.
    sequences: bool = False
    # Each sample is a sequencing library, whose categories are its molecules.
    libraries: bool = False
    # The rest is of the whole table. What its low counts suggest, and the least count to take as complete.
    verdict: Verdict = "unfiltered"
    min_count: int = 1
    # Rare categories were, or may have been, removed, so nothing may say how complete a sample is.
    withheld: bool = False
    # The forecasts that cannot be made without them.
    blind: frozenset[Target] = frozenset()
    notes: list[Note] = field(default_factory=list)

    def note(self, code: str, /, **values: object) -> None:
        """`values` are plain numbers and names, from which the report makes the sentence."""
        self.notes.append(Note(code=code, values=values))

    @contextmanager
    def noting(self, code: str = "not_applicable", /, **values: object) -> Iterator[None]:
        """What has no estimate is left out, and a note gives the reason."""
        try:
            yield
        except NoEstimate as reason:
            self.note(code, **values, reason=str(reason))

    def additional(self, size: int) -> list[int]:
        """The further sizes to predict for, given the size of the sample."""
        return self.options.additional or [multiple * size for multiple in DEFAULT_MULTIPLES]
