"""A result's figures by name, and one figure as a file: Plotly's JSON, a page of its own, or an image."""

import os
import re
import struct
import zlib
from collections.abc import Sequence
from dataclasses import replace
from importlib.util import find_spec
from typing import Any, Literal, get_args

from pydantic_core import to_json

from unseen.analysis.results import Result
from unseen.errors import InputError
from unseen.figures import curves
from unseen.figures.figure import PRINT_WIDTH_MM, SCREEN_DPI, Figure, plain
from unseen.figures.terms import Terms
from unseen.report.assets import plotly_js
from unseen.report.files import offline_file
from unseen.report.page import Page, Section

Format = Literal["json", "html", "svg", "png", "pdf"]
FORMATS: tuple[Format, ...] = get_args(Format)
PRINT_DPI = 300
PNG_HEADER_BYTES = 33


class CannotDraw(InputError):
    """This machine lacks what images need."""


def gallery(page: Page, result: Result) -> Page:
    """The page's figures alone, with the two that every result has: "samples" and "forecast"."""
    terms, shown = Terms.of(result), [page.sample] if page.sample else result.samples
    found = {each.name: each for each in page.exhibits() if isinstance(each, Figure)}
    if "forecasts" in found:
        found["forecast"] = found.pop("forecasts")
    elif len(shown) > 1 or "forecast" not in found:
        found["forecast"] = curves.forecasts(shown, terms)
    found = {"samples": curves.sizes(shown, terms), **found}
    return _page_of(page, [replace(figure, name=name) for name, figure in found.items()])


def titles(gallery: Page) -> dict[str, str]:
    return {figure.name: figure.title for figure in gallery.exhibits()}


def named(gallery: Page, name: str) -> Figure:
    for figure in gallery.exhibits():
        if figure.name == name and isinstance(figure, Figure):
            return figure
    raise InputError(f"This result has no figure {name!r}. It has: {', '.join(titles(gallery))}.")


def for_plotly(figure: Figure) -> dict[str, Any]:
    """With its title, and free to be zoomed. Here the legend, and no switch on a page, shows the optional lines."""
    spec = figure.spec()
    data = [trace | {"visible": "legendonly"} if "visible" in trace else trace for trace in spec["data"]]
    axes = {name: spec["layout"][name] | {"fixedrange": False} for name in ("xaxis", "yaxis")}
    title = {"text": plain(figure.title), "x": 0.012, "yref": "container", "automargin": True}
    return {"data": data, "layout": spec["layout"] | axes | {"title": title, "dragmode": "zoom"}}


def file(gallery: Page, name: str, format: Format) -> bytes:
    """An image is as the page's button saves it: with its caption, and as wide as two columns of a journal."""
    figure = named(gallery, name)
    if format == "json":
        return to_json(for_plotly(figure))
    if format == "html":
        return offline_file([_page_of(gallery, [figure])]).encode()
    spec = figure.spec()
    layout = spec["layout"] | figure.print_layout(gallery.subject)
    image = drawn({"data": spec["data"], "layout": layout}, format)
    if format == "png":
        chunk = b"pHYs" + struct.pack(">IIB", *[round(PRINT_DPI / 0.0254)] * 2, 1)
        resolution = struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk))
        return image[:PNG_HEADER_BYTES] + resolution + image[PNG_HEADER_BYTES:]
    size = b'width="%dmm" height="%.1fmm"' % (PRINT_WIDTH_MM, PRINT_WIDTH_MM * layout["height"] / layout["width"])
    return re.sub(rb'width="\d+" height="\d+"', size, image, count=1) if format == "svg" else image


def format_of(path: str | os.PathLike[str]) -> Format:
    """By a file's ending, if this machine can write it."""
    format = next((each for each in FORMATS if os.fspath(path).lower().endswith(f".{each}")), None)
    if format is None:
        raise InputError(f"A figure's file must end in one of: {', '.join(f'.{each}' for each in FORMATS)}.")
    if format not in ("json", "html"):
        _check_browser()
    return format


def _check_browser() -> None:
    if not find_spec("kaleido"):
        raise CannotDraw(
            "Images need Kaleido and a browser. Install Unseen with its extra `images` "
            "(pip install '.[images]'), and Chromium or Chrome. The formats json and html need neither."
        )
    from choreographer.browsers import Chromium

    if not ((browser := Chromium.find_browser(skip_local=False)) and os.access(browser, os.X_OK)):
        raise CannotDraw(
            "Images need a browser, and none was found. Install Chromium (apt-get install chromium) or Chrome, "
            "or give its path in BROWSER_PATH. The formats json and html need none."
        )


def drawn(spec: dict[str, Any], format: Format) -> bytes:
    """By the pages' own plotly.js, in a browser that can reach no host."""
    _check_browser()
    import kaleido
    from choreographer.browsers import Chromium
    from choreographer.errors import BrowserFailedError

    class Offline(Chromium):
        def get_cli(self) -> list[str]:
            return [*super().get_cli(), "--host-resolver-rules=MAP * ~NOTFOUND", "--no-proxy-server"]

    # Chromium refuses to start its sandbox as root.
    is_root = hasattr(os, "geteuid") and os.geteuid() == 0
    browser = {"browser_cls": Offline, "enable_sandbox": not is_root, "plotlyjs": plotly_js(), "mathjax": False}
    size = {name: spec["layout"][name] for name in ("width", "height")}
    scale = PRINT_DPI / SCREEN_DPI if format == "png" else 1
    try:
        return bytes(kaleido.calc_fig_sync(spec, {"format": format, "scale": scale, **size}, kopts=browser))
    except BrowserFailedError:
        raise CannotDraw(
            "The browser that draws images did not start. In a container, its sandbox needs a seccomp profile that "
            "allows user namespaces, or the capability SYS_ADMIN."
        ) from None


def _page_of(page: Page, figures: Sequence[Figure]) -> Page:
    return Page(page.title, sections=[Section("figures", "", "Figure", figures)], subject=page.subject)
