"""A person at a browser."""

from pathlib import Path

import numpy as np

EXAMPLES = Path(__file__).parents[2] / "static" / "examples"
TWO_PLOTS = "species,north,south\n" + "".join(f"s{i},{300 // i**2 + (i < 60)},{40 // i}\n" for i in range(1, 70))
ALL_DRAWN = """() => [...document.querySelectorAll('figure')].every(
    figure => figure.dataset.state === 'drawn' || figure.closest('details:not([open])'))"""


def drifting_log():
    rng = np.random.default_rng(0)
    return "\n".join(f"doc{step // 10 + rng.integers(30)}" for step in range(3000))


class Visit:
    def __init__(self, page, url):
        self.page, self.url, self.faults = page, url, []
        page.set_default_timeout(30_000)
        page.on("pageerror", lambda error: self.faults.append(str(error)))
        page.on("dialog", lambda dialog: (self.faults.append("a script ran"), dialog.dismiss()))
        page.on("console", self._heard)
        page.on("request", self._asked)

    def _heard(self, message):
        # Chromium reports a page's own 4xx status here. Policy violations and missing files come this way too.
        own_status = "status of 4" in message.text and "/static/" not in message.location["url"]
        if message.type == "error" and not own_status:
            self.faults.append(message.text)

    def _asked(self, request):
        if not request.url.startswith((self.url, "data:", "blob:")):
            self.faults.append(f"a request to {request.url}")

    def upload(self, content, name="counts.csv"):
        self.page.goto(self.url + "/")
        file = (
            content if isinstance(content, Path) else {"name": name, "mimeType": "text/csv", "buffer": content.encode()}
        )
        self.page.set_input_files("#file", file)
        return self.press("Analyse")

    def paste(self, text):
        self.page.goto(self.url + "/")
        self.page.fill("#text", text)
        return self.press("Analyse")

    def press(self, name, role="button", exact=True):
        """Press what leads to another page, and wait until that is not the page of progress."""
        with self.page.expect_navigation():
            self.page.get_by_role(role, name=name, exact=exact).click()
        self.page.locator("footer").wait_for()
        self.page.locator("body:not(:has(#state)) footer").wait_for()
        return self

    def figures(self, unfold=False):
        """The names of the figures on show, once all are drawn."""
        if unfold:
            self.page.evaluate("document.querySelectorAll('details').forEach(fold => fold.open = true)")
        self.page.wait_for_function(ALL_DRAWN)
        return self.page.locator("figure:has(.main-svg)").evaluate_all("all => all.map(figure => figure.dataset.name)")

    def download(self, locator):
        with self.page.expect_download() as started:
            locator.click()
        return started.value.path().read_bytes()

    @property
    def answers(self):
        return self.page.locator(".answers").first.inner_text()
