"""Errors as hosted providers word them, from their docs and their users' reports."""

from tests.support import Answer


def openai_error(status, message, code=None, headers=None, **more):
    error = {"message": message, "type": "invalid_request_error", "param": None, "code": code, **more}
    return Answer({"error": error}, status, headers or {})


def anthropic_error(status, message, kind="invalid_request_error"):
    return Answer({"type": "error", "error": {"type": kind, "message": message}}, status)


TOOLS_WITH_REASONING = openai_error(
    400, "Function tools with reasoning_effort are not supported for gpt-6-sol in /v1/chat/completions."
)
TEMPERATURE_DEPRECATED = anthropic_error(400, "`temperature` is deprecated for this model.")
USAGE_LIMITS = anthropic_error(
    400, "You have reached your specified API usage limits. You will regain access on 2027-01-01."
)
LOW_CREDIT = anthropic_error(400, "Your credit balance is too low to access the Anthropic API.")
AZURE_FILTER = openai_error(
    400, "The response was filtered.", "content_filter", innererror={"code": "ResponsibleAIPolicyViolation"}
)
OPENROUTER_MODERATION = openai_error(
    403, "Forbidden", 403, metadata={"reasons": ["harassment"], "flagged_input": "rude words"}
)
TOKENS_A_MINUTE = openai_error(
    429,
    "Rate limit reached on tokens per min (TPM): Limit 30000, Used 29000. Please try again in 1.2s.",
    "rate_limit_exceeded",
    {"x-ratelimit-reset-tokens": "58s"},
)
GEMINI_QUOTA = Answer(
    [
        {
            "error": {
                "code": 429,
                "message": "You exceeded your current quota, please check your plan and billing details.",
                "status": "RESOURCE_EXHAUSTED",
                "details": [{"@type": "type.googleapis.com/google.rpc.RetryInfo", "retryDelay": "34s"}],
            }
        }
    ],
    429,
)
