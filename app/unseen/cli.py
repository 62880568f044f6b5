"""The `unseen` command. Its flags are the fields of the options and the settings."""

import argparse
import atexit
import gc
import shlex
import sys
import threading
import time
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError

import unseen
from unseen.analysis.options import Options, describe, size
from unseen.declared import choices_of, kinds_of, takes_several
from unseen.errors import InputError, Offer
from unseen.garbage import collecting_seldom
from unseen.readers.inputs import Source
from unseen.settings import Settings

TREE_OPTIONS = ("realizations", "tolerance", "seed")
MOST_OFFERS = 6
STANDARD = "-"
QUIET_SECONDS, REDRAW_SECONDS = 1.5, 0.2
# A flag, the result's method that writes its file, and its help.
OUTPUTS = {
    "html": ("to_html", "Write the result as one page that opens offline."),
    "csv": (
        "to_csv",
        "Write the tidy tables as a zip. With a name that ends in .csv, or - for standard output: one table.",
    ),
    "xlsx": ("to_excel", "Write the tidy tables as one workbook."),
    "multiqc": ("to_multiqc", "Write a table of libraries for MultiQC. The name must end in _mqc.json."),
    "bibtex": ("to_bibtex", "Write the works that the methods cite."),
}


def main(arguments: Sequence[str] | None = None) -> int:
    # At exit Python would walk every object several times, only to free what the process gives back anyway.
    atexit.register(gc.freeze)
    given = vars(_parser().parse_args(arguments))
    command = given.pop("command")
    try:
        command(**given)
    except ValidationError as error:
        return _refuse(describe(error.errors()))
    except InputError as error:
        return _refuse("\n".join([error.detail, *map(_offer, error.readings)]))
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:
        # The reader, such as `head`, has all that it wanted.
        sys.stderr.close()
    except OSError as error:
        return _refuse(f"{error.filename}: {error.strerror}" if error.filename else str(error))
    return 0


def _serve(**settings: Any) -> None:
    from unseen.web.server import serve

    serve(Settings(**settings))


@collecting_seldom()
def _analyze(
    paths: list[str], json: bool, table: str | None, figure: list[list[str]], figure_of: str | None, **given: Any
) -> None:
    outputs: dict[str, str] = {name: path for name in OUTPUTS if (path := given.pop(name))}
    printed = outputs.get("csv") == STANDARD or (table is not None and "csv" not in outputs)
    if printed and json:
        raise InputError("Standard output can hold the JSON or a table, but not both. Write the table to a file.")
    if printed:
        outputs.pop("csv", None)
    if figure_of is not None and not figure:
        raise InputError("--figure-of chooses the sample for --figure. Give that too.")
    written = [*outputs.items(), *(("figure", path) for _, path in figure)]
    _check_outputs(written, [*paths, *filter(None, [given["metadata"], given["taxonomy"]])])

    counts = _counts(paths)
    with _progress_line() as show:
        from unseen.report import analysis, pictures, text, tidy

        for _, path in figure:
            pictures.format_of(path)
        if table is not None and table not in tidy.TABLES:
            raise InputError(f"There is no table {table!r}. Choose from: {', '.join(tidy.TABLES)}.")
        if "multiqc" in outputs:
            analysis.check_multiqc_name(outputs["multiqc"])
            given.setdefault("kind", "libraries")
        result = unseen.analyze(counts, progress=lambda done, steps: show(f"Step {done} of {steps} done"), **given)
        for name, path in outputs.items():
            show(f"Writing {name}")
            getattr(result, OUTPUTS[name][0])(path, *([table] if name == "csv" else []))
        for name, path in figure:
            show(f"Drawing {name}")
            result.to_figure(path, name, sample=figure_of)
    if printed:
        _print_table(result, table)
    elif json:
        print(result.model_dump_json())
    else:
        print(text.result_text(result, list(map(_offer, result.input.readings[:MOST_OFFERS]))))


def _counts(paths: list[str]) -> Source | list[Path]:
    if STANDARD in paths and len(paths) > 1:
        raise InputError("Standard input cannot be one of several files.")
    return Source(sys.stdin.buffer.read()) if STANDARD in paths else list(map(Path, paths))


def _print_table(result: "unseen.Analysis", name: str | None) -> None:
    from unseen.report import table, text, tidy

    # The shell's tools want plain line ends, and a terminal no control characters.
    for block in table.csv_text(tidy.rows_of(result, name or tidy.main_table(result))):
        for line in block.removesuffix("\r\n").split("\r\n"):
            sys.stdout.buffer.write(f"{text.printable(line) if sys.stdout.isatty() else line}\n".encode())
    sys.stdout.buffer.flush()


def _tree(n: str, k: str, json: bool, html: str | None, **given: Any) -> None:
    from unseen.report import files, text, tree

    predicted = unseen.predict_tree(size(n), size(k), **given)
    if html:
        Path(html).write_text(files.offline_file([tree.tree_page(predicted)]), encoding="utf-8")
    print(predicted.model_dump_json() if json else text.page_text(tree.tree_page(predicted)))


def _check_outputs(outputs: list[tuple[str, str]], inputs: list[str]) -> None:
    """Before the analysis, which may be long."""
    for name, path in outputs:
        if path == STANDARD:
            raise InputError(f"{_flag(name)} needs a file's name. Only --csv and --json can go to standard output.")
        if not Path(path).parent.is_dir():
            raise InputError(f"{path}: there is no such folder to write in.")
        if Path(path).exists() and any(Path(path).samefile(each) for each in inputs if each != STANDARD):
            raise InputError("The output would overwrite the input. Choose another name.")
    if len({Path(path).resolve() for _, path in outputs}) < len(outputs):
        raise InputError("Two outputs have the same name. Give each its own.")


@contextmanager
def _progress_line() -> Iterator[Callable[[str], None]]:
    """On a terminal, once the work has taken a moment: what is being done, and for how long it has run."""
    stages, finished, start = ["Reading"], threading.Event(), time.monotonic()

    def draw() -> None:
        if not finished.wait(QUIET_SECONDS):
            while not finished.is_set():
                print(f"\r{stages[-1]} ({time.monotonic() - start:.0f} s)\x1b[K", end="", file=sys.stderr, flush=True)
                finished.wait(REDRAW_SECONDS)
            print("\r\x1b[K", end="", file=sys.stderr, flush=True)

    drawing = threading.Thread(target=draw if sys.stderr.isatty() else None)
    drawing.start()
    try:
        yield stages.append
    finally:
        finished.set()
        drawing.join()


def _refuse(message: str) -> int:
    print(f"unseen: {message}", file=sys.stderr)
    return 2


def _offer(reading: Offer) -> str:
    """Another way to read the file, as flags."""
    words = []
    for name, value in reading.options.items():
        if isinstance(value, bool):
            words.append(_flag(name if value else f"no_{name}"))
        elif value:
            words += [_flag(name), *map(str, value if isinstance(value, list) else [value])]
    found = {"samples": reading.samples, "items": reading.items, "categories": reading.categories}
    sizes = "" if reading.items is None else f" ({', '.join(f'{name} {size:,}' for name, size in found.items())})"
    return f"  {reading.label}{sizes}: {shlex.join(words) or 'the default'}"


def _flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def _add_fields(parser: argparse.ArgumentParser, model: type[BaseModel], only: Collection[str] = ()) -> None:
    """One flag a field. Values stay text, for the model to check."""
    for name, field in model.model_fields.items():
        if only and name not in only:
            continue
        kinds, choices = kinds_of(field), choices_of(field)
        words = field.description or ""
        if choices:
            words += f" Of: {', '.join(choices)}."
        if field.default and not field.is_required() and not isinstance(field.default, list):
            words += f" Default: {field.default}."
        how: dict[str, Any] = {"metavar": "VALUE"}
        if bool in kinds:
            how = {"action": argparse.BooleanOptionalAction}
        elif takes_several(field):
            how |= {"action": "extend", "nargs": "+"}
        parser.add_argument(_flag(name), default=argparse.SUPPRESS, help=words.replace("%", "%%"), **how)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="unseen", description="From a list of counts: what you have not seen yet, and what more effort would find."
    )
    parser.add_argument("--version", action="version", version=f"unseen {unseen.__version__}")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    serve = commands.add_parser("serve", help="run the web application and its API")
    serve.set_defaults(command=_serve)
    _add_fields(serve, Settings)

    analysis = commands.add_parser("analyze", help="analyse files, with no server", usage="%(prog)s FILE... [options]")
    analysis.set_defaults(command=_analyze)
    analysis.add_argument(
        "paths", nargs="+", metavar="FILE", help="the counts; one file a sample; or - for standard input"
    )
    analysis.add_argument("--metadata", metavar="FILE", help="A table with one row a sample.")
    analysis.add_argument("--taxonomy", metavar="FILE", help="A table that gives each category its lineage.")
    _add_outputs(analysis, OUTPUTS)
    words = "Write one figure, such as ranks-log, as .json, .html, .svg, .png or .pdf. Repeat it for more."
    analysis.add_argument("--figure", nargs=2, action="append", default=[], metavar=("NAME", "OUT"), help=words)
    analysis.add_argument("--figure-of", metavar="SAMPLE", help="The sample, or (pooled), that --figure shows.")
    analysis.add_argument(
        "--table", metavar="NAME", help="The one tidy table for --csv, such as samples or plan. Alone, it is printed."
    )
    _add_fields(analysis, Options)

    tree = commands.add_parser("tree", help="predict from the numbers of items and categories alone")
    tree.set_defaults(command=_tree)
    tree.add_argument("n", metavar="N", help="items")
    tree.add_argument("k", metavar="K", help="categories seen")
    _add_outputs(tree, ["html"])
    _add_fields(tree, Options, TREE_OPTIONS)
    return parser


def _add_outputs(parser: argparse.ArgumentParser, names: Collection[str]) -> None:
    parser.add_argument("--json", action="store_true", help="Print the whole result as JSON.")
    for name in names:
        parser.add_argument(_flag(name), metavar="OUT", help=OUTPUTS[name][1])
