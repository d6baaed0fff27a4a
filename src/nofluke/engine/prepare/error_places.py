"""Points an error at the line of the suite that caused it."""

import contextlib
from collections.abc import Iterator

from nofluke.core.case import Case
from nofluke.core.errors import SuiteError


@contextlib.contextmanager
def placed(place: str | None, case: Case | None = None) -> Iterator[None]:
    """Gives this place to a SuiteError that is raised inside and has none, and names the case in it."""
    try:
        yield
    except SuiteError as error:
        problem = error.problem
        if case:
            case_place = f" ({case.place})" if case.place else ""
            problem = f'for the case "{case.id}"{case_place}, {problem}'
        raise SuiteError(problem, error.place or place) from None
