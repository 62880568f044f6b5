"""One analysis through each interface, timed by the clock, as its user waits for it.

Run by itself, this times a shared link on a slow connection, beside another version if its `app` folder is given:

    python -m benchmarks.speed.interfaces FILE [--against FOLDER]
"""

import argparse
import gzip
import statistics
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from shutil import which
from tempfile import TemporaryDirectory

from playwright.sync_api import Browser, sync_playwright

import unseen
from harness.servers import ANALYSES, Server
from harness.visit import Visit

# Past this, one run says enough.
LONG_SECONDS = 3
SLOW_LINK = {"offline": False, "latency": 20, "downloadThroughput": 10e6 / 8, "uploadThroughput": 10e6 / 8}
# Notes when the first figure's frame has been painted, in milliseconds since the link was opened.
WATCH_FIGURES = """window.firstFigure = new Promise((done) => new MutationObserver(() => {
    if (document.querySelector('figure[data-state=drawn]')) requestAnimationFrame(() => done(performance.now()));
}).observe(document, {subtree: true, attributeFilter: ['data-state']}))"""


def seconds(action, repeats=3):
    """The median time of the action, which may return the part of its time that counts."""
    times = []
    while len(times) < repeats and sum(times) < LONG_SECONDS * repeats / 2:
        start = time.perf_counter()
        own = action()
        times.append(own if isinstance(own, float) else time.perf_counter() - start)
    return statistics.median(times)


def process(*command):
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def command(*arguments):
    return process(sys.executable, "-m", "unseen", *arguments)


@dataclass
class Interfaces:
    """Each takes a file and options whose values are lists of words, as in a form."""

    server: Server
    browser: Browser

    def function(self, path, options):
        keywords = {
            name: values if name in ("parts", "extras", "group_by") else values[0] for name, values in options.items()
        }
        unseen.analyze(path, **keywords)

    def command(self, path, options):
        words = (word for name, values in options.items() for word in (f"--{name.replace('_', '-')}", *values))
        flags = [word for word in words if word != "true"]
        command("analyze", path, *flags)

    def api(self, path, options):
        reply = self.server.client.post(ANALYSES + "?wait=600", files={"file": path.read_bytes()}, data=options)
        assert reply.status_code == 201, reply.text
        return reply

    def page(self, path, options):
        """A first visit, once the first page has loaded: from pressing the button until every figure is drawn."""
        with self.browser.new_context() as context:
            visit = Visit(context.new_page(), self.server.url)
            visit.page.set_default_timeout(600_000)
            visit.page.goto(visit.url, wait_until="networkidle")
            visit.page.set_input_files("#file", path)
            visit.page.evaluate(
                """fields => fields.forEach(([name, value]) => document.forms.upload.append(
                    Object.assign(document.createElement('input'), {type: 'hidden', name, value})))""",
                [(name, value) for name, values in options.items() for value in values],
            )
            start = time.perf_counter()
            assert visit.press("Analyse").figures()
            return time.perf_counter() - start

    def link(self, id):
        """From opening a result's link with nothing cached, until every figure is drawn."""
        with self.browser.new_context() as context:
            visit, start = Visit(context.new_page(), self.server.url), time.perf_counter()
            visit.page.goto(f"{visit.url}/analyses/{id}")
            assert visit.figures()
            return time.perf_counter() - start

    def page_kilobytes(self, path, options):
        """Compressed, with the style sheet and our own scripts."""
        address = f"/analyses/{self.api(path, options).json()['id']}"
        parts = (address, "/static/unseen.css", "/static/forms.js", "/static/result.js", "/static/figures.js")
        return sum(len(gzip.compress(self.server.client.get(part).content, 3)) for part in parts) / 1000


@contextmanager
def interfaces():
    with TemporaryDirectory() as folder, Server(folder, workers=2) as server, sync_playwright() as playwright:
        yield Interfaces(server, playwright.chromium.launch(executable_path=which("chromium")))


def on_a_slow_link(browser, address):
    """Seconds until the answers can be read, and until the first figure is drawn, with nothing cached."""
    with browser.new_context(viewport={"width": 1280, "height": 900}) as context:
        page = context.new_page()
        session = context.new_cdp_session(page)
        session.send("Network.enable")
        session.send("Network.emulateNetworkConditions", SLOW_LINK)
        page.add_init_script(WATCH_FIGURES)
        page.goto(address, wait_until="commit")
        figure = page.evaluate("window.firstFigure")
        return page.evaluate(
            "performance.getEntriesByName('first-contentful-paint')[0].startTime"
        ) / 1000, figure / 1000


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path)
    parser.add_argument("--against", type=Path)
    parser.add_argument("--repeats", type=int, default=7)
    arguments = parser.parse_args()
    launchers = {"this": ()} | ({"other": ("env", f"PYTHONPATH={arguments.against}")} if arguments.against else {})
    with ExitStack() as stack:
        addresses = {}
        for name, launcher in launchers.items():
            server = stack.enter_context(Server(stack.enter_context(TemporaryDirectory()), launcher))
            reply = server.client.post(ANALYSES + "?wait=600", files={"file": arguments.file.read_bytes()})
            addresses[name] = f"{server.url}/analyses/{reply.json()['id']}"
        browser = stack.enter_context(sync_playwright()).chromium.launch(executable_path=which("chromium"))
        rounds = [[on_a_slow_link(browser, each) for each in addresses.values()] for _ in range(arguments.repeats)]
    for name, times in zip(addresses, zip(*rounds, strict=True), strict=True):
        answers, figure = map(statistics.median, zip(*times, strict=True))
        print(f"{name}: answers {answers:.2f} s, first figure {figure:.2f} s")


if __name__ == "__main__":
    main()
