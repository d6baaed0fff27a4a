"""A plugin can be written, and annotated, with public names alone."""

import inspect
import typing

import pytest

import nofluke
from nofluke import checks, gates, providers, targets
from tests.promises.test_public_names import PUBLIC_MODULES

PUBLIC = [getattr(module, name) for module in PUBLIC_MODULES for name in module.__all__]

# What a plugin subclasses, is given and returns.
SURFACE = [
    checks.Check,
    checks.Score,
    checks.CheckTraits,
    checks.JudgeCheck,
    gates.Gate,
    gates.GateTraits,
    gates.ForecastingGate,
    gates.CaseSample,
    gates.Verdict,
    targets.Target,
    targets.TargetTraits,
    providers.Provider,
    providers.WireFormat,
    nofluke.Case,
    nofluke.Context,
    nofluke.Reply,
    nofluke.Result,
    nofluke.Trial,
]
# Members that only nofluke's own code reads or fills in, so their types stay private.
FOR_OUR_OWN_USE = {
    "CaseSample.judges",
    "CheckTraits.expected_label",
    "GateTraits.labels",
    "JudgeCheck.members",
    "JudgeCheck.released_identity",
    "Result.detail",
    "Result.ruling",
    "TargetTraits.code",
    "Trial.cost_gap",
    "Trial.rejection",
}


def annotations_of(owner):
    """The name and the annotation of each public field, and of each part of each public method."""
    for name, annotation in typing.get_type_hints(owner).items():
        yield name, annotation
    for name, member in inspect.getmembers_static(owner):
        function = getattr(member, "fget", None) or getattr(member, "__func__", member)
        if inspect.isfunction(function) and function.__module__.startswith("nofluke."):
            for annotation in typing.get_type_hints(function).values():
                yield name, annotation


def our_classes_in(annotation):
    if isinstance(annotation, type) and annotation.__module__.startswith("nofluke."):
        yield annotation
    for part in annotation if isinstance(annotation, list) else typing.get_args(annotation):
        yield from our_classes_in(part)


@pytest.mark.parametrize("owner", SURFACE)
def test_every_type_that_a_plugin_meets_has_a_public_name(owner):
    private = {
        f"{owner.__name__}.{name}": used.__name__
        for name, annotation in annotations_of(owner)
        for used in our_classes_in(annotation)
        if not name.startswith("_") and not any(used is public for public in PUBLIC)
    }
    assert {member: name for member, name in private.items() if member not in FOR_OUR_OWN_USE} == {}


def test_a_misspelt_name_is_an_attribute_error():
    with pytest.raises(AttributeError, match="Suit"):
        nofluke.Suit  # noqa: B018


@pytest.mark.parametrize("name", ["Accepts", "CheckRecord", "EarlyStoppingGate", "Sequential"])
def test_what_only_our_own_kinds_need_is_not_exported(name):
    assert not any(name in module.__all__ for module in PUBLIC_MODULES)
