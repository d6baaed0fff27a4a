"""What `nofluke assess` reports. The fields are those of its `--json`."""

from dataclasses import dataclass, field


@dataclass(frozen=True, slots=True)
class Finding:
    kind: str
    text: str
    file: str | None = None
    line: int | None = None
    evidence: str | None = None  # the run that reached it


@dataclass(frozen=True, slots=True)
class Assessment:
    observed: list[Finding] = field(default_factory=list)
    assumed: list[Finding] = field(default_factory=list)
    proposed: list[Finding] = field(default_factory=list)
    not_assessed: list[Finding] = field(default_factory=list)
    smallest_run: list[str] = field(default_factory=list)  # commands
