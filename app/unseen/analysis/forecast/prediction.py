"""What every forecast is made of, whether its effort is in items, sampling units or days."""

from typing import Literal

import numpy as np
from pydantic import Field

from unseen.results import Band, Interval, Model
from unseen.stats.forecast.projection import Projection
from unseen.stats.intervals import whole_limits
from unseen.stats.table import Floats

Method = Literal["forecast", "random_tree", "pitman_yor", "chao", "good_toulmin", "smoothed_good_toulmin"]
METHOD_NAMES: dict[Method, str] = {
    "forecast": "Unseen's forecast",
    "random_tree": "Random tree",
    "pitman_yor": "Pitman-Yor",
    "chao": "Chao",
    "good_toulmin": "Good-Toulmin",
    "smoothed_good_toulmin": "Smoothed Good-Toulmin",
}


class ForecastPrediction(Model):
    additional: int = Field(description="Further items, or further sampling units.")
    new_categories: Interval = Field(description="Categories they would add. The interval is for the realised number.")
    coverage: Interval | None = Field(description="Coverage after them. Null where the sample's is withheld.")


class CheckedMethod(Model):
    method: Method
    forecast: float | None = Field(description="New categories forecast; null where the method is inadmissible.")
    error: float | None = Field(description="(forecast - truth) / truth; null also where the truth is 0.")


class HoldOut(Model):
    """Part of the sample was hidden, and its new categories were forecast from the rest."""

    split: Literal["random", "time"] = Field(description="Items hidden at random, or the end of a log.")
    kept: int = Field(description="Items, or units, that the methods were shown.")
    hidden: int = Field(description="Items, or units, hidden.")
    truth: int = Field(description="Categories found only in the hidden items.")
    interval: Interval = Field(description="Our forecast of that number.")
    held: bool = Field(description="Whether our interval held the truth.")
    methods: list[CheckedMethod] = Field(description="Every method, ours first.")


class StoredFit(Model):
    """The forecast on a logarithmic grid of further sizes. Its number for any size is read off this."""

    n: int = Field(description="The effort so far: items, sampling units or days.")
    k: int = Field(description="Categories in the sample.")
    items: str = Field(description="The plural for what the effort is counted in.")
    categories: str = Field(description="The plural for categories.")
    additional: list[float]
    new_categories: Band
    discovery_chance: Band = Field(description="The chance that the next item, or presence, is of a new category.")
    frequencies: list[tuple[int, int]] | None = Field(
        default=None, description="Where the effort is in units: [units, categories found in that many] rows."
    )
    level: float = Field(default=0.95, description="The level of the limits.")
    one_at_most: bool = Field(default=False, description="One more of the effort brings one new category at most.")

    def new_after(self, additional: float) -> Interval:
        """New categories in any further effort within the forecast's reach."""
        return count_interval(self.projection().at(np.array([additional], dtype=float)).new[:, 0])

    def projection(self) -> Projection:
        new, chance = self.new_categories.rows(), self.discovery_chance.rows()
        return Projection(np.array(self.additional), new, chance, not self.one_at_most, self.level)


def count_interval(band: Floats) -> Interval:
    return Interval.of(*whole_limits(band).tolist())


def coverage_interval(chance: Floats) -> Interval:
    """From the band of the chance that the next item is new."""
    return Interval.of(1 - chance[0], 1 - chance[2], 1 - chance[1])
