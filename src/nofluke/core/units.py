"""Rates, times, money and counts in the words of reports and messages.

`option_types.py` goes the other way, from what a user wrote to a number.
"""

_MOST_PERCENT_DECIMALS = 6
_ROUNDS_TO_A_SECOND = 0.9995  # in three digits of milliseconds, this would print as 1e+03


def percent(rate: float) -> str:
    """A rate such as `87.5%`. It gets more decimals where rounding would wrongly claim all or nothing."""
    is_all_or_nothing = rate in (0, 1)
    for decimals in range(1, _MOST_PERCENT_DECIMALS + 1):
        rounded = round(rate * 100, decimals)
        if is_all_or_nothing or rounded not in (0, 100):
            break
    return f"{rounded:g}%"


def percent_range(low: float, high: float) -> str:
    """An interval of rates such as `82.1–93`, without % signs."""
    return f"{percent(low).removesuffix('%')}–{percent(high).removesuffix('%')}"


def number_text(value: float, sign: str = "") -> str:
    """A number with as many decimals as suit its size. With `sign="+"`, a positive one gets a plus."""
    if abs(value) >= 10:
        decimals = 2
    elif abs(value) >= 0.001:
        decimals = 4
    else:
        decimals = 9
    rounded = round(value, decimals)
    if rounded == 0:
        return "0"  # never -0 or +0
    return f"{rounded:{sign}.10g}"


def change_text(change: float, low: float | None = None, high: float | None = None, *, rate: bool) -> str:
    """A change with its interval, such as `−8 points (−15.8 to −0.2)`. A rate's is in percentage points."""
    text = _signed(change, in_points=rate)
    if rate:
        text += " points"
    if low is not None and high is not None:
        text += f" ({_signed(low, in_points=rate)} to {_signed(high, in_points=rate)})"
    return text


def _signed(change: float, *, in_points: bool) -> str:
    if in_points:
        points = change * 100
        change = round(points, 1)
        if change == 0:  # a small change should not read as none
            change = round(points, 3)
    return number_text(change, "+").replace("-", "−")


def seconds(value: float) -> str:
    """A length of time such as `250 ms` or `1.5 s`."""
    if value < _ROUNDS_TO_A_SECOND:
        return f"{value * 1000:.3g} ms"
    return f"{round(value, 2):g} s"


def dollars(value: float) -> str:
    """An amount such as `$1,200.00`. Under a dollar it has up to six decimals, as one call costs little."""
    if value >= 1 or value == 0:
        return f"${value:,.2f}"
    digits = f"{value:.6f}".rstrip("0")
    return "$" + digits.ljust(len("0.00"), "0")


def counted(count: int, noun: str, plural: str | None = None) -> str:
    """A count with its noun: `1 case`, `1,200 cases`. Give `plural` where adding an s is wrong."""
    if count != 1:
        noun = plural or f"{noun}s"
    return f"{count:,} {noun}"


def passes_text(passed: int, trials: int, reruns_passed: int, reruns: int) -> str:
    """A case's own count, and apart from it that of its reruns: `3 of 5, and 28 of 30 reruns`."""
    text = f"{passed} of {trials}"
    if reruns:
        text += f", and {reruns_passed} of {counted(reruns, 'rerun')}"
    return text


def listed(names: list[str], limit: int = 5, *, separator: str = ", ") -> str:
    """The first few names, with a count of the rest: `a, b, c, d, e and 7 more`."""
    text = separator.join(names[:limit])
    if len(names) > limit:
        text += f" and {len(names) - limit:,} more"
    return text
