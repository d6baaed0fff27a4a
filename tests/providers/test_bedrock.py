"""`bedrock:` against a server on loopback, with made-up credentials."""

import datetime
import json
import math
import sys
import threading

import botocore.session
import pytest
from botocore.credentials import AssumeRoleCredentialFetcher

from nofluke.core.workspace import Workspace
from nofluke.providers.endpoints import Endpoint
from nofluke.providers.versions import is_pinned
from tests.judging import entry, judged
from tests.providers.test_converse import conversed, valid
from tests.providers.test_hosted_replies import TOOLS
from tests.support import Answer

pytestmark = pytest.mark.slow  # each run loads botocore's model of the service

MODEL = "us.anthropic.claude-haiku-4-5-20251001-v1:0"
ARN = "arn:aws:bedrock:eu-west-3:123456789012:application-inference-profile/abc123"
KEY_ID, SECRET, TOKEN = "AKIAMADEUPMADEUP1234", "made/up+Secret7Zr2Lm9Xw4", "made-up-session-9Xw4kq7Z"
KEYS = {"AWS_ACCESS_KEY_ID": KEY_ID, "AWS_SECRET_ACCESS_KEY": SECRET, "AWS_SESSION_TOKEN": TOKEN}


@pytest.fixture(autouse=True)
def _account(no_cloud_account, server, monkeypatch):
    for name, value in {**KEYS, "AWS_REGION": "us-east-1", "AWS_ENDPOINT_URL": server.url}.items():
        monkeypatch.setenv(name, value)
    server.script = lambda request: conversed("good")


@pytest.fixture
def no_keys(monkeypatch):
    for name in KEYS:
        monkeypatch.delenv(name)


def run_on(project, model=MODEL, repeats=1, **options):
    return project.suite(target={"model": f"bedrock:{model}", **options}, repeats=repeats).run()


def aws_error(status, code, message):
    return Answer({"message": message}, status, {"x-amzn-ErrorType": f"{code}:http://internal.example/"})


def test_a_target_is_priced_as_on_bedrock(project, server):
    run = run_on(project, system="Sei kurz. 简短")
    assert (run.code, run.target["input_tokens"]) == (0, 1000)
    assert math.isclose(run.target["cost"], 0.00165)  # a tenth above Anthropic's own price
    assert valid(server.requests[0].body)["system"] == [{"text": "Sei kurz. 简短"}]


@pytest.mark.parametrize(("model", "region"), [(MODEL, "us-east-1"), (ARN, "eu-west-3")])
def test_the_request_is_signed_as_botocores_own_client_signs_it(project, server, monkeypatch, model, region):
    monkeypatch.setattr("botocore.auth.get_current_datetime", lambda: datetime.datetime(2026, 1, 2))
    assert run_on(project, model).code == 0
    client = botocore.session.Session().create_client("bedrock-runtime", region)
    client.converse(modelId=model, **server.requests[0].body)
    ours, theirs = server.requests
    assert ours.path == theirs.path
    for header in ("authorization", "host", "content-type", "x-amz-date", "x-amz-security-token"):
        assert ours.headers[header] == theirs.headers[header]


def test_a_bedrock_api_key_needs_no_other_credentials(project, server, monkeypatch, no_keys):
    monkeypatch.setenv("AWS_BEARER_TOKEN_BEDROCK", TOKEN)
    monkeypatch.delenv("AWS_REGION")
    assert run_on(project, base_url=f"{server.url}/gateway/").code == 0
    (request,) = server.requests
    assert request.headers["authorization"] == f"Bearer {TOKEN}"
    assert request.path.startswith("/gateway/model/us.anthropic")


def test_a_profile_gives_the_region_and_keys_which_are_never_shown(project, server, monkeypatch, no_keys):
    settings = "\n".join(f"{name.lower()} = {value}" for name, value in KEYS.items())
    project.write("aws_config_file", f"[profile team]\nregion = ap-south-1\n{settings}\n")
    monkeypatch.setenv("AWS_PROFILE", "team")
    monkeypatch.delenv("AWS_REGION")
    server.script = lambda request: aws_error(403, "InvalidSignatureException", f"{TOKEN} {KEY_ID} {SECRET}")
    run = run_on(project)
    assert "/ap-south-1/bedrock/aws4_request" in server.requests[0].headers["authorization"]
    assert (run.code, "Check the AWS credentials" in run.report["stop_reason"]) == (5, True)
    everything = (run.out + run.err).encode() + project.stored_bytes()
    assert not [value for value in KEYS.values() if value.encode() in everything]


def test_the_usual_address(project, monkeypatch):
    monkeypatch.delenv("AWS_ENDPOINT_URL")
    workspace = Workspace(project.folder)
    workspace.will_call = False
    assert Endpoint(f"bedrock:{MODEL}", workspace).url == "https://bedrock-runtime.us-east-1.amazonaws.com"
    assert Endpoint(f"bedrock:{ARN}", workspace).url == "https://bedrock-runtime.eu-west-3.amazonaws.com"


def test_bedrocks_own_address_variable_comes_first(project, server, monkeypatch):
    monkeypatch.setenv("AWS_ENDPOINT_URL_BEDROCK_RUNTIME", f"{server.url}/own")
    assert (run_on(project, "m").code, server.requests[0].path) == (0, "/own/model/m/converse")


@pytest.mark.parametrize(
    ("variables", "fix"),
    [
        (dict.fromkeys(KEYS), "needs AWS credentials. Set AWS_PROFILE"),
        ({"AWS_REGION": None}, "needs a region. Set AWS_REGION"),
        ({"AWS_REGION": "Frankfurt am Main"}, "Frankfurt am Main"),
        ({"AWS_SECRET_ACCESS_KEY": None}, "AWS_SECRET_ACCESS_KEY"),
        ({"AWS_PROFILE": "nobody"}, "nobody"),
        ({"AWS_ENDPOINT_URL": "no address"}, "no address"),
    ],
)
def test_what_is_missing_is_named_before_any_call(project, server, monkeypatch, variables, fix):
    for name, value in variables.items():
        monkeypatch.delenv(name) if value is None else monkeypatch.setenv(name, value)
    run = run_on(project)
    assert (run.code, server.requests) == (2, [])
    assert fix in run.err


def test_a_missing_extra_is_named(project, monkeypatch):
    monkeypatch.setitem(sys.modules, "botocore", None)
    run = run_on(project)
    assert (run.code, 'pip install ".[bedrock]"' in run.err) == (2, True)


def test_a_plan_needs_no_credentials(project, no_keys):
    assert project.suite(target={"model": f"bedrock:{MODEL}"}).cli("plan").code == 0


@pytest.mark.parametrize(
    "error",
    [
        aws_error(429, "ThrottlingException", "Too many requests, please wait before trying again."),
        aws_error(400, "ThrottlingException", "Rate exceeded"),
        aws_error(424, "ModelErrorException", "The system encountered an unexpected error."),
        aws_error(408, "ModelTimeoutException", "Model has timed out."),
        aws_error(503, "ServiceUnavailableException", "Bedrock is unable to process your request."),
    ],
)
def test_an_outage_is_retried_in_sight(project, server, error):
    server.script = lambda request: conversed("good") if request.number else error
    run = run_on(project)
    assert (run.code, run.target["retries"], len(server.requests)) == (0, 1, 2)


@pytest.mark.parametrize(
    ("error", "advice"),
    [
        (aws_error(403, "AccessDeniedException", "You don't have access."), "bedrock:InvokeModel"),
        (aws_error(400, "ExpiredTokenException", "The token is expired"), "Check the AWS credentials"),
        (aws_error(404, "ResourceNotFoundException", "Not found"), "the region"),
        (aws_error(400, "ValidationException", "The provided model identifier is invalid."), "model's name"),
        (
            aws_error(400, "ValidationException", "m with on-demand throughput isn’t supported"),
            "bedrock:us.m",
        ),
    ],
)
def test_an_account_or_configuration_error_stops_the_run(project, server, error, advice):
    server.script = lambda request: error
    run = run_on(project, "m")
    assert (run.code, len(server.requests)) == (5, 1)
    assert advice in run.report["stop_reason"]


def test_too_long_an_input_fails_its_trial(project, server):
    server.script = lambda request: aws_error(400, "ValidationException", "Input is too long for this model.")
    assert run_on(project).counts == (0, 1, 0)


def test_a_param_that_the_model_does_not_know_stops_the_run(project, server):
    message = "Malformed input request: #: extraneous key [seed] is not permitted"
    server.script = lambda request: aws_error(400, "ValidationException", message)
    run = run_on(project)
    assert run.code == 5
    assert "Check the params" in run.out + run.err


def test_a_guardrail_is_a_refusal(project, server):
    server.script = lambda request: conversed("Gesperrt.", stop="guardrail_intervened")
    run = project.suite(target={"model": f"bedrock:{MODEL}"}, checks=["refuses"], repeats=1).run()
    assert run.counts == (1, 0, 0)


def test_tools_run_and_are_seen_by_checks(project, server):
    project.write("tools.py", TOOLS)
    use = {"toolUse": {"toolUseId": "t1", "name": "refund", "input": {}}}
    server.script = lambda request: conversed("good") if request.number else conversed(use, stop="tool_use")
    target = {"model": f"bedrock:{MODEL}", "tools": "tools.py:refund"}
    run = project.suite(target=target, checks=[{"never_calls": "refund"}], repeats=1).run()
    assert (run.counts, (project.folder / "refunded").exists()) == ((0, 1, 0), True)
    assert len(valid(server.requests[1].body)["messages"]) == 3


def test_a_judge_goes_on_without_a_schema_where_the_model_takes_none(project, server):
    rejection = aws_error(400, "ValidationException", "output_config.format: Extra inputs are not permitted")
    verdict = conversed(json.dumps({"sound": entry(True)}))
    server.script = lambda request: rejection if "outputConfig" in valid(request.body) else verdict
    judge = {"model": f"bedrock:{MODEL}", "trust": "uncalibrated"}
    assert judged(project, server, ["a", "b"], judge=judge, concurrency=1).run().counts == (2, 0, 0)
    assert "outputConfig" in server.requests[0].body
    assert "outputConfig" not in server.requests[-1].body


def test_a_simulated_user(project, server):
    replies = iter([{"message": "good day", "done": False}, {"message": "", "done": True}])

    def script(request):
        return conversed(json.dumps(next(replies)) if "outputConfig" in valid(request.body) else "good")

    server.script = script
    cases = [{"simulated_user": {"goal": "Greet", "model": f"bedrock:{MODEL}"}}]
    assert project.suite(target={"model": f"bedrock:{MODEL}"}, cases=cases, repeats=1).run().counts == (
        1,
        0,
        0,
    )
    assert server.requests[1].body["messages"][0]["content"] == [{"text": "good day"}]


ASSUMED_ROLE = f"""<AssumeRoleResponse><AssumeRoleResult><Credentials>
<AccessKeyId>ASIAMADEUPROLE123456</AccessKeyId><SecretAccessKey>{SECRET}</SecretAccessKey>
<SessionToken>{TOKEN}</SessionToken><Expiration>2999-01-01T00:00:00Z</Expiration>
</Credentials></AssumeRoleResult></AssumeRoleResponse>"""


def sts_error(status, code):
    return Answer(
        f"<ErrorResponse><Error><Code>{code}</Code><Message>No</Message></Error></ErrorResponse>", status
    )


@pytest.fixture
def role(project, token_service, monkeypatch, no_keys):
    source = f"[profile base]\naws_access_key_id = {KEY_ID}\naws_secret_access_key = {SECRET}\n"
    role = "[default]\nrole_arn = arn:aws:iam::123456789012:role/tests\nsource_profile = base\n"
    project.write("aws_config_file", source + role)
    monkeypatch.setenv("AWS_ENDPOINT_URL_STS", token_service.url)


def test_a_role_is_assumed_off_the_event_loop_and_retried_in_sight(
    project, server, token_service, role, monkeypatch
):
    threads, fetch = [], AssumeRoleCredentialFetcher.fetch_credentials

    def noting_the_thread(self, *args, **kwargs):
        threads.append(threading.current_thread().name)
        return fetch(self, *args, **kwargs)

    monkeypatch.setattr(AssumeRoleCredentialFetcher, "fetch_credentials", noting_the_thread)
    token_service.script = lambda number: ASSUMED_ROLE if number > 1 else sts_error(503, "Unavailable")
    run = run_on(project, repeats=5)
    assert (run.counts, run.target["retries"], len(token_service.forms)) == ((5, 0, 0), 1, 2)
    assert "Credential=ASIAMADEUPROLE123456/" in server.requests[0].headers["authorization"]
    assert [name.startswith("asyncio_") for name in threads] == [True, True]


def test_a_role_that_is_denied_stops_the_run(project, server, token_service, role):
    token_service.script = lambda number: sts_error(403, "AccessDenied")
    run = run_on(project)
    assert (run.code, server.requests) == (5, [])
    assert "could not be renewed" in run.report["stop_reason"]


def test_bedrock_cannot_embed(project):
    run = project.suite(checks=[{"similar": "good", "min": 0.5, "model": "bedrock:titan"}]).run()
    assert (run.code, "no OpenAI-compatible embeddings API" in run.err) == (2, True)


def test_a_model_id_with_a_version_is_pinned():
    assert is_pinned("bedrock:amazon.nova-lite-v1:0")
    assert not is_pinned(f"bedrock:{ARN}")
