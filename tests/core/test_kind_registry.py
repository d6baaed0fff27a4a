"""Built-in kinds are imported late. Each test starts a process, since this one has imported them."""

import subprocess
import sys
import textwrap

import pytest

pytestmark = pytest.mark.slow


def printed_by(program):
    command = [sys.executable, "-c", textwrap.dedent(program)]
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout.strip()


@pytest.mark.parametrize(("package", "base"), [("checks", "Check"), ("gates", "Gate"), ("targets", "Target")])
def test_a_packages_table_lists_every_kind_that_its_modules_define(package, base):
    program = f"""
        import importlib, pkgutil
        from nofluke import {package} as package
        for module in pkgutil.walk_packages(package.__path__, "nofluke.{package}."):
            if "sitecustomize" not in module.name:
                importlib.import_module(module.name)
        kinds = package.{base}.kinds()
        defined = {{name: kind.__module__ + ":" + kind.__name__ for name, kind in kinds.items()}}
        print(sorted(defined.items() ^ package._KINDS.items()))
    """
    assert printed_by(program) == "[]"


def test_only_a_kind_that_is_named_is_imported():
    program = """
        import sys
        from nofluke.checks import Check
        Check.parse({"max_cost": 1})
        print("nofluke.checks.cost" in sys.modules, "nofluke.checks.todo" in sys.modules)
        print(Check.registry["todo"].__name__)
    """
    assert printed_by(program).split() == ["True", "False", "Todo"]


def test_a_kind_that_is_not_imported_yet_keeps_or_yields_its_name_as_any_other():
    program = """
        from nofluke.checks import Check
        class Mine(Check, kind="no_pii"): ...
        try:
            class Other(Check, kind="todo"): ...
        except TypeError as error:
            print(error)
        from nofluke.checks import *
        print(Check.kinds()["no_pii"] is Mine, NoPii.kind)
    """
    assert printed_by(program).splitlines() == [
        'the check kind "todo" already belongs to nofluke.checks.todo',
        "True no_pii",
    ]
