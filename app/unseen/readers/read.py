"""The two ways in: bytes, and Python values."""

import csv
import json
from collections.abc import Mapping
from typing import Any

from unseen.errors import InputError
from unseen.limits import Limits
from unseen.readers.dataset import Account, Dataset, Lineages, Sample, Source
from unseen.readers.options import ReadOptions
from unseen.stats.table import FrequencyTable


def read(source: Source, options: ReadOptions, limits: Limits) -> Dataset:
    import numpy as np
    import polars as pl

    account = Account(filename=source.filename, format="Text", description="One sample.")
    try:
        if source.kind == "request":
            body = json.loads(source.content)
            if "frequencies" in body:
                return Dataset(
                    [Sample("sample", FrequencyTable.from_pairs(body["frequencies"]), units=options.units)], account
                )
            return read_values(body.get("counts", body.get("samples")), options, limits)
        text = source.content.decode()
        rows = [row for row in csv.reader(text.splitlines(), delimiter="\t" if "\t" in text else ",") if row]
        if rows[0] == ["count", "categories"]:
            return Dataset([Sample("sample", FrequencyTable.from_pairs(rows[1:]), units=options.units)], account)
        if rows[0] == ["label", "count"]:
            counts = np.array([int(row[1]) for row in rows[1:]])
            paths = pl.Series([row[0] for row in rows[1:]])
            lineages = Lineages(paths, counts, "/") if "/" in rows[1][0] else None
            return Dataset([Sample("sample", FrequencyTable.from_counts(counts))], account, lineages=lineages)
        return read_values([int(cell) for row in rows for cell in row], options, limits)
    except (ValueError, IndexError) as error:
        raise InputError(f"The input could not be read: {error}") from error


def read_values(values: Any, options: ReadOptions, limits: Limits) -> Dataset:
    from collections import Counter

    account = Account(format="Values", description="Counts as given.")
    several = isinstance(values, Mapping) and any(hasattr(value, "__len__") for value in values.values())
    samples, pool = [], Counter[Any]()
    for name, counts in (values if several else {"sample": values}).items():
        labelled = dict(counts) if isinstance(counts, Mapping) else dict(enumerate(counts))
        pool.update(labelled)
        samples.append(Sample(name, FrequencyTable.from_counts(list(labelled.values())), units=options.units))
    pooled = Sample("(pooled)", FrequencyTable.from_counts(list(pool.values()))) if len(samples) > 1 else None
    return Dataset(samples, account, pooled)
