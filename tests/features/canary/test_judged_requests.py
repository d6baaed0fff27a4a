"""A canary applies judges as a run does, but only to its sample and within its budget."""

import time

from nofluke.features.canary import open_log
from tests.judging import is_good, judging
from tests.stories.test_production import canary, planned

SOUND = {"rubric": "The answer is sound"}


def requests(count, output="good"):
    return [{"id": f"{output}{number}", "version": "new", "output": output} for number in range(count)]


def with_judge(project, server, events, checks=(SOUND,), keys=None, **plan):
    server.script = judging(is_good)
    keys = {"judge": server.model(trust="uncalibrated"), **(keys or {})}
    return planned(project, events, list(checks), keys, **plan)


def test_only_the_sample_is_judged_and_other_blockers_see_every_request(project, server):
    checks = [SOUND, {"not_contains": "SECRET", "blocker": True}]
    watched = canary(with_judge(project, server, requests(40), checks, sample="25%"))
    assert 0 < len(server.requests) == watched.report["arms"]["new"]["requests"] < 20
    leak = canary(with_judge(project, server, requests(1, "SECRET"), checks, sample="0.01%"))
    assert (leak.report["action"], leak.report["arms"]["new"]["requests"]) == ("rollback", 0)


def test_the_budget_holds_across_batches(project, server, monkeypatch):
    monkeypatch.setattr(open_log, "MOST_EVENTS_IN_A_BATCH", 2)
    watched = canary(with_judge(project, server, requests(7), keys={"budget": {"calls": 3}}))
    assert (len(server.requests), watched.report["arms"]["new"]["errors"]) == (3, 4)
    assert any("the budget for judging is spent" in warning for warning in watched.report["warnings"])


def test_an_unlicensed_judge_cannot_roll_back(project, server):
    keys = {"judge": server.model()}
    watched = canary(with_judge(project, server, requests(5, "bad"), [{**SOUND, "blocker": True}], keys))
    assert (watched.report["action"], watched.report["arms"]["new"]["errors"]) == ("continue", 5)


def test_the_rate_limit_holds_across_batches(project, server, monkeypatch):
    monkeypatch.setattr(open_log, "MOST_EVENTS_IN_A_BATCH", 1)
    started = time.monotonic()
    canary(with_judge(project, server, requests(3), keys={"requests_per_minute": 200}))
    assert server.requests[-1].at - started >= 2 * 0.3
