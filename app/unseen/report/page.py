"""What a result page holds, apart from how it is set."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field

from unseen.analysis.results import Result, SampleResult
from unseen.analysis.rounding import about_count
from unseen.figures.figure import Figure, Words
from unseen.report.table import Format, Table, span
from unseen.results import Interval, Note


@dataclass(frozen=True)
class Statement:
    """A sentence or two, with the number that matters most picked out, and the doubts that concern it."""

    before: str
    figure: str = ""
    after: str = ""
    doubts: Sequence[str] = ()

    @property
    def text(self) -> str:
        return self.before + self.figure + self.after


@dataclass(frozen=True)
class Fold:
    """What most readers can skip."""

    title: str
    blocks: "Sequence[Block]"


@dataclass(frozen=True)
class Pair:
    """Two figures, side by side where there is room."""

    blocks: Sequence[Figure]


Block = str | Figure | Table | Fold | Pair


@dataclass(frozen=True)
class Section:
    name: str
    # For the list of contents.
    label: str
    title: str
    blocks: Sequence[Block]
    doubts: Sequence[str] = ()


@dataclass(frozen=True)
class Page:
    title: str
    answers: Sequence[Statement] = ()
    sections: Sequence[Section] = ()
    # The sample it is about, and that sample's number or 'pool' where there are several.
    sample: SampleResult | None = None
    key: str = ""
    methods: str = ""
    references: Sequence[str] = ()

    def exhibits(self) -> Iterator[Figure | Table]:
        for section in self.sections:
            yield from _exhibits(section.blocks)


@dataclass(frozen=True)
class Voice:
    """The user's nouns and level, for sentences."""

    words: Words = field(default_factory=Words)
    level: float = 0.95

    @classmethod
    def of(cls, result: Result) -> "Voice":
        return cls(Words(result.items, result.categories), result.options.level)

    @property
    def interval(self) -> str:
        return f"{self.level * 100:g}% interval"

    def limits(self, interval: Interval, show: Format = about_count) -> str:
        """Such as ' (95% interval 271 to 342)'."""
        text = span(interval, show)
        return f" ({self.interval} {text})" if text else ""


# A note's code to the function that words it, given the voice and then the note's values by name.
Wordings = dict[str, Callable[..., str]]


def joined(names: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def messages(notes: Sequence[Note], part: str | None) -> list[str]:
    return list(dict.fromkeys(note.message for note in notes if note.part == part))


def _exhibits(blocks: Sequence[Block]) -> Iterator[Figure | Table]:
    for block in blocks:
        if isinstance(block, Fold | Pair):
            yield from _exhibits(block.blocks)
        elif not isinstance(block, str):
            yield block
