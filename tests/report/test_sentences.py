"""For many seeded results, the sentences say what the numbers say."""

import re
from functools import cache

import numpy as np
import pytest

import unseen
from tests.report.pages import every_page
from unseen.analysis.options import Options, Questions
from unseen.readers.inputs import Source
from unseen.report.page import Fold, Statement
from unseen.report.plans import answered, efforts, replies
from unseen.rounding import about_count, percent

KINDS = ("counts", "filtered", "log", "dated", "study", "incidence")
CASES = [(kind, seed) for kind in KINDS for seed in range(8)]
NOUNS = {"items_name": "reads", "categories_name": "niches", "samples_name": "plots"}
SLIPS = (
    r"(?<![\d.,])1 (new |more )?(reads|niches|plots|days|periods|samples)\b",
    r"\b(0|[2-9]|\d\d+) (new |more )?(read|niche|plot)\b(?!'s)",
    r"\bnich\b",
    r"about (over|under|no|up to)\b",
    r"\b(nan|inf|None)\b(?! of)",
    r"(difference of|about|add) -\d",
    r"\b(" + "|".join(name for name in Options.model_fields if "_" in name) + r")\b",
)


@cache
def result_of(kind, seed):
    rng = np.random.default_rng(seed)
    shares = rng.dirichlet(np.full(rng.choice([3, 40, 800]), rng.choice([0.1, 1, 10])))
    n, options = int(rng.choice([12, 200, 5000])), {**NOUNS, "additional": [[], [1], [10**7]][seed % 3]}
    if kind in ("study", "incidence"):
        rows = rng.multinomial(rng.integers(n // 2, n, rng.choice([2, 7])), shares)
        data = {str(19 + row): {f"c{c}": int(x) for c, x in enumerate(cells) if x} for row, cells in enumerate(rows)}
        return unseen.analyze(data, **({"incidence": True} if kind == "incidence" else {"realizations": 4}), **options)
    del options["samples_name"]
    if kind in ("log", "dated"):
        labels = rng.choice(shares.size, n, p=shares) + seed % 2 * np.arange(n) // 20
        days = np.datetime64("2024-01-01") + np.sort(rng.integers(0, 90, n))
        lines = [f"{day},c{label}" if kind == "dated" else f"c{label}" for day, label in zip(days, labels, strict=True)]
        text = ("date,sku\n" if kind == "dated" else "") + "\n".join(lines)
        return unseen.analyze(Source(text.encode()), layout="records" if kind == "dated" else "log", **options)
    counts = rng.multinomial(n + 40, shares)
    return unseen.analyze([*counts[counts >= (2 if kind == "filtered" else 1)].tolist(), 9], **options)


def prose(blocks):
    for block in blocks:
        if isinstance(block, Fold):
            yield from prose([block.title, *block.blocks])
        elif isinstance(block, Statement):
            yield from (block.text, *block.doubts)
        else:
            yield from [block] if isinstance(block, str) else [getattr(block, "caption", "")]


def sentences(result):
    for page in every_page(result):
        yield from prose([*page.answers, page.methods])
        for section in page.sections:
            yield from prose([*section.all_blocks, *section.doubts])
        for figure in page.key_figures:
            yield from (figure.figure, figure.limits, figure.meaning)
    for sample in result.all_samples:
        for effort in efforts(sample):
            asked = Questions(further=1, target_new=1, cost_per_item=1, value_per_discovery=30, effort=effort)
            asked.target_coverage = None if effort == "days" else 0.9
            yield from replies(answered(result, sample, asked))


@pytest.mark.parametrize(("kind", "seed"), CASES)
def test_no_slip_of_grammar_or_of_code(kind, seed):
    texts = list(sentences(result_of(kind, seed)))
    assert [(match[0], text) for text in texts for slip in SLIPS if (match := re.search(slip, text))] == []


@pytest.mark.parametrize(("kind", "seed"), CASES)
def test_ranges_ascend(kind, seed):
    text = " ".join(sentences(result_of(kind, seed))).replace(",", "")
    ranges = re.findall(r"interval ([\d.]+)%? to ([\d.]+)%?\)", text)
    assert ranges or result_of(kind, seed).samples[0].withheld
    assert [pair for pair in ranges if float(pair[0]) >= float(pair[1])] == []


@pytest.mark.parametrize(("kind", "seed"), CASES)
def test_the_answers_and_the_methods_are_those_of_the_result(kind, seed):
    for page in every_page(result_of(kind, seed)):
        if (sample := page.sample) is None or sample.forecast is None:
            continue
        text, forecast = " ".join(answer.text for answer in page.answers), sample.forecast
        if not sample.withheld:
            assert sample.coverage == forecast.coverage.estimate
            assert f"Sample coverage is {percent(sample.coverage)}" in text
        assert ("Sample coverage is" in text) == ("coverage is from the same fit" in page.methods) != sample.withheld
        if (new := forecast.doubling.estimate) >= 0.5:
            assert f"would add about {about_count(new)} new" in text
        assert ("not recorded" in page.methods) == (forecast.filtering.min_count > 1)
        assert ("drift" in page.methods) == bool(forecast.order and forecast.order.p_value is not None)
        assert ("Poisson mixture" in page.methods) == (sample.units is None)
        assert not any("untested" in doubt for answer in page.answers for doubt in answer.doubts)
