from itertools import product

import numpy as np
import pytest

import unseen
from unseen.analysis.forecast.budget import share_budget
from unseen.analysis.forecast.planner import plan
from unseen.analysis.options import Questions


def drawn(shares, n, rng):
    return rng.multinomial(n, shares / shares.sum())


@pytest.fixture(scope="module")
def study():
    """Populations of very different richness, a sample of each, and its result."""
    rng = np.random.default_rng(5)
    populations = {name: rng.lognormal(0, 1, size) for name, size in {"poor": 300, "mid": 3000, "rich": 9000}.items()}
    counts = {name: drawn(shares, 3000, rng) for name, shares in populations.items()}
    result = unseen.analyze({name: each.tolist() for name, each in counts.items()}, parts=["forecast"])
    return populations, counts, result, {sample.name: sample.forecast.fit for sample in result.samples}


@pytest.mark.parametrize("budget", [0, 1, 7, 2000, 30_000, 10**6])
def test_the_parts_add_up_and_no_other_split_finds_more(study, budget):
    *_, fits = study
    shared = share_budget(fits, budget)
    assert sum(each.additional for each in shared.samples) == shared.additional == budget
    found = [[fit.new_after(budget * step // 20).estimate for step in range(21)] for fit in fits.values()]
    best = max(found[0][a] + found[1][b] + found[2][20 - a - b] for a, b in product(range(21), repeat=2) if a + b <= 20)
    assert shared.new_categories.estimate >= 0.998 * best
    assert shared.new_categories.estimate >= shared.if_equal.estimate


def test_each_part_has_the_planners_numbers(study):
    *_, result, fits = study
    for sample, each in zip(result.samples, share_budget(fits, 30_000).samples, strict=True):
        assert each.new_categories == plan(sample, Questions(further=each.additional), 0.95).further.new_categories


def test_in_the_true_populations_it_beats_equal_parts(study):
    populations, counts, _, fits = study
    shared = share_budget(fits, 12_000)

    def truth(name, size):
        shares = populations[name] / populations[name].sum()
        return (1 - (1 - shares[counts[name] == 0]) ** size).sum()

    found = sum(truth(each.name, each.additional) for each in shared.samples)
    assert shared.samples[0].additional == 0
    assert found > 1.2 * sum(truth(name, 4000) for name in fits)
    assert shared.new_categories.lower < found < shared.new_categories.upper


def test_like_samples_share_alike_and_a_budget_past_the_forecasts_is_cut(study):
    fit = study[-1]["mid"]
    assert [each.additional for each in share_budget(dict.fromkeys("abc", fit), 3000).samples] == [1000] * 3
    assert share_budget(dict.fromkeys("ab", fit), 10**18).additional == 2 * fit.additional[-1]
    assert share_budget({}, 100) is None
