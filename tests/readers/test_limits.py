"""Each limit, just under and over."""

import gzip
import io
import zipfile

import pytest

from tests.readers import files
from tests.readers.files import load
from unseen.errors import LimitError
from unseen.limits import Limits

PADDED = b"5\n3\n" + b"\n" * 1_500_000
CASES = {
    "gzip": (gzip.compress(PADDED), "max_unpacked_mb", 2),
    "zip": (files.zipped({"counts.txt": PADDED}), "max_unpacked_mb", 2),
    "nested JSON": ('{"a": {"b": {"c": 1, "d": 2}, "e": 1}, "f": 1}', "max_nesting_levels", 3),
    "paths": ("a/b/c,1\na/d,2", "max_nesting_levels", 3),
    "table": (files.WIDE, "max_cells", 9),
    "filled": (files.WIDE, "max_filled_cells", 5),
    "labels": ("".join(f"{i:>036},1\n" for i in range(15_000)), "max_labels_mb", 2),
    "JSON": (b"[5, 3" + b" " * 1_500_000 + b"]", "max_loaded_mb", 2),
    "list": ("1\n2\n3\n", "max_cells", 3),
    "sheet": (files.xlsx({"s": files.ROWS}), "max_filled_cells", 12),
    "ods": (files.ods({"s": files.ROWS}), "max_filled_cells", 12),
    "BIOM cells": (files.biom_hdf5(), "max_filled_cells", 5),
    "columns": (files.WIDE, "max_samples", 2),
    "long": (files.LONG, "max_samples", 2),
    "mothur": (files.SHARED, "max_samples", 2),
    "BIOM samples": (files.biom_json(), "max_samples", 2),
}


@pytest.mark.parametrize("case", CASES)
def test_a_limit_names_its_setting(case):
    content, setting, enough = CASES[case]
    assert load(content, limits=Limits(**{setting: enough})).samples
    with pytest.raises(LimitError, match=setting):
        load(content, limits=Limits(**{setting: enough - 1}))


def with_replaced(content, old, new):
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        return files.zipped({name: archive.read(name).replace(old, new) for name in archive.namelist()})


HUGE = {
    "deep JSON": ("[" * 100_000 + "]" * 100_000, "max_nesting_levels"),
    "far cell": (with_replaced(files.xlsx({"s": files.ROWS}), b'r="C4"', b'r="XFD1048576"'), "max_filled_cells"),
    "repeated cell": (
        with_replaced(
            files.ods({"s": files.ROWS}), b"<table:table-row", b'<table:table-row table:number-rows-repeated="99999999"'
        ),
        "max_filled_cells",
    ),
    "declared array": (files.biom_hdf5(shape=(10**11,), dtype=float, chunks=(1000,)), "max_unpacked_mb"),
    "declared species": (files.TRIPLETS.replace("3\t2\n", "99999999999\t2\n", 1), "max_filled_cells"),
    "one long line": ("1," * 6_000_000, "max_filled_cells"),
}


@pytest.mark.parametrize("case", HUGE)
def test_a_small_file_cannot_ask_for_much_memory(case):
    content, setting = HUGE[case]
    with pytest.raises(LimitError, match=setting):
        load(content)
