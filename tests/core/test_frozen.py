import copy
import dataclasses
import inspect
import pickle

import pytest
from pydantic import TypeAdapter

from nofluke.core.frozen import frozen
from nofluke.core.pattern import Pattern


def define(decorator):
    @decorator
    class Point:
        x: int
        tags: tuple[str, ...] = dataclasses.field(default_factory=tuple)
        _: dataclasses.KW_ONLY
        note: str = dataclasses.field(default="", repr=False, compare=False)

        def __post_init__(self):
            if self.x < 0:
                raise ValueError("negative")

    return Point


@pytest.fixture(params=[frozen, dataclasses.dataclass(frozen=True, slots=True)], ids=["ours", "standard"])
def point(request):
    return define(request.param)


def test_it_is_made_compared_and_shown_as_a_standard_one(point):
    assert list(inspect.signature(point).parameters) == ["x", "tags", "note"]
    assert point(1, note="a") == point(1) != point(2)
    assert hash(point(1, note="a")) == hash((1, ()))
    assert repr(point(1, note="a")).endswith("Point(x=1, tags=())")
    assert dataclasses.replace(point(1), x=2) == TypeAdapter(point).validate_python({"x": 2})
    with pytest.raises(TypeError, match="positional"):
        point(1, (), "a")
    with pytest.raises(ValueError, match="negative"):
        point(-1)


def test_it_cannot_be_changed_but_can_be_copied(point):
    with pytest.raises(dataclasses.FrozenInstanceError):
        point(1).x = 2
    with pytest.raises(dataclasses.FrozenInstanceError):
        del point(1).x
    assert not hasattr(point(1), "__dict__")
    assert copy.deepcopy(point(1, note="a")).note == "a"


def test_it_is_pickled():
    pattern = Pattern(*range(len(dataclasses.fields(Pattern))))
    assert pickle.loads(pickle.dumps(pattern)) == pattern


def test_a_subclass_that_is_used_first_leaves_its_base_class_its_own_fields():
    base = define(frozen)

    @frozen
    class Labelled(base):
        label: str = ""

    assert Labelled(1, (), "a").label == "a"
    assert "label" not in inspect.signature(base).parameters
