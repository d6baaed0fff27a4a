"""An option that is added to a kind must leave the fingerprints of those who do not set it."""

import asyncio

import pytest

from nofluke.core.target import Target
from nofluke.core.workspace import Workspace
from nofluke.targets import Browser, Command, Http, Model, Python, Recorded


class Plugin(Target):
    address: str = ""


OPTIONS = {
    Browser: {"url": "http://127.0.0.1:9/"},
    Command: {"arguments": ["cat", "bot.py"]},
    Http: {"url": "http://127.0.0.1:9/"},
    Model: {"model": "openai:local", "base_url": "http://127.0.0.1:9/v1"},
    Python: {"function": "bot.py:answer"},
    Recorded: {"file": "answers.jsonl"},
    Plugin: {"address": "here"},
}


@pytest.fixture
def identity_of(project, monkeypatch):
    monkeypatch.setattr("nofluke.targets.browser.target.require_extra", lambda *_: None)
    project.write("bot.py", "def answer(text):\n    return text\n")
    project.rows("answers.jsonl", [{"id": "a", "output": "hi"}])

    async def identity(target):
        workspace = Workspace(project.folder)
        async with workspace.cleanup:
            target.prepare(workspace)
            return target.identity()

    return lambda target: asyncio.run(identity(target))


def with_new_option(kind):
    namespace = {"__annotations__": {"dialect": str}, "dialect": "plain", "__qualname__": kind.__qualname__}
    return type(kind)(kind.__name__, (kind,), {**namespace, "__module__": __name__})


@pytest.mark.parametrize("kind", OPTIONS)
def test_an_unset_option_leaves_the_identity(kind, identity_of):
    assert identity_of(with_new_option(kind)(**OPTIONS[kind])) == identity_of(kind(**OPTIONS[kind]))


@pytest.mark.parametrize("kind", [Browser, Command, Http, Plugin])
def test_a_kind_that_is_known_by_its_settings_follows_an_option_once_it_is_set(kind, identity_of):
    extended = with_new_option(kind)(**OPTIONS[kind], dialect="formal")
    assert identity_of(extended) != identity_of(kind(**OPTIONS[kind]))


def test_each_built_in_kind_states_its_own_identity():
    built_in = {kind for kind in Target.kinds().values() if kind.__module__.startswith("nofluke.")}
    assert built_in == OPTIONS.keys() - {Plugin}
    assert all("identity" in vars(kind) for kind in built_in)
