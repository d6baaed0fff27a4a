import gc
import os
import threading
import uuid
from pathlib import Path

import pytest
from hypothesis import settings
from sqlalchemy import make_url

from nofluke.core.garbage_collection import GC_THRESHOLDS
from nofluke.runner import pacer
from nofluke.targets.browser.chromium import installed_chromium
from tests.judging import is_good, judging
from tests.support import Project, Server, execute_on

# Libraries that the tests import must not report home, or look for credentials on the network.
KEPT_OFFLINE = {
    "AWS_EC2_METADATA_DISABLED": "true",
    "NO_GCE_CHECK": "true",
    "OPENAI_AGENTS_DISABLE_TRACING": "1",
    "LANGSMITH_TRACING": "false",
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "DO_NOT_TRACK": "1",
}
os.environ.update(KEPT_OFFLINE)

PROVIDER_VARIABLES = (
    "OPENAI_",
    "ANTHROPIC_",
    "AZURE_OPENAI_",
    "GEMINI_",
    "GOOGLE_",
    "GCLOUD_",
    "CLOUD_ML_",
    "AWS_",
    "OLLAMA_",
    "OPENROUTER_",
    "GROQ_",
    "DEEPSEEK_",
    "MISTRAL_",
    "XAI_",
    "TOGETHER_",
)

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=100)
settings.load_profile("seeded")
gc.set_threshold(*GC_THRESHOLDS)  # as the command does, whose runs these tests make in this process


@pytest.fixture(autouse=True, scope="module")
def _libraries_set_aside():
    """The SDKs that tests import hold many objects, which each search for tracers would visit."""
    gc.collect()
    gc.freeze()


@pytest.fixture(autouse=True)
def _isolated(monkeypatch):
    for name in os.environ:
        if name.startswith(PROVIDER_VARIABLES) and name not in KEPT_OFFLINE:
            monkeypatch.delenv(name)
    monkeypatch.delenv("NOFLUKE_STORE", raising=False)
    monkeypatch.setenv("NOFLUKE_DEBUG", "1")
    monkeypatch.setattr(pacer, "FIRST_WAIT", 0.002)


@pytest.fixture
def project(tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)
    return Project(tmp_path, capfd)


@pytest.fixture
def server():
    with Server() as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def fair_judge(server):
    """Makes the server a judge that passes exactly the outputs which begin with "good"."""
    server.script = judging(is_good)


def _required(variable):
    if not os.environ.get(variable):
        (pytest.fail if os.environ.get("NOFLUKE_TEST_NO_SKIPS") else pytest.skip)(f"{variable} is not set")
    return os.environ[variable]


@pytest.fixture
def data():
    return Path(_required("NOFLUKE_TEST_DATA"))


@pytest.fixture
def model_url():
    return _required("NOFLUKE_TEST_MODEL_URL")


@pytest.fixture
def vision_model_url():
    return _required("NOFLUKE_TEST_VISION_MODEL_URL")


@pytest.fixture(scope="session")
def inspect_python():
    return _required("NOFLUKE_TEST_INSPECT_PYTHON")


@pytest.fixture(scope="session")
def chromium():
    if not (found := installed_chromium()):
        _required("NOFLUKE_CHROMIUM")
    return found


@pytest.fixture
def postgres():
    """The address of an empty database."""
    server, name = make_url(_required("NOFLUKE_TEST_POSTGRES")), f"nofluke_{uuid.uuid4().hex}"
    execute_on(server, f"CREATE DATABASE {name}")
    yield server.set(database=name).render_as_string(hide_password=False)
    execute_on(server, f"DROP DATABASE {name} WITH (FORCE)")


@pytest.fixture(params=["sqlite", "postgres"])
def any_store(request, project, monkeypatch):
    """Makes each kind the default store in turn, and gives its address."""
    if request.param == "sqlite":
        return f"sqlite:///{project.folder}/.nofluke/store.db"
    monkeypatch.setenv("NOFLUKE_STORE", address := request.getfixturevalue("postgres"))
    return address
