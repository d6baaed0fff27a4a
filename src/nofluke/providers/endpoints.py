"""Where `provider:model` is served, and how to call it."""

import os
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Annotated, Any, TypeVar
from urllib.parse import urlsplit

from pydantic import AfterValidator

from nofluke.core.errors import SuiteError, Unavailable
from nofluke.core.places import suggest
from nofluke.core.values import parse_loose_json, quote
from nofluke.core.workspace import Workspace
from nofluke.providers.faults import fault_inside, fault_of
from nofluke.providers.http import Client, check_url
from nofluke.providers.wire import Chat, Completion, Json, Messages, Responses, Wire

T = TypeVar("T")

_AZURE_ADDRESS = re.compile(r"\.azure(-api)?\.(com|net|us|cn)\b|/deployments/")


@dataclass(frozen=True, slots=True)
class Provider:
    wire: Wire
    url: str | None
    url_variable: str | None
    key_variables: tuple[str, ...]
    prices: str | None  # its id in genai-prices; None where calls are free
    key_header: str = "authorization"
    api_root: str = ""  # added to an address that lacks it


_OPENAI = ("https://api.openai.com/v1", "OPENAI_BASE_URL", ("OPENAI_API_KEY",), "openai")

PROVIDERS = {
    "openai": Provider(Chat(), *_OPENAI),
    "openai-responses": Provider(Responses(), *_OPENAI),
    "anthropic": Provider(
        Messages(),
        "https://api.anthropic.com",
        "ANTHROPIC_BASE_URL",
        ("ANTHROPIC_API_KEY",),
        "anthropic",
        "x-api-key",
        "/v1",
    ),
    "azure": Provider(
        Chat(), None, "AZURE_OPENAI_ENDPOINT", ("AZURE_OPENAI_API_KEY",), "azure", "api-key", "/openai/v1"
    ),
    "gemini": Provider(
        Chat(),
        "https://generativelanguage.googleapis.com/v1beta/openai",
        None,
        ("GEMINI_API_KEY", "GOOGLE_API_KEY"),
        "google",
    ),
    "ollama": Provider(Chat(), "http://localhost:11434", "OLLAMA_HOST", (), None, api_root="/v1"),
}


def _model_name(name: str) -> str:
    provider, _, model = name.partition(":")
    if provider not in PROVIDERS or not model.strip():
        raise ValueError(
            f"{quote(name)} must be provider:model, like openai:gpt-4o-mini. "
            + (suggest(provider, PROVIDERS) if provider not in PROVIDERS else "")
        )
    return name


ModelName = Annotated[str, AfterValidator(_model_name)]
Url = Annotated[str, AfterValidator(check_url)]


class Endpoint:
    def __init__(
        self,
        name: str,
        workspace: Workspace,
        base_url: str | None = None,
        api_key: str | None = None,
        headers: Mapping[str, str] | None = None,
    ) -> None:
        prefix, _, self.model = name.partition(":")
        self.provider = provider = PROVIDERS[prefix]
        self.url = _address(provider, base_url)
        key = (api_key or next(filter(None, map(os.environ.get, provider.key_variables)), "")).strip()
        hosted = provider.key_variables and provider.url and self.url.startswith(provider.url)
        if hosted and not key and workspace.will_call:
            raise SuiteError(
                f"{name} needs a key. Set {provider.key_variables[0]} in the environment or in .env"
            )
        self._headers = {"anthropic-version": "2023-06-01"} if prefix == "anthropic" else {}
        if key:
            self._headers[provider.key_header] = (
                f"Bearer {key}" if provider.key_header == "authorization" else key
            )
        self._headers.update({header.lower(): value for header, value in (headers or {}).items()})
        workspace.secrets.add_named(self._headers)
        workspace.secrets.add_url(self.url)
        if not all(value.isprintable() for value in self._headers.values()):
            raise SuiteError("the key or a header holds a line break. Put it on one line")
        self._client = Client.of(workspace)

    @property
    def is_azure(self) -> bool:
        """Whether the model's name is a deployment's, which its owner chose."""
        return self.provider is PROVIDERS["azure"] or bool(_AZURE_ADDRESS.search(self.url))

    async def _post(self, path: str, body: Json, read: Callable[[Any], T]) -> T:
        """Sends a request, and gives its JSON reply to `read` unless that is an error."""
        address, mark, query = self.url.partition("?")
        response = await self._client.send("POST", address + path + mark + query, self._headers, body)
        if response.status >= 400:
            raise fault_of(response)
        try:
            reply = parse_loose_json(response.text)
            if fault := fault_inside(response, reply):
                raise fault
            return read(reply)
        except (ValueError, LookupError, TypeError, AttributeError):
            raise Unavailable(f"the reply is not in this API's format. {response.summary()}") from None

    async def complete(self, system: str | None, messages: list[Json], params: Json) -> Completion:
        wire = self.provider.wire
        request = wire.request(self.model, system, messages, params)
        return await self._post(wire.path, request, lambda reply: wire.read(reply, request))

    async def embed(self, texts: list[str]) -> list[Any]:
        def read(reply: Json) -> list[Any]:
            rows = sorted(reply["data"], key=lambda row: row.get("index", 0))
            return [row["embedding"] for row, _ in zip(rows, texts, strict=True)]

        return await self._post("/embeddings", {"model": self.model, "input": texts}, read)


def _address(provider: Provider, base_url: str | None) -> str:
    url = base_url or os.environ.get(provider.url_variable or "") or provider.url
    if url is None:
        raise SuiteError(f"this provider needs an address. Set `base_url:` or {provider.url_variable}")
    if "://" not in url and provider.url_variable == "OLLAMA_HOST":
        url = f"http://{url}" if ":" in url else f"http://{url}:11434"
    try:
        parts = urlsplit(check_url(url))
    except ValueError as error:
        raise SuiteError(f"{provider.url_variable}: {error}") from None
    path = parts.path.rstrip("/").removesuffix(provider.wire.path)
    complete = path.endswith(provider.api_root) or "/deployments/" in path
    return parts._replace(path=path if complete else path + provider.api_root).geturl()
