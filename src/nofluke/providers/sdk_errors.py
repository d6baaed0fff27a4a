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
from nofluke.providers.faults import (
    failure_of,
    fault_in_wording,
    fault_of,
    fault_of_bare_error,
    is_retried,
    status_for_aws_code,
)
from nofluke.providers.http import Response

# Plain clients only. An agent framework also passes on the exceptions of the user's own tools.
_MODEL_SDK = re.compile(
    r"(openai|anthropic|google\.genai|google\.generativeai|litellm|groq|mistralai|cohere|together|ollama)(\.|$)"
)
_AWS_SDK = re.compile(r"(aio)?botocore(\.|$)")
_AWS_MODEL_OPERATION = re.compile(r"Converse|InvokeModel|InvokeAgent|InvokeEndpoint|RetrieveAndGenerate")

_CONNECTION_ERROR_CLASSES = {
    *("ConnectionError", "HTTPClientError"),  # Python's own, requests' and botocore's
    *("NetworkError", "RemoteProtocolError", "TimeoutException"),  # httpx's
    *("ClientConnectionError", "ClientPayloadError"),  # aiohttp's
}
_NO_CREDENTIALS = re.compile(
    r"^(\w*Credentials?(Retrieval)?Error|NoRegionError|NoAuthTokenError|ProfileNotFound|\w*Token\w+Error)\b"
    r"|api_key client option must be set|Missing credentials|Could not resolve authentication"
    r"|No API key was provided|Missing key inputs"
)
_MOST_CAUSES = 10  # a chain of causes can be a loop


def fault_of_sdk(error: BaseException, message: str) -> NoflukeError | None:
    """Our exception for a client library's, or None for an ordinary crash. `message` describes `error`."""
    # A framework wraps the SDK's exception in its own. The SDK's knows more, so it is read first.
    chain = sorted(_with_causes(error), key=lambda cause: not _is_from_model_sdk(cause))
    for cause in chain:
        description = message if cause is error else f"{message}, from {type(cause).__name__}: {cause}"
        if fault := _fault_of_exception(cause, description):
            return fault
    return None


def _with_causes(error: BaseException) -> Iterator[BaseException]:
    """The exception, then its cause, then the cause of that, and so on."""
    current: BaseException | None = error
    for _ in range(_MOST_CAUSES):
        if current is None:
            return
        yield current
        current = _cause_of(current)


def _cause_of(error: BaseException) -> BaseException | None:
    if isinstance(error, BaseExceptionGroup):
        return error.exceptions[0]
    if error.__cause__ is not None:
        return error.__cause__
    # An exception raised while handling another is a new bug, unless it passes the other's message on.
    handled = error.__context__
    if handled is not None and str(handled) and str(handled) in str(error):
        return handled
    return None


def _fault_of_exception(error: BaseException, message: str) -> NoflukeError | None:
    """Rebuilds the response behind one exception, and reads it as `faults.py` reads any other."""
    status = _status_of(error)
    response = Response(
        status or 200, _headers_of(error), content_type="", text=_body_of(error), described_as=message
    )
    if status is None:
        return _fault_without_status(error, response)

    # A 404 may also be for a file or a thread whose id the feature got wrong.
    is_other_404 = status == 404 and not re.search(r"model|deployment", response.text, re.IGNORECASE)
    if _is_from_model_sdk(error) and not is_other_404:
        return fault_of(response)
    if fault := fault_in_wording(response):
        return fault
    return response.unavailable() if is_retried(response) else failure_of(response, message)


def _fault_without_status(error: BaseException, response: Response) -> NoflukeError | None:
    message = response.summary()
    class_names = {base.__name__ for base in type(error).__mro__}
    # The same connection error from anywhere else, such as the feature's database, is the feature's crash.
    came_through_sdk = any(_MODEL_SDK.match(name) or _AWS_SDK.match(name) for name in _modules_passed(error))

    if "APIConnectionError" in class_names or (came_through_sdk and class_names & _CONNECTION_ERROR_CLASSES):
        outage = Unavailable(message)
        outage.is_down = True
        return outage
    if came_through_sdk and _NO_CREDENTIALS.search(f"{type(error).__name__} {error}"):
        return RunStopped(f"Check the credentials. {message}")
    if "ContentFilterFinishReasonError" in class_names:
        return ProviderRefused(f"the provider refused. {message}")

    # An error event in a stream has a body and no status. So has a reply that the SDK could not validate,
    # but that body is no error.
    may_be_an_error_event = _is_from_model_sdk(error) and "APIResponseValidationError" not in class_names
    if may_be_an_error_event and (body := getattr(error, "body", None)):
        return fault_of_bare_error(response, body)
    return None


def _is_from_model_sdk(error: BaseException) -> bool:
    modules = [str(base.__module__) for base in type(error).__mro__]
    if any(map(_AWS_SDK.match, modules)):
        # botocore serves all of AWS, so only the operation tells a model's error from, say, S3's.
        return bool(_AWS_MODEL_OPERATION.match(str(getattr(error, "operation_name", ""))))
    return any(map(_MODEL_SDK.match, modules))


def _modules_passed(error: BaseException) -> Iterable[str]:
    """The modules of the calls that the exception came up through, and the module of its class."""
    modules = {str(frame.f_globals.get("__name__")) for frame, _ in traceback.walk_tb(error.__traceback__)}
    modules.add(str(type(error).__module__))
    return modules


def _aws_field(error: BaseException, section_name: str, key: str) -> Any:
    """A value from botocore's `.response`, which is a dict of sections, or None."""
    response = getattr(error, "response", None)
    section = response.get(section_name) if isinstance(response, Mapping) else None
    return section.get(key) if isinstance(section, Mapping) else None


def _response_attribute(error: BaseException, name: str) -> Any:
    """An attribute of the response that httpx, requests and the SDKs built on them attach, or None."""
    return getattr(getattr(error, "response", None), name, None)


def _status_of(error: BaseException) -> int | None:
    """The HTTP error status that the exception holds, wherever its library puts that, or None."""
    if isinstance(error, SystemExit):  # whose `code` is an exit code
        return None
    if status := status_for_aws_code(str(_aws_field(error, "Error", "Code"))):
        return status
    for value in (
        _aws_field(error, "ResponseMetadata", "HTTPStatusCode"),
        getattr(error, "status_code", None),
        _response_attribute(error, "status_code"),
        getattr(error, "status", None),
        getattr(error, "code", None),
    ):
        if isinstance(value, int) and 400 <= value < 600:
            return int(value)
    return None


def _headers_of(error: BaseException) -> dict[str, str]:
    """The response's headers, with their names in lower case."""
    for headers in (
        _aws_field(error, "ResponseMetadata", "HTTPHeaders"),
        _response_attribute(error, "headers"),
        getattr(error, "headers", None),
    ):
        if headers is not None and hasattr(headers, "items"):
            return {str(name).lower(): str(value) for name, value in headers.items()}
    return {}


def _body_of(error: BaseException) -> str:
    """All that the exception holds of the response's body."""
    # `text` is a property that raises where the body was never read, so the cached bytes are used.
    content = _response_attribute(error, "_content")
    if isinstance(content, bytes) and content:
        return content.decode("utf-8", "replace")
    parts = [str(error)]
    for name in ("code", "body"):
        if value := getattr(error, name, None):
            parts.append(f"{name}: {value}")
    return " ".join(parts)
