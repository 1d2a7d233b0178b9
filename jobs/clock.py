"""Times as people type them."""

import re
from datetime import UTC, datetime, time, timedelta, tzinfo
from zoneinfo import ZoneInfo, available_timezones

from summarizer.errors import UsageError
from summarizer.models.signals import seconds_in


def zone_named(name: str | None) -> tzinfo:
    if name is None:
        from tzlocal import get_localzone

        return get_localzone()
    known = {each.lower(): each for each in available_timezones()}
    if (found := known.get(name.strip().lower().replace(" ", "_"))) is None:
        raise UsageError(f"timezone: {name!r} is unknown; use a name such as Europe/Berlin or UTC")
    return ZoneInfo(found)


def seconds_until(deadline: str, now: datetime) -> float:
    """A duration such as "1h30m", or the next time that the clock of `now`'s zone shows "07:00"."""
    text = deadline.replace(" ", "").lower()
    if clock := re.fullmatch(r"([01]?\d|2[0-3]):([0-5]\d)(?::([0-5]\d))?", text):
        hour, minute, second = (int(part or 0) for part in clock.groups())
        days = (now.date() + timedelta(days) for days in (0, 1))
        moments = (datetime.combine(day, time(hour, minute, second), now.tzinfo) for day in days)
        waits = ((moment.astimezone(UTC) - now.astimezone(UTC)).total_seconds() for moment in moments)
        return next(wait for wait in waits if wait > 0)
    if not text[-1:].isdigit() and (seconds := seconds_in(text)):
        return seconds
    raise UsageError(f'deadline: {deadline!r} is neither a time such as "07:00" nor a duration such as "6h"')
