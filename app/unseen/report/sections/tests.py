"""The words that every test of a study shares, whether of diversity or of composition."""

from collections.abc import Iterable, Iterator

from unseen.analysis.results import Result
from unseen.analysis.study.result import Tested, Verdict
from unseen.report.page import joined
from unseen.report.table import Column
from unseen.rounding import p_equals, p_value, percent

# Each in a few words, and as the end of a sentence.
VERDICTS: dict[Verdict, tuple[str, str]] = {
    "differs": ("A clear {}", ""),
    "unclear": ("No clear {}", ", which chance could account for"),
    "spread": ("Unequal spread could account for it", ", which unequal spread could account for"),
    "too_few": ("Too few to test", ". The replicates were too few to test this"),
    "unfair": ("No verdict", ". This was not tested, since one part of the study lost far more samples"),
    "constant": ("Nothing varies", ". There was no variation to test"),
}


def explained(r2: float | None) -> str:
    return f"{round(r2 or 0, 3) + 0.0:.1%}".replace("-", "−") if (r2 or 0) < 0.1 else percent(round(r2 or 0, 4))


def is_judged(test: Tested) -> bool:
    return test.verdict in ("differs", "unclear", "spread")


def statistics(test: Tested, name: str, f: float | None, how: str = "") -> str:
    """Such as 'F(1, 68) = 5.44, p = 0.002'. There are none where there is no verdict."""
    if not is_judged(test) or test.p_value is None:
        return ""
    freedom = f"({test.df}, {round(test.freedom, 1):,g})" if test.freedom else ""
    return ("" if f is None else f"{name}{freedom} = {f:,.2f}, ") + how + p_equals(test.p_value)


def adjusted(test: Tested) -> str:
    return "" if test.adjusted_r2 is None else f"adjusted R² {explained(test.adjusted_r2)}"


def ending(test: Tested, *details: str) -> str:
    said = "; ".join(filter(None, details))
    return f"{said and f' ({said})'}{VERDICTS[test.verdict][1]}."


def verdict(test: Tested, result: Result) -> str:
    text = VERDICTS[test.verdict][0].format("trend" if test.name == result.options.along else "difference")
    text += "".join(f", {words}" for words in conditions(test, result))
    return f"{text} ({p_equals(test.p_value)})." if is_judged(test) and test.p_value is not None else f"{text}."


def conditions(test: Tested, result: Result) -> Iterator[str]:
    """Which samples the test was of, and what it allowed for."""
    options, within, own = result.options, result.groups and result.groups.within, named(test, result)
    if options.where:
        yield f"using only data with {joined(options.where)}"
    if others := [name for name in (*options.factors, options.along, *options.adjust_for) if name and name not in own]:
        yield f"adjusted for {joined(others)}"
    if test.scheme != "free":
        yield f"within {within}" if test.scheme == "within_blocks" else f"with each {within} as one replicate"


def named(test: Tested, result: Result) -> list[str]:
    """Its column, or the two of an interaction."""
    return result.options.factors if test.name == ":".join(result.options.factors) else [test.name]


def subject(test: Tested, result: Result) -> str:
    return test.name if len(own := named(test, result)) == 1 else f"the interaction of {joined(own)}"


def model(terms: Iterable[Tested], result: Result) -> str:
    return joined([" × ".join(named(test, result)) for test in terms])


def p_column(key: str, label: str) -> Column:
    return Column(key, label, p_value, lambda test: getattr(test, key) if is_judged(test) else None)


def columns(f_key: str, f_label: str) -> list[Column]:
    """Of a table with a row for each test."""
    return [
        Column("df", "df", str),
        Column("r2", "R²", lambda r2: f"{abs(r2):.3f}"),
        Column("adjusted_r2", "Adjusted R²", lambda r2: f"{r2:.3f}".replace("-", "−")),
        Column(f_key, f_label, lambda f: f"{abs(f):,.2f}"),
        p_column("p_value", "p"),
        Column("verdict", "Verdict", None, lambda test: VERDICTS[test.verdict][0].format("effect")),
    ]
