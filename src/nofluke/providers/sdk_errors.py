"""Whose fault an exception is, when a client library raises it inside a Python target.

An exception from a model's SDK means what the same reply means to a model target. Another library's
exception may be about anything that the feature looks up, so its 4xx stays the feature's failure unless
every case gets it. No SDK is imported here: exceptions are known by their attributes and their modules.
"""

import re
import traceback
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from nofluke.core.errors import NoflukeError, ProviderRefused, RunStopped, Unavailable
from nofluke.providers.faults import failure_of, fault_in_wording, fault_of, fault_of_bare_error, is_retried
from nofluke.providers.http import Response

# Plain clients only. An agent framework also passes on the exceptions of the user's own tools.
_MODEL_SDK = re.compile(
    r"(openai|anthropic|google\.genai|google\.generativeai|litellm|groq|mistralai|cohere|together|ollama)(\.|$)"
)
_AWS_SDK = re.compile(r"(aio)?botocore(\.|$)")
_AWS_MODEL_OPERATION = re.compile(r"Converse|InvokeModel|InvokeAgent|InvokeEndpoint|RetrieveAndGenerate")

# AWS often sends these as a 400, and inside a stream with no status at all.
_STATUS_OF_AN_AWS_CODE = (
    (
        re.compile(r"throttl|TooManyRequests|SlowDown|(RequestLimit|Throughput|ServiceQuota)Exceeded", re.I),
        429,
    ),
    (re.compile(r"ExpiredToken|UnrecognizedClient|InvalidSignature|InvalidClientTokenId", re.I), 401),
    (re.compile(r"ServiceUnavailable", re.I), 503),
    (re.compile(r"InternalServer|ModelStreamError|ModelTimeout", re.I), 500),
)

_LOST_CONNECTION = {
    *("ConnectionError", "HTTPClientError"),  # Python's own, requests' and botocore's
    *("NetworkError", "RemoteProtocolError", "TimeoutException"),  # httpx's
    *("ClientConnectionError", "ClientPayloadError"),  # aiohttp's
}
_NO_CREDENTIALS = re.compile(
    r"^(\w*Credentials?(Retrieval)?Error|NoRegionError|NoAuthTokenError|ProfileNotFound|\w*Token\w+Error)\b"
    r"|api_key client option must be set|Missing credentials|Could not resolve authentication"
    r"|No API key was provided|Missing key inputs"
)
_MOST_CAUSES = 10


def fault_of_sdk(error: BaseException, message: str) -> NoflukeError | None:
    """What an exception means, or None if it is an ordinary crash. `message` describes it."""
    # A framework wraps the SDK's exception in its own, and the SDK's knows more.
    chain = sorted(_with_causes(error), key=lambda link: not _is_from_model_sdk(link))
    for link in chain:
        described = message if link is error else f"{message}, from {type(link).__name__}: {link}"
        if fault := _fault_of_one(link, described):
            return fault
    return None


def _with_causes(error: BaseException) -> Iterator[BaseException]:
    link: BaseException | None = error
    for _ in range(_MOST_CAUSES):
        if link is None:
            return
        yield link
        link = _cause_of(link)


def _cause_of(error: BaseException) -> BaseException | None:
    if isinstance(error, BaseExceptionGroup):
        return error.exceptions[0]
    if error.__cause__ is not None:
        return error.__cause__
    # One that is raised while handling another is a new bug, unless it passes the other's message on.
    handled = error.__context__
    return handled if handled is not None and str(handled) and str(handled) in str(error) else None


def _fault_of_one(error: BaseException, message: str) -> NoflukeError | None:
    status = _status_of(error)
    response = Response(status or 200, _headers_of(error), "", _text_of(error), described_as=message)
    if status is None:
        return _fault_without_status(error, response)
    # A 404 may also be for a file or a thread whose id the feature got wrong.
    is_about_the_model = status != 404 or re.search(r"model|deployment", response.text, re.IGNORECASE)
    if _is_from_model_sdk(error) and is_about_the_model:
        return fault_of(response)
    if fault := fault_in_wording(response):
        return fault
    return response.unavailable() if is_retried(response) else failure_of(response, message)


def _fault_without_status(error: BaseException, response: Response) -> NoflukeError | None:
    message, kinds = response.summary(), {kind.__name__ for kind in type(error).__mro__}
    in_an_sdk = any(_MODEL_SDK.match(name) or _AWS_SDK.match(name) for name in _modules_passed(error))
    if "APIConnectionError" in kinds or (in_an_sdk and kinds & _LOST_CONNECTION):
        outage = Unavailable(message)
        outage.is_down = True
        return outage
    if in_an_sdk and _NO_CREDENTIALS.search(f"{type(error).__name__} {error}"):
        return RunStopped(f"Check the credentials. {message}")
    if "ContentFilterFinishReasonError" in kinds:
        return ProviderRefused(f"the provider refused. {message}")
    reports_an_error = _is_from_model_sdk(error) and "APIResponseValidationError" not in kinds
    if reports_an_error and (body := getattr(error, "body", None)):  # an error event in a stream
        return fault_of_bare_error(response, body)
    return None


def _is_from_model_sdk(error: BaseException) -> bool:
    modules = [str(kind.__module__) for kind in type(error).__mro__]
    if any(map(_AWS_SDK.match, modules)):
        return bool(_AWS_MODEL_OPERATION.match(str(getattr(error, "operation_name", ""))))
    return any(map(_MODEL_SDK.match, modules))


def _modules_passed(error: BaseException) -> Iterable[str]:
    """The modules of the calls that the exception came up through, and the module of its class."""
    frames = traceback.walk_tb(error.__traceback__)
    return {str(type(error).__module__), *(str(frame.f_globals.get("__name__")) for frame, _ in frames)}


def _aws_part(error: BaseException, section: str, key: str) -> Any:
    """botocore's `.response` is a dict of sections, where other libraries have an object."""
    response = getattr(error, "response", None)
    found = response.get(section) if isinstance(response, Mapping) else None
    return found.get(key) if isinstance(found, Mapping) else None


def _status_of(error: BaseException) -> int | None:
    if isinstance(error, SystemExit):  # whose `code` is an exit code
        return None
    aws_code = str(_aws_part(error, "Error", "Code"))
    candidates = (
        *(status for wording, status in _STATUS_OF_AN_AWS_CODE if wording.search(aws_code)),
        _aws_part(error, "ResponseMetadata", "HTTPStatusCode"),
        getattr(error, "status_code", None),
        getattr(getattr(error, "response", None), "status_code", None),
        getattr(error, "status", None),
        getattr(error, "code", None),
    )
    return next((int(found) for found in candidates if isinstance(found, int) and 400 <= found < 600), None)


def _headers_of(error: BaseException) -> dict[str, str]:
    candidates = (
        _aws_part(error, "ResponseMetadata", "HTTPHeaders"),
        getattr(getattr(error, "response", None), "headers", None),
        getattr(error, "headers", None),
    )
    headers = next((found for found in candidates if hasattr(found, "items")), None) or {}
    return {str(name).lower(): str(value) for name, value in headers.items()}


def _text_of(error: BaseException) -> str:
    """All that the exception holds of the reply's body."""
    # `text` is a property that raises where the body was never read, so the cached bytes are used.
    content = getattr(getattr(error, "response", None), "_content", None)
    if isinstance(content, bytes) and content:
        return content.decode("utf-8", "replace")
    parts = {name: getattr(error, name, None) for name in ("code", "body")}
    return " ".join([str(error), *(f"{name}: {part}" for name, part in parts.items() if part)])
