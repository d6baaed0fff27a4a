import datetime

import pytest

from nofluke.core.errors import SuiteError
from nofluke.core.templates import names_in, render
from nofluke.core.values import Fields

ORDER = {"items": ["tea"], "update": "soon"}
FIELDS = Fields(order=ORDER, orders=[ORDER], word="tea", range="wide", day=datetime.date(2030, 1, 2))


@pytest.mark.parametrize(
    ("template", "value"),
    [
        ("{{ order.items }}", ["tea"]),
        ("{{ order.items[0] }} {{ order.update }}", "tea soon"),
        ("{{ orders | map(attribute='items') | list }}", [["tea"]]),
        ("{{ order.values | default('none') }}", "none"),
        ("a {{ range }} {{ range(2) | list }}", "a wide [0, 1]"),
        ("{% for name, _ in order.items() %}{{ name }} {% endfor %}", "items update "),
        ("{{ word.upper() ~ '{}'.format(1) }}", "TEA1"),
        ("{{ order.get('size', 3) }}", 3),
        ("{{ day.year }} {{ day | string }}", "2030 2030-01-02"),
        ("{% for n in [1, 2] %}{{ loop.index }}{{ loop.cycle('a', 'b') }}{% endfor %}", "1a2b"),
    ],
)
def test_a_name_is_a_field_unless_it_is_called(template, value):
    assert render(template, FIELDS) == value


@pytest.mark.parametrize(
    ("template", "problem"),
    [
        ("{{ order.keys }}", 'no field "keys"'),
        ("{{ order['keys'] }}", 'no field "keys"'),
        ("a {{ word.title }}", r"write title\(\)"),
        ("{{ 'a' ~ word.title | upper }}", 'no field "title"'),
        ("{{ [word.title] | join }}", 'no field "title"'),
        ("a {{ dict }}", 'no field "dict"'),
        ("{{ order.keys() }}", r"Add `\| list`"),
        ("{{ 'a' ~ order.keys() }}", "dict_keys"),
        ("{{ order.items | map('upper') | string }}", "generator"),
        ("{{ '{}'.format(order.keys()) }}", "dict_keys"),
        ("{{ '%s' % order.keys() }}", "dict_keys"),
        ("a {{ [cycler(1)] }}", "Cycler"),
        ("{{ word.__class__() }}", "unsafe"),
        ("{{ order.items.append(1) }}", "unsafe"),
    ],
)
def test_a_method_or_another_object_never_turns_into_text(template, problem):
    with pytest.raises(SuiteError, match=problem):
        render(template, FIELDS)


def test_a_function_that_is_called_is_no_field():
    assert names_in("{{ namespace }} {{ range(size) | list }}") == {"namespace", "size"}


@pytest.mark.parametrize(
    "source", ["{{" + "{" * 5000, "{% for a in b %}" * 30 + "{% endfor %}" * 30], ids=["braces", "loops"]
)
def test_a_template_that_is_nested_too_deeply_is_refused(source):
    with pytest.raises(SuiteError, match="nested too deeply"):
        names_in(source)
