"""What nofluke needs to know about a service that serves models."""

from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass, field

from nofluke.providers.wire.base import WireFormat


@dataclass(frozen=True, slots=True)
class Provider:
    """A service that serves models: its wire format, its address, and how it takes a key.

    Example:
        Provider(ChatCompletions(), url="https://api.myco.example/v1", key_variables=("MYCO_API_KEY",))
    """

    wire: WireFormat
    _: KW_ONLY

    # The address is the suite's `base_url`, or else the value of `url_variable`, or else `url`.
    url: str | None = None
    url_variable: str | None = None
    api_root: str = ""  # a path such as "/v1", which is added to an address that lacks it
    default_path: str = ""  # a path that is added to an address which has none at all
    default_port: int | None = None  # if set, `url_variable` may hold a bare `host` or `host:port`

    # The key is the suite's `api_key`, or else the first of these environment variables that is set.
    key_variables: tuple[str, ...] = ()
    key_header: str = "authorization"  # this header takes "Bearer KEY", and any other takes the bare key
    headers: Mapping[str, str] = field(default_factory=dict)  # sent with every request

    price_list: str | None = None  # the provider's id in the genai-prices package
    is_free: bool = False

    def __post_init__(self) -> None:
        if not isinstance(self.wire, WireFormat):
            raise TypeError("a provider needs an instance of a wire format, such as ChatCompletions()")
        if isinstance(self.key_variables, str):
            raise TypeError(f'key_variables is a tuple of names. Write ("{self.key_variables}",)')
