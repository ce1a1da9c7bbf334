"""The values of x that follow a series, at its usual step."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from knotlab.errors import KnotlabError

from ..observations.axis import as_numbers, is_dated

DAYS_IN_MONTH = 30.44
# The share of dates that must follow a rule. Holidays move about one first business day of a month in six.
RULE_SHARE = 0.7


def following(times: pd.Series, last: Any, steps: int) -> pd.Index:
    """The `steps` values after `last`: in calendar months or weekdays, where the `times` are."""
    ahead = np.arange(1, steps + 1)
    if not is_dated(times):
        return pd.Index(last + _usual_step(as_numbers(times)) * ahead)
    zone, dates = times.dt.tz, pd.DatetimeIndex(times).unique().sort_values()
    local, start = dates.tz_localize(None), last.tz_localize(None)
    step = _usual_step(as_numbers(local.to_series()))
    try:
        if (future := _by_month(local, start, step, ahead)) is None:
            if not step.is_integer():
                return last + pd.to_timedelta(ahead * round(step * 86_400_000), "ms")
            weekdays = step == 1 and (local[-1] - local[0]).days > 7 and (local.day_of_week < 5).all()
            unit = pd.offsets.BusinessDay() if weekdays else pd.DateOffset(days=int(step))
            future = pd.date_range(start + unit, periods=steps, freq=unit)
        return future.tz_localize(zone, ambiguous=np.ones(steps, dtype=bool), nonexistent="shift_forward")
    except (OverflowError, ValueError):
        raise KnotlabError(f"{steps} steps run beyond the last date there is. Forecast fewer.") from None


def _usual_step(numbers: np.ndarray) -> float:
    return float(np.quantile(np.diff(np.unique(numbers)), 0.5, method="lower"))


def _by_month(
    dates: pd.DatetimeIndex, last: pd.Timestamp, step: float, ahead: np.ndarray
) -> pd.DatetimeIndex | None:
    """The following dates, if the series has one date in every so many months."""
    days, months = dates.to_numpy().astype("M8[D]"), dates.to_numpy().astype("M8[M]")
    if step < 27 or len(np.unique(months)) < len(months):
        return None
    every = int(_usual_step(months.astype(int)))
    future = last.to_datetime64().astype("M8[M]") + every * ahead
    shares = [np.mean(rule == days) for rule in _days_of_month(months, dates)]
    same_gaps = len(dates) > 2 and np.ptp(np.diff(days).astype(int)) == 0
    if same_gaps and max(shares) < 1:  # every four weeks, say
        return None
    if max(shares) < RULE_SHARE and (step % 7 == 0 and dates.day_of_week.nunique() == 1):
        return None
    if max(shares) < RULE_SHARE and abs(step / every - DAYS_IN_MONTH) > 2.5:
        return None
    best = int(np.argmax(shares)) if max(shares) >= RULE_SHARE else 1
    return pd.DatetimeIndex(list(_days_of_month(future, dates))[best]) + (last - last.normalize())


def _days_of_month(months: np.ndarray, dates: pd.DatetimeIndex) -> Iterator[np.ndarray]:
    """The day that each rule picks in each month. Where several rules suit the `dates`, the first wins."""
    first, last = months.astype("M8[D]"), (months + 1).astype("M8[D]") - 1
    usual = np.minimum(first + (np.bincount(dates.day).argmax() - 1), last)
    weekday = np.arange(7) == np.bincount(dates.day_of_week).argmax()
    on_weekdays = (dates.day_of_week < 5).all()
    if not on_weekdays or dates.is_month_end.all() or dates.day.nunique() == 1:
        yield from (last, usual)
    else:
        yield np.busday_offset(last, 0, "backward")
        yield np.busday_offset(usual, 0, "modifiedfollowing")
        yield np.busday_offset(first, 0, "forward")
    yield np.busday_offset(last, 0, "backward", weekday)  # the last Friday, say
    yield from (np.busday_offset(first, week, "forward", weekday) for week in range(4))
