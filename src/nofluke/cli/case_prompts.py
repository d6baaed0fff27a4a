"""Asks at a terminal for the values that new cases lack."""

import dataclasses
import sys

from nofluke.cli.output import wait_with_progress
from nofluke.core.errors import RunStopped
from nofluke.core.values import quote
from nofluke.features.cases.add import preview_cases
from nofluke.features.cases.request import AddRequest
from nofluke.features.cases.result import CasesPreview, NewCase
from nofluke.render.printable import one_line

_LONGEST_INPUT_SHOWN = 2000


def can_ask() -> bool:
    """Whether a person would see a question, and could answer it."""
    return sys.stdin is not None and sys.stdin.isatty() and sys.stdout.isatty()


def with_values_asked_for(suite: str | None, store: str | None, request: AddRequest) -> AddRequest:
    """The request with the values that the person typed, and without the cases that they left blank."""
    values: dict[str, dict[str, str]] = {}
    # One answer can call for another, as when a `topic` brings in a check that reads `expected`.
    while True:
        preview = _preview(suite, store, request)
        to_ask = [case for case in preview.cases if set(case.needs) - values.get(case.id, {}).keys()]
        if not preview.is_listed or not to_ask:
            return request
        print(one_line(f"{preview.suite} needs more to run these cases. A blank answer leaves the case out."))
        wanted = [case.id for case in preview.cases]
        for case in to_ask:
            if answers := _answers_for(case):
                values.setdefault(case.id, {}).update(answers)
            else:
                wanted.remove(case.id)
        request = dataclasses.replace(request, values=values, only=wanted)


def _preview(suite: str | None, store: str | None, request: AddRequest) -> CasesPreview:
    return wait_with_progress(lambda listener: preview_cases(suite, store, request, listener))


def _answers_for(case: NewCase) -> dict[str, str] | None:
    """A value for each field that the case needs, or None if the person leaves one blank."""
    print(one_line(case.id if case.input is None else quote(case.input, _LONGEST_INPUT_SHOWN)))
    answers = {}
    for name in case.needs:
        try:
            answers[name] = input(one_line(f"  {name}:") + " ").strip()
        except EOFError:
            raise RunStopped("Interrupted. Nothing was added.") from None
        if not answers[name]:
            return None
    return answers
