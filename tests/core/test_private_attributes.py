import copy
import pickle

import pytest
from pydantic import PrivateAttr

from nofluke.core.declared import Declared


class Base(Declared):
    _unset: int = PrivateAttr()
    _count: int = PrivateAttr(1)


class WithOtherDefault(Base):
    _count: int = PrivateAttr(2)


def test_each_object_and_each_copy_has_its_own_value():
    changed = Base()
    changed._count = 5
    copies = [changed.model_copy(), copy.deepcopy(changed), pickle.loads(pickle.dumps(changed))]
    changed._count = 6
    assert [each._count for each in (Base(), WithOtherDefault(), changed, *copies)] == [1, 2, 6, 5, 5, 5]


def test_one_that_is_not_set_is_missing():
    with pytest.raises(AttributeError, match="'Base' object has no attribute '_unset'"):
        _ = Base()._unset


def test_the_class_gives_the_declaration_as_in_pydantic():
    assert WithOtherDefault._count.default == 2
