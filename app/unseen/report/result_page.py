"""A served result: its tabs and their addresses, and the planner's replies to what the address asks."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any
from urllib.parse import urlencode

from unseen.analysis.decide import replanned
from unseen.analysis.options import Effort, OptionError, Questions
from unseen.analysis.results import Result
from unseen.errors import InputError
from unseen.figures.terms import Terms
from unseen.report import plans
from unseen.report.form import Form
from unseen.report.html import Site, render
from unseen.report.page import Page, Section, View, exhibits_in
from unseen.report.plans import later_questions
from unseen.report.sections import forecast, next_samples
from unseen.report.table import Table

# Sections that stand on another's tab.
SHARED_TABS = {
    "order": "forecast",
    "next-samples": "groups",
    "groups-depth": "groups",
    "comparison-depth": "comparison",
}
# The tabs that show the form which says how samples are compared.
STUDY_TABS = ("groups", "comparison", "turnover")
MANUAL_PAGES = {
    "forecast": "forecast.md",
    "time": "logs.md",
    "planner": "forecast.md",
    "shape": "tree-model.md",
    "shapes": "tree-model.md",
    "diversity": "diversity.md",
    "pitman-yor": "species-sampling.md",
    "hierarchy": "hierarchies.md",
    "libraries": "command-and-python.md",
    "budget": "command-and-python.md",
    "read": "input-formats.md",
    "composition": "formats.md",
    "downloads": "methods.md",
    **dict.fromkeys(("samples", *STUDY_TABS), "studies.md"),
}


@dataclass(frozen=True)
class Address:
    """Of the page on show. Every link made from it keeps what the planner was asked."""

    path: str
    view: View

    def asking(self, path: str, **query: object) -> str:
        fields = {name: value for name, value in query.items() if value} | dict(self.view.typed)
        return f"{path}?{urlencode(fields)}" if fields else path

    def tab(self, name: str) -> str:
        return self.asking(self.path, tab=name)

    def rows(self, table: str, sort: str, page: int = 1, find: str = "") -> str:
        address = self.asking(
            self.path, tab=self.view.tab, table=table, sort=sort, page=page != 1 and str(page), find=find
        )
        return f"{address}#table-{table}"


@dataclass(frozen=True)
class PlannerForm:
    """The planner's form and answers, in one kind of effort."""

    # The plural of each effort that can be chosen, the one chosen, and the label of each field that applies to it.
    efforts: dict[Effort, str]
    effort: Effort
    labels: dict[str, str]
    replies: Sequence[str] = ()
    remarks: Sequence[str] = ()


def page_html(
    page: Page, outline: Result, sample_count: int, view: View, site: Site, slip: Form | None = None, **extra: Any
) -> tuple[str, int]:
    """With its status. `slip` is a form of this tab that was refused."""
    sample = page.sample
    # Without the key, or for one of several samples, a new analysis starts from the frequency table.
    # That has no labels, so it is not offered where it would lose the hierarchy.
    alone = bool(sample and sample.rests_on_frequencies and (page.key or not (site.owner or outline.hierarchy)))
    own_upload = site.owner and not page.key
    can_group = own_upload and (bool(sample.units) if sample else sample_count > 2)
    questions, asking = asked(view, outline, page)
    page = with_asked(page, outline, view.typed)
    planner, asking = _planner(page, outline, questions, asking)
    tabs = _tabs(page, planner is not None, can_group, has_options=alone or own_upload)
    if view.tab not in tabs:
        message = "This result has no such tab, or only its uploader's browser may open it."
        return render("message.html", site, title="Not found", message=message, back=site.analysis), 404

    repeated = Form.of(outline.options.model_copy(update={} if asking.is_refused else dict(questions)))
    form = (slip or asking).over(repeated)
    html = render(
        "result.html",
        site,
        page=page,
        result=outline,
        sample_count=sample_count,
        at=Address(
            site.analysis + (f"/samples/{page.key}" if page.key else ""),
            replace(view, typed={}) if asking.is_refused else view,
        ),
        tabs=tabs,
        sections=[section for section in page.sections if _tab_of(section) == view.tab],
        form=form,
        repeated=repeated,
        planner=planner,
        alone=alone,
        own_upload=own_upload,
        can_group=can_group,
        study_tabs=STUDY_TABS,
        manual_page=MANUAL_PAGES.get(view.tab, "reading-a-result.md"),
        **{"record": None, "origin": None, "preview": None, **extra},
    )
    return html, 422 if form.is_refused else 200


def asked(view: View, result: Result, page: Page) -> tuple[Questions, Form]:
    """The questions of an address over those in the options, and the planner's form as it was filled in."""
    form = Form({name: [text] for name, text in view.typed.items()})
    try:
        return plans.later_questions(result, page.planned, view.typed), form
    except OptionError as error:
        # The form stays in the effort that it was filled in for.
        effort = {name: text for name, text in view.typed.items() if name == "effort" and name not in error.faults}
        return plans.later_questions(result, page.planned, effort), Form.refused(form.values, error)


def _planner(page: Page, result: Result, questions: Questions, form: Form) -> tuple[PlannerForm | None, Form]:
    """With its form, to which a question that does not suit the sample adds a fault."""
    if page.planned is None or not (efforts := plans.efforts(page.planned)):
        return None, form
    leading = next(iter(efforts))
    # A question that names no effort means here what it means in the API.
    questions = Questions(effort=leading) if questions == Questions() else questions
    try:
        plan = plans.answered(result, page.planned, questions)
    except InputError as error:
        effort = questions.effort if questions.effort in efforts else leading
        planner = PlannerForm(efforts, effort, plans.askable(page.planned, effort))
        return planner, Form.refused(form.values, error)
    replies = next_samples.replies(page.group_fits, result.options.group_by, plan)
    return PlannerForm(
        efforts, plan.effort, plans.askable(page.planned, plan.effort), replies, [*plans.wait(plan), plan.warning]
    ), form


def _tab_of(section: Section) -> str:
    return SHARED_TABS.get(section.name, section.name)


def _tabs(page: Page, has_planner: bool, can_group: bool, has_options: bool) -> dict[str, str]:
    tabs = {"": "Overview"} | ({"groups": "Groups"} if can_group else {})
    for section in page.sections:
        if section.blocks or section.doubts:
            tabs.setdefault(_tab_of(section), section.label)
        if section.name == "forecast" and has_planner:
            tabs["planner"] = "Planner"
    if not page.key:
        tabs["read"] = "What was read"
    if has_options:
        tabs["options"] = "Options"
    return tabs | {"downloads": "Methods and downloads"}


def with_asked(page: Page, result: Result, typed: Mapping[str, str]) -> Page:
    """A question that is refused leaves the page as it is. The planner's form says why."""
    if page.planned is None or "further" not in typed:
        return page
    with suppress(InputError):
        sample = replanned(page.planned, later_questions(result, page.planned, typed), result.options.level)
        sections = forecast.sections(sample, Terms.of(result))
        tables = {each.name: each for part in sections for each in exhibits_in(part.blocks) if isinstance(each, Table)}
        return page.with_tables(lambda table: tables.get(table.name, table))
    return page
