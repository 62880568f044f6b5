import os
import shutil
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect, sync_playwright

from harness.servers import Server
from harness.visit import Visit


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("pages")) as running:
        yield running


# Playwright holds an event loop while it is open, so it must close before other modules' tests run.
@pytest.fixture(scope="module")
def browser():
    """Chromium, or the Firefox whose program FIREFOX names. Playwright 1.62 drives Firefox 153; 1.66 does not."""
    firefox = os.environ.get("FIREFOX")
    program = shutil.which(firefox or os.environ.get("CHROMIUM", "chromium")) or shutil.which("chromium-browser")
    if program is None:
        pytest.skip("Chromium is not on PATH: install it, or set CHROMIUM, to run the browser tests")
    expect.set_options(timeout=30_000)
    with sync_playwright() as playwright:
        if firefox:
            yield playwright.firefox.launch(executable_path=program, channel="moz-firefox")
        else:
            yield playwright.chromium.launch(executable_path=program, args=["--disable-background-networking"])


@pytest.fixture
def visitor(browser, server):
    """Makes visitors, each with cookies of their own. None may meet an error or a request to elsewhere."""
    visits = []

    def make(url=server.url, **context):
        visits.append(Visit(browser.new_context(**context).new_page(), url))
        return visits[-1]

    yield make
    for visit in visits:
        visit.page.context.close()
    assert [fault for visit in visits for fault in visit.faults] == []


@pytest.fixture
def stalled(server):
    """While this is entered the server's workers stand still, so an analysis stays unfinished."""

    @contextmanager
    def stall():
        workers = server.workers()
        for worker in workers:
            worker.suspend()
        try:
            yield
        finally:
            for worker in workers:
                worker.resume()

    return stall


@pytest.fixture
def visit(visitor):
    return visitor()
