"""The result of the Pitman-Yor part."""

from typing import Literal

from pydantic import Field

from unseen.results import Band, Interval, Model

PriorName = Literal["pitman_yor", "dirichlet", "negative_sigma", "gnedin"]


class PitmanYorPrediction(Model):
    additional: int
    new_categories: Interval = Field(
        description="The mean and a credible interval, which takes the model and its fitted parameters as true."
    )
    standard_deviation: float
    exact: bool = Field(description="Whether the interval is from the exact law, or matches its first three moments.")
    discovery_probability: float = Field(description="The chance that the item after these is new.")
    good_toulmin: float | None = Field(description="Good-Toulmin's new categories; null where inadmissible.")
    good_toulmin_admissible: bool = Field(
        description="False past the size of the sample, and where the sum is negative or more than `additional`."
    )
    good_toulmin_sum: float | None = Field(description="Its alternating sum, admissible or not; null on overflow.")
    good_toulmin_discovery_probability: float | None = Field(description="Null where inadmissible.")


class GoodToulminCurve(Model):
    """It runs on past where it is admissible, to show it diverge: each list is null once it is far off the scale."""

    additional: list[int]
    new_categories: list[float | None]
    discovery_probability: list[float | None]
    new_admissible_until: int = Field(description="The last of `additional` before its new categories fail.")
    probability_admissible_until: int = Field(description="Likewise for its chance of a new category.")


class DiscoveryCurves(Model):
    additional: list[int] = Field(description="From zero to the largest size asked for: even steps, then a log grid.")
    new_categories: Band
    discovery_probability: list[float]
    good_toulmin: GoodToulminCurve


class LargestSample(Model):
    """The largest further sample after which the chance of a new category is still at least the threshold."""

    threshold: float
    additional: int | None = Field(description="Null if the chance is below it already, or never falls to it.")
    status: Literal["found", "already_below", "out_of_reach"]
    new_categories: Interval | None = Field(description="What that sample would find.")


class NewDistribution(Model):
    """The law of the number of new categories. Bar i covers `width` whole numbers, centred on `new_categories[i]`."""

    additional: int
    exact: bool
    width: int
    new_categories: list[float]
    probability: list[float] = Field(description="Of the whole bar.")
    limit_probability: list[float] | None = Field(
        description="Of the same bars under the large-sample limit, which is poor until `additional` is far above n."
    )


class LargeSampleLimit(Model):
    """New categories in m more items, divided by `scale`, tend to a variable with this law."""

    scale: Literal["m^sigma", "ln m"]
    value: Interval = Field(description="Its mean and limits. With sigma = 0 it is the constant theta.")
    grid: list[float] = Field(description="Empty where the limit is a constant.")
    density: list[float]


class SeenTimes(Model):
    times: int = Field(description="Zero stands for a category not seen at all.")
    old: float = Field(description="Categories of the sample expected to have been seen this often by then.")
    new: float = Field(description="Likewise for categories that the further items bring.")
    probability: float = Field(description="The chance that the next item is of a category seen this often.")
    turing: float | None = Field(description="Turing's estimate of that chance; only with no further items.")


class RareVariety(Model):
    """Categories expected to have been seen at most `rare_threshold` times, after further items."""

    additional: int
    old: float
    new: float
    total: float
    probability: float = Field(description="The chance that the next item is of one of them.")
    by_count: list[SeenTimes] = Field(description="For counts 0 to 10, and some up to the threshold if that is more.")


class PriorFit(Model):
    name: PriorName
    parameters: dict[str, float]
    log_likelihood: float
    behind_best: float = Field(description="Log-likelihood units below the best of the four.")
    delta_aic: float = Field(description="Akaike's criterion, less the lowest. It charges for each parameter.")
    discovery_probability: float = Field(description="The chance that the next item is new.")
    total_categories: Interval | None = Field(
        description="Seen and unseen together. Null where infinite; `upper` is null where the data set no bound."
    )


class SpeciesSampling(Model):
    distributions: list[NewDistribution] = Field(description="One for each further size.")
    limit: LargeSampleLimit
    rare_threshold: int
    rare_variety: list[RareVariety] = Field(description="Now (`additional` is 0), then for each further size.")
    priors: list[PriorFit]
    best_prior: PriorName = Field(description="By Akaike's criterion.")


class PitmanYor(Model):
    sigma: float = Field(description="The discount. Zero is the Dirichlet process; near one, most categories are rare.")
    theta: float = Field(description="The concentration.")
    log_likelihood: float = Field(description="The log probability of the partition.")
    discovery_probability: float | None = Field(
        default=None, description="The chance that the next item is new. Null where completeness is withheld."
    )
    turing: float | None = Field(default=None, description="Turing's estimate of that chance: singletons / n.")
    predictions: list[PitmanYorPrediction] = Field(default=[], description="Empty where completeness is withheld.")
    curves: DiscoveryCurves | None = Field(default=None, description="Left out for each of many samples.")
    largest_sample: LargestSample | None = Field(
        default=None, description="With `discovery_threshold`, or the extra `species_sampling`."
    )
    species_sampling: SpeciesSampling | None = Field(
        default=None, description="With the extra `species_sampling`; left out for each of many samples."
    )
