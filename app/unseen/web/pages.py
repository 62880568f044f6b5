"""The pages, and the forms that start, list or erase analyses. All work without JavaScript."""

from dataclasses import replace
from functools import partial
from typing import Any
from urllib.parse import urlencode

from fastapi import APIRouter, Request, Response
from fastapi.responses import HTMLResponse, RedirectResponse

from unseen.analysis.options import size
from unseen.errors import InputError
from unseen.jobs.problems import Problem, ProblemError
from unseen.jobs.records import Submission, Ticket, Upload
from unseen.jobs.service import Service
from unseen.report import examples, views
from unseen.report.form import Form
from unseen.report.html import render
from unseen.report.page import View
from unseen.report.result_page import page_html
from unseen.web.forms import read_changes, read_form, typed_fields
from unseen.web.problems import problem_of
from unseen.web.visitor import PageRoute, TheService, keys_of, link, site_of

# Most analyses end within this, and go straight to their result. The rest show their progress.
BRIEF_WAIT_SECONDS = 1.5
UPLOADS_A_PAGE = 50
# A form on one of these tabs leads to the same tab of the new result.
KEPT_TABS = ("comparison", "turnover")

router = APIRouter(include_in_schema=False, route_class=PageRoute)


@router.get("/")
async def first_page(request: Request, service: TheService) -> Response:
    return _first_page(request, service, Form())


@router.post("/analyses")
async def submit_form(request: Request, service: TheService) -> Response:
    try:
        submission = await read_form(request, keys_of(request).browser)
        ticket = await service.submit(submission)
        # Pasted text goes back into the form, to be mended there. A file's page shows its rows.
        return await _show(request, service, ticket, back_to_form=submission.uploads[0].kind == "text")
    except (InputError, ProblemError) as error:
        return _first_page(request, service, Form.refused(typed_fields(request), error), problem_of(error).status)


@router.post("/examples/{filename}")
async def submit_example(filename: str, request: Request, service: TheService) -> Response:
    if filename not in examples.EXAMPLES:
        raise ProblemError(404, "There is no such example. Choose one on the first page.")
    source, options = examples.load(filename)
    ticket = await service.submit(Submission(options, [Upload.of(source)], keys_of(request).browser))
    return await _show(request, service, ticket)


@router.post("/analyses/{id}/rerun")
@router.post("/analyses/{id}/alone")
@router.post("/analyses/{id}/samples/{sample}/alone")
async def analyse_again(id: str, request: Request, service: TheService) -> Response:
    """A sample alone needs no key: it starts from the frequency table, which the link already shows."""
    sample, keys = request.path_params.get("sample", ""), keys_of(request)
    # A form that can be mended names its tab. A button has nothing to mend.
    has_fields = "tab" in request.query_params
    try:
        changes, uploads = await read_changes(request)
        if request.scope["path"].endswith("/rerun"):
            ticket = await service.rerun(id, keys, changes, uploads)
        else:
            ticket = await service.analyse_alone(id, sample, keys, changes)
        return await _show(request, service, ticket, back_to_form=has_fields)
    except (InputError, ProblemError) as error:
        if not has_fields or problem_of(error).status in (403, 404):
            raise
        response = await _result_page(id, request, service, Form.refused(typed_fields(request), error))
        response.status_code = problem_of(error).status
        return response


@router.get("/analyses")
async def own_analyses(request: Request, service: TheService, page: int = 1, deleted: bool = False) -> Response:
    uploads = await service.analyses_of(keys_of(request).browser)
    end = max(page, 1) * UPLOADS_A_PAGE
    shown = {"uploads": uploads[end - UPLOADS_A_PAGE : end], "older": end < len(uploads) and page + 1}
    days = service.settings.expiry_days
    return HTMLResponse(render("analyses.html", site_of(request), deleted=deleted, expiry_days=days, **shown))


@router.post("/analyses/{id}/delete")
async def delete_form(id: str, request: Request, service: TheService) -> Response:
    await service.erase(id, keys_of(request), with_family=True)
    return _go_to(request, "/analyses?deleted=1")


@router.get("/tree")
async def tree_page(request: Request, service: TheService, n: str = "", k: str = "") -> Response:
    site, form = site_of(request), Form({"n": [n], "k": [k]})
    if n or k:
        sizes, faults = {}, {}
        for name in form.values:
            try:
                sizes[name] = size(form.text(name))
            except InputError as error:
                faults[name] = error.detail
        try:
            if not faults:
                return HTMLResponse(await service.pool.call(views.tree_html, sizes["n"], sizes["k"], site, form))
            form = Form(form.values, faults)
        except InputError as error:
            form = Form(form.values, message=error.detail)
    return HTMLResponse(render("tree.html", site, page=None, form=form), 422 if form.is_refused else 200)


def _first_page(request: Request, service: Service, form: Form, status: int = 200) -> Response:
    shown = {"examples": examples.EXAMPLES, "expiry_days": service.settings.expiry_days, "form": form}
    return HTMLResponse(render("index.html", site_of(request), **shown), status)


async def _show(request: Request, service: Service, ticket: Ticket, back_to_form: bool = False) -> Response:
    """What is refused at once, with nothing to ask, is dropped and raised if the form is the place to mend it."""
    problem = (await service.wait(ticket.id, BRIEF_WAIT_SECONDS, keys_of(request))).problem
    if problem and not problem.needs and ((back_to_form and not problem.readings) or _blames_sheet(problem, request)):
        await service.erase(ticket.id, keys_of(request))
        raise InputError(problem.detail)
    tab = request.query_params.get("tab")
    return _go_to(request, f"/analyses/{ticket.id}" + (f"?{urlencode({'tab': tab})}" if tab in KEPT_TABS else ""))


def _blames_sheet(problem: Problem, request: Request) -> bool:
    """Whether the fault is in a second file of this form. Other readings of the counts would not mend that."""
    sent = [name for name in ("metadata", "taxonomy") if any(typed_fields(request).get(name, ()))]
    asks = any(option.startswith("metadata") for offer in problem.readings for option in offer.options)
    return not asks and any(f"`{name}`" in problem.detail for name in sent)


def _go_to(request: Request, path: str) -> Response:
    """A script that sends a form would follow a redirection itself, and have the page made twice."""
    if "x-requested-with" in request.headers:
        return Response(status_code=204, headers={"Location": link(request, path)})
    return RedirectResponse(link(request, path), 303)


@router.get("/analyses/{id}")
@router.get("/analyses/{id}/samples/{sample}")
async def result_page(id: str, request: Request, service: TheService) -> Response:
    return await _result_page(id, request, service)


async def _result_page(id: str, request: Request, service: Service, slip: Form | None = None) -> Response:
    """The result, which a worker makes from its stored parts; or the failure, or the progress."""
    record, sample = await service.get(id, keys_of(request)), request.path_params.get("sample", "")
    site = replace(site_of(request, id), owner=record.for_owner)
    preview = None if sample else await service.results.preview(record)
    extra: dict[str, Any] = {"record": record, "origin": record.origin, "preview": preview, "slip": slip}
    if record.problem:
        return HTMLResponse(render("failed.html", site, **extra), record.problem.status)
    if record.status != "done":
        return HTMLResponse(render("progress.html", site, **extra))
    record, view = await service.results.current(record), View.of(request.query_params)
    make = partial(page_html, sample_count=record.sample_count, view=view, site=site, **extra)
    return HTMLResponse(*await service.results.of_page(record, sample, view.table, make))
