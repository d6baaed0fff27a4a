import subprocess
import sys

import pytest

from nofluke import Case, SuiteError, checks
from nofluke.checks import Check


@pytest.fixture(autouse=True)
def _registrations_undone():
    before = dict(Check.kinds())
    yield
    Check.registry.clear()
    Check.registry.update(before)


def test_an_entry_and_a_constructor_give_the_same_check():
    parsed = Check.parse({"ignore_case": True, "contains": "a"})
    assert parsed.entry() == checks.Contains("a", ignore_case=True).entry()


def test_a_key_that_names_a_kind_may_be_an_option_of_another():
    class Near(Check, kind="near"):
        word: str
        matches: int = 1

    assert Check.parse({"matches": 2, "near": "a"}).entry() == {"near": "a", "matches": 2}
    with pytest.raises(SuiteError, match='"matches" and "contains" are two checks'):
        Check.parse({"matches": "a", "contains": "a"})


def test_a_subclass_of_a_kind_keeps_its_main_value():
    class ContainsEarly(checks.Contains, kind="contains_early"):
        within: int = 10

    assert ContainsEarly("a").main_value == ["a"]


def test_a_name_belongs_to_one_class():
    with pytest.raises(TypeError, match='the check kind "contains" already belongs to'):

        class Other(Check, kind="contains"):
            pass


def test_a_case_refuses_a_wrong_check_at_once():
    with pytest.raises(SuiteError, match='Did you mean "is_json"'):
        Case(input="a", checks=["is_jsno"])


@pytest.mark.slow
def test_a_case_parses_checks_although_it_does_not_import_them():
    program = """
import sys
from nofluke.core.case import Case
assert "nofluke.core.check" not in sys.modules
assert Case(input="a", checks="is_json").checks[0].kind == "is_json"
"""
    subprocess.run([sys.executable, "-c", program], check=True)


def test_a_kind_that_is_taken_out_of_kinds_is_unknown():
    del Check.kinds()["max_latency"]
    with pytest.raises(SuiteError, match='unknown check "max_latency"'):
        Check.parse({"max_latency": 1})
