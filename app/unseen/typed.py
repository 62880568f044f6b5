"""Options as people type them: '200 million', '100,000', '2e8', '99%', 'shape, forecast'."""

import re
from decimal import Decimal

SCALES = {"": 0, "k": 3, "thousand": 3, "m": 6, "million": 6, "b": 9, "bn": 9, "g": 9, "billion": 9, "trillion": 12}
DAYS_IN = {"day": 1, "week": 7, "month": 30, "year": 365}
GROUPED = re.compile(r"[1-9]\d{0,2}([, '’]\d{3})+")
SCALED = re.compile(r"(\d{1,20}(?:\.\d{1,20})?(?:e\+?\d{1,2})?) ?([a-z]*)")
# As in '2 million reads' or '500 more order lines'.
NOUN = re.compile(r"(?: [^\W\d_]{2,}){1,4}$")
PLURAL_ENDINGS = ("s", "a", "ae", "more", "people", "fish")
# A word for a number is no noun, and must not be dropped.
NUMBER_WORD = re.compile(
    r"mill?(?:i.*)?|mio|[bt]r?illi.*|thousands?|hundreds?|dozens?|tens?|lakhs?|crores?|mrd|[kmg]bp?|bn|mn|times|fold|percent|half"
)
# A point before exactly three digits separates thousands in much of the world.
POINTED = re.compile(r"[1-9]\d{0,2}(\.\d{3})+")
CURRENCY = re.compile(r"^(?:[a-z]{0,2}[$€£¥₹]|usd|eur|gbp|chf) ?| ?(?:[$€£¥₹]|usd|eur|euros?|gbp|chf|dollars?)$")
DECIMAL_POINT = re.compile(r"[1-9]\d{0,2}(?:[, '’]\d{3})+(?:\.\d+)?")
DECIMAL_COMMA = re.compile(r"(?:\d*|[1-9]\d{0,2}(?:[. '’]\d{3})+),\d+")


def whole_number(value: object) -> object:
    if not isinstance(value, str):
        return value
    text = _without_noun(_plain(value))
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


def price(value: object) -> object:
    if not isinstance(value, str):
        return value
    text = CURRENCY.sub("", _plain(value))
    return whole_number(text) if re.fullmatch(r"[\d.,]+ ?[a-z]+", text) else number(text)


def share(value: object) -> object:
    """'0.95', '0,95' or '95%'. A bare '95' can only be a percentage."""
    match = isinstance(value, str) and re.fullmatch(r"(\d{0,3})(?:[.,](\d{1,15}))? ?(%?)", _plain(value))
    if not match or not (match[1] or match[2]):
        return value
    amount = f"{match[1] or 0}.{match[2] or 0}"
    return float(amount + ("e-2" if match[3] or float(amount) > 1 else ""))


def days(value: object) -> object:
    """'28', '4 weeks' or '1 year'."""
    match = isinstance(value, str) and re.fullmatch(r"(.*?) ?(?:more )?(day|week|month|year)s?", _plain(value))
    if not match:
        return number(value)
    return float(str(number(match[1] or "1"))) * DAYS_IN[match[2]] if re.fullmatch(r"\d*[.,]?\d*", match[1]) else value


def listed(value: object) -> object:
    """One value, or text with commas, semicolons or spaces between its values, as a list."""
    values = [value] if isinstance(value, str | int | float) else value
    if not isinstance(values, list | tuple):
        return value
    return [piece for entry in values for piece in (_pieces(entry) if isinstance(entry, str) else [entry])]


def _pieces(text: str) -> list[str]:
    pieces: list[str] = []
    for piece in filter(None, map(str.strip, re.split(r";|,\s", text))):
        digits = _without_noun(_plain(piece))
        if re.fullmatch(r"\d+,\d{1,2} ?[a-z]+", digits):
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


def _without_noun(text: str) -> str:
    """Up to the end of the number and its scale."""
    if (match := NOUN.search(text)) is None:
        return text
    words = match[0].split()
    scale, noun = (words[:1], words[1:]) if words[0] in SCALES else ([], words)
    if not noun or any(NUMBER_WORD.fullmatch(word) for word in noun) or not noun[-1].endswith(PLURAL_ENDINGS):
        return text
    return " ".join([text[: match.start()], *scale])
