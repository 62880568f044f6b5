"""The `unseen` command. Its flags are the fields of the options and the settings."""

import argparse
import shlex
import sys
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any, get_origin

from pydantic import BaseModel, ValidationError

from unseen import __version__, analyze, predict_tree
from unseen.analysis.options import Options, choices_of, describe, kinds_of, size
from unseen.errors import InputError, Offer
from unseen.settings import Settings

TREE_OPTIONS = ("realizations", "tolerance", "seed")
MOST_OFFERS = 6


def main(arguments: Sequence[str] | None = None) -> int:
    given = vars(_parser().parse_args(arguments))
    command = given.pop("command")
    try:
        command(**given)
    except ValidationError as error:
        return _refuse(describe(error.errors()))
    except InputError as error:
        return _refuse("\n".join([error.detail, *map(_offer, error.readings)]))
    except BrokenPipeError:
        # The reader, such as `head`, has all that it wanted.
        sys.stderr.close()
    except OSError as error:
        return _refuse(f"{error.filename}: {error.strerror}" if error.filename else str(error))
    return 0


def _serve(**settings: Any) -> None:
    from unseen.web.server import serve

    serve(Settings(**settings))


def _analyze(file: str, json: bool, html: Path | None, csv: Path | None, **given: Any) -> None:
    from unseen.readers.inputs import Source
    from unseen.report import files, text

    if file != "-" and any(out and out.exists() and out.samefile(file) for out in (html, csv)):
        raise InputError("The output would overwrite the input. Choose another name.")
    result = analyze(Source(sys.stdin.buffer.read()) if file == "-" else file, **given)
    if html:
        html.write_text(files.offline_result(result), encoding="utf-8")
    if csv:
        csv.write_bytes(files.csv_archive(result))
    offers = list(map(_offer, result.input.readings[:MOST_OFFERS]))
    print(result.model_dump_json() if json else text.result_text(result, offers))


def _tree(n: str, k: str, json: bool, html: Path | None, **given: Any) -> None:
    from unseen.report import compose, files, text

    tree = predict_tree(size(n), size(k), **given)
    if html:
        html.write_text(files.offline_file([compose.tree_page(tree)]), encoding="utf-8")
    print(tree.model_dump_json() if json else text.page_text(compose.tree_page(tree)))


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
    return f"  {reading.label}: {shlex.join(words) or 'the default'}"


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
        elif any(get_origin(kind) is list for kind in kinds):
            how |= {"action": "extend", "nargs": "+"}
        parser.add_argument(_flag(name), default=argparse.SUPPRESS, help=words.replace("%", "%%"), **how)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="unseen", description="From a list of counts: what you have not seen yet, and what more effort would find."
    )
    parser.add_argument("--version", action="version", version=f"unseen {__version__}")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    serve = commands.add_parser("serve", help="run the web application and its API")
    serve.set_defaults(command=_serve)
    _add_fields(serve, Settings)

    analysis = commands.add_parser("analyze", help="analyse a file, with no server")
    analysis.set_defaults(command=_analyze)
    analysis.add_argument("file", metavar="FILE", help="the counts, or - for standard input")
    _add_outputs(analysis)
    analysis.add_argument(
        "--csv", type=Path, metavar="OUT", help="Write every table and figure as CSV, in one zip file."
    )
    _add_fields(analysis, Options)

    tree = commands.add_parser("tree", help="predict from the numbers of items and categories alone")
    tree.set_defaults(command=_tree)
    tree.add_argument("n", metavar="N", help="items")
    tree.add_argument("k", metavar="K", help="categories seen")
    _add_outputs(tree)
    _add_fields(tree, Options, TREE_OPTIONS)
    return parser


def _add_outputs(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="Print the whole result as JSON.")
    parser.add_argument("--html", type=Path, metavar="OUT", help="Write the result as one page that opens offline.")
