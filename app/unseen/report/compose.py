"""Which answers and sections make up each page."""

from collections.abc import Sequence
from dataclasses import replace

from unseen.analysis.libraries import are_libraries
from unseen.analysis.results import Result, SampleResult
from unseen.analysis.study.columns import gradient_columns, group_columns, tested
from unseen.figures.terms import Terms
from unseen.report import plans, tidy
from unseen.report.answers import progress, totals
from unseen.report.cautions import filter_question
from unseen.report.methods import methods, references
from unseen.report.page import KeyFigure, Page, Section, all_of
from unseen.report.sections import (
    composition,
    diversity,
    forecast,
    hierarchy,
    libraries,
    next_samples,
    pitman_yor,
    samples,
    shape,
    turnover,
)

SAMPLE_SECTIONS = (forecast, shape, diversity, pitman_yor)
BEFORE_HIERARCHY = (
    *("libraries", "budget", "groups", "next-samples", "groups-depth"),
    *("samples", "comparison", "comparison-depth", "turnover", "time", "forecast", "order"),
)
MOST_KEY_FIGURES = 4


def main_page(result: Result) -> Page:
    """Of the only sample, or of the study."""
    terms, title = Terms.of(result), result.input.filename or "Your counts"
    page = _of_study(result, title)
    sections = list(page.sections)
    after_forecast = sum(section.name in BEFORE_HIERARCHY for section in sections)
    sections[after_forecast:after_forecast] = *composition.sections(result), *hierarchy.sections(result)
    columns = turnover.metadata(result)
    page = replace(
        page,
        answers=[*page.answers, *hierarchy.answers(result.hierarchy, terms)],
        sections=sections,
        subject=result.input.filename,
        counted=composition.what_was_counted(result),
        metadata_columns=list(columns),
        block_columns=[name for name, values in columns.items() if _could_be_blocks([*filter(None, values)])],
        group_columns=group_columns(columns),
        gradient_columns=gradient_columns(columns),
        group_fits=next_samples.group_fits(result),
        tidy_tables=tidy.available(result),
    )
    return _finished(result, page)


def sample_page(result: Result, key: str, sample: SampleResult) -> Page:
    """Of one of several samples. `key` is its number, or 'pool'."""
    title, called = ("All samples pooled", "The pool") if key == "pool" else (sample.name, "The sample")
    subject = ", ".join(filter(None, [result.input.filename, title.lower() if key == "pool" else f"sample {title}"]))
    return _finished(result, replace(_of_sample(result, sample, title, called), key=key, subject=subject))


def _could_be_blocks(values: list[str]) -> bool:
    """Not if every sample has the same value, or each its own."""
    return 1 < len(set(values)) < len(values)


def _of_sample(result: Result, sample: SampleResult, title: str, called: str) -> Page:
    terms = Terms.of(result)
    said = [
        *progress(sample, terms, _asked_sizes(result), called),
        *totals(sample, terms),
        *shape.verdict(sample.shape),
    ]
    page = Page.of(title, [*said, *(section for part in SAMPLE_SECTIONS for section in part.sections(sample, terms))])
    return replace(page, sample=sample, planned=sample, key_figures=page.key_figures[:MOST_KEY_FIGURES])


def _of_study(result: Result, title: str) -> Page:
    """What concerns the samples together comes first. The sampling units of one sample may have groups too."""
    options, is_one = result.options, len(result.samples) == 1
    own = _of_sample(result, result.samples[0], title, "The sample") if is_one else _of_pool(result, title)
    run, study = Page.of(title, libraries.findings(result)), Page.of(title, samples.findings(result))
    if not is_one and are_libraries(result) and not (tested(options) or options.compare_to):
        # Which library is richest is beside the point of a sequencing run.
        study = Page(title, sections=_off_overview(study.sections))
    if len(study.key_figures) > 1:
        # With room for two more, how complete the study is and what more would add matter more than what was seen.
        own = replace(own, key_figures=own.key_figures[1:])
    if options.group_by:
        own = replace(own, key_figures=[*map(_of_all_groups, own.key_figures)])
    parts = run, study, own
    return replace(
        own,
        answers=[answer for part in parts for answer in part.answers],
        sections=[section for part in parts for section in part.sections],
        key_figures=[figure for part in parts for figure in part.key_figures][:MOST_KEY_FIGURES],
    )


def _of_all_groups(figure: KeyFigure) -> KeyFigure:
    return replace(figure, meaning=f"New to the whole study. {figure.meaning}") if figure.is_gain else figure


def _of_pool(result: Result, title: str) -> Page:
    if (pool := result.pooled) is None:
        return Page(title)
    terms, asked, count = Terms.of(result), _asked_sizes(result), len(result.samples)
    every = "both" if count == 2 else f"all {count:,}"
    # A few samples speak for themselves, unless the pool's forecast was asked for.
    leads = count > samples.FEW_SAMPLES or bool(asked or result.options.at_least or result.options.additional_days)
    subject = f"The pool of {every} {'samples' if result.samples[0].units else result.units}"
    said = [*progress(pool, terms, asked, subject), *all_of(KeyFigure, totals(pool, terms))]
    page = Page.of(title, [*said, *forecast.sections(pool, terms)])
    figures = [*page.key_figures[:MOST_KEY_FIGURES]]
    figures[:2] = [replace(figure, label=f"{figure.label}, {every} pooled") for figure in figures[:2]]
    if not leads:
        page = Page(title, page.answers[:1], _off_overview(page.sections))
    return replace(page, key_figures=figures, planned=pool)


def _off_overview(sections: Sequence[Section]) -> list[Section]:
    return [replace(section, blocks=section.all_blocks, overview=()) for section in sections]


def _asked_sizes(result: Result) -> list[int]:
    return [*result.options.additional, *result.options.additional_samples]


def _finished(result: Result, page: Page) -> Page:
    """With its methods, the replies to the options' questions, and doubts about the reading under the first answer."""
    answers = list(page.answers)
    doubts = [note.message for note in result.input.notes]
    answers[:1] = [replace(first, doubts=[*doubts, *first.doubts]) for first in answers[:1]]
    plan = plans.stored_plan(page.planned) if page.planned else None
    paragraph = methods(result, page.sample)
    return replace(
        page,
        answers=answers,
        sections=[section for section in page.sections if section.blocks or section.doubts or section.overview],
        replies=next_samples.replies(page.group_fits, result.options.group_by, plan) if plan else (),
        question=filter_question(result),
        methods=paragraph,
        references=references(paragraph),
    )
