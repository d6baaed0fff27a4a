"""The definition of the target at the merge base: its entry in that commit's suite file.

Nothing else in that file is read, so its checks and gates need not be valid today. A Suite that was built in
Python has no file, so its target keeps today's options, and only the code and files that they name differ.
"""

import inspect
import os
import sys
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from nofluke.core.errors import SuiteError
from nofluke.core.places import PlacedDict, place_of, suggest
from nofluke.core.suite import Suite
from nofluke.core.suite_sections import GitBaseline
from nofluke.core.target import Target
from nofluke.core.workspace import Workspace
from nofluke.engine.prepare.git_baseline.checkout import Checkout
from nofluke.readers.code.project_files import file_of
from nofluke.readers.environment import expand
from nofluke.suitefile.load import find_suite, target_entries


class Definition(NamedTuple):
    name: str  # in the suite that it came from
    target: Target  # not yet prepared
    warnings: list[str]


def read_definition(
    suite: Suite, profile: str | None, workspace: Workspace, checkout: Checkout
) -> Definition:
    """The target that `suite.baseline` stands for. Raises SuiteError if the commit has none."""
    if not workspace.suite_file:
        return _from_python(suite, workspace, checkout)

    todays_file = workspace.root / workspace.suite_file
    try:
        file = find_suite(checkout.counterpart(workspace.root) / workspace.suite_file)
    except SuiteError:
        raise SuiteError(
            f"{todays_file.relative_to(checkout.working_tree).as_posix()} did not exist yet, so there is no "
            f"target to compare with. Merge the suite into {suite.baseline.git} first, without `baseline:` "
            "and the gates that need it, and then update this branch from there"
        ) from None

    committed = target_entries(file, profile)
    name = _chosen_name(committed.entries, suite)
    place = place_of(committed.entries, name)
    entry = _with_paths_in_checkout(expand(committed.entries[name], place), workspace, checkout)
    warnings = []
    if profile and not committed.has_profile and _changes_targets(todays_file, profile):
        warnings.append(f"the profile {profile} did not exist then, so only the candidate has its settings.")
    return Definition(name, Target.parse(entry, place), warnings)


def _changes_targets(file: Path, profile: str) -> bool:
    return target_entries(file, profile).entries != target_entries(file, None).entries


def _chosen_name(names: Collection[str], suite: Suite) -> str:
    """The target that `target:` names, else the only one, else the one that is named as the candidate is."""
    baseline: GitBaseline = suite.baseline
    if baseline.target is not None:
        if baseline.target not in names:
            raise SuiteError(f'there is no target "{baseline.target}". {suggest(baseline.target, names)}')
        return baseline.target
    if not names:
        raise SuiteError("the suite had no target. Name a later branch or commit")
    if len(names) == 1:
        return next(iter(names))
    candidates = list(suite.named_targets())
    if len(candidates) == 1 and candidates[0] in names:
        return candidates[0]
    raise SuiteError(
        f"the suite has the targets {', '.join(names)}, and a run has one baseline. Compare one with its "
        f"own past by `--target NAME`, or choose one for all: {{git: {baseline.git}, target: NAME}}"
    )


def _with_paths_in_checkout(value: Any, workspace: Workspace, checkout: Checkout) -> Any:
    """The options, with each absolute path of a committed file made relative to the suite.

    It then means the commit's file, and the temporary folder's name stays out of the fingerprint.
    """
    if isinstance(value, Mapping):
        mapping = PlacedDict(value)
        mapping.update(
            {key: _with_paths_in_checkout(item, workspace, checkout) for key, item in value.items()}
        )
        return mapping
    if isinstance(value, list | tuple):
        return [_with_paths_in_checkout(item, workspace, checkout) for item in value]
    if not isinstance(value, str | Path):
        return value
    text = os.fspath(value)
    for path in (text, text.rpartition(":")[0]):  # the second is for file.py:function
        if committed := checkout.committed_counterpart(path):
            relative = Path(os.path.relpath(committed, checkout.counterpart(workspace.root))).as_posix()
            return f"./{relative}{text.removeprefix(path)}"
    return value


def _from_python(suite: Suite, workspace: Workspace, checkout: Checkout) -> Definition:
    name = _chosen_name(suite.named_targets(), suite)
    today = suite.named_targets()[name]
    options = {type(today).model_fields[key].alias or key: value for key, value in today.given().items()}
    names_a_file = any(isinstance(value, Mapping) and "file" in value for value in options.values())
    if today.names_a_model and not names_a_file:
        raise SuiteError(
            "a prompt that is written in a Python Suite has no earlier version to run. "
            'Keep it in a file, as {"file": "prompt.md"}, or use a suite file'
        )
    options = {key: _with_functions_named(value, checkout) for key, value in options.items()}
    target = type(today).build(_with_paths_in_checkout(options, workspace, checkout))
    warnings = []
    if len(options) > 1 or not today.is_users_function:
        warnings.append(
            "the Suite is built in Python, so the target's options are today's. Only the code and the files "
            "that they name are the commit's."
        )
    return Definition(name, target, warnings)


def _with_functions_named(value: Any, checkout: Checkout) -> Any:
    """An option with each function object replaced by the name under which the commit may have it."""
    if isinstance(value, list | tuple):
        return [_with_functions_named(item, checkout) for item in value]
    if not callable(value):
        return value
    module = sys.modules.get(getattr(value, "__module__", ""))
    name, file = getattr(value, "__name__", ""), file_of(module)
    # Importing the script that started this run would start it again.
    is_importable = inspect.isfunction(value) and value.__module__ != "__main__"
    if file is None or not is_importable or getattr(module, name, None) is not value:
        raise SuiteError(
            "a lambda, a closure, a method or a function of the running script cannot be found in another "
            'commit. Define the target in a module, and pass that function or "file.py:function"'
        )
    if checkout.committed_counterpart(str(file)) is None:
        raise SuiteError(f"the commit has no {file.name}. Name the function as it was then, in a suite file")
    return f"{file}:{name}"
