"""The base of everything a user declares: frozen, validated, and the same from Python or YAML.

A suite, a case and every check, gate and target is a pydantic model, so one list of fields gives its
constructor, its keys in a suite file, its JSON Schema and its page in the reference. `Declared` adds what
pydantic lacks for that: each object remembers the line that it was written on, and a mistake raises a
`SuiteError` with that line and one plain sentence, in place of pydantic's list of errors.
"""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, ClassVar, Self

from pydantic import ConfigDict, PrivateAttr, ValidationError
from pydantic.fields import FieldInfo

from nofluke.core.errors import SuiteError
from nofluke.core.places import place_of, suggest
from nofluke.core.signatures import signature_of
from nofluke.core.values import quote

_KEYS_SHOWN = 6  # in the message for something that should have been a mapping

if TYPE_CHECKING:
    # From pydantic's own base class, type checkers would derive each constructor from the parsed types,
    # and then reject PassRate("90%"). So they are shown this plain class, with the members that we use.
    class BaseModel:
        model_config: ClassVar[ConfigDict]
        model_fields: ClassVar[dict[str, FieldInfo]]
        model_fields_set: set[str]
        model_extra: dict[str, Any] | None
        __pydantic_validator__: ClassVar[Any]

        def model_copy(self, *, update: Mapping[str, Any] | None = None) -> Self: ...
        @classmethod
        def model_json_schema(cls) -> dict[str, Any]: ...
        @classmethod
        def __pydantic_init_subclass__(cls, **options: Any) -> None: ...

else:
    import pydantic

    _PRIVATE_ATTRIBUTES_SLOT = pydantic.BaseModel.__pydantic_private__

    class _MetaclassWithSignature(type(pydantic.BaseModel)):
        """Gives `help()` and `inspect.signature` our constructor, worked out only when they ask."""

        @property
        def __signature__(cls):
            return signature_of(cls, getattr(cls, "value_field", None))

        @__signature__.setter
        def __signature__(cls, signature):
            """Drops the signature that pydantic assigns, which shows parsed types and no main value."""

    class _PrivateAttributeReader:
        """Reads a private attribute before pydantic's `__getattr__` is reached, which takes many times as
        long. Targets and checks read theirs in every trial.
        """

        def __init__(self, name):
            self._name = name

        def __get__(self, instance, owner=None):
            try:
                return _PRIVATE_ATTRIBUTES_SLOT.__get__(instance)[self._name]
            except (KeyError, TypeError):  # it is not set, or was asked of the class: pydantic answers those
                raise AttributeError(self._name) from None

    class BaseModel(pydantic.BaseModel, metaclass=_MetaclassWithSignature):
        # Start-up would otherwise build a validator for every kind, where a suite uses only a few.
        model_config = ConfigDict(defer_build=True)

        def __init_subclass__(cls, **options):
            super().__init_subclass__(**options)
            for name in cls.__private_attributes__:
                if not any(name in vars(base) for base in cls.__mro__):
                    setattr(cls, name, _PrivateAttributeReader(name))


class Declared(BaseModel):
    """A part of a suite. Call the class in Python, or `build` it from a mapping that was read from a file."""

    model_config = ConfigDict(frozen=True, extra="forbid", arbitrary_types_allowed=True)

    _place: str | None = PrivateAttr(None)
    _places: Mapping[object, str] | None = PrivateAttr(None)  # of its keys

    def __init__(self, /, **options: Any) -> None:
        self._validate_and_set(options, None, None)

    @classmethod
    def build(cls, data: Any, place: str | None = None, context: Any = None) -> Self:
        """An instance from a mapping. Raises SuiteError, with the line if the mapping came from a file.

        `place` serves where the data knows none. `context` reaches validators as `info.context`.
        """
        if isinstance(data, cls):
            return data
        place = place_of(data) or place
        if not isinstance(data, Mapping):
            keys = ", ".join(list(cls.model_fields)[:_KEYS_SHOWN])
            raise SuiteError(f"{cls.title()} takes keys and values ({keys}), not {quote(data)}", place)
        instance = cls.__new__(cls)  # `__init__` takes keywords, which would lose their places
        instance._validate_and_set(data, place, context)
        return instance

    @classmethod
    def nested(cls, data: Any) -> Self:
        """`build` as the validator of a field in another class: `BeforeValidator(Budget.nested)`."""
        try:
            return cls.build(data)
        except SuiteError as error:
            if error.place:
                raise
            # A plain value has no place of its own. As a ValueError, it gets the outer field's key and line.
            raise ValueError(error.problem) from None

    @classmethod
    def title(cls) -> str:
        """What messages call this class, such as "the budget"."""
        return f"the {cls.__name__.lower()}"

    @classmethod
    def key_for(cls, field: str) -> str:
        """What a suite file calls the field."""
        return field

    @classmethod
    def takes_template(cls, field: str) -> bool:
        """Whether a template such as `{{ expected }}` may stand in for the field's value."""
        return False

    @property
    def place(self) -> str | None:
        """Where this object was written, as `file:line`. None if it was built in Python."""
        return self._place

    def place_of(self, key: str) -> str | None:
        """Where one of its keys was written, or else where the object was."""
        return (self._places or {}).get(key, self._place)

    def given(self) -> dict[str, Any]:
        """The options that the user set, by field, without those left at their defaults."""
        return {
            name: getattr(self, name) for name in type(self).model_fields if name in self.model_fields_set
        }

    def _validate_and_set(self, data: Mapping[str, Any], place: str | None, context: Any) -> None:
        try:
            self.__pydantic_validator__.validate_python(dict(data), self_instance=self, context=context)
        except ValidationError as error:
            problem = _most_telling(error)
            raise SuiteError(self._explain(problem), place_of(data, *problem["loc"]) or place) from None
        except SuiteError as error:  # from a validator; pydantic wraps a ValueError, but not this
            raise error.at(place) from None
        except UnicodeEncodeError as error:
            # pydantic cannot carry a message with a lone surrogate. `object` is the message that it refused.
            raise SuiteError(error.object, place) from None
        self._place = place
        self._places = getattr(data, "places", None) or None

    @classmethod
    def _explain(cls, problem: Mapping[str, Any]) -> str:
        """One of pydantic's errors as a sentence, in the words of a suite file."""
        field = str(problem["loc"][0]) if problem["loc"] else ""  # empty for an error of the whole object
        if problem["type"] == "extra_forbidden":
            hint = suggest(field, map(cls.key_for, cls.model_fields))
            return f'unknown key "{field}" in {cls.title()}. {hint}'
        if problem["type"] == "missing":
            return cls._explain_missing(field)
        if problem["type"] == "value_error":  # one of our own validators, whose message is for the user
            reason = str(problem["ctx"]["error"])
        else:
            requirement = problem["msg"].replace("Input should", "it should")
            reason = f"{requirement}, not {quote(problem['input'])}"
        key = cls.key_for(field)
        return f"{key}: {reason}" if key else reason

    @classmethod
    def _explain_missing(cls, field: str) -> str:
        is_main_value = cls.key_for(field) != field  # it is written after the kind's name, under no key
        wanted = "a value" if is_main_value else f'"{field}"'
        sentence = f"{cls.title()} needs {wanted}"
        description = cls.model_fields[field].description if field in cls.model_fields else None
        if description:
            sentence += f": {description[0].lower()}{description[1:]}"
        return sentence


def _most_telling(error: ValidationError) -> Mapping[str, Any]:
    """The one problem to report. An unknown key comes first, since a misspelt key explains a missing one."""
    problems = error.errors()
    unknown_keys = [problem for problem in problems if problem["type"] == "extra_forbidden"]
    return (unknown_keys or problems)[0]
