"""Dates and times as seconds, however they are spelled."""

import re
from datetime import UTC, datetime
from math import inf, nan

from unseen.errors import answers
from unseen.readers.cells import MAX_REMEMBERED, Memo, number, rough_number

TIME = re.compile(
    r"(?:^|[t ,]+)(\d{1,2}):(\d\d)(?::(\d\d(?:\.\d+)?))?\s*([ap])?\.?m?\.?"
    r"\s*(?:z|utc|gmt)?(?:([+-])(\d\d):?(\d\d)?|[a-z]{3,4})?$",
    re.IGNORECASE,
)
DAY = 86_400
# Seconds or milliseconds, from 2001 to 2033.
UNIX_TIME = re.compile(r"1\d{9}(?:\d{3}|\.\d+)?")
ORDERS = answers("date_order", {"day_first": "Dates put the day first", "month_first": "Dates put the month first"})
_EPOCH = datetime(1970, 1, 1)
BOTH_WAYS = re.compile(r"(\d{1,2})([-/. ])(\d{1,2})[-/. ]\d{2,4}")


class Clock(Memo[float]):
    """Each stamp's moment: NaN where it is missing, and infinite where it cannot be read."""

    def __init__(self, day_first: bool, numbers: list[str] | None = None) -> None:
        """`numbers` are the first cells of a column that holds numbers. Only some such columns are dates."""
        super().__init__(self._moment)
        self.day_first = day_first
        filled = [cell for cell in numbers or [] if cell]
        compact = all(re.fullmatch(r"(?:19|20)\d\d[01]\d[0-3]\d", cell) for cell in filled)
        self.is_unix = bool(filled) and all(map(UNIX_TIME.fullmatch, filled))
        # A spreadsheet counts days from the end of 1899.
        self.is_serial = bool(filled) and all(re.fullmatch(r"[34]\d{4}(?:\.\d+)?", cell) for cell in filled)
        self.is_dated = self.is_unix or self.is_serial or compact
        self.days: dict[str, float] = {}

    def _moment(self, stamp: str) -> float:
        if self.is_unix or self.is_serial or not self.is_dated:
            value = (number(stamp, ".") or rough_number(stamp)) if any(map(str.isdigit, stamp)) else nan
            if value is None or abs(value) > 1e15:
                return inf
            if self.is_serial:
                return (value - 25_569) * DAY
            return value / 1000 if self.is_unix and value > 1e11 else value
        try:
            moment = datetime.fromisoformat(stamp)
            return (moment - _EPOCH.replace(tzinfo=moment.tzinfo and UTC)).total_seconds()
        except ValueError:
            pass
        if not re.search("[1-9]|:", stamp):
            return nan
        stamp = re.sub(r"(?<=.{10})/\d{4}-.*", "", stamp[:80])  # Of a range, its start.
        if not (time := TIME.search(stamp)):
            return self._day(stamp)
        hour, minute, second, half, sign, zone, zone_minute = time.groups("0")
        hours = int(hour) if half == "0" else int(hour) % 12 + 12 * (half.lower() == "p")
        offset = (3600 * int(zone) + 60 * int(zone_minute)) * (-1 if sign == "-" else 1)
        return self._day(stamp[: time.start()]) + 3600 * hours + 60 * int(minute) + float(second) - offset

    def _day(self, text: str) -> float:
        from dateutil import parser

        if text not in self.days:
            if len(self.days) > MAX_REMEMBERED:
                return inf
            either = BOTH_WAYS.fullmatch(text)
            try:
                day = parser.parse(
                    text or "2000", dayfirst=self.day_first and bool(either), default=datetime(2000, 1, 1)
                )
            except (ValueError, ArithmeticError):
                return inf
            # dateutil quietly swaps a day and a month that do not fit the order asked for.
            swapped = either and int(either[3 if self.day_first else 1]) > 12
            self.days[text] = inf if swapped else DAY * (day.toordinal() - _EPOCH.toordinal())
        return self.days[text]
