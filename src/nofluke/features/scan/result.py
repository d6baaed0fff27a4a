"""What `nofluke assess` reports. The fields are those of its `--json`."""

from dataclasses import dataclass, field


@dataclass(frozen=True, slots=True)
class Finding:
    """One line of an assessment."""

    kind: str  # what it is about, such as "model call" or "missing owner"
    text: str
    file: str | None = None  # relative to the folder that was assessed
    line: int | None = None
    evidence: str | None = None  # the id of a run of today's code that reached it


@dataclass(frozen=True, slots=True)
class Assessment:
    """A project's findings, kept apart by how sure they are."""

    observed: list[Finding] = field(default_factory=list)  # seen in its files or its store
    assumed: list[Finding] = field(default_factory=list)  # taken to be so, without proof
    proposed: list[Finding] = field(default_factory=list)  # what to add
    not_assessed: list[Finding] = field(default_factory=list)  # what could not be looked at
    smallest_run: list[str] = field(default_factory=list)  # the commands that would give first evidence
