"""The real SDKs' exceptions, raised inside a Python target that calls a scripted server."""

import pytest

from nofluke.core.errors import RequestRejected, Unavailable
from nofluke.providers.sdk_errors import fault_of_sdk
from tests.providers import replies
from tests.providers.test_wire import message
from tests.support import Answer, chat

BOTS = {
    "openai": """
import openai

def answer(text):
    with openai.OpenAI(base_url="URL", api_key="made-up", max_retries=0) as client:
        return client.chat.completions.create(model="m", messages=[]).choices[0].message.content
""",
    "anthropic": """
import anthropic

def answer(text):
    with anthropic.Anthropic(base_url="URL", api_key="made-up", max_retries=0) as client:
        try:
            return client.messages.create(model="m", max_tokens=9, messages=[]).content[-1].text
        except anthropic.APIError as error:
            raise RuntimeError("the desk is closed") from error
""",
    "botocore": """
import botocore.config, botocore.session

client = botocore.session.Session().create_client(
    "bedrock-runtime", "us-east-1", endpoint_url="URL",
    aws_access_key_id="made-up", aws_secret_access_key="made-up",
    config=botocore.config.Config(retries={"total_max_attempts": 1}),
)

def answer(text):
    return client.converse(modelId="m", messages=[])["output"]["message"]["content"][0]["text"]
""",
    "google": """
from google import genai

options = {"base_url": "URL", "retry_options": {"attempts": 1}}
client = genai.Client(api_key="made-up", vertexai=False, http_options=options)

def answer(text):
    return client.models.generate_content(model="m", contents=text).text
""",
}
ANSWERS = {
    "openai": chat("good"),
    "anthropic": message("good"),
    "botocore": {"output": {"message": {"role": "assistant", "content": [{"text": "good"}]}}},
    "google": {"candidates": [{"content": {"role": "model", "parts": [{"text": "good"}]}}]},
}
RETRIED, FAILS, STOPS = (0, 0, 1), (1, 1, 0), (5, 0, 0)  # the exit code, failures and retries


@pytest.fixture(autouse=True)
def _no_credential_lookups(monkeypatch, tmp_path):
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    monkeypatch.delenv("AWS_PROFILE", raising=False)
    for name in ("AWS_CONFIG_FILE", "AWS_SHARED_CREDENTIALS_FILE"):
        monkeypatch.setenv(name, str(tmp_path / "absent"))


def slow(*values):
    return pytest.param(*values, marks=pytest.mark.slow)


def aws_error(status, code, text="No."):
    return Answer({"message": text}, status, {"x-amzn-errortype": code})


def google_error(status, name, text="No."):
    return Answer({"error": {"code": status, "message": text, "status": name}}, status)


@pytest.mark.parametrize(
    ("sdk", "error", "result"),
    [
        slow("openai", replies.TOOLS_WITH_REASONING, STOPS),
        slow("openai", replies.openai_error(401, "Incorrect API key provided"), STOPS),
        ("openai", replies.openai_error(404, "No thread found with id 'x'"), FAILS),
        ("anthropic", replies.USAGE_LIMITS, STOPS),
        ("anthropic", replies.LOW_CREDIT, STOPS),
        slow("anthropic", replies.TEMPERATURE_DEPRECATED, STOPS),
        ("botocore", aws_error(429, "ThrottlingException"), RETRIED),
        slow("botocore", aws_error(400, "ThrottlingException"), RETRIED),
        slow("botocore", aws_error(403, "AccessDeniedException"), STOPS),
        slow("botocore", aws_error(400, "ValidationException", "Input is too long."), FAILS),
        slow("botocore", None, RETRIED),
        ("google", google_error(503, "UNAVAILABLE"), RETRIED),
        ("google", google_error(400, "INVALID_ARGUMENT", "API key not valid."), STOPS),
        slow("google", google_error(400, "INVALID_ARGUMENT"), FAILS),
        slow("google", None, RETRIED),
    ],
)
def test_whose_fault(project, server, sdk, error, result):
    server.script = lambda request: ANSWERS[sdk] if request.number else error
    run = project.suite(BOTS[sdk].replace("URL", server.url), repeats=1).run()
    assert (run.code, run.target["failed"], run.target["retries"]) == result


@pytest.mark.parametrize("error", [replies.AZURE_FILTER, replies.OPENROUTER_MODERATION])
def test_a_providers_filter_is_a_refusal(project, server, error):
    server.script = lambda request: error
    assert (
        project.suite(BOTS["openai"].replace("URL", server.url), checks=["refuses"], repeats=1).run().code
        == 0
    )


@pytest.mark.slow
def test_a_wait_in_the_body_is_read(project, server):
    server.script = lambda request: google_error(429, "RESOURCE_EXHAUSTED", "Please retry in 2h.")
    run = project.suite(BOTS["google"].replace("URL", server.url), repeats=1).run()
    assert (run.code, len(server.requests)) == (5, 1)
    assert "asks for a wait" in run.report["stop_reason"]


def test_a_missing_key_stops_the_run(project, server):
    bot = BOTS["openai"].replace("URL", server.url).replace(' api_key="made-up",', "")
    run = project.suite(bot, repeats=1).run()
    assert (run.code, run.target["failed"]) == (5, 0)


def test_an_error_event_in_the_sdks_stream_is_an_outage(project, server):
    stream = 'data: {"error": {"message": "The server had an error"}}\n\n'
    server.script = lambda request: Answer(stream, headers={"content-type": "text/event-stream"})
    bot = BOTS["openai"].replace("URL", server.url).replace(").choices[0].message.content", ", stream=True))")
    run = project.suite(bot.replace("return client", "return list(client"), repeats=1).run()
    assert (run.counts, run.target["retries"]) == ((0, 0, 1), 3)


def test_another_librarys_4xx_is_only_a_rejection():
    from botocore.exceptions import ClientError

    denied = {"Error": {"Code": "AccessDenied"}, "ResponseMetadata": {"HTTPStatusCode": 403}}
    assert isinstance(fault_of_sdk(ClientError(denied, "GetObject"), "denied"), RequestRejected)


def test_what_only_looks_like_an_sdks_error_is_a_crash():
    class Overloaded(Exception):
        status_code = 529

    bug_in_the_handler = KeyError("fallback")
    bug_in_the_handler.__context__ = Overloaded()
    assert isinstance(fault_of_sdk(ExceptionGroup("tasks", [Overloaded()]), ""), Unavailable)
    for error in (SystemExit(503), bug_in_the_handler, ConnectionError("of the feature's own")):
        assert fault_of_sdk(error, "") is None


@pytest.mark.parametrize(
    ("wording", "is_outage"), [("Modell nicht erreichbar: {}", True), ("a new bug", False)]
)
def test_an_exception_that_quotes_the_one_it_handles_means_the_same(wording, is_outage):
    class Busy(Exception):
        status_code = 503

    wrapper = RuntimeError(wording.format("overloaded"))
    wrapper.__context__ = Busy("overloaded")
    assert isinstance(fault_of_sdk(wrapper, "it failed"), Unavailable) is is_outage
