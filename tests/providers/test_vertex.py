"""`vertex:` against servers on loopback, with a made-up service account."""

import functools
import json
import math
import sys
import threading

import anthropic
import pytest
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import rsa
from google import genai
from google.oauth2 import credentials, service_account

from nofluke.core.workspace import Workspace
from nofluke.providers.endpoints import Endpoint
from tests.judging import entry, judged
from tests.providers.test_generate_content import generated, valid
from tests.providers.test_hosted_replies import TOOLS
from tests.providers.test_wire import message
from tests.support import Answer

GEMINI, CLAUDE = "gemini-2.5-flash", "claude-haiku-4-5@20251001"
TOKEN = "ya29.made-up-9Xw4kq7Z"


@functools.cache
def private_key():
    key = rsa.generate_private_key(public_exponent=65537, key_size=2048)
    form = serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    return key.private_bytes(*form).decode()


def write_key_file(project, token_url, **changes):
    account = {
        "type": "service_account",
        "project_id": "shop",
        "client_email": "tests@shop.example",
        "private_key": private_key(),
        "token_uri": token_url,
    }
    project.write("account.json", json.dumps({**account, **changes}))


@pytest.fixture(autouse=True)
def _account(no_cloud_account, project, server, token_service, monkeypatch):
    write_key_file(project, token_service.url)
    monkeypatch.setenv("GOOGLE_APPLICATION_CREDENTIALS", str(project.folder / "account.json"))
    monkeypatch.setenv("GOOGLE_VERTEX_BASE_URL", server.url)
    monkeypatch.setenv("ANTHROPIC_VERTEX_BASE_URL", f"{server.url}/v1")
    token_service.script = lambda number: {"access_token": f"{TOKEN}{number}", "expires_in": 3600}
    server.script = lambda request: message("good") if "claude" in request.path else generated("good")


def run_on(project, model=GEMINI, repeats=1, **options):
    return project.suite(target={"model": f"vertex:{model}", **options}, repeats=repeats).run()


def test_gemini_is_called_as_googles_sdk_calls_it(project, server, monkeypatch):
    monkeypatch.setenv("GOOGLE_CLOUD_LOCATION", "europe-west4")
    run = run_on(project, system="Sei kurz. 简短", params={"max_tokens": 9})
    assert (run.code, math.isclose(run.target["cost"], 0.00055)) == (0, True)

    client = genai.Client(
        vertexai=True,
        project="shop",
        location="europe-west4",
        credentials=credentials.Credentials(f"{TOKEN}1"),
        http_options={"base_url": server.url, "api_version": "v1"},
    )
    config = {"system_instruction": "Sei kurz. 简短", "max_output_tokens": 9}
    client.models.generate_content(model=GEMINI, contents="good", config=config)
    ours, theirs = server.requests
    del theirs.body["systemInstruction"]["role"]  # which the API ignores
    assert (ours.path, ours.body) == (theirs.path, theirs.body)
    assert ours.headers["authorization"] == theirs.headers["authorization"]


def test_claude_is_called_as_anthropics_sdk_calls_it(project, server, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_VERTEX_PROJECT_ID", "desk")
    monkeypatch.setenv("CLOUD_ML_REGION", "us-east5")
    run = run_on(project, CLAUDE, system="Be brief.")
    assert (run.code, run.target["cost"] > 0) == (0, True)

    client = anthropic.AnthropicVertex(access_token=TOKEN, base_url=f"{server.url}/v1")
    turns = [{"role": "user", "content": "good"}]
    client.messages.create(model=CLAUDE, system="Be brief.", messages=turns, max_tokens=4096)
    ours, theirs = server.requests
    assert (ours.path, ours.body) == (theirs.path, {**theirs.body, "anthropic_version": "vertex-2023-10-16"})


@pytest.mark.parametrize(
    ("location", "host"),
    [
        ("", "aiplatform.googleapis.com"),
        ("eu", "aiplatform.eu.rep.googleapis.com"),
        ("us-east5", "us-east5-aiplatform.googleapis.com"),
    ],
)
def test_the_usual_address(project, monkeypatch, location, host):
    monkeypatch.delenv("GOOGLE_VERTEX_BASE_URL")
    monkeypatch.setenv("GOOGLE_CLOUD_LOCATION", location)
    workspace = Workspace(project.folder)
    workspace.will_call = False
    assert Endpoint(f"vertex:{GEMINI}", workspace).url == f"https://{host}/v1"


@pytest.mark.parametrize(
    ("model", "root", "path"),
    [
        ("google/g", "", "/v1/projects/shop/locations/global/publishers/google/models/g"),
        (
            "g",
            "/v1beta1/projects/p/locations/eu",
            "/v1beta1/projects/p/locations/eu/publishers/google/models/g",
        ),
        ("projects/p/locations/us/endpoints/7", "/v1/", "/v1/projects/p/locations/us/endpoints/7"),
    ],
)
def test_ways_to_name_a_model_and_its_place(project, server, model, root, path):
    assert run_on(project, model, base_url=server.url + root).code == 0
    assert server.requests[0].path == f"{path}:generateContent"


def test_trials_share_one_token_which_is_fetched_off_the_event_loop(project, token_service, monkeypatch):
    threads, refresh = [], service_account.Credentials.refresh

    def noting_the_thread(self, request):
        threads.append(threading.current_thread().name)
        refresh(self, request)

    monkeypatch.setattr(service_account.Credentials, "refresh", noting_the_thread)
    assert (run_on(project, repeats=6).counts, len(token_service.forms)) == ((6, 0, 0), 1)
    assert [name.startswith("asyncio_") for name in threads] == [True]


def test_a_token_that_is_about_to_expire_is_renewed(project, server, token_service):
    token_service.script = lambda number: {"access_token": f"{TOKEN}{number}", "expires_in": 1}
    run_on(project, repeats=2)
    sent = {request.headers["authorization"] for request in server.requests}
    assert sent == {f"Bearer {TOKEN}1", f"Bearer {TOKEN}2"}


def test_an_outage_of_the_token_service_is_retried_in_sight(project, token_service):
    token = {"access_token": TOKEN, "expires_in": 3600}
    token_service.script = lambda number: token if number > 2 else Answer("busy", 503)
    run = run_on(project)
    assert (run.code, run.target["retries"], len(token_service.forms)) == (0, 2, 3)


def test_refused_credentials_stop_the_run(project, server, token_service):
    token_service.script = lambda number: Answer({"error": "invalid_grant"}, 400)
    run = run_on(project)
    assert (run.code, server.requests) == (5, [])
    assert "gcloud auth application-default login" in run.report["stop_reason"]


def test_the_token_is_never_shown(project, server):
    server.script = lambda request: Answer({"error": {"message": request.headers["authorization"]}}, 403)
    run = run_on(project)
    assert (run.code, "may use Vertex AI" in run.report["stop_reason"]) == (5, True)
    assert TOKEN.encode() not in (run.out + run.err).encode() + project.stored_bytes()


def test_an_access_token_replaces_the_credentials(project, server, token_service, monkeypatch):
    monkeypatch.setenv("GOOGLE_CLOUD_PROJECT", "desk")
    assert (run_on(project, api_key=TOKEN).code, token_service.forms) == (0, [])
    assert server.requests[0].headers["authorization"] == f"Bearer {TOKEN}"


@pytest.mark.parametrize(
    ("variables", "changes", "fix"),
    [
        ({"GOOGLE_APPLICATION_CREDENTIALS": ""}, {}, "gcloud auth application-default login"),
        ({"GOOGLE_APPLICATION_CREDENTIALS": "no.json"}, {}, "no.json was not found"),
        ({}, {"private_key": "cut off"}, "needs Google credentials"),
        ({}, {"project_id": None}, "Set GOOGLE_CLOUD_PROJECT"),
        ({"GOOGLE_CLOUD_LOCATION": "München/1"}, {}, "is not a location"),
        ({"GOOGLE_VERTEX_BASE_URL": "no address"}, {}, "GOOGLE_VERTEX_BASE_URL"),
    ],
)
def test_what_is_missing_is_named_before_any_call(
    project, server, token_service, monkeypatch, variables, changes, fix
):
    write_key_file(project, token_service.url, **changes)
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    run = run_on(project)
    assert (run.code, server.requests, token_service.forms) == (2, [], [])
    assert fix in run.err


def test_a_missing_extra_is_named(project, monkeypatch):
    monkeypatch.delitem(sys.modules, "google.auth")
    monkeypatch.setitem(sys.modules, "google", None)
    run = run_on(project)
    assert (run.code, 'pip install ".[vertex]"' in run.err) == (2, True)


def test_a_rate_limit_is_retried_in_sight(project, server):
    busy = Answer(
        {"error": {"code": 429, "message": "Resource exhausted.", "status": "RESOURCE_EXHAUSTED"}}, 429
    )
    server.script = lambda request: generated("good") if request.number else busy
    run = run_on(project)
    assert (run.code, run.target["retries"], len(server.requests)) == (0, 1, 2)


def test_tools_run_and_are_seen_by_checks(project, server):
    project.write("tools.py", TOOLS)
    server.script = lambda request: generated(
        "good" if request.number else {"functionCall": {"name": "refund"}}
    )
    target = {"model": f"vertex:{GEMINI}", "tools": "tools.py:refund"}
    run = project.suite(target=target, checks=[{"never_calls": "refund"}], repeats=1).run()
    assert (run.counts, (project.folder / "refunded").exists()) == ((0, 1, 0), True)
    assert len(valid(server.requests[1].body)["contents"]) == 3


def test_gemini_as_a_judge(project, server):
    server.script = lambda request: generated(json.dumps({"sound": entry(True)}))
    judge = {"model": f"vertex:{GEMINI}", "trust": "uncalibrated"}
    assert judged(project, server, ["a"], judge=judge).run().counts == (1, 0, 0)
    assert "sound" in valid(server.requests[0].body)["generationConfig"]["responseJsonSchema"]["properties"]


def test_claude_as_a_judge_where_a_schema_is_forbidden(project, server):
    forbidden = Answer({"error": {"message": "Policy violated by the feature structured_outputs"}}, 400)
    verdict = message(json.dumps({"sound": entry(True)}))
    server.script = lambda request: forbidden if "output_config" in request.body else verdict
    judge = {"model": f"vertex:{CLAUDE}", "trust": "uncalibrated"}
    assert (judged(project, server, ["a"], judge=judge).run().counts, len(server.requests)) == ((1, 0, 0), 2)
