"""What `nofluke cases add` would do or did, and the sentences that tell the user."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from nofluke.core.units import counted, listed
from nofluke.core.values import quote
from nofluke.core.workspace import shown

_DRAFT_ADVICE = "put the cases in a draft that the suite does not list, with --to FILE"


@dataclass(frozen=True, slots=True)
class CaseFailure:
    """What a case got wrong, to help a person say what is right. It is shown, and never written."""

    output: str | None
    why: str


@dataclass(frozen=True, slots=True)
class NewCase:
    """A case that would be added. One that its run held back shows no text, not even in its id."""

    id: str
    input: str | None  # None only if its run held it back
    expected: str | None
    holdout: bool  # it will be held back in the suite
    needs: list[str]  # the fields to fill in before the suite can run it
    problem: str | None  # why the suite could not run it, besides those
    failure: CaseFailure | None = None


@dataclass(frozen=True, slots=True)
class CasesPreview:
    """What adding would do, with the values that are filled in so far."""

    path: Path
    suite: str  # its name
    cases: list[NewCase]
    duplicates: int
    without_input: int
    is_listed: bool  # a suite reads this file. If none does, it is a draft and may be incomplete
    problem: str | None  # why the suite could not run, where no one case is to blame
    warnings: list[str]  # what the new cases will lack in a suite that does run
    why_empty: str | None = None  # a sentence, if the run or the canary offered no case

    @property
    def refusal(self) -> str | None:
        """Why nothing would be added and how to mend that, or None if the cases can be added."""
        if not self.is_listed:
            return None
        if incomplete := [case for case in self.cases if case.needs]:
            return _missing_values(incomplete, self.suite)
        problem = next((case.problem for case in self.cases if case.problem), self.problem)
        if problem:
            return f"nothing was added, since {self.suite} could not run: {problem}. Or {_DRAFT_ADVICE}"
        return None

    def lines(self) -> Iterator[str]:
        """What `--dry-run` prints."""
        yield f"Would add {counted(len(self.cases), 'case')} to {shown(self.path)}, for {self.suite}."
        if self.why_empty:
            yield self.why_empty
        for case in self.cases:
            yield f"  {case.id}: {'(not shown)' if case.input is None else quote(case.input)}"
            if case.expected is not None:
                yield f"    expected: {quote(case.expected)}"
            if case.holdout:
                yield "    held back"
            if case.needs:
                yield f"    needs: {', '.join(case.needs)}"
            if case.problem:
                yield f"    cannot run: {case.problem}"
        if self.duplicates:
            yield f"Would leave out {counted(self.duplicates, 'duplicate')}."
        if self.without_input:
            yield f"Would leave out {self.without_input:,} with no input."
        if self.problem:
            yield f"The suite could not run: {self.problem}"
        if self.cases and not self.is_listed:
            yield "The suite does not list this file under `cases:`."
        for warning in self.warnings:
            yield f"Warning: {warning}"


def _missing_values(incomplete: list[NewCase], suite: str) -> str:
    fields = sorted({name for case in incomplete for name in case.needs})
    names = listed([f"`{name}`" for name in fields])
    ways = f"Run this on a terminal to be asked for each value, or {_DRAFT_ADVICE}"
    if "expected" in fields:
        ways = f"--expected TEXT gives every new case the same answer. {ways}"
    ids = listed([case.id for case in incomplete])
    return f"nothing was added, since {suite} could not run without {names} for {ids}. {ways}"


@dataclass(frozen=True, slots=True)
class AddedCases:
    """The cases that were added to a file, and how many were left out."""

    path: Path
    ids: list[str]
    duplicates: int
    without_input: int
    is_listed: bool  # the suite reads this file
    lacking: list[str]  # fields that the suite needs, and that some case in a draft lacks
    warnings: list[str]
    why_empty: str | None = None

    @property
    def described(self) -> str:
        """The outcome, and what the user has yet to do."""
        if self.duplicates and not self.ids and not self.without_input:
            cases = "this case" if self.duplicates == 1 else "these cases"
            return f"Added nothing: the suite already has {cases}."
        sentences = [f"Added {counted(len(self.ids), 'case')} to {shown(self.path)}."]
        if self.why_empty:
            sentences.append(self.why_empty)
        if self.duplicates:
            duplicates = counted(self.duplicates, "duplicate")
            sentences.append(f"Left out {duplicates}, and changed no case that was there.")
        if self.without_input:
            sentences.append(f"Left out {self.without_input:,} with no input.")
        if self.lacking:
            sentences.append(f"Fill in their {listed(self.lacking)}, which the suite needs.")
        if self.ids and not self.is_listed:
            sentences.append("List the file under `cases:`.")
        return " ".join([*sentences, *self.warnings])
