"""What a project has, and what of it has evidence. It runs nothing, writes nothing and uses no network."""

import os
import shlex
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Any

from nofluke.core.errors import NoflukeError, SuiteError, describe
from nofluke.core.places import place_of
from nofluke.core.suite import LONE_TARGET
from nofluke.core.units import counted
from nofluke.core.values import fingerprint, texts_in
from nofluke.core.workspace import Workspace, shown
from nofluke.engine.prepare.open_suite import store_location
from nofluke.features.scan.result import Assessment, Finding
from nofluke.features.scan.source_parts import Part, parts_in
from nofluke.providers.versions import may_be_an_alias
from nofluke.readers.calibration import read_calibrations
from nofluke.readers.cases import read_cases
from nofluke.readers.code.fingerprints import files_fingerprint
from nofluke.readers.code.project_files import with_imports
from nofluke.readers.text import read_text
from nofluke.readers.yaml import parse_yaml
from nofluke.store.store import store_if_any
from nofluke.suitefile.load import DEFAULT_NAME, suite_name

_SKIPPED = {"node_modules", "__pycache__", "site-packages", "venv", "build", "dist"}
_LARGEST_FILE = 2 << 20
_REMEDIES = {
    "owner": "name who owns the release, under `owner:`",
    "blocker": "mark what must never go wrong with `blocker: true`",
    "holdout": "keep some cases from tuning, with `holdout: 20%`",
}
_JUDGED = {"rubric", "prefers", "grounded"}


@dataclass(slots=True)
class _Suite:
    """As written: no variable is filled in, and no code is imported."""

    path: Path
    data: dict[str, Any]
    reaches: set[Path] = field(default_factory=set)
    words: set[str] = field(default_factory=set)  # in its checks
    evidence: str | None = None  # a run of today's code


def assess(folder: Path) -> Assessment:
    if not folder.is_dir():
        raise SuiteError("there is no such folder", shown(folder))
    return _Assessor(folder).assess()


def _files(folder: Path) -> Iterator[Path]:
    for place, folders, names in os.walk(folder):
        folders[:] = sorted(
            name
            for name in folders
            if name[0] != "." and name not in _SKIPPED and not Path(place, name, "pyvenv.cfg").exists()
        )
        yield from (path for name in sorted(names) if (path := Path(place, name)).is_file())


class _Assessor:
    def __init__(self, folder: Path) -> None:
        self._given, self._root, self._found = folder, folder.resolve(), Assessment()

    def _add(
        self,
        section: list[Finding],
        kind: str,
        text: str,
        path: Path,
        line: int | None = None,
        evidence: str | None = None,
    ) -> None:
        section.append(Finding(kind, text, path.relative_to(self._root).as_posix(), line, evidence))

    def assess(self) -> Assessment:
        found, files = self._found, list(_files(self._root))
        suites = [
            suite for path in files if path.suffix in (".yaml", ".yml") and (suite := self._suite(path))
        ]
        for path in files:
            for part in self._parts(path):
                self._describe(part, path, suites)
        if others := sum(
            path.suffix in (".js", ".ts", ".tsx", ".go", ".java", ".rb", ".cs", ".ipynb") for path in files
        ):
            found.not_assessed.append(
                Finding("source", f"{counted(others, 'file')} of code other than Python.")
            )
        found.not_assessed.append(
            Finding("source", "Calls through wrappers or plain HTTP, and whatever is only known at run time.")
        )
        if any(finding.evidence for finding in found.observed):
            found.assumed.append(
                Finding(
                    "evidence",
                    "A run reaches the code that its target imports, though it may not execute every line.",
                )
            )
        if not suites and any(finding.kind == "marked test" for finding in found.observed):
            found.smallest_run.append(shlex.join(["pytest", "-m", "nofluke", str(self._given)]))
        elif not suites:
            found.proposed.append(
                Finding(
                    "suite", "There is no suite. Write one for the model call whose failure would cost most."
                )
            )
            found.smallest_run.extend(
                shlex.join(["nofluke", verb, str(self._given)]) for verb in ("init", "run")
            )
        for suite in sorted(
            suites, key=lambda suite: (bool(suite.evidence), suite.path.name != DEFAULT_NAME)
        )[:1]:
            name = str(self._given / suite.path.relative_to(self._root))
            found.smallest_run.extend(
                shlex.join(["nofluke", verb, name, "--repeats", "auto"]) for verb in ("plan", "run")
            )
        return found

    def _parts(self, path: Path) -> list[Part]:
        if (
            path.suffix in (".md", ".txt", ".j2", ".jinja", ".prompt")
            and "prompt" in str(path.relative_to(self._root)).lower()
        ):
            return [Part("prompt", 1, path.name)]
        try:
            if path.suffix == ".py" and path.stat().st_size > _LARGEST_FILE:
                raise ValueError("it is too large")
            return parts_in(path.read_bytes()) if path.suffix == ".py" else []
        except (OSError, SyntaxError, ValueError, RecursionError) as error:
            self._add(self._found.not_assessed, "source", f"it cannot be read: {describe(error)}", path)
            return []

    def _describe(self, part: Part, path: Path, suites: Sequence[_Suite]) -> None:
        found = self._found
        if part.kind == "marked test":
            self._add(found.observed, part.kind, f"marked test {part.name}", path, part.line)
            self._add(found.not_assessed, part.kind, f"what {part.name} reaches", path, part.line)
            return
        if part.kind == "model":
            if may_be_an_alias(part.name):
                self._add(
                    found.observed,
                    "unpinned model",
                    f"unpinned model {part.name}, which has no date",
                    path,
                    part.line,
                )
            return
        reaching = [suite for suite in suites if any(map(path.is_relative_to, suite.reaches))]
        evidence = next((suite.evidence for suite in reaching if suite.evidence), None)
        status = (
            f"reached by run {evidence}"
            if evidence
            else "in a suite, with no run of today's code"
            if reaching
            else "in no suite"
        )
        effect = f", with a side effect: it calls {part.effect}" if part.effect else ""
        self._add(
            found.observed, part.kind, f"{part.kind} {part.name}{effect}; {status}", path, part.line, evidence
        )
        if part.effect == "":
            self._add(
                found.assumed,
                "side effect",
                f"the tool {part.name} has a side effect, since nothing says that it only reads",
                path,
                part.line,
            )
        if part.effect is not None and not any({part.name, "state"} & suite.words for suite in reaching):
            self._add(
                found.proposed,
                "check",
                f"check what {part.name} does, with calls_tool, never_calls or state",
                path,
                part.line,
            )

    def _suite(self, path: Path) -> _Suite | None:
        try:
            data = parse_yaml(read_text(path), path.name) if path.stat().st_size <= _LARGEST_FILE else None
            if (
                not isinstance(data, dict)
                or not {"target", "targets", "canary"} & data.keys()
                or not {"checks", "cases"} & data.keys()
            ):
                return None
            suite = _Suite(path, data)
            self._review(suite)
        except (NoflukeError, AttributeError, TypeError, OSError) as error:
            if "nofluke" in path.name:
                self._add(self._found.not_assessed, "suite", f"it cannot be read: {describe(error)}", path)
            return None
        return suite

    def _review(self, suite: _Suite) -> None:
        data, path, found, workspace = suite.data, suite.path, self._found, Workspace(suite.path.parent)
        cases = read_cases(data["cases"], workspace, None) if data.get("cases") else []
        own = data.get("checks") or []
        checks = [
            *(own if isinstance(own, list) else [own]),
            *(check.entry() for case in cases for check in case.checks),
        ]
        suite.words = {
            *texts_in(checks),
            *(key for check in checks if isinstance(check, dict) for key in check),
        }
        lacks = {
            "owner": not data.get("owner"),
            "blocker": "blocker" not in suite.words and not any(case.blocker for case in cases),
            "holdout": bool(cases) and not data.get("holdout") and not any(case.holdout for case in cases),
        }
        for name in (name for name, lacking in lacks.items() if lacking):
            self._add(found.observed, f"missing {name}", f"the suite has no {name}", path)
            self._add(found.proposed, name, _REMEDIES[name], path)
        if suite.words & _JUDGED and all(
            c.suite != path.name for c in read_calibrations(path.parent).values()
        ):
            self._add(found.observed, "uncalibrated judge", "its judge is uncalibrated", path)
            self._add(found.proposed, "judge", "label some outputs: nofluke judge sample", path)
        targets = data.get("targets") or {LONE_TARGET: data.get("target") or {}}
        targets = {name: {"python": own} if isinstance(own, str) else own for name, own in targets.items()}
        for entry in (*targets.values(), data.get("judge")):
            model = entry.get("model") if isinstance(entry, dict) else entry
            if isinstance(model, str) and may_be_an_alias(model):
                line = (place_of(entry, "model") or "").rpartition(":")[2]
                self._add(
                    found.observed,
                    "unpinned model",
                    f"unpinned model {model}, which has no date",
                    path,
                    int(line) if line.isdigit() else None,
                )
        self._last_run(suite, {name: _reach(suite, own) for name, own in targets.items()})

    def _last_run(self, suite: _Suite, code: Mapping[str, str | None]) -> None:
        last = None
        if (location := store_location(suite.path, None)).url:
            text = "its runs are in a shared database, and assess uses no network. See `nofluke history`"
            self._add(self._found.not_assessed, "run", text, suite.path)
            return
        with store_if_any(location, "untouched") as store:
            if store:
                last = next(store.past.summaries(1, suite_name(suite.path), noise=False, finished=True), None)
        if last is None:
            self._add(
                self._found.not_assessed, "run", "the suite has no finished run stored beside it", suite.path
            )
            return
        run, today = last.snapshot.run, code.get(last.snapshot.target)
        is_stale = last.snapshot.target not in code or today not in (None, last.snapshot.parts.get("code"))
        changed = (
            "the code" if is_stale else _saved_since(suite, last.snapshot.started, skip_code=bool(today))
        )
        suite.evidence = None if changed else run
        text = (
            f"its last run, {run}, is {last.decision.upper()}"
            + f", but {changed} has changed since" * bool(changed)
        )
        self._add(self._found.observed, "run", text, suite.path, None, suite.evidence)
        if today is None and not changed:
            self._add(self._found.assumed, "run", f"its target is as it was in run {run}", suite.path)


def _saved_since(suite: _Suite, moment: str, *, skip_code: bool) -> str | None:
    """A prompt or a case can be fingerprinted only by loading the suite, so its file's date stands in."""
    named = (
        suite.path.parent / text for text in texts_in([suite.data.get("cases"), suite.data.get("checks")])
    )
    paths = {suite.path, *suite.reaches, *filter(os.path.isfile, named)}
    since = datetime.fromisoformat(moment).timestamp()
    for file in sorted(file for path in paths for file in (_files(path) if path.is_dir() else [path])):
        if not (skip_code and file.suffix == ".py") and file.stat().st_mtime > since:
            return file.name
    return None


def _reach(suite: _Suite, target: Mapping[str, Any]) -> str | None:
    """Notes the files that a target uses. Gives a Python target's code as a run would fingerprint it."""
    root, code = suite.path.parent, None
    for text in texts_in(dict(target)):
        name = text.rpartition(":")[0] or text
        for path in (
            (root / name, root / f"{name.replace('.', '/')}.py")
            if 0 < len(name) < 200 and "\n" not in name
            else ()
        ):
            if path.exists() and path.resolve() != root:
                files = with_imports(path.resolve(), root) if path.suffix == ".py" else {path.resolve()}
                suite.reaches |= files
                code = (
                    fingerprint((text.rpartition(":")[2], files_fingerprint(files)))
                    if text == target.get("python")
                    else code
                )
    return code
