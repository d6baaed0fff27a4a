"""Mistakes that a type checker must catch. Strict mypy reports any `ignore` here that is not needed."""

import nofluke
from nofluke import Case, Suite, checks, gates, targets

Suite(tagret=1)  # type: ignore[call-arg]
Suite(target=1)  # type: ignore[arg-type]
Suite(target=print, repeats="many")  # type: ignore[arg-type]
Suite(target=print, checks=[gates.PassRate("90%")])  # type: ignore[list-item]
Suite(target=print, gates=[checks.IsJson()])  # type: ignore[list-item]
Case(input="Hi", blocker="sometimes")  # type: ignore[arg-type]

gates.PassRate("90%", chekcs=["a"])  # type: ignore[call-arg]
gates.PassRate()  # type: ignore[call-arg]
gates.PassRate(["90%"])  # type: ignore[arg-type]
gates.PassRate("90%", per="row")  # type: ignore[arg-type]
checks.IsJson(True)  # type: ignore[call-arg]
checks.Contains("a", "b")  # type: ignore[call-arg]
checks.MaxLength(1.5)  # type: ignore[arg-type]
checks.Rubric("It is polite", own_judge="openai:gpt-4o")  # type: ignore[call-arg]
targets.Python(1)  # type: ignore[arg-type]
targets.Http("http://localhost", method="FETCH")  # type: ignore[arg-type]

nofluke.run(repeat=5)  # type: ignore[arg-type]
nofluke.run(seed="1")  # type: ignore[arg-type]


class ContainsEarly(checks.Contains, kind="sample_contains_early"):
    within: int


ContainsEarly("Hi", within=10, nmae="greets")  # type: ignore[call-arg]
