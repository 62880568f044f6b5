"""The user's own words, which figures and sentences share."""

from typing import NamedTuple

from unseen.analysis.results import Result
from unseen.results import Interval
from unseen.rounding import Format, about_count, span


class Terms(NamedTuple):
    """The user's plural nouns, and the level of intervals."""

    items: str = "items"
    categories: str = "categories"
    level: float = 0.95

    @classmethod
    def of(cls, result: Result) -> "Terms":
        return cls(result.items, result.categories, result.options.level)

    @property
    def words(self) -> tuple[str, str]:
        return self.items, self.categories

    @property
    def percent(self) -> str:
        return f"{self.level * 100:g}%"

    @property
    def interval(self) -> str:
        return f"{self.percent} interval"

    def range(self, interval: Interval, show: Format = about_count) -> str:
        """Such as '95% interval 271 to 342', or nothing where there are no limits."""
        text = span(interval, show)
        return text and f"{self.interval} {text}"

    def limits(self, interval: Interval, show: Format = about_count) -> str:
        """The same in brackets, to follow the estimate."""
        text = self.range(interval, show)
        return text and f" ({text})"


def capital(text: str) -> str:
    """Only the first letter changes, and not in a word such as 'mRNAs'."""
    return text[:1].upper() + text[1:] if text.split(" ")[0].islower() else text


def called(name: str, kind: str = "sample") -> str:
    """A name of digits alone would read as a quantity."""
    return name if any(letter.isalpha() for letter in name) else f"{kind} {name}"
