"""Every way of writing a suite that the manual shows. This must pass mypy strict, and run."""

import dataclasses
from collections.abc import Iterator
from pathlib import Path
from typing import assert_type

import nofluke
from nofluke import Case, Context, Reply, Result, Suite, Trial, checks, gates, targets


def answer(question: str) -> str:
    return question


async def answer_later(question: str, context: Context) -> Reply:
    return Reply(question, cost=0.01)


def is_polite(output: str) -> bool:
    return "please" in output


def database() -> Iterator[dict[str, int]]:
    yield {}


Suite(target=answer, cases="cases.csv", checks=is_polite, gates=gates.PassRate(0.9), timeout="60s")
Suite(target="app.py:answer", cases=Path("cases.csv"), timeout=2.5, repeats="auto", holdout="10%")
Suite(target={"python": answer}, cases={"file": "cases.xlsx", "sheet": "March"}, redact=True)
Suite(target=answer, cases=(Case(input=number) for number in range(3)))
Suite(
    name="support",
    targets={"old": answer, "new": targets.Python(answer_later, fixture=database, attempts=2)},
    baseline="old",
    cases=["a.csv", Path("b.csv"), {"input": "Hi", "tags": ["short"]}, Case(input="Hi", locale="de")],
    checks=["is_json", {"contains": "x"}, is_polite, lambda output: True, checks.MaxLatency("2s")],
    judge=checks.Judge(model="openai:gpt-4o", votes=3),
    scores={"overall": {"relevance": "80%", "freshness": "20%"}},
    gates=[{"pass_rate": "90%"}, gates.PassRate("90%", checks=["a", "b"], tags="slow", per="case")],
    world={"clock": "2025-01-01", "seed": 1},
    budget={"cost": 5},
)

Case(id=7, input={"text": "Hi"}, expected=["a"], tags={"a", "b"}, checks=[checks.IsJson()], anything=1)

checks.Equals("{{ expected }}", at="$.queue", ignore_case=True)
checks.Equals(value={"queue": "billing"})
checks.Contains(["a", "b"], ignore_case="{{ lenient }}", when={"locale": "de"}, turn="last")
checks.Contains(texts=42, turn=2, when="slow", name="has 42", blocker=True)
checks.MaxLength("{{ limit }}")
checks.Between((1, None))
checks.Between(["{{ least }}", 5])
checks.MaxTokens(100, of="{{ side }}")
checks.CallsTool("refund", arguments={"order": "{{ order }}"}, times={"at_most": 2})
checks.Python(is_polite)
checks.Ndcg(10, min="50%")
checks.Rubric(["It is polite", "It is short"], judge="openai:gpt-4o")
checks.Rubric("It is polite", judge={"model": "openai:gpt-4o"}, price={"input": 1, "output": 2})
checks.Prefers()

gates.PassRate(limit="90%", confidence=0.99)
gates.MaxP95Latency("2s", by="locale", every_slice=True)
gates.MaxMeanCost(0.05)
gates.MaxDrop("5%", score="overall")

targets.Model("openai:gpt-4o", system={"file": "prompt.md"}, tools=[answer], params={"temperature": 0})
targets.Http("http://localhost:8000", method="POST", body={"q": "{{ input }}"}, headers={"X-Try": 1})
targets.Command(["python", Path("app.py")], output="$.reply")
targets.Recorded(Path("answers.csv"), fields={"input": "query"}, sample="10%")
targets.Browser("http://localhost:8000", start="npm start", start_timeout="1m")


class MaxWords(checks.Check, kind="sample_max_words"):
    limit: int

    def judge(self, case: Case, trial: Trial) -> Result:
        return Result.of(len(trial.text.split()) <= self.limit)


class ContainsEarly(checks.Contains, kind="sample_contains_early"):
    within: int
    ignore_case: bool = True

    def judge(self, case: Case, trial: Trial) -> Result:
        if not any(text in trial.text[: self.within] for text in self.texts):
            return Result.of(False, "it comes too late")
        return super().judge(case, trial)


class LoggedRate(gates.PassRate, kind="sample_logged_rate"):
    @property
    def gate_traits(self) -> gates.GateTraits:
        return dataclasses.replace(super().gate_traits, limit_text=f"{self.limit:.0%}")


Suite(
    target=answer,
    checks=[MaxWords(3), MaxWords(limit=3, name="x"), ContainsEarly("Hi", within=10, name="greets")],
    gates=LoggedRate("90%", tags="slow"),
)


async def calls_that_need_a_project(suite: Suite) -> None:
    assert_type(nofluke.run(suite, repeats="auto", target=["old"], store=Path("store")), nofluke.Report)
    assert_type(await nofluke.arun("nofluke.yaml", seed=1, resume=True), nofluke.Report)
    assert nofluke.passes("Hi", checks.Contains("{{ word }}"), "is_json", is_polite, word="Hi")
