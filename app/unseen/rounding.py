"""Numbers as sentences and results have them: rounded to what is known, and with their nouns."""

import math
import re
from collections.abc import Callable
from typing import Any

from unseen.results import Interval

Format = Callable[[Any], str]
SUPERSCRIPTS = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")
LARGE_UNITS = ((1e12, "trillion"), (1e9, "billion"), (1e6, "million"))
MOST_DIGITS_IN_WORDS = 5
# A chance up to this is given as 1 in so many.
RARE = 0.1
IRREGULAR_SINGULARS = {
    **{noun: noun for noun in ("species", "subspecies", "morphospecies", "series")},
    **{noun + "s": noun for noun in ("movie", "cookie", "zombie", "calorie", "tie", "pie", "prairie")},
    **{noun + "s": noun for noun in ("niche", "cache", "tranche", "avalanche", "headache", "quiche")},
    **{noun + "es": noun for noun in ("virus", "bus", "census", "status", "campus", "tomato", "mosquito", "alias")},
    **{"genera": "genus", "taxa": "taxon", "phyla": "phylum", "bacteria": "bacterium", "fungi": "fungus"},
    **{"loci": "locus", "larvae": "larva", "algae": "alga", "people": "person", "children": "child", "mice": "mouse"},
    **{"diagnoses": "diagnosis", "analyses": "analysis", "leaves": "leaf", "indices": "index"},
}


def about(value: float, digits: int = 3) -> str:
    """1243.7 as '1,240', 0.04567 as '0.0457', 2.3e7 as '23 million'."""
    rounded = float(f"{value:.{digits}g}")
    size = abs(rounded)
    if size >= 1e15 or 0 < size < 1e-6:
        mantissa, exponent = f"{rounded:.1e}".split("e")
        return f"{mantissa} × 10{str(int(exponent)).translate(SUPERSCRIPTS)}"
    for unit, name in LARGE_UNITS:
        if size >= unit and digits < MOST_DIGITS_IN_WORDS:
            return f"{rounded / unit:g} {name}"
    return f"{rounded:,.12f}".rstrip("0").rstrip(".")


def about_count(value: float) -> str:
    """An estimated number of things: whole from ten up, one decimal below."""
    return about(round(value, 0 if abs(value) >= 10 else 1) + 0.0)


def about_total(total: float, seen: int) -> str:
    """Seen and unseen together, with enough digits that rounding never takes it below the number seen."""
    return about(round(total), 3 + max(0, int(math.log10(max(total, 1) / max(total - seen, 1)))))


def percent(share: float) -> str:
    """With enough decimals that a share short of one never reads 100%, nor one above zero 0%."""
    gap = min(abs(share), abs(1 - share))
    if 0 < gap < 1e-6:
        return "over 99.9999%" if share > 0.5 else "under 0.0001%"
    decimals = max(0, math.ceil(-math.log10(gap)) - 1) if gap else 0
    return f"{share:.{decimals}%}"


def chance(probability: float) -> str:
    """'36%', or '1 in 540'."""
    return f"1 in {about_count(1 / probability)}" if 0 < probability <= RARE else percent(probability)


def singular(plural: str) -> str:
    *before, noun = plural.split(" ")
    regular = noun[:-3] + "y" if noun.endswith("ies") else re.sub("(?<=ss|ch|sh|ox|ex|ix)es$|(?<!s)s$", "", noun)
    # The first letter keeps its case.
    return " ".join([*before, noun[:1] + IRREGULAR_SINGULARS.get(noun.lower(), regular)[1:]])


def amount(number: str, plural: str) -> str:
    return f"{number} {singular(plural) if number == '1' else plural}"


def counted(number: float, plural: str) -> str:
    return amount(f"{round(number):,}", plural)


def about_counted(value: float, plural: str) -> str:
    """'1,240 OTUs', '2.5 OTUs' or '1 OTU'."""
    return amount(about_count(value), plural)


def about_percent(share: float) -> str:
    """'about 64%', but 'over 99.9999%'."""
    text = percent(share)
    return f"about {text}" if text[0].isdigit() else text


def p_value(p: float) -> str:
    """With more digits where two would hide on which side of 0.05 it lies."""
    return "< 0.001" if p < 0.001 else f"{p:.4f}" if 0 < p - 0.05 < 5e-4 else f"{p:.3f}" if p < 0.0995 else f"{p:.2f}"


def p_equals(p: float) -> str:
    return f"p {p_value(p)}" if p < 0.001 else f"p = {p_value(p)}"


def whole_if_exact(number: int) -> int | float:
    """Past 2^53 the last digits mean nothing, and most readers of JSON could not hold them."""
    return number if number <= 2**53 else float(number)


def exact(count: float) -> str:
    return f"{count:,.0f}"


def assignments(parameters: dict[str, float], show: Format) -> str:
    return ", ".join(f"{name} = {show(value)}" for name, value in parameters.items())


def span(interval: Interval, show: Format) -> str:
    """The limits alone, or nothing where there are none."""
    match interval.lower, interval.upper:
        case None, None:
            return ""
        case lower, None:
            return f"at least {show(lower)}"
        case None, upper:
            return f"at most {show(upper)}"
    # Limits that round alike say no more than the estimate.
    low, high = show(interval.lower), show(interval.upper)
    return "" if low == high else f"{low} to {high}"
