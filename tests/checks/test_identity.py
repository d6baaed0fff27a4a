"""What does and does not change a check's fingerprint. The rule is at `Check.options_fingerprint`."""

import pytest
import yaml

from nofluke import Case
from nofluke.checks import Check, Contains, JsonSchema
from nofluke.core.workspace import Workspace
from tests.support import REPOSITORY

CASE = Case(input="q", expected="30 days", amount=5)
EVERY_KIND = yaml.safe_load((REPOSITORY / "tests/promises/fingerprints/every-kind.yaml").read_bytes())


def with_a_new_option(kind):
    """The kind as a later release might define it. It keeps the kind's name, and is not registered."""

    class Later(kind):
        new_option: int = 3

    return Later


@pytest.mark.parametrize("entry", EVERY_KIND["checks"], ids=str)
def test_a_new_option_that_nobody_sets_changes_no_fingerprint(entry):
    today = Check.parse(entry)
    if ".judges." in type(today).__module__:
        return  # a judge has a rule of its own, and tests of its own
    later = with_a_new_option(type(today)).build(today.given())
    assert later.options_fingerprint() == today.options_fingerprint()
    assert later.filled_in(CASE).options_fingerprint() == today.filled_in(CASE).options_fingerprint()


def test_an_option_that_is_set_changes_the_fingerprint():
    assert with_a_new_option(Contains)("a", new_option=4).options_fingerprint() != (
        Contains("a").options_fingerprint()
    )


def test_a_name_and_a_condition_change_no_fingerprint():
    assert Contains("a", name="n", when="tag").options_fingerprint() == Contains("a").options_fingerprint()


def test_the_content_of_a_file_is_part_of_the_identity(tmp_path):
    identities = []
    for schema in ('{"type": "object"}', '{"type": "array"}'):
        (tmp_path / "schema.json").write_text(schema)
        check = JsonSchema("schema.json")
        check.prepare(Workspace(tmp_path))
        identities.append(check.identity())
    assert identities == [{"type": "object"}, {"type": "array"}]
