"""Which answers and sections make up each page."""

from collections.abc import Iterable
from dataclasses import replace

from unseen.analysis.results import Result, SampleResult
from unseen.analysis.rounding import about_count, about_total, counted
from unseen.analysis.shape.result import TreePrediction
from unseen.figures.shape import depth_law
from unseen.report.answers import progress_answers, sample_answers
from unseen.report.methods import methods, references
from unseen.report.page import Fold, Page, Section, Statement, Voice
from unseen.report.sections import diversity, forecast, hierarchy, order, pitman_yor, samples, shape

SAMPLE_SECTIONS = (forecast, order, shape, diversity, pitman_yor)


def main_page(result: Result) -> Page:
    """Of the only sample, or the overview of several."""
    voice, title = Voice.of(result), result.input.filename or "Your counts"
    branches = list(hierarchy.sections(result, voice))
    if len(result.samples) == 1:
        sample: SampleResult | None = result.samples[0]
        answers = sample_answers(result.samples[0], voice, result.options.additional, "The sample")
        sections = _sample_sections(result.samples[0], voice)
        after_forecast = sum(section.name in ("forecast", "order") for section in sections)
        sections[after_forecast:after_forecast] = branches
    else:
        sample, answers = None, list(samples.answers(result, voice))
        sections = [*samples.sections(result, voice), *branches]
        if pool := result.pooled:
            subject = f"The pool of {'both' if len(result.samples) == 2 else f'all {len(result.samples):,}'} samples"
            progress = progress_answers(pool, voice, result.options.additional, subject)
            # A few samples speak for themselves, unless the pool's forecast was asked for.
            answers += (
                progress if len(result.samples) > samples.FEW_SAMPLES or result.options.additional else progress[:1]
            )
    answers += hierarchy.answers(result.hierarchy, voice)
    return _page(result, title, answers, sections, sample, "")


def sample_page(result: Result, key: str, sample: SampleResult) -> Page:
    """Of one of several samples. `key` is its number, or 'pool'."""
    voice = Voice.of(result)
    title, subject = ("All samples pooled", "The pool") if key == "pool" else (sample.name, "The sample")
    answers = sample_answers(sample, voice, result.options.additional, subject)
    return _page(result, title, answers, _sample_sections(sample, voice), sample, key)


def every_page(result: Result) -> list[Page]:
    keyed = samples.pages(result) if len(result.samples) > 1 else {}
    return [main_page(result), *(sample_page(result, key, sample) for key, sample in keyed.items())]


def tree_page(tree: TreePrediction) -> Page:
    voice = Voice()
    given = f"{counted(tree.n, 'items')} in {counted(tree.k, 'categories')}"
    answer = Statement(f"The random tree has no finite size for {given}.", doubts=tree.notes)
    if tree.q is not None and tree.unseen is not None:
        before = f"For {given}, the random tree has about {about_total(tree.q, tree.k)} categories, of which "
        answer = Statement(before, f"{about_count(tree.unseen)} are empty", ".", tree.notes)
    details = Fold(
        "The tree in numbers", [shape.summary(tree, voice.words), *([depth_law(tree.depth)] if tree.depth else [])]
    )
    blocks = [shape.explanation(voice.words), *shape.pictures(tree, voice.words), details]
    return Page(given, [answer], [Section("shape", "Shape", "The shape it expects", blocks)])


def _sample_sections(sample: SampleResult, voice: Voice) -> list[Section]:
    return [section for module in SAMPLE_SECTIONS for section in module.sections(sample, voice)]


def _page(
    result: Result,
    title: str,
    answers: list[Statement],
    sections: Iterable[Section],
    sample: SampleResult | None,
    key: str,
) -> Page:
    if answers and result.input.notes:
        doubts = [*(note.message for note in result.input.notes), *answers[0].doubts]
        answers[0] = replace(answers[0], doubts=doubts)
    paragraph = methods(result, sample)
    kept = [section for section in sections if section.blocks or section.doubts or section.overview]
    return Page(title, answers, kept, sample, key, paragraph, references(paragraph))
