"""The `unseen` command. Its flags are the fields of the options and the settings."""

import argparse
import sys
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any, Literal, get_args, get_origin

from pydantic import BaseModel, ValidationError

from unseen import __version__
from unseen.analysis.options import Options
from unseen.errors import InputError
from unseen.settings import Settings

TREE_OPTIONS = ("realizations", "tolerance", "seed")


def main(arguments: Sequence[str] | None = None) -> int:
    given = vars(_parser().parse_args(arguments))
    command = given.pop("command")
    try:
        command(**given)
    except ValidationError as error:
        return _refuse("; ".join(f"{_flag(str(e['loc'][0])) if e['loc'] else ''}: {e['msg']}" for e in error.errors()))
    except InputError as error:
        return _refuse(error.detail)
    except OSError as error:
        return _refuse(f"{error.filename}: {error.strerror}" if error.filename else str(error))
    return 0


def _serve(**settings: Any) -> None:
    from unseen.web.server import serve

    serve(Settings(**settings))


def _analyze(file: str, json: bool, html: Path | None, csv: Path | None, **options: Any) -> None:
    from unseen.analysis.pipeline import analyse_here
    from unseen.readers.dataset import Source

    source = Source(sys.stdin.buffer.read()) if file == "-" else Source(Path(file).read_bytes(), Path(file).name)
    print(analyse_here(source, Options(**options)).model_dump_json())


def _refuse(message: str) -> int:
    print(f"unseen: {message}", file=sys.stderr)
    return 2


def _flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def _add_fields(parser: argparse.ArgumentParser, model: type[BaseModel], only: Collection[str] = ()) -> None:
    """One flag a field. Values stay text, for the model to check."""
    for name, field in model.model_fields.items():
        if only and name not in only:
            continue
        kinds = [field.annotation, *get_args(field.annotation)]
        choices = [choice for kind in kinds if get_origin(kind) is Literal for choice in get_args(kind)]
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

    analyze = commands.add_parser("analyze", help="analyse a file, with no server")
    analyze.set_defaults(command=_analyze)
    analyze.add_argument("file", metavar="FILE", help="the counts, or - for standard input")
    analyze.add_argument("--json", action="store_true", help="Print the whole result as JSON.")
    analyze.add_argument(
        "--html", type=Path, metavar="OUT", help="Write the result page as one file that opens offline."
    )
    analyze.add_argument("--csv", type=Path, metavar="DIR", help="Write every table as CSV into this folder.")
    _add_fields(analyze, Options)
    return parser
