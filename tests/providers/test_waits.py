import email.utils
import time

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nofluke.providers import waits
from nofluke.providers.waits import asked_wait, retry_after

NOW = 1_800_000_000  # 2027-01-15T08:00:00Z
RESETS = {"x-ratelimit-reset-requests": "6m0s", "x-ratelimit-reset-tokens": "1.5s"}


@pytest.mark.parametrize(
    ("headers", "body", "wait"),
    [
        ({}, "Please try again in 20ms. Visit our site", 0.02),
        ({}, "Please try again in 1m26.4s.", 86.4),
        ({}, "Please retry after 6 seconds.", 6),
        ({}, "Please retry in 3.9s. {'retryDelay': '4s'}", 4),
        ({}, '{"retry_after": 2.5}', 2.5),
        ({}, "Try again in 3 months, or in a moment", None),
        ({"retry-after": "9"}, "try again in 1s", 9),
        (RESETS, "", 1.5),
        ({**RESETS, "x-ratelimit-remaining-requests": "0"}, "", 360),
        ({"anthropic-ratelimit-input-tokens-reset": "2027-01-15T08:00:12Z"}, "", 12),
        ({"X-RateLimit-Reset": str((NOW + 7) * 1000)}, "", 7),
        ({"x-ratelimit-reset": str(NOW - 7)}, "", 0),
        ({"ratelimit-reset": "30"}, "", 30),
    ],
)
def test_where_a_wait_is_found(monkeypatch, headers, body, wait):
    monkeypatch.setattr(waits, "time", type("Time", (), {"time": lambda: NOW}))
    assert asked_wait(429, headers, body) == pytest.approx(wait)


def test_reset_headers_say_nothing_of_other_errors():
    assert asked_wait(500, RESETS, "") is None


@settings(max_examples=30)
@given(st.integers(0, 99), st.integers(0, 59), st.integers(0, 59_999))
def test_any_duration_is_read(hours, minutes, milliseconds):
    duration = f"{hours}h{minutes}m{milliseconds / 1000}s"
    wait = pytest.approx(hours * 3600 + minutes * 60 + milliseconds / 1000)
    assert asked_wait(429, {}, f"Try again in {duration}.") == wait
    assert asked_wait(429, {"x-ratelimit-reset-tokens": duration}, "") == wait


@settings(max_examples=50)
@given(st.text("0123456789.,:-+TZmsh e٣²"))
def test_no_text_gives_a_crash_or_a_negative_wait(text):
    for headers in ({}, {"retry-after": text}, {"x-ratelimit-reset": text}):
        assert (asked_wait(429, headers, f"retry in {text}") or 0) >= 0


def test_retry_after():
    assert retry_after({"retry-after-ms": "250", "retry-after": "9"}) == 0.25
    assert retry_after({"retry-after": "9"}) == 9
    assert retry_after({"retry-after": "soon"}) is None
    assert 0 < retry_after({"retry-after": email.utils.formatdate(time.time() + 1000, usegmt=True)}) <= 1000
