"""The two ways in: bytes, and Python values. Either gives a data set or raises InputError."""

import logging
import traceback
from collections.abc import Iterator
from contextlib import contextmanager

from unseen.data import CountTable
from unseen.errors import InputError
from unseen.limits import Limits
from unseen.readers.account import Account
from unseen.readers.assemble import assemble
from unseen.readers.files import read_file
from unseen.readers.formats.json_file import parse
from unseen.readers.formats.structured import read_python, read_structure
from unseen.readers.inputs import Inputs, Source
from unseen.readers.ledger import Ledger
from unseen.readers.metadata import with_metadata
from unseen.readers.options import ReadOptions

UNEXPECTED = "The input has a layout that could not be read. Save it as a CSV file of labels and counts."


def read(inputs: Inputs, options: ReadOptions, limits: Limits) -> tuple[CountTable, Account]:
    source = inputs.data
    with _reading(options, limits) as ledger:
        if not isinstance(source, Source):
            return assemble(read_python(source, ledger), ledger, explicit=True), ledger.account
        ledger.account.filename = source.filename
        content = source.content if isinstance(source.content, bytes) else source.content.read_bytes()
        if source.kind != "request":
            table = assemble(read_file(content, ledger), ledger)
            return with_metadata(table, inputs.metadata, ledger), ledger.account
        ledger.recognise("JSON request")
        return assemble(read_structure(parse(content, ledger), ledger), ledger, explicit=True), ledger.account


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
