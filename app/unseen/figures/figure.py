"""What a figure is: a few series, which become a Plotly figure or the tidy rows of the same numbers."""

import html
import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from unseen.results import Band

Values = Sequence[float | None]
Style = Literal["line", "dashed", "dotted", "faint", "points", "bars"]

INK, GRID, GREY = "#1f2430", "#e9e7e2", "#8a8f99"
DATA, FORECAST, TREE, REALIZATION = "#c2188b", "#0b7a75", "#1c4fd6", "#a9cdf2"
# Okabe and Ito's palette, which stays apart for colour-blind readers.
PALETTE = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000", "#7f6a00")
STROKES: dict[Style, dict[str, Any]] = {
    "line": {"width": 2.2},
    "dashed": {"width": 2, "dash": "dash"},
    "dotted": {"width": 1.8, "dash": "dot"},
    "faint": {"width": 1},
}
LONGEST_LABEL = 24
LEGEND = {
    **{"orientation": "h", "x": 0, "y": 1.01, "yanchor": "bottom"},
    **{"traceorder": "normal", "maxheight": 180, "font": {"size": 12}},
}


class Words(NamedTuple):
    """The user's plural nouns."""

    items: str = "items"
    categories: str = "categories"


def capital(text: str) -> str:
    """Only the first letter changes, and not in a word such as 'mRNAs'."""
    return text[:1].upper() + text[1:] if text.split(" ")[0].islower() else text


def shortened(label: str) -> str:
    return label if len(label) <= LONGEST_LABEL else label[:LONGEST_LABEL].rstrip() + "…"


def plain(text: str) -> str:
    """Plotly reads markup in every label."""
    return html.escape(text, quote=False)


@dataclass(frozen=True)
class Axis:
    title: str
    log: bool = False
    more: dict[str, Any] = field(default_factory=dict)

    @classmethod
    def named(cls, title: str, names: Sequence[str]) -> "Axis":
        """Places 1, 2, ... with names, which Plotly would otherwise read as numbers or dates where it can."""
        ticks = {"tickvals": list(range(1, len(names) + 1)), "ticktext": [plain(shortened(name)) for name in names]}
        return cls(title, more={**ticks, "range": [0.5, len(names) + 0.5], "showgrid": False})

    def spec(self, values: Iterable[float | None]) -> dict[str, Any]:
        scale: dict[str, Any] = {"type": "linear"}
        if self.log:
            # Left to itself, Plotly labels so many ticks between powers of ten that they overlap.
            shown = [value for value in values if value] or [1]
            low, high = self.more.get("range") or (math.log10(min(shown)), math.log10(max(shown)))
            decades = high - low
            step = "D1" if decades < 0.5 else "D2" if decades < 2 else math.ceil(decades / 7)
            scale = {"type": "log", "minorloglabels": "complete", "dtick": step}
        frame = {"gridcolor": GRID, "linecolor": GREY, "showline": True, "zeroline": False, "automargin": True}
        return {"title": {"text": plain(self.title), "standoff": 8}, "fixedrange": True, **frame, **scale, **self.more}


@dataclass(frozen=True)
class Series:
    """Points, or a line that None breaks. Limits make a band around a line, and bars on points."""

    name: str
    x: Values
    y: Values
    colour: str
    style: Style = "line"
    lower: Values | None = None
    upper: Values | None = None
    # What each point stands for, such as its sample.
    labels: Sequence[str] | None = None
    in_legend: bool = True
    hover: bool = True
    # Drawn only once the reader asks.
    optional: bool = False
    marker: dict[str, Any] = field(default_factory=dict)

    @classmethod
    def of_band(cls, name: str, x: Values, band: Band, colour: str, **more: Any) -> "Series":
        return cls(name, x, band.estimate, colour, lower=band.lower, upper=band.upper, **more)

    def traces(self) -> Iterator[dict[str, Any]]:
        common = {"name": plain(self.name), "legendgroup": plain(self.name)}
        shown: dict[str, Any] = {"visible": False, "meta": "optional"} if self.optional else {}
        trace: dict[str, Any] = {**common, **shown, "x": self.x, "y": self.y, "showlegend": self.in_legend}
        if not self.hover:
            trace["hoverinfo"] = "skip"
        elif self.labels:
            trace["hovertext"] = [plain(label) for label in self.labels]
        if self.style == "bars":
            yield {**trace, "type": "bar", "marker": {"color": self.colour, "opacity": 0.45}}
        elif self.style == "points":
            marker = {"color": self.colour, "size": 6, **self.marker}
            yield {**trace, "type": "scatter", "mode": "markers", "marker": marker, **self._error_bars()}
        else:
            if self.lower and self.upper:
                outline = {"x": [*self.x, *self.x[::-1]], "y": [*self.upper, *self.lower[::-1]], "fill": "toself"}
                wash = {"fillcolor": self.colour, "opacity": 0.16, "hoverinfo": "skip", "showlegend": False}
                yield {**common, **shown, "type": "scatter", "mode": "none", **outline, **wash}
            yield {**trace, "type": "scatter", "mode": "lines", "line": {"color": self.colour, **STROKES[self.style]}}

    def _error_bars(self) -> dict[str, Any]:
        if not (self.lower and self.upper):
            return {}
        above, below = (
            [None if y is None or limit is None else abs(limit - y) for y, limit in zip(self.y, limits, strict=True)]
            for limits in (self.upper, self.lower)
        )
        return {"error_y": {"array": above, "arrayminus": below, "color": self.colour, "thickness": 1.4, "width": 0}}


@dataclass(frozen=True)
class Figure:
    name: str
    title: str
    # One line on how to read it.
    caption: str

    @property
    def has_optional(self) -> bool:
        return False

    def spec(self) -> dict[str, Any]:
        """The figure in Plotly's schema, as `plotly.graph_objects.Figure` and plotly.js take it."""
        raise NotImplementedError

    def rows(self) -> Iterator[Sequence[object]]:
        """A header, then one row a point."""
        raise NotImplementedError


def base_layout() -> dict[str, Any]:
    return {
        "font": {"family": "system-ui, Helvetica, Arial, sans-serif", "size": 13, "color": INK},
        "margin": {"l": 8, "r": 14, "t": 8, "b": 8},
        "paper_bgcolor": "white",
        "plot_bgcolor": "white",
    }


@dataclass(frozen=True)
class Chart(Figure):
    x: Axis
    y: Axis
    series: Sequence[Series]

    @property
    def has_optional(self) -> bool:
        return any(series.optional for series in self.series)

    def spec(self) -> dict[str, Any]:
        x = self.x.spec(value for series in self.series if series.hover for value in series.x)
        y = self.y.spec(value for series in self.series if series.hover for value in series.y)
        layout = {"xaxis": x, "yaxis": y, "legend": LEGEND, "dragmode": False}
        return {
            "data": [trace for series in self.series for trace in series.traces()],
            "layout": {**base_layout(), **layout, "hoverlabel": {"namelength": -1}, "bargap": 0.06},
        }

    def rows(self) -> Iterator[Sequence[object]]:
        yield "series", "label", self.x.title, self.y.title, "lower", "upper"
        for series in self.series:
            blank = [None] * len(series.x)
            columns = series.labels or blank, series.x, series.y, series.lower or blank, series.upper or blank
            yield from ((series.name, *point) for point in zip(*columns, strict=True) if point[2] is not None)


def bundle(
    name: str, curves: Sequence[tuple[Values, Values]], colour: str, labels: Sequence[str], *, hover: bool = True
) -> Series:
    """Many thin lines as one series, which a browser draws far faster than one series each."""
    return Series(
        name,
        [value for x, _ in curves for value in (*x, None)],
        [value for _, y in curves for value in (*y, None)],
        colour,
        "faint",
        labels=[label for label, (x, _) in zip(labels, curves, strict=True) for _ in range(len(x) + 1)],
        hover=hover,
    )


def between(x: Sequence[float], band: Band, low: float, high: float, base: float = 0) -> tuple[list[float], Band]:
    """The part of a band over low <= x <= high, raised by `base`."""
    kept = [index for index, value in enumerate(x) if low <= value <= high]
    return [x[index] for index in kept], Band(**{key: [base + values[i] for i in kept] for key, values in band})
