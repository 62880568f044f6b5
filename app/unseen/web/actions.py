"""The first page, and the forms that start or erase an analysis. All work without JavaScript."""

from fastapi import APIRouter, Request, Response
from fastapi.responses import HTMLResponse

from unseen.analysis.options import parse_options, size
from unseen.errors import InputError
from unseen.jobs.problems import ProblemError
from unseen.jobs.records import Ticket
from unseen.jobs.service import Service
from unseen.report import examples, views
from unseen.report.html import render
from unseen.web.dependencies import TheService
from unseen.web.forms import read_changes, read_form
from unseen.web.pages import NO_SUCH_PART
from unseen.web.visitor import KEY_COOKIE, PageRoute, key_of, site_of, status_of, to_analysis

# Most analyses end within this, and go straight to their result. The rest show their progress.
BRIEF_WAIT_SECONDS = 1.5

router = APIRouter(include_in_schema=False, route_class=PageRoute)


@router.get("/")
async def first_page(request: Request, service: TheService) -> Response:
    return _form(request, service)


@router.post("/analyses")
async def submit_form(request: Request, service: TheService) -> Response:
    try:
        ticket = await service.submit(*await read_form(request))
        problem = (await service.wait(ticket.id, BRIEF_WAIT_SECONDS)).problem
        # Pasted text with a plain mistake goes back into the form, to be mended there.
        if problem and not (problem.readings or problem.needs) and _typed(request).get("text", "").strip():
            await service.delete(*ticket)
            raise ProblemError(problem.status, problem.detail)
    except (InputError, ProblemError) as error:
        return _form(request, service, error.detail, status_of(error))
    return to_analysis(request, ticket)


@router.post("/examples/{filename}")
async def submit_example(filename: str, request: Request, service: TheService) -> Response:
    if filename not in examples.EXAMPLES:
        raise ProblemError(404, "There is no such example. Choose one on the first page.")
    return await _show(request, service, await service.submit(*examples.load(filename)))


@router.post("/analyses/{id}/rerun")
async def rerun_form(id: str, request: Request, service: TheService) -> Response:
    return await _show(request, service, await service.rerun(id, key_of(request), await read_changes(request)))


@router.post("/analyses/{id}/alone")
@router.post("/analyses/{id}/samples/{sample}/alone")
async def analyse_alone(id: str, request: Request, service: TheService) -> Response:
    """This needs no key: it starts from the frequency table, which the link already shows."""
    found = await service.call(views.sample_alone, await service.result(id), request.path_params.get("sample", ""))
    if found is None:
        raise ProblemError(404, NO_SUCH_PART)
    source, options = found
    return await _show(
        request, service, await service.submit(source, parse_options(options | await read_changes(request)))
    )


@router.post("/analyses/{id}/delete")
async def delete_form(id: str, request: Request, service: TheService) -> Response:
    await service.delete(id, key_of(request))
    message = "This analysis is erased, and its link no longer works. Any other made from the same file is separate."
    response = HTMLResponse(render("message.html", site_of(request), title="Deleted", message=message))
    response.delete_cookie(KEY_COOKIE, site_of(request, id).analysis)
    return response


@router.get("/tree")
async def tree_page(request: Request, service: TheService, n: str = "", k: str = "") -> Response:
    site, typed, refusal = site_of(request), {"n": n, "k": k}, ""
    if n or k:
        try:
            return HTMLResponse(await service.call(views.tree_html, size(n), size(k), site, typed))
        except InputError as error:
            refusal = error.detail
    return HTMLResponse(render("tree.html", site, page=None, typed=typed, refusal=refusal), 422 if refusal else 200)


def _form(request: Request, service: Service, refusal: str = "", status: int = 200) -> Response:
    shown = {"examples": examples.EXAMPLES, "expiry_days": service.settings.expiry_days, "typed": _typed(request)}
    return HTMLResponse(render("index.html", site_of(request), refusal=refusal, **shown), status)


async def _show(request: Request, service: Service, ticket: Ticket) -> Response:
    await service.wait(ticket.id, BRIEF_WAIT_SECONDS)
    return to_analysis(request, ticket)


def _typed(request: Request) -> dict[str, str]:
    """The fields as they were filled in, if the form got as far as being read."""
    form = getattr(request.state, "form", {})
    return {name: value for name, value in form.items() if isinstance(value, str)}
