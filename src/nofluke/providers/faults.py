"""Whose fault a model API's error is."""

import re
from collections.abc import Mapping

from nofluke.core.errors import NoflukeError, RunStopped, TargetFailed, Unavailable
from nofluke.providers.http import Response, retry_after

_SPENT = re.compile(
    r"insufficient_quota|billing_hard_limit_reached|_spend_limit_(exceeded|reached)|credit balance is too low"
)
_BAD_KEY = re.compile(r"invalid_api_key|API_KEY_INVALID|API key not valid|valid API key")
_NO_SUCH_MODEL = re.compile(
    r"model_not_found|DeploymentNotFound|(unknown|invalid|not a valid) model|model \S+ (does not exist"
    r"|not found)",
    re.IGNORECASE,
)
_BAD_PARAMETER = re.compile(
    r"(unsupported|unknown)_(parameter|value)|Unrecognized request argument|Extra inputs"
)
_RETRIED = (408, 409, 429)


def stops_the_run(status: int, text: str) -> str | None:
    """The advice for an error that every further call would meet."""
    if status == 402 or _SPENT.search(text):
        return "The quota is spent"
    if status in (401, 403) or (status == 400 and _BAD_KEY.search(text)):
        return "Check the API key"
    if status in (404, 405) or (status in (400, 422) and _NO_SUCH_MODEL.search(text)):
        return "Check the model's name and the base_url"
    if status in (400, 422) and _BAD_PARAMETER.search(text):
        return "Check the params"
    return None


def is_retried(status: int, headers: Mapping[str, str]) -> bool:
    return headers.get("x-should-retry") == "true" or status in _RETRIED or status >= 500


def fault_of(response: Response) -> NoflukeError:
    if advice := stops_the_run(response.status, response.text):
        return RunStopped(f"{advice}. {response.summary()}")
    if not is_retried(response.status, response.headers):
        return TargetFailed(f"the request was refused. {response.summary()}")
    fault = response.unavailable()
    fault.retry = response.headers.get("x-should-retry") != "false"
    return fault


def fault_of_sdk(error: BaseException, message: str) -> NoflukeError | None:
    """The same sorting for an exception that an SDK raised inside a Python target."""
    response = getattr(error, "response", None)
    status = getattr(error, "status_code", None) or getattr(response, "status_code", None)
    status = status or getattr(error, "status", None)
    if not isinstance(status, int):
        lost = any(kind.__name__ == "APIConnectionError" for kind in type(error).__mro__)
        return Unavailable(message) if lost else None
    headers = getattr(response, "headers", None) or getattr(error, "headers", None)
    headers = {str(k).lower(): str(v) for k, v in headers.items()} if isinstance(headers, Mapping) else {}
    if not is_retried(status, headers):
        return None
    if _SPENT.search(f"{message} {getattr(error, 'code', '')}"):
        return RunStopped(f"The quota is spent. {message}")
    return Unavailable(message, retry_after=retry_after(headers), rate_limited=status == 429)
