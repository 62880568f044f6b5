"""The result of the `diversity` part. For incidence data, read "sampling units" for sizes."""

from typing import NamedTuple

from pydantic import Field

from unseen.results import Band, Interval, Model

ORDERS = ("q0", "q1", "q2")


class Estimator(NamedTuple):
    label: str
    formula: str


# The keys of `Diversity.richness`. f1, f2, ... categories were seen once, twice, ...; T is the sampling units.
ESTIMATORS = {
    "chao1": Estimator("Chao1 (iNEXT's form)", "k + (n−1)/n · f1²/(2 f2)"),
    "chao1_classic": Estimator("Chao1, classic", "k + f1²/(2 f2)"),
    "chao1_bias_corrected": Estimator("Chao1, bias-corrected (vegan, scikit-bio)", "k + f1(f1−1)/(2(f2+1))"),
    "chao1_bias_corrected_spader": Estimator("Chao1, bias-corrected (SpadeR)", "k + (n−1)/n · f1(f1−1)/(2(f2+1))"),
    "ichao1": Estimator("iChao1", "Chao1 + f3/(4 f4) · max(f1 − f2 f3/(2 f4), 0)"),
    "ace": Estimator("ACE", "from the coverage and unevenness of counts up to 10"),
    "ace1": Estimator("ACE-1", "ACE for very uneven counts"),
    "chao2": Estimator("Chao2 (iNEXT's form)", "k + (T−1)/T · f1²/(2 f2)"),
    "chao2_classic": Estimator("Chao2, classic", "k + f1²/(2 f2)"),
    "chao2_bias_corrected": Estimator("Chao2, bias-corrected", "k + f1(f1−1)/(2(f2+1))"),
    "chao2_bias_corrected_spader": Estimator("Chao2, bias-corrected (SpadeR)", "k + (T−1)/T · f1(f1−1)/(2(f2+1))"),
    "ichao2": Estimator("iChao2", "Chao2 with a term from f3 and f4"),
    "ice": Estimator("ICE", "from the coverage and unevenness of incidences up to 10"),
    "ice1": Estimator("ICE-1", "ICE for very uneven incidences"),
    "jackknife1": Estimator("Jackknife 1", "about k + f1"),
    "jackknife2": Estimator("Jackknife 2", "about k + 2 f1 − f2"),
}


class Richness(Interval):
    """Categories in all, seen or not: a lower bound. The interval is log-normal in the unseen, so never below k."""

    standard_error: float


class HillNumbers(Model):
    """Effective numbers of categories."""

    q0: Interval | None = Field(description="Richness: every category counts alike. Null only for a population.")
    q1: Interval = Field(description="exp(Shannon entropy): the number of common categories.")
    q2: Interval | None = Field(description="1 / Simpson concentration: the number of dominant categories.")


class Indices(Model):
    """One diversity on its several scales."""

    hill: HillNumbers
    shannon_entropy: Interval = Field(description="In nats: ln of Hill number 1.")
    simpson: Interval | None = Field(description="Simpson concentration, the sum of squared shares: 1 / Hill number 2.")


class Curves(Model):
    """Rarefaction and extrapolation. Plot against `sizes`, or against `coverage.estimate`."""

    sizes: list[int] = Field(
        description="From 1 to three times the sample, whose own size is among them. "
        "Where completeness is withheld, they end at the sample."
    )
    coverage: Band | None = Field(description="By Chao and Jost's estimator. Null where it is withheld.")
    q0: Band
    q1: Band
    q2: Band


class Standardised(Model):
    """What a sample of a given size is expected to show."""

    size: float
    coverage: Interval | None = Field(description="By Chao and Jost's estimator. Null where it is withheld.")
    hill: HillNumbers


class DiversityPrediction(Standardised):
    """Chao's extrapolation. Far past the sample its estimate tends to be low, which the upper limit allows for."""

    additional: int
    new_categories: Interval


class Diversity(Model):
    """Where low counts look unrecorded, whatever would say how complete the sample is stays null or empty."""

    size: int = Field(description="The sample's items, or its sampling units: where rarefaction ends.")
    incidence: bool = Field(description="Whether sizes are sampling units.")
    richness: dict[str, Richness | None] = Field(
        description=f"By estimator, the main one first. Of {', '.join(ESTIMATORS)}, those that suit the kind of data. "
        "Each is null where completeness is withheld."
    )
    fisher_alpha: float | None = Field(description="The root of k = α ln(1 + n/α). None for incidence data.")
    coverage: Interval | None = Field(
        description="The share of the population in categories seen, by Chao and Jost's estimator, as in iNEXT."
    )
    goods_coverage: float | None = Field(description="Good's estimator of the same, 1 − f1/n.")
    saturation: float = Field(description="1 − k/n, the share of items that were repeats. It is not coverage.")
    observed: Indices = Field(description="Of the sample. Intervals are for the mean over samples of this size.")
    asymptotic: Indices = Field(description="Estimates for the whole population.")
    curves: Curves
    predictions: list[DiversityPrediction] = Field(
        description="At each further size. A brief sample has only those that were asked for."
    )
