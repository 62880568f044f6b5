"""Seeded inputs that no method was tuned on, at three sizes."""

import numpy as np

# Categories in the population, and items drawn from it.
SIZES = {"small": (300, 1_000), "usual": (30_000, 200_000), "ten times": (300_000, 2_000_000)}
SAMPLES = {"small": 3, "usual": 30, "ten times": 300}


def shares(categories, rng):
    weights = rng.lognormal(0, 2.2, categories)
    return weights / weights.sum()


def counts(size, label="c{0}"):
    rng = np.random.default_rng(20270102)
    categories, items = SIZES[size]
    drawn = rng.multinomial(items, shares(categories, rng))
    rows = (f"{label.format(i, i % 7, i % 61)},{count}\n" for i, count in enumerate(drawn.tolist()) if count)
    return ("label,count\n" + "".join(rows)).encode()


def paths(size):
    return counts(size, "order{1}/family{2}/species{0}")


def log(size):
    """The catalogue grows, so order matters."""
    rng = np.random.default_rng(20270103)
    categories, items = SIZES[size]
    drawn = rng.choice(categories, items, p=shares(categories, rng))
    return "\n".join(f"sku{code}" for code in (drawn + np.arange(items) * 4 // items).tolist()).encode()


def table(size, samples=None, categories=3_000):
    rng = np.random.default_rng(20270104)
    base = shares(categories, rng)
    columns = [
        rng.poisson(base * rng.integers(5, 20) * categories * rng.gamma(2, 0.5, categories))
        for _ in range(samples or SAMPLES[size])
    ]
    header = ",".join(["otu", *(f"sample{number}" for number in range(len(columns)))])
    rows = (f"otu{i}," + ",".join(map(str, row)) for i, row in enumerate(np.transpose(columns).tolist()))
    return "\n".join([header, *rows]).encode()


def dated(size):
    """The log's items, spread over two years."""
    items = log(size).decode().split()
    days = np.datetime64("2024-01-01") + np.arange(len(items)) * 730 // len(items)
    return (
        "date,sku\n" + "\n".join(f"{day},{item}" for day, item in zip(days.astype(str), items, strict=True))
    ).encode()


def study(size):
    """Twice the table's samples, in rows, with three treatments at two sites."""
    header, *rows = zip(*(line.split(",") for line in table(size, 2 * SAMPLES[size]).decode().split()), strict=True)
    lines = [",".join([row[0], "ABC"[number % 3], "NS"[number % 2], *row[1:]]) for number, row in enumerate(rows)]
    return "\n".join([",".join(["sample", "treatment", "site", *header[1:]]), *lines]).encode()
