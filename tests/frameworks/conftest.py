import pytest

from nofluke.capture.marked_tools import MARKED
from tests.frameworks.support import model_with_tools


@pytest.fixture(autouse=True)
def _marks_of_one_test():
    """A mark lasts as long as the process, and would give later tests' targets their evidence."""
    before = dict(MARKED)
    yield
    MARKED.clear()
    MARKED.update(before)


@pytest.fixture
def model(server, project, monkeypatch):
    """Points the SDKs at a simulated model, which calls `look_up` if it is offered."""
    server.script = model_with_tools
    monkeypatch.setenv("OPENAI_BASE_URL", f"{server.url}/v1")
    monkeypatch.setenv("OPENAI_API_BASE", f"{server.url}/v1")
    monkeypatch.setenv("ANTHROPIC_BASE_URL", server.url)
    monkeypatch.setenv("OPENAI_API_KEY", "a-key-for-tests")
    monkeypatch.setenv("ANTHROPIC_API_KEY", "a-key-for-tests")
    return server


@pytest.fixture(params=[False, True], ids=["object-alone", "with-sdk-calls"])
def sees_sdk(request):
    """The object must hold the evidence by itself, and nothing may count twice when the SDK shows it too."""
    return request.param
