"""A plugin adds providers. The plugin is the example in the manual."""

import json

import pytest

from nofluke.core import kinds
from nofluke.providers import ChatCompletions, Provider, register_provider, registry
from tests.judging import entry, judged
from tests.support import REPOSITORY, Answer

KEY = "kq7Zr2Lm9Xw4"


@pytest.fixture(autouse=True)
def _registrations_undone(monkeypatch):
    monkeypatch.setattr(registry, "_PROVIDERS", dict(registry._PROVIDERS))


@pytest.fixture
def plugin(project, server, monkeypatch):
    """Installs the manual's example under a module name that no other test has imported."""
    module = f"myco_{project.folder.name}"
    section = (REPOSITORY / "docs/providers.md").read_text().partition("## Adding a provider")[2]
    code = section.split("```")[1].removeprefix("python")
    project.write(f"site/{module}.py", code.replace("https://api.myco.example", server.url))
    project.write("site/myco-1.dist-info/METADATA", "Metadata-Version: 2.1\nName: myco\nVersion: 1\n")
    project.write("site/myco-1.dist-info/entry_points.txt", f"[nofluke.kinds]\nmyco = {module}\n")
    monkeypatch.syspath_prepend(project.folder / "site")
    monkeypatch.setenv("MYCO_API_KEY", KEY)
    monkeypatch.setenv("MYCO_URL", server.url)
    kinds.load_plugins.cache_clear()


def generated(text):
    return {"answer": text, "read": 7, "written": 2}


def test_a_provider_with_a_built_in_format(project, server, plugin):
    run = project.suite(target={"model": "myco:large"}, repeats=1).run()
    (request,) = server.requests
    assert (run.code, request.path, request.body["model"]) == (0, "/v1/chat/completions", "large")
    assert request.headers["authorization"] == f"Bearer {KEY}"


def test_a_format_of_its_own_serves_a_target(project, server, plugin):
    server.script = lambda request: generated("good") if request.number else Answer("busy", 503)
    run = project.suite(target={"model": "myco-classic:large", "system": "Be brief."}, repeats=1).run()
    request = server.requests[-1]
    assert (run.code, request.path, request.headers["x-myco"]) == (0, "/generate", KEY)
    turns = [{"role": "user", "content": "good"}]
    assert request.body == {"engine": "large", "rules": "Be brief.", "turns": turns}
    assert (run.target["input_tokens"], run.target["cost"]) == (7, None)  # unknown, and not free


def test_a_format_of_its_own_serves_a_judge(project, server, plugin):
    def judge(request):
        return generated(json.dumps({"sound": entry("splendid" in str(request.body["turns"]))}))

    server.script = judge
    settings = {"model": "myco-classic:large", "trust": "uncalibrated"}
    assert judged(project, server, ["splendid", "poor"], judge=settings).run().counts == (1, 1, 0)


def test_a_key_is_hidden_whatever_its_header_is_called(project, server, plugin, monkeypatch):
    monkeypatch.delenv("MYCO_API_KEY")
    server.script = lambda request: generated(f"you sent {request.headers['x-myco']}")
    run = project.suite(target={"model": "myco-classic:large", "api_key": KEY}, repeats=1).run()
    assert "you sent" in run.err
    assert KEY not in run.out + run.err
    assert KEY.encode() not in project.stored_bytes()


@pytest.mark.parametrize(
    ("target", "message"),
    [
        ({"model": "mycoo:large"}, 'Did you mean "myco"?'),
        ({"model": "myco:large"}, "Set MYCO_API_KEY"),
        ({"model": "myco-classic:large", "tools": "bot.py:answer"}, "Generate cannot offer tools"),
    ],
)
def test_mistakes_are_named(project, plugin, monkeypatch, target, message):
    monkeypatch.delenv("MYCO_API_KEY")
    run = project.suite("def answer(text: str):\n    return text\n", target=target).run()
    assert run.code == 2
    assert message in run.err


def test_a_name_that_is_taken_or_holds_a_colon_is_refused():
    with pytest.raises(ValueError, match="already registered"):
        register_provider("openai", Provider(ChatCompletions()))
    with pytest.raises(ValueError, match="cannot name a provider"):
        register_provider("my:co", Provider(ChatCompletions()))


def test_a_provider_that_is_declared_wrongly_is_refused():
    with pytest.raises(TypeError, match="an instance"):
        Provider(ChatCompletions)
    with pytest.raises(TypeError, match="a tuple"):
        Provider(ChatCompletions(), key_variables="MYCO_API_KEY")
