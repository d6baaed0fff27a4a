"""The result of a live check, as lines for the terminal and as an exit code."""

from nofluke.readers.recordings import LiveCheck
from nofluke.render.printable import one_line

# The same codes as a run's SHIP, HOLD and INCONCLUSIVE.
_EXIT_PASSED, _EXIT_CHANGED, _EXIT_COULD_NOT_COMPARE = 0, 1, 3


def live_check_lines(check: LiveCheck) -> list[str]:
    if check.passed:
        lines = ["The recordings still hold."]
    else:
        lines = ["The live check failed, so a replayed run cannot ship."]
    lines += [f"  {finding}" for finding in (*check.differences, *check.problems)]
    if check.compared:
        lines.append(f"Compared: {', '.join(check.compared)}.")
    if check.skipped:
        skipped = ", ".join(check.skipped)
        lines.append(f"Not compared, for side effects or for lack of a live reply: {skipped}.")
    if check.differences:
        lines.append("Next: nofluke run --record, then verify again.")
    return [one_line(line) for line in lines]


def exit_code_of(check: LiveCheck) -> int:
    if check.passed:
        return _EXIT_PASSED
    return _EXIT_CHANGED if check.differences else _EXIT_COULD_NOT_COMPARE
