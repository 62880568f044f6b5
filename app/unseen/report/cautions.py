"""The words of the notes on the data themselves."""

from unseen.analysis.results import Result
from unseen.figures.terms import Terms
from unseen.report.page import Question, Wordings
from unseen.rounding import percent, singular


def filter_question(result: Result) -> Question | None:
    asked = (_question(Terms.of(result), **note.values) for note in result.notes if note.code == "filter_question")
    return next(asked, None)


def _question(
    terms: Terms, lowest: int, once: int, twice: int, top: int | None, presences: bool, reads: bool
) -> Question:
    categories = terms.categories
    if top:
        sign = f"There are exactly {top:,} {categories}, as in a list of the commonest."
    elif once:
        sign = f"Fewer {categories} are rare here than the other counts imply."
    elif presences:
        sign = f"No {categories} were found in fewer than {lowest:,} sampling units."
    else:
        sign = f"No {categories} were seen " + ("just once." if lowest == 2 else f"fewer than {lowest:,} times.")
    singletons = {2: "Only those seen once"} if lowest == 2 and twice and not (top or presences) else {}
    rule = "a denoiser or any other rule" if reads else "any rule"
    more = f"Others too, by {rule}" if singletons else f"Yes, by {rule}"
    return Question(
        "Were rare categories removed?",
        f"{sign} The counts cannot say whether a filter did that, so what rests on rare {categories} is left out.",
        {1: "No, none were removed", **singletons, max(lowest, 3): more},
    )


def for_a_script(question: Question) -> str:
    """Where there is no button to press."""
    answers = " or ".join(f"{count} ({words.lower()})" for count, words in question.answers.items())
    return f"{question.title} {question.signs} Answer with min_count, or --min-count: {answers}."


def _cause(sequences: bool) -> str:
    return "denoising (as by DADA2 or Deblur) or a cut-off" if sequences else "a cut-off"


NOTES: Wordings = {
    "filter_question": lambda terms, **values: for_a_script(_question(terms, **values)),
    "no_singletons": lambda terms, sequences: (
        f"There are no singletons: either few {terms.categories} are unseen, or the rare ones were filtered out "
        f"by {_cause(sequences)}."
    ),
    "maybe_filtered": lambda terms, sequences: (
        f"Rare {terms.categories} may have been filtered out of the table by {_cause(sequences)}."
    ),
    "min_count": lambda terms, least: (
        f"As asked, {'singletons' if least == 2 else f'rare {terms.categories}'} are taken as not recorded, "
        "so no coverage is given."
    ),
    "one_category": lambda terms: (
        f"All the {terms.items} are of one kind, which says little of other {terms.categories}."
    ),
    "nearly_all_singletons": lambda terms, every: (
        f"{'All' if every else 'Nearly all'} {terms.categories} were seen only once, so nearly every further "
        f"{singular(terms.items)} will be new and only a short-range forecast is firm. "
        "Were duplicates already removed? If so, use the counts from before that step."
    ),
    "many_singletons": lambda terms, sequences: (
        f"Far more {terms.categories} were seen once than the other counts imply. If these may be errors, such "
        f"as {'misreads' if sequences else 'typing slips'}, set the minimum count to 2 to see the forecast with and "
        "without them."
    ),
    "small_sample": lambda terms, n, share, no_rare: (
        f"The sample is small (n = {n})."
        + (f" No rare {terms.categories} were seen, but that proves little." if no_rare else "")
        + f" Any one {singular(terms.categories)} that makes up {percent(share)} of "
        f"all {terms.items} would be missed 1 time in 20."
    ),
}
