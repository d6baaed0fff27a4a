from tests.support import Answer


def test_a_stream_keeps_the_evidence_of_every_event(project, server):
    events = "".join(f'data: {{"text": "x", "docs": [{{"id": "{name}"}}]}}\n\n' for name in "ab")
    server.script = lambda request: Answer(events, headers={"content-type": "text/event-stream"})
    target = {"http": server.url, "output": "text", "retrieved": "docs"}
    assert project.suite(target=target, checks=[{"retrieved": ["a", "b"]}]).run().code == 0
