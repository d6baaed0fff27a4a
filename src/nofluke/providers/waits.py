"""How long a service asks us to wait. Each provider says it in another place."""

import email.utils
import re
import time
from collections.abc import Mapping
from datetime import UTC, datetime

from nofluke.core.lazy_pattern import lazy_re
from nofluke.core.values import as_number

# By the unit's first three letters.
_SECONDS_PER_UNIT = {"ms": 0.001, "mil": 0.001, "s": 1, "sec": 1, "m": 60, "min": 60, "h": 3600, "hou": 3600}
_NUMBER_AND_UNIT = re.compile(
    r"(\d{1,12}(?:\.\d+)?) ?(milliseconds?|ms|sec(?:ond)?s?|s|min(?:ute)?s?|m|hours?|h)(?![a-z]) ?",
    re.IGNORECASE,
)
_DURATION = lazy_re(f"(?:{_NUMBER_AND_UNIT.pattern})+", re.IGNORECASE)  # such as "6m0s"

# Most exact first. An SDK's exception shows the body with Python's quotes, so any quotes will do.
_PHRASES_BEFORE_A_DURATION = (
    re.compile(r"retry_?delay\W{1,8}", re.IGNORECASE),
    re.compile(r"(?:try again|retry) (?:in|after) ", re.IGNORECASE),
)
_SECONDS_FIELD = re.compile(r"""retry_?after(?:_?seconds)?["']: ?(\d{1,12}(?:\.\d+)?)""", re.IGNORECASE)
_RESET_HEADER = re.compile(r"rate-?limit.*reset")
_LONGEST_SEARCHED = 20_000  # characters

# A bare number above these is a time since 1970, and not a wait.
_EPOCH_SECONDS = 1e9
_EPOCH_MILLISECONDS = 1e12


def asked_wait(status: int, headers: Mapping[str, str], text: str) -> float | None:
    """The seconds to wait before another try, or None if the reply does not say."""
    wait = retry_after(headers)
    if wait is None:
        wait = _wait_in_body(text[:_LONGEST_SEARCHED])
    if wait is None and status == 429:  # reset headers come with every reply, whatever went wrong
        wait = _wait_until_reset({name.lower(): value for name, value in headers.items()})
    return wait


def retry_after(headers: Mapping[str, str]) -> float | None:
    """The seconds in `retry-after-ms` or `Retry-After`."""
    if (milliseconds := as_number(headers.get("retry-after-ms"))) is not None:
        return max(0.0, milliseconds / 1000)
    return _seconds_until(headers.get("retry-after", ""))


def _wait_in_body(text: str) -> float | None:
    """The seconds in a body such as "try again in 1.2s" or `{"retry_after": 3}`."""
    for phrase in _PHRASES_BEFORE_A_DURATION:
        for match in phrase.finditer(text):
            if duration := _DURATION.match(text, match.end()):
                return _duration_in_seconds(duration[0])
    field = _SECONDS_FIELD.search(text)
    return float(field[1]) if field else None


def _wait_until_reset(headers: Mapping[str, str]) -> float | None:
    """The seconds until the limit that was hit resets. A reply has a header for each of several limits."""
    wait_by_header = {}
    for name, value in headers.items():
        if _RESET_HEADER.search(name) and (wait := _seconds_until(value)) is not None:
            wait_by_header[name] = wait

    def is_used_up(reset_header: str) -> bool:
        return as_number(headers.get(reset_header.replace("reset", "remaining"))) == 0

    used_up = [name for name in wait_by_header if is_used_up(name)]
    # A limit on tokens is hit while some remain, when the request needs more than that.
    token_limits = [name for name in wait_by_header if "token" in name]
    probably_hit = used_up or token_limits or list(wait_by_header)
    return max((wait_by_header[name] for name in probably_hit), default=None)


def _seconds_until(value: str) -> float | None:
    """The wait in a header that holds seconds, a duration such as `6m0s`, or a point in time."""
    if (number := as_number(value)) is not None:
        if number > _EPOCH_MILLISECONDS:
            number /= 1000
        if number > _EPOCH_SECONDS:
            number -= time.time()
        return max(0.0, number)
    if _DURATION.fullmatch(value):
        return _duration_in_seconds(value)
    for parse_date in (email.utils.parsedate_to_datetime, datetime.fromisoformat):
        try:
            date = parse_date(value)
        except (ValueError, OverflowError):
            continue
        if date.tzinfo is None:
            date = date.replace(tzinfo=UTC)
        return max(0.0, date.timestamp() - time.time())
    return None


def _duration_in_seconds(duration: str) -> float:
    parts = _NUMBER_AND_UNIT.findall(duration)
    return sum(float(number) * _SECONDS_PER_UNIT[unit[:3].lower()] for number, unit in parts)
