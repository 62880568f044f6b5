"""The two ways in: bytes, and Python values. Either gives a data set or raises InputError."""

import logging
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from unseen.errors import InputError
from unseen.limits import Limits
from unseen.readers.assemble import assemble
from unseen.readers.dataset import Dataset, Source
from unseen.readers.files import read_file
from unseen.readers.formats.json_file import parse
from unseen.readers.formats.structured import read_python, read_structure
from unseen.readers.ledger import Ledger
from unseen.readers.options import ReadOptions

UNEXPECTED = "The input has a layout that could not be read. Save it as a CSV file of labels and counts."


def read(source: Source, options: ReadOptions, limits: Limits) -> Dataset:
    with _reading(options, limits) as ledger:
        ledger.account.filename = source.filename
        if source.kind == "file":
            return assemble(read_file(source.content, ledger), ledger)
        ledger.recognise("JSON request")
        return assemble(read_structure(parse(source.content, ledger), ledger), ledger, explicit=True)


def read_values(values: Any, options: ReadOptions, limits: Limits) -> Dataset:
    """From a list or array of counts, a mapping of label to count, or a mapping of sample name to either.

    The columns of a two-dimensional array or a DataFrame are samples, unless `orientation` says otherwise.
    """
    with _reading(options, limits) as ledger:
        return assemble(read_python(values, ledger), ledger, explicit=True)


@contextmanager
def _reading(options: ReadOptions, limits: Limits) -> Iterator[Ledger]:
    ledger = Ledger(options, limits)
    try:
        yield ledger
    except InputError as error:
        # Another sheet, rank or layout may well be readable.
        error.readings += [reading for reading in ledger.account.readings if reading not in error.readings]
        raise
    except Exception as error:
        # The type and place only: a message could quote the user's data.
        place = traceback.extract_tb(error.__traceback__)[-1]
        logging.getLogger(__name__).error(
            "Reading failed: %s in %s, line %s", type(error).__name__, place.name, place.lineno
        )
        raise InputError(UNEXPECTED) from error
