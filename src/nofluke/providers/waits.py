"""How long a service asks us to wait. Each provider says it in another place."""

import email.utils
import re
import time
from collections.abc import Mapping
from datetime import UTC, datetime

from nofluke.core.values import as_number

_SECONDS_IN = {"ms": 0.001, "mil": 0.001, "s": 1, "sec": 1, "m": 60, "min": 60, "h": 3600, "hou": 3600}
_PART = re.compile(
    r"(\d{1,12}(?:\.\d+)?) ?(milliseconds?|ms|sec(?:ond)?s?|s|min(?:ute)?s?|m|hours?|h)(?![a-z]) ?",
    re.IGNORECASE,
)
_DURATION = re.compile(f"(?:{_PART.pattern})+", re.IGNORECASE)

# Most exact first. An SDK's exception shows the body with Python's quotes, so any quotes will do.
_BEFORE_A_WAIT = (
    re.compile(r"retry_?delay\W{1,8}", re.IGNORECASE),
    re.compile(r"(?:try again|retry) (?:in|after) ", re.IGNORECASE),
)
_SECONDS_FIELD = re.compile(r"""retry_?after(?:_?seconds)?["']: ?(\d{1,12}(?:\.\d+)?)""", re.IGNORECASE)
_RESET_HEADER = re.compile(r"rate-?limit.*reset")
_LONGEST_SEARCHED = 20_000  # characters

# A bare number above these is a time since 1970, and not a wait.
_EPOCH_SECONDS, _EPOCH_MILLISECONDS = 1e9, 1e12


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
    for words in _BEFORE_A_WAIT:
        for found in words.finditer(text):
            if duration := _DURATION.match(text, found.end()):
                return _seconds_in(duration[0])
    field = _SECONDS_FIELD.search(text)
    return float(field[1]) if field else None


def _wait_until_reset(headers: Mapping[str, str]) -> float | None:
    """A reply has a header for each of several limits, and only the limit that was hit matters."""
    waits = {
        name: wait
        for name, value in headers.items()
        if _RESET_HEADER.search(name) and (wait := _seconds_until(value)) is not None
    }
    used_up = [name for name in waits if as_number(headers.get(name.replace("reset", "remaining"))) == 0]
    # A limit on tokens is hit while some remain, when the request needs more than that.
    on_tokens = [name for name in waits if "token" in name]
    return max((waits[name] for name in used_up or on_tokens or waits), default=None)


def _seconds_until(value: str) -> float | None:
    """Reads a header that holds seconds, a duration such as `6m0s`, or a point in time."""
    if (number := as_number(value)) is not None:
        seconds = number / 1000 if number > _EPOCH_MILLISECONDS else number
        return max(0.0, seconds - time.time() if seconds > _EPOCH_SECONDS else seconds)
    if _DURATION.fullmatch(value):
        return _seconds_in(value)
    for read_date in (email.utils.parsedate_to_datetime, datetime.fromisoformat):
        try:
            date = read_date(value)
        except (ValueError, OverflowError):
            continue
        return max(0.0, date.replace(tzinfo=date.tzinfo or UTC).timestamp() - time.time())
    return None


def _seconds_in(duration: str) -> float:
    return sum(float(number) * _SECONDS_IN[unit[:3].lower()] for number, unit in _PART.findall(duration))
