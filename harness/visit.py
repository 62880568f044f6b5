"""A person at a browser."""

from pathlib import Path

import numpy as np

EXAMPLES = Path(__file__).parents[1] / "static" / "examples"
TWO_PLOTS = "species,north,south\n" + "".join(f"s{i},{300 // i**2 + (i < 60)},{40 // i}\n" for i in range(1, 70))
TWELVE_PLOTS = "species," + ",".join(f"plot {p}" for p in range(1, 13)) + "\n" + "".join(
    f"s{i}," + ",".join(map(str, np.random.default_rng(i).poisson(np.repeat([60 / i, 200 / i**2], 6)))) + "\n"
    for i in range(1, 60)
) + "".join(f"stray{i}," + ",".join(str(int(p == i % 12)) for p in range(12)) + "\n" for i in range(8))  # fmt: skip
TREATMENTS = "plot,treatment,block\n" + "".join(
    f"plot {p},{'mown' if p > 6 else 'wild'},b{p % 3}\n" for p in range(1, 13)
)
ORDERS = "date,sku,quantity\n" + "".join(
    f"2024-{1 + row // 28:02}-{1 + row % 28:02},sku{sku},{1 + row % 3}\n"
    for row, sku in enumerate(np.random.default_rng(0).zipf(1.5, 140))
)
SHARES = "52.5\n30.0\n12.5\n2.5\n2.5\n"
NO_SHAPE = "forecast, diversity, turnover"
ADD_FIELD = "(form, field) => form.append(Object.assign(document.createElement('input'), field))"
ALL_DRAWN = """() => [...document.querySelectorAll('figure')].every(
    figure => figure.dataset.state === 'drawn' || figure.closest('details:not([open])'))"""


def drifting_log():
    rng = np.random.default_rng(0)
    return "\n".join(f"doc{step // 10 + rng.integers(30)}" for step in range(3000))


def file_of(content, name="counts.csv"):
    content = content.encode() if isinstance(content, str) else content
    return content if isinstance(content, Path) else {"name": name, "mimeType": "text/csv", "buffer": content}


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

    def upload(self, content, name="counts.csv", **fields):
        """`fields` are those in the folds of the first page."""
        self.page.goto(self.url + "/")
        self.page.set_input_files("#file", file_of(content, name))
        return self.fill(**fields).press("Analyse")

    def fill(self, **fields):
        if fields:
            self.unfold()
        for name, value in fields.items():
            field = self.page.locator(f"#field-{name}")
            if name == "parts":
                # No page offers this, but leaving out shape makes a study of many samples quick.
                self.page.locator("main form").first.evaluate(
                    ADD_FIELD, {"type": "hidden", "name": name, "value": value}
                )
            elif name in ("metadata", "taxonomy"):
                field.set_input_files(file_of(value, f"{name}.csv"))
            elif field.evaluate("field => field.tagName") == "SELECT":
                field.select_option(value)
            else:
                field.fill(value)
        return self

    def unfold(self):
        self.page.evaluate("document.querySelectorAll('details').forEach(fold => fold.open = true)")
        return self

    def tab(self, label):
        return self.follow(self.page.locator(".tabs").get_by_text(label, exact=True))

    def tabs(self):
        """The address of each tab, or of this page if it has none."""
        return self.page.locator(".tabs a").evaluate_all("all => all.map(link => link.href)") or [self.page.url]

    def paste(self, text):
        self.page.goto(self.url + "/")
        self.page.fill("#text", text)
        return self.press("Analyse")

    def press(self, name, role="button", exact=True):
        return self.follow(self.page.get_by_role(role, name=name, exact=exact))

    def follow(self, locator):
        """Press what leads to another page, and wait until that is not the page of progress."""
        with self.page.expect_navigation():
            locator.click()
        self.page.locator("body:not(:has(#state)) footer").wait_for()
        return self

    def figures(self, unfold=False):
        """The names of the figures on show, once all are drawn."""
        if unfold:
            self.unfold()
        self.page.wait_for_function(ALL_DRAWN)
        return self.page.locator("figure:has(.main-svg)").evaluate_all("all => all.map(figure => figure.dataset.name)")

    def copied(self, card):
        """What pasting gives, as text and as HTML, once a table's button has been pressed."""
        card.get_by_text("Copy table").click()
        card.get_by_text("Copied").wait_for()
        self.page.evaluate(
            """() => addEventListener('paste', (event) => {
                window.pasted = ['text/plain', 'text/html'].map((type) => event.clipboardData.getData(type));
                event.preventDefault();
            })"""
        )
        self.page.locator("input:visible").first.press("ControlOrMeta+V")
        return self.page.wait_for_function("window.pasted").json_value()

    def download(self, locator):
        with self.page.expect_download() as started:
            locator.click()
        return started.value.path().read_bytes()

    @property
    def answers(self):
        return " ".join(self.page.locator(".answers").first.text_content().split())
