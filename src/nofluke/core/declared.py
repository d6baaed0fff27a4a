"""The base of everything a user declares: frozen, validated, and the same from Python or YAML."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, ClassVar, Self

from pydantic import ConfigDict, PrivateAttr, ValidationError
from pydantic.fields import FieldInfo

from nofluke.core.errors import SuiteError
from nofluke.core.places import place_of, suggest
from nofluke.core.signatures import signature_of
from nofluke.core.values import quote

if TYPE_CHECKING:
    # Type checkers would derive constructors from the parsed types, and then reject PassRate("90%").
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

    _PRIVATE = pydantic.BaseModel.__pydantic_private__

    class _WithSignature(type(pydantic.BaseModel)):
        """Gives `help()` and `inspect.signature` our constructor, worked out only when they ask."""

        @property
        def __signature__(cls):
            return signature_of(cls, getattr(cls, "value_field", None))

        @__signature__.setter
        def __signature__(cls, signature):
            """Drops the signature that pydantic assigns, which shows parsed types and no value."""

    class BaseModel(pydantic.BaseModel, metaclass=_WithSignature):
        model_config = ConfigDict(defer_build=True)


class Declared(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True, arbitrary_types_allowed=True)

    _place: str | None = PrivateAttr(None)
    _places: Mapping[object, str] | None = PrivateAttr(None)

    def __init__(self, /, **options: Any) -> None:
        self._fill(options, None, None)

    if not TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any:
            """Reads a private attribute several times faster than pydantic does."""
            try:
                return _PRIVATE.__get__(self)[name]
            except (AttributeError, KeyError, TypeError):
                return super().__getattr__(name)

    @classmethod
    def build(cls, data: Any, place: str | None = None, context: Any = None) -> Self:
        """An instance from a mapping. Raises SuiteError, with the line if the mapping came from a file."""
        if isinstance(data, cls):
            return data
        place = place_of(data) or place
        if not isinstance(data, Mapping):
            keys = ", ".join(list(cls.model_fields)[:6])
            raise SuiteError(f"{cls.title()} takes keys and values ({keys}), not {quote(data)}", place)
        built = cls.__new__(cls)
        built._fill(data, place, context)
        return built

    @classmethod
    def nested(cls, data: Any) -> Self:
        """A validator for a field of this type, whose errors point at the field's line."""
        try:
            return cls.build(data)
        except SuiteError as error:
            if error.place:
                raise
            raise ValueError(error.problem) from None

    @classmethod
    def title(cls) -> str:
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
        """Where this was written, as `file:line`."""
        return self._place

    def place_of(self, key: str) -> str | None:
        return (self._places or {}).get(key, self._place)

    def given(self) -> dict[str, Any]:
        """The options that the user set."""
        return {
            name: getattr(self, name) for name in type(self).model_fields if name in self.model_fields_set
        }

    def _fill(self, data: Mapping[str, Any], place: str | None, context: Any) -> None:
        try:
            self.__pydantic_validator__.validate_python(dict(data), self_instance=self, context=context)
        except ValidationError as error:
            # A misspelt key explains a missing one, so it is reported first.
            first = min(error.errors(), key=lambda found: found["type"] != "extra_forbidden")
            raise SuiteError(self._explain(first), place_of(data, *first["loc"]) or place) from None
        except SuiteError as error:
            raise error.at(place) from None
        except UnicodeEncodeError as error:  # pydantic cannot carry a message with a lone surrogate
            raise SuiteError(error.object, place) from None
        self._place, self._places = place, getattr(data, "places", None) or None

    @classmethod
    def _explain(cls, error: Mapping[str, Any]) -> str:
        field = str(error["loc"][0]) if error["loc"] else ""
        key = cls.key_for(field)
        if error["type"] == "extra_forbidden":
            hint = suggest(field, map(cls.key_for, cls.model_fields))
            return f'unknown key "{field}" in {cls.title()}. {hint}'
        if error["type"] == "missing":
            about = cls.model_fields[field].description if field in cls.model_fields else None
            wanted = "a value" if key != field else f'"{key}"'
            return f"{cls.title()} needs {wanted}" + (f": {about[0].lower()}{about[1:]}" if about else "")
        if error["type"] == "value_error":
            problem = str(error["ctx"]["error"])
        else:
            problem = f"{error['msg'].replace('Input should', 'it should')}, not {quote(error['input'])}"
        return f"{key}: {problem}" if key else problem
