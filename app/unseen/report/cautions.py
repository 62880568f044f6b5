"""The words of the notes on the data themselves."""

from collections.abc import Iterator

from unseen.analysis.results import SampleResult
from unseen.analysis.rounding import percent, singular
from unseen.report.page import Terms, Wordings

# Denoisers seldom cut higher than this.
HIGHEST_DENOISED = 10


def remarks(sample: SampleResult, terms: Terms) -> Iterator[str]:
    """What the low counts show that is no cause for doubt, as plain sentences."""
    if sample.forecast and sample.forecast.filtering.verdict == "census" and sample.k >= 10 and not sample.withheld:
        yield f"{_none_below(terms, sample.frequencies[0][0])}, and the counts thin out as those of a full census do."


def _none_below(terms: Terms, least: int) -> str:
    return f"No {terms.words.categories} were seen " + ("just once" if least == 2 else f"fewer than {least:,} times")


def _cause(sequences: bool, edge: int) -> str:
    return "denoising (as by DADA2 or Deblur) or a cut-off" if sequences and edge <= HIGHEST_DENOISED else "a cut-off"


def _consequence(sequences: bool, overruled: bool) -> str:
    if overruled:
        return "As asked, every count is taken as it stands."
    rarefying = " Rarefying afterwards does not make such samples comparable." if sequences else ""
    return f"A flat curve is then no sign of complete sampling, so no coverage is given.{rarefying}"


def _filtered(terms: Terms, least: int, edge: int, sequences: bool, overruled: bool) -> str:
    rarely = "once" if edge == 2 else f"fewer than {edge:,} times"
    found = (
        f"{_none_below(terms, least)}, though many lie just above that"
        if least >= edge
        else f"Far fewer {terms.words.categories} were seen {rarely} than the other counts imply"
    )
    removed = "Singletons" if edge == 2 else "Singletons and other low counts"
    cause = _cause(sequences, edge)
    return f"{found}. {removed} were likely filtered out by {cause}. {_consequence(sequences, overruled)}"


def _no_singletons(terms: Terms, least: int, edge: int, sequences: bool, overruled: bool) -> str:
    return (
        f"{_none_below(terms, least)}, so there are no singletons. Either few {terms.words.categories} are unseen, or "
        f"low counts were filtered out by {_cause(sequences, edge)}: the data cannot tell which. {_in_doubt(overruled)}"
    )


def _few_singletons(terms: Terms, least: int, edge: int, sequences: bool, overruled: bool) -> str:
    return (
        f"Fewer {terms.words.categories} have low counts than the others imply. That may be chance, or they were "
        f"filtered out by {_cause(sequences, edge)}: the data cannot tell which. {_in_doubt(overruled)}"
    )


def _in_doubt(overruled: bool) -> str:
    if overruled:
        return "As asked, every count is taken as it stands."
    return "So no coverage is given. If nothing was removed, set the minimum count to 1."


def _min_count(terms: Terms, given: int, detected: int) -> str:
    higher = f" The counts look cut off higher than that, at {detected:,}." if detected > given else ""
    return (
        f"As asked, the forecast treats counts below {given:,} as not recorded, and no coverage is given. "
        f"The other figures take the counts as they stand.{higher}"
    )


NOTES: Wordings = {
    "filtered": _filtered,
    "no_singletons": _no_singletons,
    "few_singletons": _few_singletons,
    "min_count": _min_count,
    "one_category": lambda terms: (
        f"All the {terms.words.items} are of one kind, which says little of other {terms.words.categories}."
    ),
    "nearly_all_singletons": lambda terms, every: (
        f"{'All' if every else 'Nearly all'} {terms.words.categories} were seen only once, so nearly every further "
        f"{singular(terms.words.items)} will be new and only a short-range forecast is firm. "
        "Were duplicates already removed? If so, use the counts from before that step."
    ),
    "many_singletons": lambda terms, sequences: (
        f"Far more {terms.words.categories} were seen once than the other counts imply. If these may be errors, such "
        f"as {'misreads' if sequences else 'typing slips'}, set the minimum count to 2 to see the forecast with and "
        "without them."
    ),
    "small_sample": lambda terms, n, share, no_rare: (
        f"The sample is small (n = {n})."
        + (f" No rare {terms.words.categories} were seen, but that proves little." if no_rare else "")
        + f" Any one {singular(terms.words.categories)} that makes up {percent(share)} of "
        f"all {terms.words.items} would be missed 1 time in 20."
    ),
}
