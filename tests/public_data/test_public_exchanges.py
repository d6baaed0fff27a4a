"""The excerpts of tau-bench's conversations, against its own transcripts."""

import json

import pytest

from nofluke.engine.report.examples import example_of
from nofluke.readers.exchanges import exchange_of
from nofluke.store.location import Location
from nofluke.store.store import Store

pytestmark = pytest.mark.public_data


def last_exchange(messages):
    spoken = [message for message in messages if message.get("content")]
    last = max(index for index, message in enumerate(spoken) if message["role"] == "assistant")
    asked = [message for message in spoken[:last] if message["role"] == "user"][-1]
    return asked["content"], spoken[last]["content"]


def test_each_tau_bench_reply_stands_beside_the_message_that_it_answered(project, data):
    path = data / "tau-bench/gpt-4o-airline.json"
    target = {"recorded": str(path), "fields": {"id": "task_id", "messages": "traj"}}
    project.suite(target=target, cases=None, checks=[{"recorded": "reward"}]).run()
    wanted = sorted(
        (str(row["task_id"]), *last_exchange(row["traj"])) for row in json.loads(path.read_text())
    )

    found = []
    with Store(Location.of(None)) as store:
        run = store.run()
        cases = {case.id: case for case in run.cases}
        for slot, observation in store.ledger(run).observations.items():
            checked = store.checked_trial(run, observation.number)
            exchange = exchange_of(checked.trial, None)
            example = example_of(cases[slot.case], observation, None, lambda _, checked=checked: checked)
            assert (example.input[:100], example.output[:100]) == (exchange.asked[:100], exchange.reply[:100])
            found.append((slot.case, exchange.asked, exchange.reply))
    assert (len(found), sorted(found)) == (200, wanted)
