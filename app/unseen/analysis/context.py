"""What every part is given."""

from dataclasses import dataclass, field

from unseen.analysis.options import Options
from unseen.results import Note

DEFAULT_MULTIPLES = (1, 4, 9, 99)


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
    # Low counts look unrecorded, so nothing may say how complete the sample is.
    withheld: bool = False
    # For a part of a whole study: the names of the samples of which that holds.
    withheld_samples: frozenset[str] = frozenset()
    notes: list[Note] = field(default_factory=list)

    def note(self, code: str, /, **values: object) -> None:
        """`values` are plain numbers and names, from which the report makes the sentence."""
        self.notes.append(Note(code=code, values=values))

    def additional(self, size: int) -> list[int]:
        """The further sizes to predict for, given the size of the sample."""
        return self.options.additional or [multiple * size for multiple in DEFAULT_MULTIPLES]
