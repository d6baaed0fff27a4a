"""One model at one address: the provider's defaults, combined with the suite's and the environment's."""

import os
from collections.abc import Callable, Mapping
from typing import Annotated, Any, TypeVar
from urllib.parse import urlsplit

from pydantic import AfterValidator

from nofluke.core.errors import SuiteError, Unavailable
from nofluke.core.files import map_files
from nofluke.core.lazy_pattern import lazy_re
from nofluke.core.message_parts import is_list_with_files
from nofluke.core.values import parse_loose_json
from nofluke.core.workspace import Workspace
from nofluke.providers.clouds.base import CloudModel, CloudProvider, Signer
from nofluke.providers.faults import fault_inside, fault_of
from nofluke.providers.http import Client, JsonBody, Response, check_url, json_body
from nofluke.providers.provider import Provider
from nofluke.providers.registry import find_provider
from nofluke.providers.wire import Completion, Json
from nofluke.providers.wire.file_parts import with_own_parts

T = TypeVar("T")

# The type of an option that takes an http or https address.
Url = Annotated[str, AfterValidator(check_url)]

# Azure can also be called as `openai:` with a `base_url`.
_AZURE_ADDRESS = lazy_re(r"\.azure(-api)?\.(com|net|us|cn)\b|/deployments/")


class Endpoint:
    """Sends requests to the model called `provider:model`, and raises our own errors for those that fail."""

    def __init__(
        self,
        name: str,
        workspace: Workspace,
        base_url: str | None = None,
        api_key: str | None = None,
        headers: Mapping[str, str] | None = None,
    ) -> None:
        self._provider_name, _, self.model = name.partition(":")
        provider = find_provider(self._provider_name)
        assert provider is not None, "the name was checked when the suite was read"
        self.provider = provider
        self._cloud: CloudModel | None = None
        if isinstance(provider, CloudProvider):
            self._cloud = provider.model_class(self.model, base_url, workspace)
        self.wire = self._cloud.wire if self._cloud else provider.wire
        self.url = self._cloud.url if self._cloud else _resolve_address(provider, base_url)

        key = (api_key or _key_from_environment(provider)).strip()
        if not key and _needs_key(provider, self.url) and workspace.will_call:
            raise SuiteError(
                f"{name} needs a key. Set {provider.key_variables[0]} in the environment or in .env"
            )
        self._headers = _request_headers(provider, key, headers or {})
        workspace.secrets.add_named(self._headers)
        workspace.secrets.add_url(self.url)
        if key:
            # Secrets are found by their header's name, and a plugin's provider may choose any name.
            workspace.secrets.add_named({"api-key": self._headers[provider.key_header.lower()]})
        if not all(value.isprintable() for value in self._headers.values()):
            raise SuiteError("the key or a header holds a line break. Put it on one line")
        self._client = Client.of(workspace)

        self._signer: Signer | None = None
        self._cloud_url = ""
        if self._cloud and workspace.will_call:
            if "authorization" not in self._headers:
                self._signer = self._cloud.find_signer()
            self._cloud_url = _exact_address(self.url, self._cloud.request_path())

    @property
    def is_azure(self) -> bool:
        """Whether the model's name is that of an Azure deployment, which its owner chose."""
        return self._provider_name in ("azure", "azure-responses") or bool(_AZURE_ADDRESS.search(self.url))

    async def complete(self, system: str | None, messages: list[Json], params: Json) -> Completion:
        """The model's reply to a conversation. It tries once; the caller retries.

        A message's content may be a list of texts and files.
        """
        request = self.wire.request(self.model, system, with_own_parts(self.wire, messages), params)
        body = json_body(request)
        if any(is_list_with_files(message.get("content")) for message in messages):
            # The request is kept for reading the reply, and need not hold a second copy of each file.
            request = self.wire.request(self.model, system, map_files(messages, str), params)
        if self._cloud:
            response = await self._post_to_cloud(self._cloud, body)
        else:
            response = await self._post(self.wire.path, body)
        return _read_reply(response, lambda reply: self.wire.read(reply, request))

    async def embed(self, texts: list[str]) -> list[Any]:
        """A vector for each text, from an OpenAI-compatible embeddings API."""

        def read_vectors(reply: Json) -> list[Any]:
            rows = sorted(reply["data"], key=lambda row: row.get("index", 0))
            if len(rows) != len(texts):
                raise ValueError("there must be one vector for each text")
            return [row["embedding"] for row in rows]

        response = await self._post("/embeddings", {"model": self.model, "input": texts})
        return _read_reply(response, read_vectors)

    async def _post(self, path: str, body: Json | JsonBody) -> Response:
        """Sends a request, and raises if the response has an error status."""
        response = await self._client.send("POST", _with_path(self.url, path), self._headers, body)
        if response.status >= 400:
            raise fault_of(response)
        return response

    async def _post_to_cloud(self, cloud: CloudModel, data: JsonBody) -> Response:
        """Like `_post`, with the platform's address, credentials and errors."""
        signed: Mapping[str, str] = {}
        if self._signer:
            signed = await self._signer.headers_for(self._cloud_url, _bytes_of(data))
        headers = {**signed, **self._headers}
        response = await self._client.send("POST", self._cloud_url, headers, data, is_exact=True)
        if response.status >= 400:
            raise cloud.fault_of(response)
        return response


def _bytes_of(body: JsonBody) -> bytes:
    return body if isinstance(body, bytes) else body.getvalue()


def _read_reply(response: Response, read: Callable[[Any], T]) -> T:
    """Gives a response's JSON to `read`, unless it holds an error."""
    try:
        reply = parse_loose_json(response.text)
        if fault := fault_inside(response, reply):
            raise fault
        return read(reply)
    except (ValueError, LookupError, TypeError, AttributeError):
        raise Unavailable(f"the reply is not in this API's format. {response.summary()}") from None


def _with_path(url: str, path: str) -> str:
    # The path goes before any query in the address, such as Azure's `?api-version=`.
    address, question_mark, query = url.partition("?")
    return address + path + question_mark + query


def _exact_address(url: str, encoded_path: str) -> str:
    """A request's address, character for character as it is signed and sent."""
    from yarl import URL

    parts = urlsplit(str(URL(url)))
    return parts._replace(path=parts.path.rstrip("/") + encoded_path, fragment="").geturl()


def _resolve_address(provider: Provider, base_url: str | None) -> str:
    """The address to which a wire format's path is added."""
    url = base_url or os.environ.get(provider.url_variable or "") or provider.url
    if url is None:
        or_variable = f" or {provider.url_variable}" if provider.url_variable else ""
        raise SuiteError(f"this provider needs an address. Set `base_url:`{or_variable}")
    if "://" not in url and provider.default_port:
        url = f"http://{url}" if ":" in url else f"http://{url}:{provider.default_port}"
    try:
        parts = urlsplit(check_url(url))
    except ValueError as error:  # `base_url` was checked with the suite, so it is not at fault
        raise SuiteError(f"{provider.url_variable or url}: {error}") from None

    # People paste anything from the bare host to the full address of a request.
    path = parts.path.rstrip("/").removesuffix(provider.wire.path) or provider.default_path
    is_azure_deployment = "/deployments/" in path
    if not path.endswith(provider.api_root) and not is_azure_deployment:
        path += provider.api_root
    return parts._replace(path=path).geturl()


def _key_from_environment(provider: Provider) -> str:
    for variable in provider.key_variables:
        if key := os.environ.get(variable):
            return key
    return ""


def _needs_key(provider: Provider, url: str) -> bool:
    """Whether this is the provider's own service, and it takes a key. Another server may need none."""
    if not provider.key_variables or not provider.url:
        return False
    return url.startswith(provider.url.rstrip("/"))


def _request_headers(provider: Provider, key: str, suite_headers: Mapping[str, str]) -> dict[str, str]:
    """The headers of every request. Names are in lower case, so that the suite's replace the provider's."""
    headers = {name.lower(): value for name, value in provider.headers.items()}
    if key:
        key_header = provider.key_header.lower()
        headers[key_header] = f"Bearer {key}" if key_header == "authorization" else key
    headers.update({name.lower(): value for name, value in suite_headers.items()})
    return headers
