"""What `help()`, editors and type checkers are told about the constructors."""

import ast
import inspect
import pydoc
import subprocess
import sys
from pathlib import Path
from typing import Annotated, Any, Literal

import pytest
from pydantic import BeforeValidator, Field

import nofluke
from nofluke import checks, gates
from nofluke.core.declared import Declared
from nofluke.core.option_types import Rate
from nofluke.core.signatures import Accepts
from tests.api import stubs

SAMPLES = Path(__file__).with_name("typing_samples")


@pytest.mark.parametrize("package", stubs.PACKAGES)
def test_the_stubs_are_current(package):
    assert stubs.stub_path(package).read_text() == stubs.stub_text(package), "Run `make generated`"


def declared_constructor(declared):
    """The signature of the `__init__` that a class writes under TYPE_CHECKING."""
    tree = ast.parse(inspect.getsource(declared))
    definition = next(node for node in ast.walk(tree) if getattr(node, "name", "") == "__init__")
    names = dict(vars(inspect.getmodule(declared)))
    exec(ast.unparse(definition), names)
    return inspect.signature(names["__init__"])


@pytest.mark.parametrize("declared", [nofluke.Suite, nofluke.Case])
def test_a_constructor_written_for_type_checkers_matches_the_fields(declared):
    _self, *written = declared_constructor(declared).parameters.values()
    derived = inspect.signature(declared).parameters
    assert [parameter.name for parameter in written] == list(derived)
    for parameter in written:
        expected = derived[parameter.name]
        assert (parameter.kind, parameter.annotation) == (expected.kind, expected.annotation), expected
        assert parameter.default in (..., expected.default), expected


def test_run_and_arun_take_the_same_arguments():
    assert inspect.signature(nofluke.run) == inspect.signature(nofluke.arun)


def test_help_shows_the_main_value_first_and_what_may_be_written():
    gates.PassRate("90%")  # pydantic assigns a signature of its own when a class is first used
    page = pydoc.render_doc(gates.PassRate, renderer=pydoc.plaintext)
    assert "limit: float | str," in page
    assert "collections.abc.Sequence" not in page.partition("Method resolution order")[0]
    parameters = list(inspect.signature(gates.PassRate).parameters.values())
    assert [p.name for p in parameters if p.kind is p.POSITIONAL_OR_KEYWORD] == ["limit"]


def test_a_check_takes_a_template_for_any_option_that_is_filled_in():
    parameters = inspect.signature(checks.MaxLength).parameters
    assert (parameters["limit"].annotation, parameters["blocker"].annotation) == (int | str, bool)


def test_an_option_goes_by_its_alias():
    parameters = inspect.signature(checks.Rubric).parameters
    assert ("judge" in parameters, "own_judge" in parameters) == (True, False)


def test_a_class_of_a_plugin_gets_a_signature_from_its_fields():
    class Settings(Declared):
        rate: Rate
        sizes: list[int] = Field(default_factory=list)
        side: Literal["left", "right"] = "left"
        loose: Annotated[int, BeforeValidator(len)] = 0
        marked: Annotated[int, BeforeValidator(len), Accepts(bytes)] = 0
        most: int = Field(1, alias="at-most")

    assert str(inspect.signature(Settings)) == (
        "(*, rate: float | str, sizes: Sequence[int] = ..., side: Literal['left', 'right'] = 'left', "
        "loose: Any = 0, marked: bytes = 0, **fields: Any)"
    )
    assert inspect.signature(Settings).parameters["loose"].annotation is Any


@pytest.mark.slow
def test_the_right_forms_really_work():
    subprocess.run([sys.executable, SAMPLES / "right.py"], check=True)


@pytest.mark.slow
def test_mypy_passes_the_right_forms_and_catches_the_wrong_ones(mypy_strict):
    mypy_strict(SAMPLES)
