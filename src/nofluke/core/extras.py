"""The optional parts of an install, such as `nofluke[dask]`."""

import importlib.util

from nofluke.core.errors import SuiteError


def require_extra(extra: str, module: str, needed_by: str) -> None:
    """Raises SuiteError, with the command that installs `extra`, unless its `module` can be imported.

    `needed_by` opens the message, as in "the browser target needs the extra…".
    """
    try:
        is_installed = importlib.util.find_spec(module) is not None
    except ModuleNotFoundError:  # the parent of a dotted name is missing
        is_installed = False
    if not is_installed:
        raise SuiteError(f'{needed_by} needs the extra "{extra}". From the clone: pip install ".[{extra}]"')
