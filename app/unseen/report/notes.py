"""Puts a finished result into words: each note's message, and the answer sentences."""

from unseen.analysis.results import Result
from unseen.figures.terms import Terms
from unseen.report import cautions
from unseen.report.compose import main_page
from unseen.report.page import Wordings, joined
from unseen.report.plans import asked_replies, stored_plan, worded_plan
from unseen.report.sections import comparison, diversity, forecast, groups, hierarchy, pitman_yor, shape
from unseen.results import Note

ANY_PART: Wordings = {
    "not_applicable": lambda terms, reason: reason,
    "part_failed": lambda terms, reason: f"This part could not be computed: {reason}. The rest stands.",
    "unanswered": lambda terms, options: (
        f"There is no answer to {joined([f'`{name}`' for name in options])}, since a forecast rests on the rare "
        f"{terms.categories}, and those may have been removed."
    ),
    "empty_sample": lambda terms: f"This sample has no {terms.items}, so nothing can be estimated from it.",
}
# The words of each part's own notes. Those on the data themselves belong to no part.
OF_PART: dict[str | None, Wordings] = {
    None: cautions.NOTES,
    "forecast": cautions.NOTES | forecast.NOTES,
    "more_samples": forecast.NOTES,
    "diversity": diversity.NOTES,
    "shape": shape.NOTES,
    "pitman_yor": pitman_yor.NOTES,
    "hierarchy": hierarchy.NOTES,
    "comparison": comparison.NOTES,
    "groups": groups.NOTES,
}


def worded(result: Result) -> Result:
    terms = Terms.of(result)
    for notes in (result.input.notes, result.notes, *(sample.notes for sample in result.all_samples)):
        for note in notes:
            note.message = note.message or message(note, terms)
    for sample in result.all_samples:
        if sample.forecast and (log := sample.forecast.order):
            log.message = log.message or forecast.order_message(log, terms)
        if (plan := stored_plan(sample)) and not plan.warning:
            worded_plan(plan, sample, terms)
    result.answers = [*(answer.text for answer in main_page(result).answers), *asked_replies(result)]
    return result


def message(note: Note, terms: Terms) -> str:
    return (ANY_PART.get(note.code) or OF_PART[note.part][note.code])(terms, **note.values)
