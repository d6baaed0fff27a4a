import pytest
from pydantic import TypeAdapter, ValidationError

from nofluke.core import option_types


@pytest.mark.parametrize(
    ("option_type", "written", "parsed"),
    [
        (option_types.Rate, "99.9%", 0.999),
        (option_types.Rate, "0,9", 0.9),
        (option_types.Duration, "500ms", 0.5),
        (option_types.Duration, 30, 30),
        (option_types.Money, "$0.05", 0.05),
        (option_types.Amount, "-5%", -0.05),
        (option_types.Count, "3.0", 3),
        (option_types.Flag, "✓", True),
        (option_types.Label, 2024, "2024"),
        (option_types.Labels, " a ", ("a",)),
    ],
)
def test_an_option_is_read_as_people_write_it(option_type, written, parsed):
    assert TypeAdapter(option_type).validate_python(written) == parsed


@pytest.mark.parametrize(
    ("option_type", "written", "message"),
    [
        (option_types.Rate, 90, "Write 90% or 0.9"),
        (option_types.Rate, "0%", "out of range"),
        (option_types.Duration, "2 weeks", "not a length of time"),
        (option_types.Number, "1,234", "not a number"),
        (option_types.Count, True, "not a count"),
        (option_types.Label, " ", "not a name"),
    ],
)
def test_a_doubtful_option_is_refused(option_type, written, message):
    with pytest.raises(ValidationError, match=message):
        TypeAdapter(option_type).validate_python(written)


def test_an_amount_stays_a_percentage_when_it_is_validated_again():
    validate = TypeAdapter(option_types.Amount).validate_python
    assert isinstance(validate(validate("5%")), option_types.Percentage)
