"""Puts records in order of their dates, however those are spelled."""

import re
from datetime import datetime

import numpy as np

from unseen.errors import InputError, Offer
from unseen.readers.labels import Labels, encode
from unseen.readers.ledger import counted, quote
from unseen.readers.tables.body import Body
from unseen.readers.tables.cells import Indices
from unseen.readers.tables.spelling import Kind
from unseen.readers.tables.table import Table
from unseen.stats.table import Floats

TIME = (
    r"(?i)(?:^|[t ,]+)(?<hour>\d{1,2}):(?<minute>\d\d)(?::(?<second>\d\d(?:\.\d+)?))?\s*(?<half>[ap])?\.?m?\.?"
    r"\s*(?:z|utc|gmt)?(?:(?<zone>[+-]\d\d):?(?<zone_minute>\d\d)?|[a-z]{3,4})?$"
)
DAY_SECONDS = 86_400
# Each distinct day is parsed on its own. This many are five centuries.
MAX_DAYS = 200_000
_BOTH_WAYS = re.compile(r"(\d{1,2})[-/. ](\d{1,2})[-/. ]\d{2,4}")


def order_of_rows(table: Table, body: Body, column: int) -> Indices:
    """The rows from first to last. Rows of one date, and those without, keep their places in the file."""
    ledger = table.grid.ledger
    codes, stamps = encode(body.batches([column]))
    missing = ~stamps.str.contains(r"\d").to_numpy()
    if table.kinds[column] is Kind.NUMBER:
        readings = [stamps.str.replace(",", ".").cast(float, strict=False).to_numpy()]
    else:
        readings = _moments(stamps, ledger.options.date_order)
    unread = ~np.isfinite(readings[0]) & ~missing
    if unread.any():
        line = np.concatenate(body.lines)[unread[codes].argmax()]
        raise InputError(
            f"A date cannot be read: {table.grid.place(int(line), column)} holds "
            f"{quote(stamps[int(unread.argmax())])}. Write it like the others or as 2024-03-31, "
            "or choose another `order_column`."
        )
    if undated := int(missing[codes].sum()):
        ledger.note("undated_rows", f"{counted(undated, 'row')} had no date, and kept the place after the row above.")
    dated = np.maximum.accumulate(np.where(missing[codes], missing[codes].argmin(), np.arange(codes.size)))
    orders = [_order(moments[codes[dated]]) for moments in readings]
    if len(orders) == 1 or np.array_equal(orders[0], orders[1]):
        return orders[0]
    choices = [
        Offer(label="Dates put the day first", options={"date_order": "day_first"}),
        Offer(label="Dates put the month first", options={"date_order": "month_first"}),
    ]
    for order, other, first in zip(orders, choices[::-1], ("day", "month"), strict=True):
        if (abs(np.diff(order)) == 1).all():
            ledger.describe(f"Dates were read with the {first} first, which leaves the rows in order.")
            ledger.account.readings.append(other)
            return order
    raise InputError(
        f"Dates such as {quote(stamps.filter(~missing)[0])} in {table.titles([column])} can have the day or the month "
        "first, and the order of the rows depends on which. Set `date_order`.",
        choices,
    )


def _order(moments: Floats) -> Indices:
    steps = np.diff(moments)
    newest_first = (steps <= 0).all() and (steps < 0).any()
    return np.arange(moments.size)[::-1] if newest_first else np.argsort(moments, kind="stable")


def _moments(stamps: Labels, date_order: str | None) -> list[Floats]:
    """Seconds for each stamp, NaN where it cannot be read: once, or day first and month first if both are possible."""
    time = stamps.str.extract_groups(TIME).struct.unnest()
    hour, minute, second, zone, zone_minute = (
        time[name].cast(float, strict=False).fill_null(0).to_numpy()
        for name in ("hour", "minute", "second", "zone", "zone_minute")
    )
    half = time["half"].str.to_lowercase().fill_null("").to_numpy()
    hour = np.where(half == "", hour, hour % 12 + 12 * (half == "p"))
    seconds = 3600 * (hour - zone) + 60 * (minute - np.copysign(zone_minute, zone)) + second
    codes, distinct = encode([stamps.str.replace(TIME, "")])
    days = distinct.head(MAX_DAYS).to_list()
    parts = [(int(match[1]), int(match[2])) for day in days if (match := _BOTH_WAYS.fullmatch(day))]
    if date_order:
        orders = [date_order == "day_first"]
    elif any(first > 12 for first, _ in parts) or (parts and all("." in day for day in days if day)):
        orders = [True]
    else:
        orders = [True, False] if parts and all(second <= 12 for _, second in parts) else [False]
    unparsed = [np.nan] * (len(distinct) - len(days))
    return [DAY_SECONDS * np.array([_day(day, order) for day in days] + unparsed)[codes] + seconds for order in orders]


def _day(text: str, day_first: bool) -> float:
    from dateutil import parser

    if not text:
        return 0
    # dateutil quietly swaps a day and a month that do not fit the order asked for.
    if (match := _BOTH_WAYS.fullmatch(text)) and int(match[2 if day_first else 1]) > 12:
        return np.nan
    try:
        moment = parser.parse(
            text[:60], dayfirst=day_first and bool(match), default=datetime(2000, 1, 1), ignoretz=True
        )
    except (ValueError, ArithmeticError):
        return np.nan
    return moment.toordinal()
