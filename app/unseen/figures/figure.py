"""What a figure is: a few series, which become a Plotly figure or the tidy rows of the same numbers."""

import html
import math
import re
import textwrap
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import zip_longest
from typing import Any, Literal, NamedTuple, TypeVar

import numpy as np

from unseen.results import Band, Interval

Thing = TypeVar("Thing")
Values = Sequence[float | None]
Style = Literal["line", "bold", "thin", "dashed", "dotted", "faint", "points", "bars"]

INK, GRID, GREY = "#1f2430", "#e9e7e2", "#8a8f99"
DATA, FORECAST, TREE, REALIZATION = "#c2188b", "#0b7a75", "#1c4fd6", "#a9cdf2"
# Okabe and Ito's palette, which stays apart for colour-blind readers.
PALETTE = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000", "#7f6a00")
STROKES: dict[Style, dict[str, Any]] = {
    "line": {"width": 2.2},
    "bold": {"width": 3.6},
    "thin": {"width": 1.4},
    "dashed": {"width": 2, "dash": "dash"},
    "dotted": {"width": 1.8, "dash": "dot"},
    "faint": {"width": 1},
}
LEGEND = {
    **{"orientation": "h", "x": 0, "y": 1.01, "yanchor": "bottom"},
    **{"traceorder": "normal", "maxheight": 180, "font": {"size": 12}},
}
FONT = '-apple-system, BlinkMacSystemFont, "Segoe UI", Roboto, "Helvetica Neue", system-ui, Arial, sans-serif'
FROM_ZERO = {"rangemode": "tozero"}
LONGEST_NAME = 24
# However many samples there are, a figure draws only as many as can be read.
MOST_POINTS = 3000
# A label beside a line is broken after this many letters, so that a phone keeps room for the lines.
LABEL_LETTERS = 17
# In pixels: a figure, the part of it that the x axis takes, a named row, and a line and a letter of small text.
HEIGHT, AXIS_HEIGHT, ROW_HEIGHT, LINE_HEIGHT, LETTER_WIDTH = 430, 70, 26, 16, 6.6
# Plotly widens a narrow margin until the axis title fits, but leaves that title touching the edge.
PRINT_LEFT_MARGIN = 84
# A download is as wide as two columns of a journal. Its text then prints at 9 or 10 points.
PRINT_WIDTH_MM, SCREEN_DPI = 180, 96


def plain(text: str) -> str:
    """Plotly reads markup in every label."""
    return html.escape(text, quote=False)


def shortened(names: Sequence[str], longest: int = LONGEST_NAME) -> list[str]:
    """Long names lose their middles, or else keep the place where they differ. Distinct names stay distinct."""
    alike = defaultdict(list)
    for name in dict.fromkeys(names):
        cut = name if len(name) <= longest else f"{name[: longest // 2].rstrip()}…{name[1 - longest // 2 :].lstrip()}"
        alike[cut].append(name)
    short, taken = {}, Counter[str]()
    for cut, group in alike.items():
        shared = next((at for at, letters in enumerate(zip_longest(*group)) if len(set(letters)) > 1), 0)
        start = max(shared - longest // 4, 0)
        end = start + longest - 2
        for name in group:
            kept = cut if len(group) == 1 else "…" * (start > 0) + name[start:end] + "…" * (end < len(name))
            taken[kept] += 1
            short[name] = kept if taken[kept] == 1 else f"{kept} ({taken[kept]})"
    return [short[name] for name in names]


def wrapped(name: str) -> list[str]:
    """In short rows. A remark in brackets starts a row of its own."""
    return [row for part in re.split(r" (?=\()", name) for row in textwrap.wrap(part, LABEL_LETTERS)] or [""]


@dataclass(frozen=True)
class Axis:
    title: str
    log: bool = False
    more: dict[str, Any] = field(default_factory=dict)
    # Of a y axis that lists names: how many.
    rows: int = 0

    @classmethod
    def named(cls, title: str, names: Sequence[str]) -> "Axis":
        """Places 1, 2, ... with names, which Plotly would otherwise read as numbers or dates where it can."""
        ticks = {"tickvals": list(range(1, len(names) + 1)), "ticktext": [plain(name) for name in shortened(names)]}
        return cls(title, more={**ticks, "range": [0.5, len(names) + 0.5], "showgrid": False})

    @classmethod
    def listing(cls, names: Sequence[str]) -> "Axis":
        """A y axis with a row for each name, place 1 at the top. The figure grows to hold them."""
        return cls("", more={**cls.named("", names).more, "range": [len(names) + 0.5, 0.5]}, rows=len(names))

    def place(self, value: float) -> float:
        """A value in the units of Plotly's ranges and annotations."""
        return math.log10(value) if self.log else value

    def span(self, values: Iterable[float | None]) -> tuple[float, float]:
        """The places of the axis's two ends, when it shows these values."""
        places = [self.place(value) for value in values if value is not None and (value > 0 or not self.log)] or [0]
        if self.more.get("rangemode") == "tozero":
            places.append(0)
        low, high = self.more.get("range") or (min(places), max(places))
        return low, high

    def spec(self, values: Iterable[float | None]) -> dict[str, Any]:
        scale: dict[str, Any] = {"type": "linear"}
        if self.log:
            # Left to itself, Plotly labels so many ticks between powers of ten that they overlap.
            low, high = self.span(values)
            decades = high - low
            step = "D1" if decades < 0.5 else "D2" if decades < 2 else math.ceil(decades / 7)
            scale = {"type": "log", "minorloglabels": "complete"} | ({} if "tickvals" in self.more else {"dtick": step})
        frame = {"gridcolor": GRID, "linecolor": GREY, "showline": True, "zeroline": False, "automargin": True}
        title = {"text": plain(self.title), "standoff": 8, "font": {"size": 13}}
        return {"title": title, "fixedrange": True, **frame, **scale, **self.more}


@dataclass(frozen=True)
class Series:
    """Points, or a line that None breaks. Limits make a band around a line, and whiskers on points and bars."""

    name: str
    x: Values
    y: Values
    colour: str
    style: Style = "line"
    lower: Values | None = None
    upper: Values | None = None
    # What each point stands for, such as its sample.
    labels: Sequence[str] | None = None
    # Named in the legend or, in a chart with direct labels, beside its line.
    in_legend: bool = True
    hover: bool = True
    # Drawn only once the reader asks.
    optional: bool = False
    marker: dict[str, Any] = field(default_factory=dict)
    # Points or bars whose values and limits run along x, one to a row of `Axis.listing`.
    horizontal: bool = False
    # A smooth curve known at few points, which straight pieces would make angular.
    smooth: bool = False
    # Written beside each point or bar.
    text: Sequence[str] | None = None

    @classmethod
    def of_band(cls, name: str, x: Values, band: Band, colour: str, **more: Any) -> "Series":
        return cls(name, x, band.estimate, colour, lower=band.lower, upper=band.upper, **more)

    @classmethod
    def of_intervals(cls, name: str, rows: Sequence[tuple[float, str, Interval]], colour: str, **more: Any) -> "Series":
        """Points with whiskers, from each one's place, label and value."""
        places, labels = [row[0] for row in rows], [row[1] for row in rows]
        values, lower, upper = ([getattr(row[2], end) for row in rows] for end in ("estimate", "lower", "upper"))
        x, y = (values, places) if more.get("horizontal") else (places, values)
        return cls(name, x, y, colour, "points", lower, upper, labels, in_legend=False, **more)

    def traces(self, *, legend: bool = True) -> Iterator[dict[str, Any]]:
        common = {"name": plain(self.name), "legendgroup": plain(self.name)}
        shown: dict[str, Any] = {"visible": False, "meta": "optional"} if self.optional else {}
        trace: dict[str, Any] = {**common, **shown, "x": self.x, "y": self.y, "showlegend": self.in_legend and legend}
        if not self.hover:
            trace["hoverinfo"] = "skip"
        elif self.labels:
            trace["hovertext"] = [plain(label) for label in self.labels]
        if self.text:
            position = "auto" if self.style == "bars" else "top center"
            trace |= {"text": [plain(text) for text in self.text], "textposition": position, "cliponaxis": False}
            trace["textfont"] = {"color": INK}
        if self.style == "bars":
            marker = {"color": self.colour, "opacity": 0.45, **self.marker}
            orientation = "h" if self.horizontal else "v"
            yield {**trace, "type": "bar", "orientation": orientation, "marker": marker, **self._whiskers()}
        elif self.style == "points":
            marker, mode = {"color": self.colour, "size": 6, **self.marker}, "markers+text" if self.text else "markers"
            yield {**trace, "type": "scatter", "mode": mode, "marker": marker, **self._whiskers()}
        else:
            if self.lower and self.upper:
                outline = {"x": [*self.x, *self.x[::-1]], "y": [*self.upper, *self.lower[::-1]], "fill": "toself"}
                wash = {"fillcolor": self.colour, "opacity": 0.16, "hoverinfo": "skip", "showlegend": False}
                yield {**common, **shown, "type": "scatter", "mode": "none", **outline, **wash}
            line = {"color": self.colour, **STROKES[self.style], **({"shape": "spline"} if self.smooth else {})}
            yield {**trace, "type": "scatter", "mode": "lines", "line": line}

    def _whiskers(self) -> dict[str, Any]:
        if not (self.lower and self.upper):
            return {}
        key, values = ("error_x", self.x) if self.horizontal else ("error_y", self.y)
        above, below = (
            [None if at is None or limit is None else abs(limit - at) for at, limit in zip(values, limits, strict=True)]
            for limits in (self.upper, self.lower)
        )
        return {key: {"array": above, "arrayminus": below, "color": self.colour, "thickness": 1.4, "width": 0}}


class LineLabel(NamedTuple):
    """A line's name, in rows of text, at the places on the two axes where the line ends."""

    y: float
    x: float
    rows: list[str]
    colour: str


@dataclass(frozen=True)
class Figure:
    name: str
    title: str
    # How to read it, on paper too: what is compared, at what size or coverage, and what a band or whisker is.
    caption: str
    x: Axis
    y: Axis
    series: Sequence[Series]
    # The end of each line at which to write its name. Points, bars and optional lines keep a legend.
    direct_labels: Literal["left", "right"] | None = None
    # Its bars stand on one another.
    stacked: bool = False

    @property
    def has_optional(self) -> bool:
        return any(series.optional for series in self.series)

    @property
    def height(self) -> int:
        return AXIS_HEIGHT + ROW_HEIGHT * (self.y.rows + 2) if self.y.rows else HEIGHT

    def spec(self) -> dict[str, Any]:
        """The figure in Plotly's schema, as `plotly.graph_objects.Figure` and plotly.js take it."""
        xs = [value for series in self.series if series.hover for value in series.x]
        ys = [value for series in self.series if series.hover for value in series.y]
        layout: dict[str, Any] = {
            "font": {"family": FONT, "size": 13, "color": INK},
            "margin": {"l": 8, "r": 14, "t": 8, "b": 8},
            **{"paper_bgcolor": "white", "plot_bgcolor": "white", "hoverlabel": {"namelength": -1}},
            **{"xaxis": self.x.spec(xs), "yaxis": self.y.spec(ys), "legend": LEGEND, "dragmode": False},
            **{"bargap": 0.25 if self.y.rows else 0.06, "barmode": "stack" if self.stacked else "overlay"},
        }
        if self.y.rows:
            layout["height"] = self.height
        if labels := self._line_labels():
            layout["annotations"] = list(self._annotations(labels))
            if self.direct_labels == "right":
                # Left to itself, the axis would run on under the labels, to such values as a coverage of 120%.
                low, high = self.x.span(xs)
                layout["xaxis"]["range"] = [low, high + 0.01 * (high - low)]
                layout["margin"]["r"] = round(16 + LETTER_WIDTH * max(len(row) for at in labels for row in at.rows))
        traces = [trace for series in self.series for trace in series.traces(legend=not self._is_labelled(series))]
        return {"data": traces, "layout": {**layout, "showlegend": any(trace["showlegend"] for trace in traces)}}

    def print_layout(self, subject: str) -> dict[str, Any]:
        """What to lay over `spec()["layout"]` for the figure to stand alone. `subject` names the file and sample."""
        width = round(PRINT_WIDTH_MM / 25.4 * SCREEN_DPI)
        letters = int((width - 24) / LETTER_WIDTH)
        rows = [f"<b>{plain(row)}</b>" for row in textwrap.wrap(self.title, letters - 10)]
        rows += [plain(row) for text in (subject, self.caption) for row in textwrap.wrap(text, letters)]
        place = {"x": 0.012, "y": 1, "yanchor": "top", "pad": {"t": 22}}
        title = {"text": "<br>".join(rows), "font": {"size": 12}, **place}
        # Plotly would lay the legend over the title, so room is left for both.
        spec = self.spec()
        named = [len(trace["name"]) for trace in spec["data"] if trace["showlegend"]]
        columns = max((letters - 12) // (max(named, default=0) + 8), 1)
        top = round(LINE_HEIGHT * (len(rows) + 1.5 + 1.4 * math.ceil(len(named) / columns)))
        margin = {**spec["layout"]["margin"], "l": PRINT_LEFT_MARGIN, "t": top}
        return {"title": title, "margin": margin, "width": width, "height": self.height + top}

    def rows(self) -> Iterator[Sequence[object]]:
        """A header, then one row a point."""
        yield "series", "label", self.x.title, self.y.title or "row", "lower", "upper"
        for series in self.series:
            blank = [None] * len(series.x)
            columns = series.labels or blank, series.x, series.y, series.lower or blank, series.upper or blank
            yield from ((series.name, *point) for point in zip(*columns, strict=True) if point[2] is not None)

    def _is_labelled(self, series: Series) -> bool:
        return bool(self.direct_labels) and series.style not in ("points", "bars", "faint") and not series.optional

    def _line_labels(self) -> list[LineLabel]:
        """Lowest first. Pieces that share a name are one line, labelled at its furthest point within the x axis."""
        lines = [series for series in self.series if self._is_labelled(series)]
        colours = {series.name: series.colour for series in lines if series.in_legend}
        left, right = self.x.more.get("range") or (-math.inf, math.inf)
        labels = []
        for (name, colour), short in zip(colours.items(), shortened(list(colours), 2 * LABEL_LETTERS), strict=True):
            points = [
                (self.x.place(x), self.y.place(y))
                for series in lines
                if series.name == name
                for x, y in zip(series.x, series.y, strict=True)
                if x is not None and y is not None and (x > 0 or not self.x.log) and (y > 0 or not self.y.log)
            ]
            if shown := [point for point in points if left <= point[0] <= right]:
                x, y = max(shown) if self.direct_labels == "right" else min(shown)
                labels.append(LineLabel(y, x, wrapped(short), colour))
        return sorted(labels)

    def _annotations(self, labels: Sequence[LineLabel]) -> Iterator[dict[str, Any]]:
        drawn = [series for series in self.series if not series.optional]
        low, high = self.y.span(
            y for series in drawn for y in (*series.y, *(series.lower or ()), *(series.upper or ()))
        )
        # The legend and the axis's own padding take some of the height.
        room = 0.85 * (self.height - AXIS_HEIGHT)
        places = [min(max(label.y, low), high) for label in labels]
        wanted = [room * (place - low) / (high - low or 1) for place in places]
        found = _apart(wanted, [LINE_HEIGHT * len(label.rows) for label in labels], room)
        anchor, shift = ("left", 5) if self.direct_labels == "right" else ("right", -7)
        for label, place, before, after in zip(labels, places, wanted, found, strict=True):
            yield {
                **{"text": "<br>".join(map(plain, label.rows)), "font": {"size": 12, "color": _darker(label.colour)}},
                **{"x": label.x, "xanchor": anchor, "align": anchor, "xshift": shift},
                **{"y": place, "yanchor": "middle", "yshift": round(after - before), "showarrow": False},
            }


def _apart(wanted: Sequence[float], sizes: Sequence[float], room: float) -> list[float]:
    """Centres near the ascending `wanted`, at which things of these sizes do not overlap or pass the top."""
    centres, floor = [], 0.0
    for centre, size in zip(wanted, sizes, strict=True):
        centres.append(max(centre, floor + size / 2))
        floor = centres[-1] + size / 2
    ceiling = room
    for index in reversed(range(len(centres))):
        centres[index] = min(centres[index], ceiling - sizes[index] / 2)
        ceiling = centres[index] - sizes[index] / 2
    return centres


def _darker(colour: str) -> str:
    """Small text needs more contrast than a line does."""
    if not colour.startswith("#"):
        return INK
    return "#" + bytes(round(0.75 * channel) for channel in bytes.fromhex(colour[1:])).hex()


def spaced(things: Sequence[Thing], most: int) -> list[Thing]:
    """All of them, or `most` at even steps from the first to the last."""
    return [things[place] for place in np.linspace(0, len(things) - 1, min(len(things), most)).round().astype(int)]


def bundle(
    name: str, curves: Sequence[tuple[Values, Values]], colour: str, labels: Sequence[str], **more: Any
) -> Series:
    """Many thin lines as one series, which a browser draws far faster than one series each."""
    return Series(
        name,
        [value for x, _ in curves for value in (*x, None)],
        [value for _, y in curves for value in (*y, None)],
        colour,
        "faint",
        labels=[label for label, (x, _) in zip(labels, curves, strict=True) for _ in range(len(x) + 1)],
        **more,
    )


def between(x: Sequence[float], band: Band, low: float, high: float, base: float = 0) -> tuple[list[float], Band]:
    """The part of a band over low <= x <= high, raised by `base`."""
    kept = [index for index, value in enumerate(x) if low <= value <= high]
    return [x[index] for index in kept], Band(**{key: [base + values[i] for i in kept] for key, values in band})
