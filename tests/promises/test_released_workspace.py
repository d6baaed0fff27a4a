"""The workspace that release f712741 gave to a plugin's `prepare` still has what it had.

The exception is `user_calls`, the private machinery by which built-in kinds call users' functions.
"""

import inspect

from nofluke.plugins import Workspace

ATTRIBUTES = "root announce suite_file timeout has_own_redaction will_call secrets cleanup"
METHODS = {
    "file": ["name"],
    "adopt": ["timeout", "redaction"],
    "redact_by_default": [],
    "shared": ["key", "make"],
}


def test_its_attributes_and_methods_are_as_released(tmp_path):
    workspace = Workspace(tmp_path)
    assert [name for name in ATTRIBUTES.split() if not hasattr(workspace, name)] == []
    assert {name: list(inspect.signature(getattr(workspace, name)).parameters) for name in METHODS} == METHODS
