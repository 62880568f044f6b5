"""Options as people type them: '200 million', '100,000', '2e8', '99%', 'shape, forecast'."""

import re
from decimal import Decimal

SCALES = {"": 0, "k": 3, "thousand": 3, "m": 6, "million": 6, "b": 9, "bn": 9, "g": 9, "billion": 9, "trillion": 12}
GROUPED = re.compile(r"[1-9]\d{0,2}([, ]\d{3})+")
SCALED = re.compile(r"(\d{1,20}(?:\.\d{1,20})?(?:e\+?\d{1,2})?) ?([a-z]*)")
# As in '2 million reads'. A scale in the plural is no noun, and must not be dropped.
PLURAL_NOUN = re.compile(r"( more)? (?!\w*(ons|ands|eds|ens|hs)$)[a-z]{2,}s$")
# A point before exactly three digits separates thousands in much of the world.
POINTED = re.compile(r"[1-9]\d{0,2}(\.\d{3})+")


def whole_number(value: object) -> object:
    if not isinstance(value, str):
        return value
    text = PLURAL_NOUN.sub("", " ".join(value.lower().split()))
    if POINTED.fullmatch(text):
        raise ValueError(f"{text!r} may be thousands or a fraction. Write the whole number without points")
    if GROUPED.fullmatch(text):
        return re.sub(r"\D", "", text)
    if (match := SCALED.fullmatch(text)) and match[2] in SCALES:
        return Decimal(match[1]).scaleb(SCALES[match[2]])
    return value


def share(value: object) -> object:
    if isinstance(value, str) and (match := re.fullmatch(r"\s*(\d{1,3})(?:[.,](\d{1,15}))?\s*%\s*", value)):
        return float(f"{match[1]}.{match[2] or 0}e-2")
    return value


def listed(value: object) -> object:
    """One value, or text with commas, semicolons or spaces between its values, as a list."""
    values = [value] if isinstance(value, str | int | float) else value
    if not isinstance(values, list | tuple):
        return value
    return [piece for entry in values for piece in (_pieces(entry) if isinstance(entry, str) else [entry])]


def _pieces(text: str) -> list[str]:
    pieces: list[str] = []
    for piece in filter(None, map(str.strip, re.split(r";|,\s", text))):
        if not GROUPED.fullmatch(piece):
            pieces += filter(None, re.split(r",|(?<=\d)\s+(?=\d)", piece))
        elif re.search(r"\D0", piece):
            pieces.append(piece)
        else:
            raise ValueError(
                f"{piece!r} may be one number or several. Write one without separators, or several with ';'"
            )
    return pieces
