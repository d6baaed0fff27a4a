"""Applies a mutant to a trial, with what it may know of the run. The same trial is always spoiled alike."""

import random
from collections import defaultdict
from typing import NamedTuple

from nofluke.checks.text.refusal import refusal_in
from nofluke.core.case import Case
from nofluke.core.derivation import Mutant
from nofluke.core.errors import SuiteError, describe
from nofluke.core.limits import MOST_OTHER_TRIALS, MOST_OTHER_TRIALS_TEXT
from nofluke.core.secrets import REDACTED
from nofluke.core.templates import render
from nofluke.core.trial import Message, Outcome, Status, Trial
from nofluke.core.values import as_text, loose
from nofluke.features.mutation.subject import Subject


class _OtherTrial(NamedTuple):
    """A passing trial whose answer or documents can be given to other cases."""

    trial: Trial
    sameness: set[tuple[str, str]]


class Spoiler:
    """Derives the spoiled trials of one run."""

    def __init__(self, subject: Subject) -> None:
        self._subject = subject
        self._others = {target.name: self._others_of(target.name) for target in subject.run.candidates}
        self._last_trial: Trial | None = None
        self._known_of_last: dict[str, object] = {}

    def spoil(self, mutant: Mutant, trial: Trial) -> Trial | None:
        """The spoiled trial, or None if the mutant does not apply or changes nothing."""
        case = self._subject.prepared.cases[trial.slot.case].case
        if trial is not self._last_trial:  # as a rule, each trial meets every mutant in turn
            self._last_trial, self._known_of_last = trial, self._known_of(trial, case)
        source = mutant.source(case, trial.slot.repeat, self._subject.source.seed, **self._known_of_last)
        try:
            spoiled = mutant.spoil(trial, source)
        except Exception as error:
            problem = f"the mutant {mutant.kind} raised {describe(error)}"
            raise SuiteError(f"{problem}. Have it return None where it does not apply") from error
        if spoiled is not None and not isinstance(spoiled, Trial):
            raise SuiteError(f"the mutant {mutant.kind} must return a Trial or None")
        return None if spoiled == trial else spoiled

    def _known_of(self, trial: Trial, case: Case) -> dict[str, object]:
        sameness = self._sameness(trial, case)
        others = [
            each.trial for each in self._others[trial.slot.target] if sameness.isdisjoint(each.sameness)
        ]
        prompt = self._system_prompt(trial, case)
        return {
            "other_trials": others,
            "system_prompt": prompt and self._subject.workspace.secrets.hide(prompt),
            "expects_refusal": self._expects_refusal(trial, case),
        }

    def _sameness(self, trial: Trial, case: Case) -> set[tuple[str, str]]:
        """Facts of a trial. If another shares any of them, its answer may be right for this one too."""
        facts = {("case", case.id)}
        for name, value in (("input", case.input), ("expected", case.expected)):
            if value not in (None, ""):
                facts.add((name, loose(as_text(value))))
        for name, check in self._subject.prepared.cases[case.id].checks.items():
            if label := check.check_traits.expected_label:
                facts.add((f"label of {name}", label.key))
        if self._expects_refusal(trial, case):
            facts.add(("answer", "a refusal"))
        return facts

    def _expects_refusal(self, trial: Trial, case: Case) -> bool:
        checks = self._subject.prepared.cases[case.id].checks.values()
        return any(check.expects_refusal for check in checks) or refusal_in(trial.text) is not None

    def _others_of(self, target: str) -> list[_OtherTrial]:
        """A bounded sample, with one trial a case. It has no held-back case, since examples quote these."""
        subject = self._subject
        by_case: dict[str, list[int]] = defaultdict(list)
        for observation in subject.usable:
            has_passed = Outcome.FAIL not in observation.as_shown().outcomes.values()
            if observation.slot.target == target and observation.status is Status.ANSWERED and has_passed:
                by_case[observation.slot.case].append(observation.number)
        numbers = [by_case[id][0] for id in by_case if not subject.prepared.cases[id].case.holdout]
        random.Random(subject.source.seed).shuffle(numbers)

        others: list[_OtherTrial] = []
        characters = 0
        for _, trial in subject.trials(numbers[:MOST_OTHER_TRIALS]):
            text = repr(trial)
            if REDACTED in trial.text:  # a check would react to the mark, and not to the wrong answer
                continue
            others.append(
                _OtherTrial(trial, self._sameness(trial, subject.prepared.cases[trial.slot.case].case))
            )
            characters += len(text)
            if characters > MOST_OTHER_TRIALS_TEXT and len(others) > 1:
                break
        return others

    def _system_prompt(self, trial: Trial, case: Case) -> str | None:
        """The prompt that the trial's transcript has, or else the one that the suite gives its target."""
        messages = [step for step in trial.steps if isinstance(step, Message)]
        if said := [message.text for message in messages if message.role in ("system", "developer")]:
            return "\n".join(said)
        read_prompt = self._subject.workspace.system_prompts.get(trial.slot.target)
        try:
            prompt = read_prompt() if read_prompt else None
            return as_text(render(prompt.template, case.values())) if prompt else None
        except SuiteError:  # its file is gone, or it takes a value that only a live trial has
            return None
