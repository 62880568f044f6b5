"""Seeded requests for the benchmarks of the service."""

import numpy as np


def survey(seed, items=3000):
    """A request for the default analysis of a long-tailed sample. Each seed gives other counts."""
    random = np.random.default_rng(seed)
    shares = random.lognormal(sigma=1.8, size=items // 5)
    counts = random.multinomial(items, shares / shares.sum())
    return {"counts": counts[counts > 0].tolist(), "seed": seed}


def numbers(document):
    """A finished analysis without what differs from one submission to the next."""
    assert document["status"] == "done", document.get("problem")
    return {name: value for name, value in document.items() if name not in ("id", "delete_key")}
