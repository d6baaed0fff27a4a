"""Refuses a subclass of a built-in gate that overrides a hook which only the first release had.

Nothing would call such an override, so the gate would decide differently without a word.
"""

from nofluke.core.errors import SuiteError

_FIELDS_OF_TRAITS = (
    "is_corrected",
    "limit_text",
    "needs_baseline",
    "needs_score",
    "reads_checks",
    "reads_every_draw",
    "score_name",
)
# What to do instead, by the hook's name. Some built-in gates still have `reruns` or stop early.
REPLACEMENTS = {
    **{name: f"Override `gate_traits`, and set `{name}` in what it returns" for name in _FIELDS_OF_TRAITS},
    "reruns_suspects": "Subclass `EachCase`, and override `reruns`",
    "reruns": "Subclass `EachCase`, which reruns cases",
    "can_stop_early": "Subclass `PassRate`, `MinMean` or `MaxDrop`, which can stop early",
    "decide_early": "Subclass `PassRate`, `MinMean` or `MaxDrop`, which can stop early",
}


def refuse_removed_hooks(gate_class: type) -> None:
    """Raises SuiteError if a user's subclass of a built-in gate defines a hook that its base lacks."""
    built_in_bases = [base for base in gate_class.__mro__ if base.__module__.startswith("nofluke.")]
    # The first release did not export `Gate`, so a direct subclass is free to use these names.
    if gate_class in built_in_bases or not any(vars(base).get("kind") for base in built_in_bases):
        return
    for name, replacement in REPLACEMENTS.items():
        is_defined = any(name in vars(base) for base in gate_class.__mro__)
        is_still_a_hook = any(name in vars(base) for base in built_in_bases)
        if is_defined and not is_still_a_hook:
            raise SuiteError(f"{gate_class.__name__} defines `{name}`, which nothing reads. {replacement}")
