"""The output of `nofluke cases accept` and `nofluke cases reject`."""

from nofluke.cli.output import deliver_listing, ready_for_json, wait_with_progress
from nofluke.features.cases.acceptance.decide import Decision, decide, list_waiting
from nofluke.features.cases.acceptance.result import decision_lines, listing_lines
from nofluke.render.printable import one_line


def list_or_decide(suite: str | None, decision: Decision, json_path: str | None) -> None:
    """Carries out the decision, or lists what waits if it names nothing."""
    json_path = ready_for_json(json_path)  # before any file is changed
    if decision.ids or decision.takes_all:
        result = wait_with_progress(lambda listener: decide(suite, decision), [json_path])
        lines = decision_lines(result)
    else:
        result = list_waiting(suite, decision.files)
        lines = list(listing_lines(result))
    deliver_listing(result, map(one_line, lines), json_path)
