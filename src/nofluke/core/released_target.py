"""Keeps plugins working that were written against the first release's `Target`.

That class had one method or property for each fact about a target, such as `reads()` and `pinned`. The facts
are fields of `TargetTraits`, and nofluke itself uses none of the old names. A plugin can still do two things
with them, and this is the only module that knows:

- It can call one, also through `super()`. `ReleasedMethods` answers from the target's `target_traits()`.
- It can override one. `with_released_overrides` and `released_override` put its answer first.

A kind's `target_traits()` must never call an old name, since the old names call `target_traits()`.
"""

import dataclasses
from typing import TYPE_CHECKING, Any

# Old names that are fields of `TargetTraits` under the same name.
_PROPERTIES = ("pinned", "reports_cost", "timeout_advice", "remembers", "runs_here")
_METHODS = ("reads", "warnings", "prompts")
# Old names that are methods of an object in `TargetTraits`, by the field that holds the object.
_MOVED_METHODS = {
    "code": ("tools", "touched_in_loading"),
    "recorded": ("cases", "answers", "left_out"),
}


class ReleasedMethods:
    """A base of `Target` that supplies the old names. Type checkers and editors are not shown them."""

    if not TYPE_CHECKING:
        pinned = property(lambda self: self.target_traits().pinned)
        reports_cost = property(lambda self: self.target_traits().reports_cost)
        timeout_advice = property(lambda self: self.target_traits().timeout_advice)
        remembers = property(lambda self: self.target_traits().remembers)
        runs_here = property(lambda self: self.target_traits().runs_here)

        def reads(self):
            return self.target_traits().reads

        def warnings(self):
            return self.target_traits().warnings

        def prompts(self):
            return self.target_traits().prompts

        def guess_cost(self, context):
            return self.target_traits().guess_cost(context)

        def unpinned(self, world):
            # The answer follows from `reads` and `runs_here`, which the plugin may have overridden too.
            traits = dataclasses.replace(self.target_traits(), reads=self.reads(), runs_here=self.runs_here)
            return traits.unpinned(world)

        def tools(self):
            return self.target_traits().code.tools()

        def touched_in_loading(self):
            return self.target_traits().code.touched_in_loading()

        def cases(self):
            return self.target_traits().recorded.cases()

        def answers(self):
            return self.target_traits().recorded.answers()

        def left_out(self):
            return self.target_traits().recorded.left_out()


class _WithOverrides:
    """Stands in for an object in `TargetTraits`, and takes the methods with these names from the target."""

    def __init__(self, original: Any, target: ReleasedMethods, names: tuple[str, ...]) -> None:
        self._original = original
        for name in names:
            setattr(self, name, getattr(target, name))

    def __getattr__(self, name: str) -> Any:
        return getattr(self._original, name)


def _is_overridden(target: ReleasedMethods, name: str) -> bool:
    return getattr(type(target), name) is not getattr(ReleasedMethods, name)


def released_override(target: ReleasedMethods, name: str) -> Any:
    """The target's bound method of this old name if its class overrides it, and otherwise None."""
    return getattr(target, name) if _is_overridden(target, name) else None


def with_released_overrides(target: ReleasedMethods, traits: Any) -> Any:
    """The traits, with each fact replaced for which the target's class overrides the old name."""
    changes = {name: getattr(target, name) for name in _PROPERTIES if _is_overridden(target, name)}
    for name in _METHODS:
        if method := released_override(target, name):
            changes[name] = method()
    if guess_cost := released_override(target, "guess_cost"):
        changes["guess_cost"] = guess_cost
    for field, names in _MOVED_METHODS.items():
        if any(_is_overridden(target, name) for name in names):
            changes[field] = _WithOverrides(getattr(traits, field), target, names)
    return dataclasses.replace(traits, **changes) if changes else traits
