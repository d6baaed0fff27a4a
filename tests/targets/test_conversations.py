import json
import sys

from tests.support import Answer, chat
from tests.targets.support import TURNS


def test_a_transcript_that_repeats_earlier_turns_counts_each_call_once(project):
    code = """
    import nofluke

    def answer(text, context):
        log = context.memory.setdefault("log", [])
        log.append({"role": "user", "content": text})
        log.append({"role": "assistant", "content": text, "tool_calls": [{"name": text}]})
        return nofluke.Reply(messages=log)
    """
    checks = [{"calls_tool": ["one", "two"], "only": True}, {"calls_tool": "two", "turn": 2}]
    assert project.suite(code, cases=TURNS, checks=checks).run().code == 0


def test_an_http_conversation_keeps_its_session_through_a_retry(project, server):
    server.script = lambda r: (
        Answer(status=503) if r.number == 1 else {"a": r.body["all"][-1]["content"], "s": {"n": r.number}}
    )
    target = {
        "http": server.url,
        "body": {"id": "{{ session }}", "all": "{{ messages }}"},
        "output": "a",
        "state": "s",
    }
    checks = [{"equals": "two"}, {"state": {"n": 0}, "turn": 1}]
    run = project.suite(target=target, cases=TURNS, checks=checks, repeats=1).run()
    assert (run.code, run.target["retries"], len({r.body["id"] for r in server.requests})) == (0, 1, 1)
    assert [m["content"] for m in server.requests[-1].body["all"]] == ["one", "one", "two"]


def test_a_command_maps_its_json_and_sees_the_history(project):
    project.write(
        "bot.py",
        "import json, sys\nprint(json.dumps({'n': len(json.load(sys.stdin)), 'docs': [{'id': 'd'}]}))",
    )
    target = {
        "command": [sys.executable, "bot.py"],
        "stdin": "{{ messages }}",
        "output": "n",
        "retrieved": "docs",
    }
    checks = [{"equals": 3}, {"retrieved": "d", "turn": "every"}]
    assert project.suite(target=target, cases=TURNS, checks=checks, repeats=1).run().code == 0


def test_editing_a_turn_makes_it_another_question(project):
    run = project.suite("def answer(text):\n    return 'good'", cases=TURNS).run()
    assert "each turn stands alone" in run.err
    assert project.suite(cases=[{"id": "a", "turns": ["other"]}]).cli("recheck").code == 2


def test_a_simulated_user_talks_until_done_or_the_limit(project, server):
    server.script = lambda r: chat(json.dumps({"message": "more", "done": "stop" in r.prompt}))
    cases = [
        {
            "input": "hi",
            "simulated_user": {"goal": goal, "persona": "Terse", "max_turns": 4},
            "id": goal,
            "expected": turns,
        }
        for goal, turns in (("stop", 2), ("go on", 4))
    ]
    run = project.suite(
        "def answer(text, context):\n    return context.turn",
        cases=cases,
        judge=server.model(),
        checks=[{"equals": "{{ expected }}"}],
        repeats=1,
    ).run()
    assert (run.code, len(server.requests), "Terse" in server.requests[0].prompt) == (0, 4, True)
