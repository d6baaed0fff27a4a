import inspect

import pytest

import nofluke
from nofluke.core.kinds import Kind
from nofluke.core.released_target import ReleasedMethods
from nofluke.core.target import Target, TargetTraits, class_of_kind
from nofluke.core.world import World
from nofluke.targets import Browser

WORLD = World(clock="2028-02-01T12:00:00Z", timezone="Asia/Tokyo", seed=1, env={})


def test_a_target_has_eight_methods_of_its_own():
    members = {name: value for name, value in vars(Target).items() if not name.startswith(("_", "model_"))}
    methods = {
        name for name, value in members.items() if inspect.isroutine(value) or isinstance(value, property)
    }
    assert methods - set(dir(Kind)) == {
        "prepare",
        "rehearse",
        "start",
        "call",
        "finish",
        "target_traits",
        "identity",
        "settings",
    }


def test_no_built_in_kind_overrides_a_name_of_the_first_release():
    old_names = {name for name in vars(ReleasedMethods) if not name.startswith("_")}
    for kind in Target.kinds().values():
        if kind.__module__.startswith("nofluke."):
            assert old_names.isdisjoint(vars(kind)), kind


@pytest.mark.parametrize(
    ("traits", "unpinned"),
    [
        (TargetTraits(), ["clock", "timezone", "seed"]),
        (TargetTraits(reads={"clock"}), ["seed"]),
        (TargetTraits(world_parts=["seed", "timezone"]), ["clock"]),
        (TargetTraits(runs_here=True), []),
    ],
)
def test_the_parts_of_a_world_that_do_not_reach_a_target(traits, unpinned):
    assert traits.unpinned(WORLD) == unpinned


def test_a_stored_kind_whose_plugin_is_gone_has_the_defaults():
    assert (class_of_kind("browser"), class_of_kind("uninstalled")) == (Browser, Target)


def test_a_plugins_traits_and_validation_reach_the_run(project):
    class Toy(Target):
        def rehearse(self, context):
            if not context.input:
                raise nofluke.SuiteError("it needs a question")

        async def call(self, context):
            return nofluke.Reply(context.input)

        def target_traits(self):
            return TargetTraits(warnings=["it is a toy."])

    def run(question):
        cases = [{"input": question}]
        return nofluke.run(nofluke.Suite(name="toy", target=Toy(), cases=cases, checks=[{"contains": "hi"}]))

    assert "target: it is a toy." in run("hi").warnings
    with pytest.raises(nofluke.SuiteError, match="needs a question"):
        run("")
