"""A result as Python's users get it: with frames, figures, the planner, files, and a display in a notebook."""

import os
import textwrap
from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from markupsafe import Markup

from unseen.analysis.forecast.result import Plan
from unseen.analysis.options import Effort, Questions, known_keywords, parse_options
from unseen.analysis.results import Result, SampleResult
from unseen.errors import InputError
from unseen.report import files, pictures, text, tidy
from unseen.report.cautions import for_a_script
from unseen.report.compose import main_page, sample_page
from unseen.report.multiqc import multiqc
from unseen.report.page import Page
from unseen.report.plans import answered, asked_replies
from unseen.report.sections.composition import what_was_counted
from unseen.report.sections.samples import pages
from unseen.report.table import Table, csv_blocks
from unseen.rounding import counted

if TYPE_CHECKING:
    from plotly.graph_objects import Figure as PlotlyFigure

StrPath = str | os.PathLike[str]
LONGEST_ANSWERS = 600
MOST_ROWS_SHOWN = 20


class Analysis(Result):
    """What `unseen.analyze` returns. Its fields are those of the API's document, such as `samples` and `answers`."""

    @property
    def tables(self) -> dict[str, str]:
        """The names that `table` takes for this result, each with what it holds."""
        return tidy.available(self)

    def table(self, name: str = "samples", *, library: Literal["pandas", "polars"] | None = None) -> Any:
        """A tidy table as a data frame. "samples" and "forecast" always exist, and `tables` lists the others.

        The frame is of pandas if that is installed, and otherwise of Polars, unless `library` says which.
        """
        import narwhals

        library = library or ("pandas" if find_spec("pandas") else "polars")
        if library not in ("pandas", "polars"):
            raise InputError(f"library: {library!r} is not 'pandas' or 'polars'.")
        header, *rows = tidy.rows_of(self, name)
        columns = dict(zip(map(str, header), zip(*rows, strict=True) if rows else [()] * len(header), strict=True))
        kinds = {column: str if column == "sample" else _kind(values) for column, values in columns.items()}
        types = {str: narwhals.String(), int: narwhals.Int64(), float: narwhals.Float64()}
        # As in the files, empty text is a missing value.
        data = {
            column: [None if value in (None, "") else kinds[column](value) for value in values]
            for column, values in columns.items()
        }
        schema = {column: types[kind] for column, kind in kinds.items()}
        return narwhals.from_dict(data, schema, backend=library).to_native()

    def figures(self, sample: str | None = None) -> dict[str, str]:
        """The names that `figure` takes for this result, or for one of its samples, each with its title."""
        return pictures.titles(self._gallery(sample))

    def figure(self, name: str = "forecast", *, sample: str | None = None) -> "PlotlyFigure":
        """A Plotly figure. "forecast" and "samples" always exist, and `figures()` lists the others.

        Of several samples, "forecast" overlays them all. `sample` gives the figures of one, or of "(pooled)".
        """
        from plotly.graph_objects import Figure as PlotlyFigure

        return PlotlyFigure(pictures.for_plotly(pictures.named(self._gallery(sample), name))).update_layout(
            template="none"
        )

    @known_keywords
    def plan(
        self,
        *,
        further: int | str | None = None,
        target_coverage: float | str | None = None,
        target_new: int | str | None = None,
        population: int | str | None = None,
        cost_per_item: float | str | None = None,
        value_per_discovery: float | str | None = None,
        at_least: Sequence[int] | int | None = None,
        effort: Effort | None = None,
        sample: str | None = None,
    ) -> Plan:
        """Ask the planner, with no new analysis. Each answer has its numbers, and a sentence in `message`.

        The questions are the keywords of `unseen.analyze` with the same names. `sample` is by default the only
        sample, or the pool.
        """
        given = {name: value for name, value in locals().items() if name in Questions.model_fields}
        if sample is None and len(self.samples) > 1 and self.pooled is None:
            raise InputError(f"These samples have no pool. Give a `sample`, such as {self.samples[0].name!r}.")
        return answered(
            self, self.all_samples[-1] if sample is None else self._page_of(sample)[1], parse_options(given)
        )

    def to_csv(self, path: StrPath, table: str | None = None) -> None:
        """Write every tidy table into a zip; or, given `table` or a path that ends in .csv, one table."""
        if table is None and Path(path).suffix.lower() != ".csv":
            Path(path).write_bytes(files.csv_archive(self))
            return
        rows = tidy.rows_of(self, table or tidy.main_table(self))
        with Path(path).open("wb") as file:
            file.writelines(csv_blocks(rows))

    def to_excel(self, path: StrPath) -> None:
        """Write the tidy tables as the sheets of an .xlsx workbook."""
        Path(path).write_bytes(files.workbook(self))

    def to_html(self, path: StrPath) -> None:
        """Write the result as one page that opens offline."""
        Path(path).write_text(files.offline_result(self), encoding="utf-8")

    def to_figure(self, path: StrPath, name: str = "forecast", *, sample: str | None = None) -> None:
        """Write one figure as .json or .html, or with its caption as .svg, .png or .pdf, given the extra `images`."""
        Path(path).write_bytes(pictures.file(self._gallery(sample), name, pictures.format_of(path)))

    def to_json(self, path: StrPath) -> None:
        """Write the whole result. `Analysis.model_validate_json` reads it back."""
        Path(path).write_text(self.model_dump_json(), encoding="utf-8")

    def to_bibtex(self, path: StrPath) -> None:
        """Write the works that the methods cite."""
        Path(path).write_bytes(files.bibtex(self))

    def to_multiqc(self, path: StrPath) -> None:
        """Write MultiQC's custom content, with one row a library. The name must end in _mqc.json."""
        check_multiqc_name(path)
        Path(path).write_bytes(multiqc(self))

    def __str__(self) -> str:
        return text.result_text(self)

    def __repr__(self) -> str:
        name = f"{self.input.filename}, " if self.input.filename else ""
        size = f"{counted(len(self.samples), 'samples')}, {counted(sum(each.n for each in self.samples), self.items)}"
        # What was asked must survive the cut.
        sentences = dict.fromkeys([*asked_replies(self), *self.answers])
        answers = textwrap.wrap(textwrap.shorten(" ".join(sentences), LONGEST_ANSWERS), text.WIDTH)
        seen = [textwrap.shorten(": ".join(line), text.WIDTH) for line in what_was_counted(self).items()]
        return "\n".join(map(text.printable, [f"<unseen.Analysis: {name}{size}>", *seen, *answers]))

    def _repr_html_(self) -> str:
        page = main_page(self)
        parts = [Markup("<div><b>{}:</b> {}</div>").format(*line) for line in page.counted.items()]
        parts += [Markup("<blockquote>{}</blockquote>").format(for_a_script(page.question))] if page.question else []
        for answer in page.answers:
            parts.append(Markup("<p>{}<b>{}</b>{}</p>").format(answer.before, answer.figure, answer.after))
            parts += [Markup("<blockquote>{}</blockquote>").format(doubt) for doubt in answer.doubts]
        parts += [Markup("<p>{}</p>").format(reply) for reply in asked_replies(self)]
        parts += map(_table_html, text.main_tables(page)[:1])
        read = f"Read as {self.input.format}. {self.input.description}"
        parts.append(Markup("<p><small>{}<br>Tables: {}.</small></p>").format(read, ", ".join(self.tables)))
        # Jupyter would set text between two dollar signs as mathematics.
        return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(parts)}</div>'

    def _page_of(self, name: str) -> tuple[str, SampleResult]:
        for key, sample in pages(self).items():
            if sample.name == name:
                return key, sample
        raise InputError(
            f"No sample is called {name!r}. Give a name from the result, such as {self.samples[0].name!r}."
        )

    def _gallery(self, name: str | None) -> Page:
        own = None if name is None else self._page_of(name)
        return pictures.gallery(sample_page(self, *own) if own and len(self.samples) > 1 else main_page(self), self)


def check_multiqc_name(path: StrPath) -> None:
    if not Path(path).name.endswith("_mqc.json"):
        raise InputError("MultiQC finds the file only if its name ends in _mqc.json, such as unseen_mqc.json.")


def _kind(values: Sequence[object]) -> type[Any]:
    kinds = set(map(type, values))
    return str if str in kinds else int if kinds == {int} else float


def _table_html(table: Table) -> Markup:
    shown, rest = text.first_rows(table, MOST_ROWS_SHOWN)
    cell = Markup("<td>{}<br><small>{}</small></td>")
    rows = [Markup().join(Markup("<th>{}</th>").format(column.label) for column in shown.columns)]
    rows += [Markup().join(cell.format(each.text, each.limits) for each in row) for row in shown.cells()]
    body = Markup().join(Markup("<tr>{}</tr>").format(row) for row in rows)
    return Markup("<table><caption>{}</caption>{}</table><p><small>{}</small></p>").format(table.title, body, rest)
