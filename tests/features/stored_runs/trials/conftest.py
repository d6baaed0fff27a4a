import pytest

BOT = """
import nofluke

def answer(text):
    if text == "crash":
        raise ValueError("broken")
    if text == "outage":
        raise nofluke.Unavailable("down")
    return f"said {text}"
"""


@pytest.fixture
def mixed(project):
    """A suite with a pass, a failure of each check, a crash, an outage and a held-back failure."""
    cases = [
        {"id": "fine", "input": "good", "tags": ["easy"], "topic": "a"},
        {"id": "wrong", "input": "Größe", "tags": ["easy", "de"]},
        {
            "id": "long",
            "input": "good 我的包裹在哪里我的包裹在哪里",
            "checks": [{"contains": "said", "name": "own"}],
        },
        {"id": "crash", "input": "crash"},
        {"id": "outage", "input": "outage"},
        {"input": "SECRET input", "expected": "SECRET", "tags": ["SECRET"], "SECRET": 1, "holdout": True},
    ]
    checks = [{"contains": "good", "name": "kind"}, {"max_length": 20, "name": "brief"}]
    return project.suite(BOT, cases=cases, checks=checks, repeats=2)
