"""Options as people type them: '200 million reads', '4 weeks', '50 cents a day', '99%', 'shape, forecast'."""

import re
from collections.abc import Callable
from decimal import Decimal
from typing import Any, TypeVar

T = TypeVar("T")
SCALES = {"": 0, "k": 3, "thousand": 3, "m": 6, "million": 6, "b": 9, "bn": 9, "g": 9, "billion": 9, "trillion": 12}
DAYS_IN = {"hour": 1 / 24, "day": 1, "week": 7, "fortnight": 14, "month": 365.25 / 12, "quarter": 91.3, "year": 365.25}
SHORT_PERIODS = {"h": "hour", "hr": "hour", "d": "day", "w": "week", "wk": "week", "mo": "month"}
SHORT_PERIODS |= {"y": "year", "yr": "year"}
PERIOD = re.compile(rf"(?:(\d[\d.,]*) ?|an? |one |(?:the )?next |)(?:more )?({'|'.join(DAYS_IN | SHORT_PERIODS)})s?")
GROUPED = re.compile(r"[1-9]\d{0,2}([, '’]\d{3})+")
SCALED = re.compile(r"(\d{1,20}(?:\.\d{1,20})?(?:e\+?\d{1,2})?) ?([a-z]*)")
# As in '2 million reads' or '500 more order lines'.
NOUN = re.compile(r"(?: [^\W\d_]{2,}){1,4}$")
PLURAL_ENDINGS = ("s", "a", "ae", "people", "fish")
# A word for a number is no noun.
NUMBER_WORD = re.compile(
    r"mill?(?:i.*)?|mio|[bt]r?illi.*|thousands?|hundreds?|dozens?|tens?|lakhs?|crores?|mrd|[kmg]bp?|bn|mn|times|fold|percent|half"
)
# A point before exactly three digits separates thousands in much of the world.
POINTED = re.compile(r"[1-9]\d{0,2}(\.\d{3})+")
SIGNS = {"usd": "$", "dollar": "$", "eur": "€", "euro": "€", "gbp": "£", "pound": "£", "pence": "£", "p": "£"}
MONEY = r"[a-z]{0,2}[$€£¥₹]|usd|euros?|eur|gbp|chf|dollars?|pounds?"
PRICE = re.compile(
    rf"({MONEY})? ?(.*?) ?({MONEY})? ?(cents?|ct|c|¢|pence|p)?(?: each|(?: ?/ ?| (?:per|an?|for) )(.+))?"
)
DECIMAL_POINT = re.compile(r"[1-9]\d{0,2}(?:[, '’]\d{3})+(?:\.\d+)?")
DECIMAL_COMMA = re.compile(r"(?:\d*|[1-9]\d{0,2}(?:[. '’]\d{3})+),\d+")


class Typed:
    """A number that keeps the unit it was typed with, until `analysis.units` has held that against the data."""

    text = ""
    # What is counted, or what a price is for, and how many of those. A period's noun is singular, such as 'week'.
    noun = ""
    amount = 1.0
    currency = ""


class TypedCount(Typed, int):
    """A period is given in days."""


class TypedPrice(Typed, float):
    pass


def count_with_unit(value: object, checked: Callable[[object], int]) -> int:
    """A whole number. `checked` is the field's own validator."""
    if not isinstance(value, str):
        return value if isinstance(value, TypedCount) else checked(value)
    if period := _period(_plain(value)):
        amount, noun = period
        if (whole := in_days(amount, noun)) % 1:
            raise ValueError(f"{value[:40]!r} is {whole:.3g} days. Give a whole number of days")
        return _with(TypedCount(checked(whole)), text=value, noun=noun, amount=amount)
    count, noun = checked(whole_number(value)), _split_noun(_plain(value))[1]
    return _with(TypedCount(count), text=value, noun=noun, amount=count) if noun else count


def price_with_unit(value: object, checked: Callable[[object], float]) -> float:
    """'0.5', '1,50 €', '50 cents a day' or '$3 per million reads'."""
    if not isinstance(value, str) or len(value) > 200 or not (match := PRICE.fullmatch(_plain(value))):
        return value if isinstance(value, TypedPrice) else checked(value)
    before, digits, after, hundredths, per = match.groups("")
    if POINTED.fullmatch(digits) and (before or after or digits.endswith("0")):
        raise ValueError(f"{value!r} may be thousands or a fraction. Write thousands without points")
    try:
        price = float(str(whole_number(digits) if re.fullmatch(r"[\d.,]+ ?[a-z]+", digits) else number(digits)))
        amount, noun = _period(per) or _so_many(per)
    except ValueError:
        return checked(value)
    if digits != _split_noun(digits)[0] or not amount:
        return checked(value)
    price, sign = checked(price / 100 if hundredths else price), before or after
    currency = SIGNS.get(sign.removesuffix("s") or hundredths, sign)
    return _with(TypedPrice(price), text=value, noun=noun, amount=amount, currency=currency)


def as_typed(value: float) -> Any:
    """For JSON: the text of a number whose unit has yet to be understood."""
    return value.text if isinstance(value, Typed) and (value.noun or value.currency) else value + 0


def whole_number(value: object) -> object:
    """A plural may follow, where the option itself says what is counted. A period may not."""
    if not isinstance(value, str) or _period(_plain(value)):
        return value
    text = _split_noun(_plain(value))[0]
    if POINTED.fullmatch(text):
        raise ValueError(f"{text!r} may be thousands or a fraction. Write the whole number without points")
    if GROUPED.fullmatch(text):
        return re.sub(r"\D", "", text)
    text = re.sub(r"^(\d+),(\d{1,2})(?= ?[a-z]+$)", r"\1.\2", text)
    if (match := SCALED.fullmatch(text)) and match[2] in SCALES:
        return Decimal(match[1]).scaleb(SCALES[match[2]])
    return value


def number(value: object) -> object:
    """With either decimal mark. A comma before exactly three digits separates thousands, unless 0 leads."""
    if not isinstance(value, str):
        return value
    text = _plain(value)
    if DECIMAL_POINT.fullmatch(text):
        return re.sub(r"[^\d.]", "", text)
    if DECIMAL_COMMA.fullmatch(text):
        return re.sub(r"[^\d,]", "", text).replace(",", ".")
    return value


def share(value: object) -> object:
    """'0.95', '0,95', '95%' or 'about 95%'. A bare '95' can only be a percentage."""
    pattern = r"(?:about |~ ?)?(\d{0,3})(?:[.,](\d{1,15}))? ?(%|per ?cent)?"
    match = isinstance(value, str) and re.fullmatch(pattern, _plain(value))
    if not match or not (match[1] or match[2]):
        return value
    amount = f"{match[1] or 0}.{match[2] or 0}"
    return float(amount + ("e-2" if match[3] or float(amount) > 1 else ""))


def days(value: object) -> object:
    """'28', '4 weeks' or 'a year'."""
    period = isinstance(value, str) and _period(_plain(value))
    return in_days(*period) if period else number(value)


def in_days(amount: float, period: str) -> float:
    """Months and years differ in length, so they come to the nearest whole day."""
    exact = amount * DAYS_IN[period]
    return round(exact) if DAYS_IN[period] > 28 else round(exact, 9)


def listed(value: object) -> object:
    """One value, or text with commas, semicolons or spaces between its values, as a list."""
    values = [value] if isinstance(value, str | int | float) else value
    if not isinstance(values, list | tuple):
        return value
    return [piece for entry in values for piece in (_pieces(entry) if isinstance(entry, str) else [entry])]


def _pieces(text: str) -> list[str]:
    pieces: list[str] = []
    for piece in filter(None, map(str.strip, re.split(r";|,\s", text))):
        digits = _split_noun(_plain(piece))[0]
        if re.fullmatch(r"\d+,\d{1,2} ?[a-z]+", digits) or re.fullmatch(r"\d,\d [a-z]+", _plain(piece)):
            pieces.append(piece)
        elif not GROUPED.fullmatch(digits):
            pieces += filter(None, re.split(r",|(?<=\d)\s+(?=\d)", piece))
        elif re.search(r"\D0|^\d\D\d+$", digits) or digits != _plain(piece):
            pieces.append(piece)
        else:
            raise ValueError(
                f"{piece!r} may be one number or several. Write one without separators, or several with ';'"
            )
    return pieces


def _plain(text: str) -> str:
    return " ".join(text.lower().split())


def _with(typed: T, **unit: object) -> T:
    vars(typed).update(unit)
    return typed


def _period(text: str) -> tuple[float, str] | None:
    match = PERIOD.fullmatch(text.removesuffix(" more"))
    if not match or not re.fullmatch(r"\d{1,15}(\.\d*)?", amount := str(number(match[1] or "1"))):
        return None
    return None if POINTED.fullmatch(amount) else (float(amount), SHORT_PERIODS.get(match[2], match[2]))


def _so_many(text: str) -> tuple[float, str]:
    """What a price is for: 'read', 'million reads' or '1,000 reads'."""
    if not text[:1].isdigit() and (not text or text.split()[0] not in SCALES):
        return 1, text
    digits, noun = _split_noun(text if text[0].isdigit() else f"1 {text}")
    return float(str(whole_number(digits))), noun or "items"


def _split_noun(text: str) -> tuple[str, str]:
    """The number with its scale, and the words for what it counts."""
    if (match := NOUN.search(text)) is None:
        return text, ""
    words, digits = [word for word in match[0].split() if word not in ("more", "further")], text[: match.start()]
    scale, noun = (words[:1], words[1:]) if words and words[0] in SCALES else ([], words)
    is_plural = not noun or noun[-1].endswith(PLURAL_ENDINGS) or (digits == "1" and not scale)
    if not is_plural or any(NUMBER_WORD.fullmatch(word) for word in noun):
        return text, ""
    return " ".join([digits, *scale]), " ".join(noun)
