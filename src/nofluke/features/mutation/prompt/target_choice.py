"""Picks the target whose prompt is cut, or says why none can be."""

from collections.abc import Sequence

from nofluke.core.errors import SuiteError
from nofluke.core.matrix import names_in_groups
from nofluke.core.suite import Suite
from nofluke.core.target import Target
from nofluke.core.units import listed
from nofluke.core.workspace import Workspace
from nofluke.engine.prepare.system_prompts import system_prompt_of
from nofluke.features.mutation.prompt.versions import HasTemplates


def chosen_target(suite: Suite, wanted: Sequence[str], workspace: Workspace) -> tuple[str, Target]:
    """The target that was asked for. By default, the one with a system prompt that is not the baseline."""
    targets = suite.named_targets()
    names = names_in_groups(wanted, suite.groups) or list(targets)
    with_prompt = {
        name: targets[name]
        for name in names
        if isinstance(targets[name], HasTemplates) and system_prompt_of(targets[name], workspace)
    }
    if not with_prompt:
        name = next((name for name in names if name != suite.baseline), names[0])
        raise SuiteError(_why_it_cannot_be_cut(name, suite), targets[name].place)
    chosen = (
        names if wanted else [name for name in with_prompt if name != suite.baseline] or list(with_prompt)
    )
    if len(chosen) > 1:
        raise SuiteError(f"--prompt takes one target at a time. Choose with --target: {listed(chosen)}")
    return chosen[0], with_prompt[chosen[0]]


def _why_it_cannot_be_cut(name: str, suite: Suite) -> str:
    target = suite.named_targets()[name]
    if isinstance(target, HasTemplates):
        return f'"{name}" has no system prompt to leave rules out of. Move its instructions into `system:`'
    if not target.live:
        return (
            f'--prompt calls a live model, and the answers of "{name}" are recorded. '
            "Choose a `model` target that has `system:`, with --profile or --target"
        )
    # Patching a constant or a file would miss the copies that the code has made, and then no loss would show.
    return (
        f'"{name}" is of the kind `{target.kind}`, whose system prompt cannot be changed from outside. '
        "In a profile, add a `model` target with `system: {file: …}` and any `tools:`, "
        "and choose it with --profile"
    )
