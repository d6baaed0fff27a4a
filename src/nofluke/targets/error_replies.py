"""Errors that a service sends in place of an answer, often with a status of 200.

A check such as `not_contains` passes on any error message, so one must never be taken for the output.
But a feature's real answer can have a field called `error` too, as when it classifies a log. The rules here
tell the two apart. The main idea is the envelope: keys such as `code`, `message` and `request_id`, which go
round an error. A reply with an error and nothing but an envelope is an error, and any other key may hold an
answer. docs/providers.md lists the shapes that are recognised.

Each `fault_…` function returns the exception that the `http` target should raise, or None for an answer.
"""

import re
from http import HTTPStatus
from typing import Any

from nofluke.core.errors import NoflukeError, RunStopped, TargetFailed, Unavailable
from nofluke.core.values import loose, quote
from nofluke.providers.faults import (
    as_error_response,
    failure_of,
    fault_in_choice,
    fault_in_wording,
    status_in,
)
from nofluke.providers.http import Response

_RETRIED_STATUSES = (429, 502, 503, 504)  # a 500 is the feature's own failure
_HOW_TO_ACCEPT = "If such a reply is an answer, set `output: $`"

# All keys are spelt as `loose` gives them, so "errormessage" also stands for `error_message`.
_ERROR_KEYS = ("error", "err", "exception")
_ERROR_MESSAGE_KEYS = ("errormessage", "errormsg", "errmsg")
_MESSAGE_KEYS = ("message", "msg", "detail", "title")
_STATUS_OF_A_PHRASE = {  # such as "bad gateway" and "502 bad gateway"
    spelling.lower(): status
    for status in (401, 403, 429, 500, 502, 503, 504)
    for spelling in (HTTPStatus(status).phrase, f"{status} {HTTPStatus(status).phrase}")
}
_TEXTS_FOR_NO_ERROR = ("", "-", "0", "false", "n/a", "no", "no error", "none", "null", "ok", "success")
_CODE_KEYS = ("errcode", "errorcode", "errno", "code")
_SUCCESS_CODES = ("0", "200", "ok", "success")
_AGENT_STEP = re.compile(r"tool|step|function", re.IGNORECASE)
# The keys that go round an error message. Any other may hold an answer.
_ENVELOPE_KEY = re.compile(
    r"err.*|exception|message|msg|details?|description|reason|title|type|object|param|path|instance|hint"
    r"|(status)?code|status|ok|success|retry.*|stack.*|trace.*|time.*|elapsed.*|duration.*|latency.*"
    r"|(request|session|conversation|correlation|user)?id|jsonrpc|version|model|provider|meta(data)?|usage"
    r"|extensions"
)

_PAGE_START = re.compile(
    r"\s*(<\?xml[^>]*>\s*)?(<!--.*?-->\s*)?<(!doctype html|html|head|body|title|meta|script)\b", re.I | re.S
)
_PASSWORD_FIELD = re.compile(r"""<input\b[^<>]{0,500}type=["']?password""", re.IGNORECASE)
_FORM_OR_HEADING = re.compile(r"<(form|h1)\b", re.IGNORECASE)
_SIGN_IN = re.compile(r"\b(sign|log)[ -]?(in|on)\b", re.IGNORECASE)
_LONGEST_SEARCHED = 200_000  # characters of a page


def fault_of_status(response: Response) -> NoflukeError:
    """What an error status from the user's own service means."""
    if fault := fault_in_wording(response):
        return fault
    if response.status in (401, 403):
        return RunStopped(f"Check the credentials in `headers:`. {response.summary()}")
    if response.status in _RETRIED_STATUSES:
        return response.unavailable()
    return failure_of(response, response.summary())


def _fault_of_error(response: Response, error: Any, advice: str = "") -> NoflukeError:
    """The fault for an error inside a 200. If it names no status, it fails the trial, as a 500 does."""
    if status_in(error):
        return fault_of_status(as_error_response(response, error, 500))
    as_response = as_error_response(response, error, 400)
    return fault_in_wording(as_response) or TargetFailed(as_response.summary() + advice)


def fault_in_data(response: Response, data: Any, *, has_path: bool) -> NoflukeError | None:
    """The fault that a reply reports, if any. `has_path` says that `output:` picks a part of it."""
    if isinstance(data, list) and len(data) == 1:  # as Gemini and Hugging Face wrap an error
        data = data[0]
    # Only a server error's phrase counts as bare text, since "Forbidden" could be a classifier's label.
    status = _status_of_phrase(data)
    if status is not None and status >= 500:
        return fault_of_status(as_error_response(response, data, status))
    if not isinstance(data, dict):
        return None
    if fault := fault_in_choice(response, data):
        return fault
    fields = {loose(key): value for key, value in data.items()}
    if _is_error_body(fields, has_path=has_path):
        return _fault_of_error(response, data, f". {_HOW_TO_ACCEPT}")
    if _is_only_an_envelope(fields):  # such as {"message": "Forbidden"}
        for key in _MESSAGE_KEYS:
            if status := _status_of_phrase(fields.get(key)):
                return fault_of_status(as_error_response(response, data, status))
    return None


def _is_error_body(fields: dict[str, Any], *, has_path: bool) -> bool:
    errors = _errors_in(fields)
    # Where the answer is a part of the reply, the top level is the service's own, and is believed.
    if has_path and (errors or str(fields.get("status")).lower() == "error"):
        return True
    # Where the whole reply is the answer, `error` may be one of its fields, as when it classifies a log.
    has_error_object = any(isinstance(error, dict) and "message" in error for error in errors)
    if has_error_object or (errors and _says_it_failed(fields)):
        return True
    if "body" in fields and status_in({"status": fields.get("statuscode")}):  # a Lambda's reply, unwrapped
        return True
    if not _is_only_an_envelope(fields):
        return False
    return bool(errors) or _is_marked_as_failed(fields, has_path=has_path)


def _errors_in(fields: dict[str, Any]) -> list[Any]:
    """The values of the reply's error fields, without those that mean no error."""
    # Beside a code of 0, a field such as `errmsg` only says "success" in the service's language.
    keys = _ERROR_KEYS if _code_in(fields) == "0" else (*_ERROR_KEYS, *_ERROR_MESSAGE_KEYS)
    return [fields[key] for key in keys if _tells_of_an_error(fields.get(key))]


def _code_in(fields: dict[str, Any]) -> str | None:
    """The reply's own result code as lower-case text, or None."""
    for key in _CODE_KEYS:
        if fields.get(key) is not None:
            return str(fields[key]).lower()
    return None


def _is_only_an_envelope(fields: dict[str, Any]) -> bool:
    return all(_ENVELOPE_KEY.fullmatch(key) or _is_empty(value) for key, value in fields.items())


def _status_of_phrase(text: Any) -> int | None:
    """The status whose standard phrase is the whole of a message, such as "Bad Gateway"."""
    return _STATUS_OF_A_PHRASE.get(text.strip().lower()) if isinstance(text, str) else None


def fault_in_event(response: Response, name: str, data: Any) -> NoflukeError | None:
    """The fault that one event of a stream reports, if any."""
    if not isinstance(data, dict):
        return _fault_of_error(response, data) if name == "error" else None
    if fault := fault_in_choice(response, data):
        return fault
    # Only the stream's own marks count here: an agent's stream also tells of steps that failed on the way.
    labels = [name, str(data.get("type")), str(data.get("event"))]
    is_error_event = "error" in labels or "response.failed" in labels
    is_about_a_step = any(map(_AGENT_STEP.search, labels))
    if is_error_event or (_tells_of_an_error(data.get("error")) and not is_about_a_step):
        return _fault_of_error(response, data)
    return None


def _tells_of_an_error(value: Any) -> bool:
    """Whether an error field's value is an error. Many services always send the field, as "none" or 0."""
    if isinstance(value, dict):
        if _code_in(value) in _SUCCESS_CODES:
            return False
        return any(map(_tells_of_an_error, value.values()))
    if isinstance(value, float) and not value.is_integer():  # a measurement's error
        return False
    if isinstance(value, str):
        return value.strip().lower() not in _TEXTS_FOR_NO_ERROR
    return bool(value)


def _is_empty(value: Any) -> bool:
    if isinstance(value, dict):
        return all(item is None for item in value.values())  # GraphQL's `data` beside its `errors`
    return value in (None, "", [])


def _says_it_failed(fields: dict[str, Any]) -> bool:
    says_error = any(str(fields.get(key)).lower() == "error" for key in ("status", "type", "object"))
    says_failed = str(fields.get("status")).lower() in ("failed", "failure")
    return says_error or says_failed or fields.get("success") is False or fields.get("ok") is False


def _is_marked_as_failed(fields: dict[str, Any], *, has_path: bool) -> bool:
    """Whether an envelope without an error field reports a failure in another way.

    A mark such as {"ok": false} could be the feature's verdict, so it counts only beside a message, or beside
    an answer that is empty.
    """
    errors = fields.get("errors")
    if isinstance(errors, list) and errors:  # GraphQL's are objects with a message
        return all(isinstance(error, dict) and error.keys() & _MESSAGE_KEYS for error in errors)
    if not any(fields.get(key) for key in _MESSAGE_KEYS):
        # The caller has found that any key outside the envelope is empty.
        has_empty_answer = has_path and not all(map(_ENVELOPE_KEY.fullmatch, fields))
        return has_empty_answer and _says_it_failed(fields)
    is_only_a_detail = list(fields) == ["detail"] and not has_path  # the form of FastAPI's errors
    has_status = status_in({**fields, "status_code": fields.get("statuscode")}) is not None
    has_failure_code = _code_in(fields) not in (None, *_SUCCESS_CODES)
    # As in {"code": 10001, "msg": "…", "data": null}, where each service numbers its own errors.
    has_own_code = "data" in fields and fields["data"] in (None, "") and has_failure_code
    return _says_it_failed(fields) or is_only_a_detail or has_status or has_own_code


def fault_of_page(response: Response) -> Unavailable | None:
    """Missing evidence if the reply is a whole web page, which comes from a proxy or a sign-in, or None."""
    text = response.text[:_LONGEST_SEARCHED]
    if not text.lstrip().startswith("<"):  # Flask and Express send plain strings as text/html too
        return None
    is_document = bool(_PAGE_START.match(text))
    says_sign_in = bool(_SIGN_IN.search(text))
    if "html" in response.content_type:
        asks_to_sign_in = _PASSWORD_FIELD.search(text) or (says_sign_in and _FORM_OR_HEADING.search(text))
        is_page = is_document or bool(asks_to_sign_in)
    else:  # sent as plain text, a page may be what the feature writes
        is_page = is_document and says_sign_in
    if not is_page:
        return None
    missing_evidence = Unavailable(
        f"a web page came back, such as a sign-in page: {quote(text)}. "
        f"Check the address and `headers:`. {_HOW_TO_ACCEPT}"
    )
    missing_evidence.retry = False
    return missing_evidence
