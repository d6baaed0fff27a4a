import pytest
from pydantic import TypeAdapter, ValidationError

from nofluke.core import units


@pytest.mark.parametrize(
    ("option_type", "written", "parsed"),
    [
        (units.Rate, "99.9%", 0.999),
        (units.Rate, "0,9", 0.9),
        (units.Duration, "500ms", 0.5),
        (units.Duration, 30, 30),
        (units.Money, "$0.05", 0.05),
        (units.Amount, "-5%", -0.05),
        (units.Count, "3.0", 3),
        (units.Flag, "✓", True),
        (units.Label, 2024, "2024"),
        (units.Labels, " a ", ("a",)),
    ],
)
def test_an_option_is_read_as_people_write_it(option_type, written, parsed):
    assert TypeAdapter(option_type).validate_python(written) == parsed


@pytest.mark.parametrize(
    ("option_type", "written", "message"),
    [
        (units.Rate, 90, "Write 90% or 0.9"),
        (units.Rate, "0%", "out of range"),
        (units.Duration, "2 weeks", "not a length of time"),
        (units.Number, "1,234", "not a number"),
        (units.Count, True, "not a count"),
        (units.Label, " ", "not a name"),
    ],
)
def test_a_doubtful_option_is_refused(option_type, written, message):
    with pytest.raises(ValidationError, match=message):
        TypeAdapter(option_type).validate_python(written)


def test_an_amount_stays_a_percentage_when_it_is_validated_again():
    validate = TypeAdapter(units.Amount).validate_python
    assert isinstance(validate(validate("5%")), units.Percentage)
