"""The one result type of the page, the API, the command and the function."""

from typing import Any, Literal

from pydantic import Field

from unseen.analysis.composition import Composition
from unseen.analysis.diversity import Diversity
from unseen.analysis.forecast.result import Budget, Forecast
from unseen.analysis.hierarchy.result import Hierarchy
from unseen.analysis.options import Effort, Options
from unseen.analysis.pitman_yor import PitmanYor
from unseen.analysis.shape.result import Shape
from unseen.analysis.study.result import Comparison, Groups, Turnover
from unseen.declared import Need
from unseen.readers.account import Account
from unseen.results import Interval, Model, Note
from unseen.stats.table import FrequencyTable


class Summary(Model):
    """Which of a sample's numbers are the answers. Every page, table and plan takes them from here."""

    coverage: Interval | None = Field(default=None, description="The forecast's. Null where it is withheld.")
    doubling: Interval | None = Field(default=None, description="New categories in as many items, or units, again.")
    effort: Literal["items", "samples"] = Field(
        default="items", description="The further effort that the answers lead with."
    )
    richness: Interval | None = Field(
        default=None, description="Chao1 or Chao2, a lower bound. Null where its premises do not hold."
    )


class SampleResult(Model):
    name: str
    n: int = Field(description="Items. For incidence data, the presences recorded.")
    k: int = Field(description="Categories seen.")
    singletons: int = Field(description="Categories seen once.")
    doubletons: int = Field(description="Categories seen twice.")
    units: int | None = Field(default=None, description="Sampling units, for incidence data.")
    coverage: float | None = Field(
        default=None,
        description="The share of all items that belong to categories already seen, by the forecast. "
        "Null where low counts look unrecorded, which would make it a false 1.",
    )
    withheld: bool = Field(default=False, description="Low counts look unrecorded, so completeness is not given.")
    headline: Summary = Summary()
    frequencies: list[tuple[int, int]] = Field(description="The frequency table: [count, categories] rows.")
    brief: bool = Field(default=False, description="One of many samples: slow details are left out.")
    notes: list[Note] = []
    shape: Shape | None = None
    pitman_yor: PitmanYor | None = None
    forecast: Forecast | None = None
    more_samples: Forecast | None = Field(
        default=None,
        description="Of a pool: further samples like these. Its `forecast` is of deeper sampling of the same.",
    )
    diversity: Diversity | None = None

    def __repr_args__(self) -> list[tuple[str | None, Any]]:
        return [(name, getattr(self, name)) for name in ("name", "n", "k", "units", "coverage")]

    def forecast_in(self, effort: Effort | None) -> Forecast | None:
        """The forecast that answers questions in this kind of effort."""
        return self.more_samples if effort == "samples" and self.more_samples else self.forecast

    def table_behind(self, forecast: Forecast) -> FrequencyTable:
        """What one of its forecasts was fitted to: the counts, or the presences in its units."""
        return FrequencyTable.from_pairs(forecast.fit.frequencies or self.frequencies)

    @property
    def rests_on_frequencies(self) -> bool:
        """Whether the frequency table alone would give these results again."""
        is_whole = self.n == sum(count * categories for count, categories in self.frequencies)
        leans_on_more = any(note.code == "maybe_filtered" for note in self.notes) or (
            self.forecast and self.forecast.order
        )
        return self.n > 0 and is_whole and self.units is None and not leans_on_more


class Result(Model):
    version: str = Field(description="The version of Unseen that computed this.")
    options: Options
    input: Account
    answers: list[str] = Field(default=[], description="The main answers, as sentences.")
    sequences: bool = Field(default=False, description="Whether the items are sequence reads.")
    input_has: list[Need] = Field(default=[], description="What the input has of the things that options need.")
    samples: list[SampleResult]
    metadata: dict[str, dict[str, str]] = Field(default={}, description="Sample, or sampling unit, to column to value.")
    pooled: SampleResult | None = Field(default=None, description="All samples as one, where there are several.")
    composition: list[Composition] = Field(default=[], description="Of labelled categories, then of broader ranks.")
    comparison: Comparison | None = None
    groups: Groups | None = Field(default=None, description="Where a metadata column was chosen to group by.")
    turnover: Turnover | None = Field(default=None, description="Of samples whose categories can be matched.")
    budget: Budget | None = Field(default=None, description="How to share the option `budget` among the samples.")
    hierarchy: Hierarchy | None = Field(
        default=None, description="Of the only sample or the pool, if labels are paths."
    )
    notes: list[Note] = Field(default=[], description="On the parts that concern the whole table.")

    @property
    def items(self) -> str:
        """The user's plural for items. In incidence data those are not what is counted."""
        if self.samples and self.samples[0].units is not None:
            return self.options.items_name or "detections"
        return self.options.items_name or self.input.items_name or "items"

    @property
    def categories(self) -> str:
        """The user's plural for categories."""
        return self.options.categories_name or self.input.categories_name or "categories"

    @property
    def units(self) -> str:
        """The user's plural for samples, or for the sampling units of incidence data."""
        presences = self.samples[0].units is not None if self.samples else "counts" not in self.input_has
        plain = "sampling units" if presences else "samples"
        return self.options.samples_name or self.input.samples_name or plain

    @property
    def all_samples(self) -> list[SampleResult]:
        """The samples, then the pool."""
        return [*self.samples, self.pooled] if self.pooled else self.samples
