"""Optional parts of the install."""

import importlib.util

from nofluke.core.errors import SuiteError


def require_extra(extra: str, module: str, purpose: str) -> None:
    if importlib.util.find_spec(module) is None:
        raise SuiteError(f'{purpose} needs the extra "{extra}". From the clone: pip install ".[{extra}]"')
