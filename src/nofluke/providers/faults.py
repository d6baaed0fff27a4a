"""Whose fault an API's error is.

Providers give one status to very different things: a 400 may be a spent account, a wrong parameter, a
refusal or a prompt that is too long. The wordings below tell the known ones apart. An unknown 4xx is a
`RequestRejected`, which fails its trial unless every case gets it (see `runner/rejections.py`).

Each function returns the exception to raise, which is called a *fault* here. (The `faults:` that a case
injects into tools are something else.) Its class says what follows:

- `RunStopped`: every further call would fail too, as with a bad key or a spent quota.
- `Unavailable`: an outage. The call is retried, and then counts as missing evidence.
- `ProviderRefused`: a filter turned the request down, which a case may expect.
- `TargetFailed` or `RequestRejected`: the trial fails.
"""

import re
from typing import Any

from nofluke.core.errors import NoflukeError, ProviderRefused, RequestRejected, RunStopped, TargetFailed
from nofluke.core.lazy_pattern import lazy_re
from nofluke.core.values import as_number, as_text, parse_loose_json, texts_in
from nofluke.providers.http import Response
from nofluke.providers.wire.chat_completions import first_choice


def _any_of(*patterns: str) -> re.Pattern[str]:
    return lazy_re("|".join(patterns), re.IGNORECASE)


_QUOTA_SPENT = _any_of(
    r"insufficient_quota|billing_hard_limit_reached|_spend_limit_(exceeded|reached)",
    r"credit balance is too low",
    r"specified (\w+ ){0,2}usage limits",
    r"used all available credits",  # xAI's
)
# A code counts only as the value of `code`, since an error about a parameter may name one too.
_REFUSED_BY_A_FILTER = _any_of(
    r"code\W{1,8}(content_filter|ResponsibleAIPolicyViolation|(image_)?content_policy_violation)\b",
    r"code\W{1,8}(bio|cyber)_policy\b",
    r"flagged_input|requires moderation|metadata\W{1,8}reasons\W",
    r"(input|prompt) (was |is |has been )?flagged|flagged by (the )?moderation",
    r"content management policy|blocked by content filtering policy|Content Exists Risk",
    r"Content violates usage guidelines",  # xAI's, with a 403
)
# These errors are caused by one case's input or by the model's reply to it, and never by the account.
_ABOUT_THE_CASE = _any_of(
    r"context[_ ](length|window|size)|(prompt|input) is too long|string_above_max_length",
    r"exceeds the maximum number of tokens|maximum prompt length",
    r"tool_use_failed|json_validate_failed",  # Groq's, for what the model wrote
)
_CHECK_THE_KEY = "Check the API key"
_CHECK_THE_MODEL = "Check the model's name and the base_url"
# The first advice whose wording matches is given, so the general advice about params comes last.
_ADVICE_FOR_A_BAD_REQUEST = {
    _CHECK_THE_KEY: _any_of(r"invalid_api_key|API_KEY_INVALID|API key not valid|(valid|Incorrect) API key"),
    _CHECK_THE_MODEL: _any_of(
        r"model_not_(found|available)|model_decommissioned|Model Not Exist",
        r"DeploymentNotFound|(unknown|invalid|not a valid) model",
        r"model \S+ (does not exist|not found)|model identifier is invalid",
    ),
    "This model needs the Responses API for this request. In a model target, write `openai-responses:` "
    "in place of `openai:`": _any_of(
        r"tools with (a )?reasoning.effort (are|is) not supported",
        r"(use|only supported in) /?v1/responses",
    ),
    "Check the params": _any_of(
        r"(unsupported|unknown)_(parameter|value)|Unrecognized request argument|Extra inputs",
        r"(temperature|top_p|top_k)\W{1,3}is deprecated",
        r"extraneous key \[",  # Bedrock's
    ),
}
_RETRIED_STATUSES = (408, 409, 429)  # a timeout, a conflict and a rate limit; every 5xx is retried too
_REQUEST_TOO_LARGE = 413
_NO_CAPACITY = 498  # at Groq. Other servers give this status to a bad token, so its wording counts too

# The values of `finish_reason` with which a provider breaks off a Chat Completions reply.
_BROKEN_OFF = ("error", "abort", "insufficient_system_resource")

# For an error that comes inside a 200, where a word may stand in for the status.
_STATUS_BY_ERROR_NAME = {
    "invalid_api_key": 401,
    "authentication_error": 401,
    "model_not_found": 404,
    "rate_limit_error": 429,
    "rate_limit_exceeded": 429,
    "overloaded_error": 503,
}

# By the wording of AWS's error code. AWS often sends these as a 400, and inside a stream with no status.
_STATUS_BY_AWS_CODE = {
    re.compile(r"throttl|TooManyRequests|SlowDown|(RequestLimit|Throughput|ServiceQuota)Exceeded", re.I): 429,
    re.compile(r"ExpiredToken|UnrecognizedClient|InvalidSignature|InvalidClientTokenId", re.I): 401,
    re.compile(r"ServiceUnavailable", re.I): 503,
    re.compile(r"InternalServer|ModelStreamError|ModelTimeout", re.I): 500,
}


def fault_of(response: Response) -> NoflukeError:
    """The exception for a model API's response that has an error status."""
    # The wording comes first: a spent quota is often a 429, and a refusal may be a 403.
    if fault := fault_in_wording(response):
        return fault
    if advice := _advice_for(response.status, response.text):
        return RunStopped(f"{advice}. {response.summary()}")
    if is_retried(response):
        outage = response.unavailable()
        outage.retry = response.headers.get("x-should-retry") != "false"
        return outage
    return failure_of(response, f"the request was refused. {response.summary()}")


def fault_in_wording(response: Response) -> NoflukeError | None:
    """The exception for a refusal or a spent quota, or None for any other error.

    Both keep their wording when a user's own service passes them on, so this suits any response.
    """
    if response.status < 500 and not is_retried(response) and _REFUSED_BY_A_FILTER.search(response.text):
        return ProviderRefused(f"the provider refused. {response.summary()}")
    if _QUOTA_SPENT.search(response.text):
        return RunStopped(f"The quota is spent. {response.summary()}")
    return None


def _advice_for(status: int, text: str) -> str | None:
    """What to do about an error that every further call would meet. None for any other error."""
    if status == 402:
        return "The quota is spent"
    if status in (401, 403):
        return _CHECK_THE_KEY
    if status in (400, 404, 422):
        for advice, wording in _ADVICE_FOR_A_BAD_REQUEST.items():
            if wording.search(text):
                return advice
    if status in (404, 405):
        return _CHECK_THE_MODEL
    return None


def is_retried(response: Response) -> bool:
    """Whether the error is an outage, by its status or by the server's `x-should-retry` header."""
    if response.headers.get("x-should-retry") == "true":
        return True
    if response.status == _NO_CAPACITY:
        return "capacity" in response.text.lower()
    return response.status in _RETRIED_STATUSES or response.status >= 500


def failure_of(response: Response, message: str) -> TargetFailed:
    """The failure for a status that is neither retried nor known to stop the run."""
    if response.status >= 500 or response.status == _REQUEST_TOO_LARGE:
        return TargetFailed(message)
    if _ABOUT_THE_CASE.search(response.text):
        return TargetFailed(message)
    # The runner compares the wordings of rejections. JSON keys would make any two look alike.
    try:
        wording = " ".join(texts_in(parse_loose_json(response.text)))
    except ValueError:
        wording = response.text
    return RequestRejected(message, response.status, wording)


def status_in(error: Any) -> int | None:
    """The error status that a JSON error gives for itself, at its top or under `error`."""
    if not isinstance(error, dict):
        return None
    for key in ("code", "status", "status_code", "statusCode", "type"):
        value = error.get(key)
        number = as_number(value) or _STATUS_BY_ERROR_NAME.get(str(value), 0)
        if 400 <= number < 600:
            return int(number)
    return status_in(error.get("error"))


def status_for_aws_code(code: str) -> int | None:
    """The status that an error code such as ThrottlingException stands for, or None."""
    return next((status for wording, status in _STATUS_BY_AWS_CODE.items() if wording.search(code)), None)


def as_error_response(response: Response, error: Any, default_status: int) -> Response:
    """An error that came inside a 200, as the response that it should have been."""
    status = status_in(error) or default_status
    return response._replace(status=status, text=as_text(error), sent_as=response.status)


def fault_inside(response: Response, reply: Any) -> NoflukeError | None:
    """The fault that a model API reports in a 200, perhaps beside part of an answer."""
    if isinstance(reply, list) and reply:  # Gemini wraps its errors in a list
        reply = reply[0]
    if not isinstance(reply, dict):
        return None
    if fault := fault_in_choice(response, reply):
        return fault
    if error := reply.get("error"):
        return fault_of_bare_error(response, error)
    return None


def fault_of_bare_error(response: Response, error: Any) -> NoflukeError:
    """The exception for a model API's error that came without an error status. In doubt, it is an outage."""
    if status_in(error) is None:
        # A refusal is only recognised in a 4xx, so the error is first read as one.
        as_bad_request = as_error_response(response, error, default_status=400)
        if fault := fault_in_wording(as_bad_request):
            return fault
    return fault_of(as_error_response(response, error, default_status=500))


def fault_in_choice(response: Response, reply: dict[str, Any]) -> NoflukeError | None:
    """The fault of a Chat Completions reply or chunk that the provider broke off, or None."""
    choice = first_choice(reply)
    if choice is None:
        return None
    finish_reason = choice.get("finish_reason")
    if finish_reason not in _BROKEN_OFF and not choice.get("error"):
        return None
    error = choice.get("error") or reply.get("error") or f"finish_reason is {finish_reason}"
    error_response = as_error_response(response, error, default_status=500)
    # The provider accepted the request, so anything but a refusal or a spent quota is its own outage.
    as_bad_request = error_response._replace(status=400)
    return fault_in_wording(as_bad_request) or error_response.unavailable()
