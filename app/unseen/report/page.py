"""What a result page holds, apart from how it is set."""

from collections.abc import Callable, Container, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Self, TypeVar

from unseen.analysis.forecast.result import StoredFit
from unseen.analysis.options import Questions
from unseen.analysis.results import SampleResult
from unseen.figures.figure import Figure
from unseen.report.table import Table
from unseen.results import Note
from unseen.rounding import singular

Kind = TypeVar("Kind")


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
class KeyFigure:
    """One of the large figures on the first screen, such as 'Coverage', '64%', '95% interval 61% to 67%'."""

    label: str
    # The number, which is set largest, and what it counts. Where there is none, the words stand alone.
    amount: str
    words: str = ""
    limits: str = ""
    meaning: str = ""
    doubts: Sequence[str] = ()
    # It counts new categories.
    is_gain: bool = False

    @property
    def noun(self) -> str:
        return singular(self.words) if self.amount == "1" else self.words

    @property
    def figure(self) -> str:
        return f"{self.amount} {self.noun}".strip()


@dataclass(frozen=True)
class Fold:
    """What most readers can skip."""

    title: str
    blocks: "Sequence[Block]"


@dataclass(frozen=True)
class Pair:
    """Two figures, side by side where there is room."""

    blocks: Sequence[Figure]


Block = str | Statement | Figure | Table | Fold | Pair


@dataclass(frozen=True)
class Section:
    """A tab of the page."""

    name: str
    # On the tab.
    label: str
    title: str
    blocks: Sequence[Block]
    doubts: Sequence[str] = ()
    # What stands on the first tab. It stays small, however many samples there are.
    overview: Sequence[Block] = ()

    @property
    def all_blocks(self) -> list[Block]:
        """For its own tab. The overview leads, unless the blocks already show something of it."""
        first, own = ({exhibit.name for exhibit in exhibits_in(blocks)} for blocks in (self.overview, self.blocks))
        lead = [] if first & own else [block for block in self.overview if block not in self.blocks]
        return [*lead, *self.blocks]


# What a part of the result adds to a page.
Finding = Statement | KeyFigure | Section


@dataclass(frozen=True)
class Question:
    """Whether rare categories were removed: why it is asked, and each `min_count` that answers it, with its words."""

    title: str
    signs: str
    answers: Mapping[int, str]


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
    key_figures: Sequence[KeyFigure] = ()
    # What was counted: a few lines, by their headings.
    counted: Mapping[str, str] = field(default_factory=dict)
    question: Question | None = None
    # The file and the sample, for a figure that is taken out of the page.
    subject: str = ""
    # The sample or pool that the planner plans for, and its replies to the questions in the options.
    planned: SampleResult | None = None
    replies: Sequence[str] = ()
    # The forecast of each group, among which the planner shares further samples.
    group_fits: Mapping[str, StoredFit] = field(default_factory=dict)
    # Of a study: the metadata's columns, and those that could name groups, or blocks.
    metadata_columns: Sequence[str] = ()
    group_columns: Sequence[str] = ()
    gradient_columns: Sequence[str] = ()
    block_columns: Sequence[str] = ()
    # The tidy tables that can be downloaded, each with its description.
    tidy_tables: Mapping[str, str] = field(default_factory=dict)

    @classmethod
    def of(cls, title: str, findings: Iterable[Finding]) -> Self:
        found = list(findings)
        return cls(title, all_of(Statement, found), all_of(Section, found), key_figures=all_of(KeyFigure, found))

    def exhibits(self) -> Iterator[Figure | Table]:
        """Each figure and table once. A table in a tab is preferred to its extract on the first."""
        blocks = [block for section in self.sections for block in (*section.overview, *section.blocks)]
        return iter({exhibit.name: exhibit for exhibit in exhibits_in(blocks)}.values())

    def shortened(self, keep: str = "") -> Self:
        """With every table, but the one named, cut to its first page."""
        return self.with_tables(lambda table: table if table.name == keep else table.shortened())

    def linking_to(self, keys: Container[str]) -> Self:
        """With tables whose rows lead only to these pages."""
        return self.with_tables(lambda table: replace(table, pages=[key if key in keys else "" for key in table.pages]))

    def with_tables(self, change: Callable[[Table], Table]) -> Self:
        def changed(block: Block) -> Block:
            if isinstance(block, Fold):
                return replace(block, blocks=[*map(changed, block.blocks)])
            return change(block) if isinstance(block, Table) else block

        sections = [
            replace(each, blocks=[*map(changed, each.blocks)], overview=[*map(changed, each.overview)])
            for each in self.sections
        ]
        return replace(self, sections=sections)


@dataclass(frozen=True)
class View:
    """What the query of a page's address asks for."""

    tab: str = ""
    # One table may be sorted, by a column's key with '-' before it for descending, paged and searched.
    # Page 0 has all its rows.
    table: str = ""
    sort: str = ""
    page: int = 1
    find: str = ""
    # The planner's questions, as they were typed.
    typed: Mapping[str, str] = field(default_factory=dict)

    @classmethod
    def of(cls, query: Mapping[str, str]) -> Self:
        page = query.get("page", "")
        return cls(
            query.get("tab", ""),
            query.get("table", ""),
            query.get("sort", ""),
            int(page) if page.isdecimal() and len(page) < 10 else 1,
            query.get("find", "").strip(),
            {name: text for name, text in query.items() if name in Questions.model_fields and text.strip()},
        )


# A note's code to the function that words it, given the user's terms and then the note's values by name.
Wordings = dict[str, Callable[..., str]]


def all_of(kind: type[Kind], findings: Iterable[Finding]) -> list[Kind]:
    return [each for each in findings if isinstance(each, kind)]


def joined(names: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def messages(
    notes: Sequence[Note], part: str | None, *, only: Container[str] = (), but: Container[str] = ()
) -> list[str]:
    """Of a part's notes, which may be chosen by their codes."""
    own = (note for note in notes if note.part == part and note.code not in but and (note.code in only or not only))
    return list(dict.fromkeys(note.message for note in own))


def exhibits_in(blocks: Sequence[Block]) -> Iterator[Figure | Table]:
    for block in blocks:
        if isinstance(block, Fold | Pair):
            yield from exhibits_in(block.blocks)
        elif isinstance(block, Figure | Table):
            yield block
