"""Series, frames and mappings as people make them with pandas."""

from collections import Counter

import numpy as np
import pandas as pd
import polars as pl
import pytest

from tests.readers.files import codes, offered, read_values
from unseen.errors import InputError
from unseen.readers.options import ReadOptions

pytestmark = pytest.mark.filterwarnings("error")
random = np.random.default_rng(2)
SALES = pd.DataFrame(
    {
        "date": pd.Timestamp("2024-01-01") + pd.to_timedelta(np.sort(random.integers(0, 30, 3000)), "D"),
        "store": random.choice([f"S{i}" for i in range(1, 7)], 3000),
        "sku": [f"K{number}" for number in random.zipf(1.5, 3000) % 300],
        "quantity": random.integers(1, 5, 3000),
    }
)
SKUS, NUMBERS = SALES.sku.nunique(), SALES.sku.str[1:].astype(int)


def read(values, **options):
    return read_values(values, ReadOptions(**options))


def sizes(found):
    whole = found.pooled or found.samples[0]
    return len(found.samples), whole.table.n, whole.table.k


@pytest.mark.parametrize(
    "series",
    [
        NUMBERS,
        NUMBERS.add(100_000).rename("foo"),
        NUMBERS.rename(None).astype("category"),
        NUMBERS.sample(frac=1, random_state=1),
        pl.Series("sku", NUMBERS.to_numpy()),
        SALES.sku.value_counts(),
        NUMBERS.value_counts(),
        SALES.sku.value_counts().value_counts(),
        SALES.groupby("sku").sku.count(),
    ],
)
def test_a_series_of_one_sample(series):
    assert sizes(read(series)) == (1, 3000, SKUS)


@pytest.mark.parametrize(
    "values",
    [
        NUMBERS.add(100_000).to_numpy(),
        Counter(Counter(SALES.sku).values()),
        pd.Series(SALES.sku.value_counts().to_numpy()).value_counts(),
    ],
)
def test_counts_that_look_like_something_else_are_pointed_out(values):
    found = read(values)
    assert "counts_assumed" in codes(found)
    assert sizes(read(values, **found.account.readings[0].options)) == (1, 3000, SKUS)


@pytest.mark.parametrize(
    ("values", "items"),
    [
        (SALES[["store", "sku"]].value_counts(), 3000),
        (SALES.groupby(["sku", "store"]).size(), 3000),
        (SALES.groupby(["store", "sku"]).quantity.sum(), SALES.quantity.sum()),
        (Counter(zip(SALES.store, SALES.sku, strict=True)), 3000),
        (SALES.set_index("store").sku, 3000),
    ],
)
def test_an_index_may_hold_the_samples(values, items):
    assert sizes(read(values)) == (6, items, SKUS)


def test_a_level_can_be_named_in_an_option():
    assert sizes(read(SALES[["store", "sku"]].value_counts(), sample_column="store")) == (6, 3000, SKUS)


@pytest.mark.parametrize("items", [SALES.sku, NUMBERS, SALES.sku.rename(None)])
def test_a_series_keeps_the_dates_of_its_index(items):
    found = read(items.set_axis(SALES.date))
    assert sizes(found) == (1, 3000, SKUS)
    assert len(set(found.table.timeline.dates)) == 30


@pytest.mark.parametrize("name", ["K{}".format, "OTU_{}".format, lambda i: f"Carabus {'abcdefghij'[i] * 3}us"])
def test_the_commonest_category_does_not_name_the_rows(name):
    wide = pd.DataFrame(np.random.default_rng(1).poisson([5000, *[9] * 9], (6, 10)), columns=map(name, range(10)))
    assert sizes(read(wide, orientation="samples_in_rows")) == (6, wide.sum().sum(), 10)


def test_a_first_column_that_may_be_codes_is_asked_about():
    wide = pd.DataFrame({"oak": [501, 602, 703, 804, 905], "ash": [1, 2, 0, 1, 3], "elm": [4, 0, 1, 1, 2]})
    with pytest.raises(InputError, match="counts in 'oak'") as question:
        read(wide, orientation="samples_in_rows")
    options = offered(question.value, "'oak', 'ash', 'elm'")
    assert sizes(read(wide, **options))[1] == wide.sum().sum()


def test_summed_order_lines_are_pointed_out():
    found = read(SALES, count_columns="quantity")
    assert sizes(found) == (6, SALES.quantity.sum(), SKUS)
    assert "quantities_summed" in codes(found)
    assert "quantities_summed" not in codes(read(SALES))
    assert "quantities_summed" not in codes(read(SALES.groupby("sku")[["quantity"]].sum()))


def test_a_series_as_metadata():
    regions = pd.Series(list("NNNSSS"), [f"S{i}" for i in range(1, 7)], name="region")
    table = read_values(SALES, metadata=regions).table
    assert dict(zip(table.samples, table.metadata["region"], strict=True)) == regions.to_dict()


def test_a_frame_built_a_column_at_a_time_gives_no_warning():
    columns = [pd.Series([1, i % 3], ["site 1", "site 2"], name=f"OTU_{i}") for i in range(150)]
    assert sizes(read(pd.concat(columns, axis=1))) == (2, 300, 150)


def test_a_lazy_frame_gives_no_warning():
    assert sizes(read(pl.LazyFrame({"species": ["oak", "ash"], "count": [5, 1]}))) == (1, 6, 2)


def test_a_series_read_as_a_log_leaves_its_index_out():
    assert sizes(read(SALES.set_index("date").sku, layout="log")) == (1, 3000, SKUS)
