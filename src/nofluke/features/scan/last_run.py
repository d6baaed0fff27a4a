"""Whether a suite's last run is still evidence about the project as it is today.

A run would tell by fingerprints, but most of those take loading the suite, which `assess` must not do. A
Python target's code can be fingerprinted from its source alone. For every other file, such as a prompt or
the cases, a date of saving later than the run counts as a change.
"""

import os
from collections.abc import Iterator, Mapping
from datetime import datetime
from pathlib import Path
from typing import Any, NamedTuple

from nofluke.core.snapshot import Snapshot
from nofluke.core.values import fingerprint, texts_in
from nofluke.engine.prepare.open_suite import store_location
from nofluke.features.scan.folder import ProjectFile, files_under
from nofluke.features.scan.result import Assessment
from nofluke.readers.code.fingerprints import files_fingerprint
from nofluke.readers.code.project_files import with_imports
from nofluke.render.sign_off_lines import sign_offs_label
from nofluke.store.store import store_if_any
from nofluke.suitefile.load import suite_name

_LONGEST_PATH = 200  # characters; a longer text is a prompt, and too long to ask the file system about


class TargetFiles(NamedTuple):
    """The files and folders that a target uses, as far as its entry in the suite shows."""

    paths: set[Path]
    code: str | None  # for a Python target, the fingerprint that a run would give its code


def target_files(entry: Mapping[str, Any], folder: Path) -> TargetFiles:
    """Takes any text in the entry that names a file or a module for a use of it, and follows imports."""
    paths: set[Path] = set()
    code = None
    for text in texts_in(dict(entry)):
        before_colon, _, function = text.rpartition(":")
        for path in _paths_named(before_colon or text, folder):
            files = with_imports(path.resolve(), folder) if path.suffix == ".py" else {path.resolve()}
            paths |= files
            if text == entry.get("python"):
                # This must match the `code` part of the Python target's own fingerprint.
                code = fingerprint((function, files_fingerprint(files)))
    return TargetFiles(paths, code)


def _paths_named(name: str, folder: Path) -> Iterator[Path]:
    """The paths that exist for a text, read as a path and as a module's dotted name."""
    if not name or len(name) >= _LONGEST_PATH or "\n" in name:
        return
    for path in (folder / name, folder / f"{name.replace('.', '/')}.py"):
        if path.exists() and path.resolve() != folder:  # "." would make the target reach every file
            yield path


def review_last_run(
    suite: ProjectFile, data: Mapping[str, Any], targets: Mapping[str, TargetFiles], assessment: Assessment
) -> str | None:
    """Adds the findings about the suite's last run, and returns its id if it is still evidence."""
    location = store_location(suite.path, None)
    if location.url:
        text = "its runs are in a shared database, and assess uses no network. See `nofluke history`"
        assessment.not_assessed.append(suite.finding("run", text))
        return None
    last = None
    with store_if_any(location, "untouched") as store:
        if store:
            last = next(store.past.summaries(1, suite_name(suite.path), noise=False, finished=True), None)
        sign_offs = store.past.sign_offs(last.snapshot.run) if store and last else []
    if last is None:
        assessment.not_assessed.append(suite.finding("run", "the suite has no finished run stored beside it"))
        return None

    run = last.snapshot.run
    text = f"its last run, {run}, is {last.decision.upper()}"
    if sign_offs:
        text += f" ({sign_offs_label(sign_offs, last.decision)})"
    if changed := _what_changed(last.snapshot, suite.path, data, targets):
        assessment.observed.append(suite.finding("run", f"{text}, but {changed} has changed since"))
        return None
    assessment.observed.append(suite.finding("run", text, evidence=run))
    if targets[last.snapshot.target].code is None:  # a service or a model can change with no file changing
        assessment.assumed.append(suite.finding("run", f"its target is as it was in run {run}"))
    return run


def _what_changed(
    last: Snapshot, suite: Path, data: Mapping[str, Any], targets: Mapping[str, TargetFiles]
) -> str | None:
    """The first thing found to have changed since the run, in words, or None."""
    target = targets.get(last.target)
    if target is None or (target.code is not None and target.code != last.parts.get("code")):
        return "the code"
    started = datetime.fromisoformat(last.started).timestamp()
    for file in _files_of_suite(suite, data, targets):
        is_fingerprinted = target.code is not None and file.suffix == ".py"
        if not is_fingerprinted and file.stat().st_mtime > started:
            return file.name
    return None


def _files_of_suite(suite: Path, data: Mapping[str, Any], targets: Mapping[str, TargetFiles]) -> list[Path]:
    """The suite file, what its targets use, and the files that its cases and checks name."""
    files = {suite}
    for target in targets.values():
        for path in target.paths:
            files.update(files_under(path) if path.is_dir() else [path])
    for text in texts_in([data.get("cases"), data.get("checks")]):
        # Unlike `Path.is_file`, this does not raise on a text that is too long to be a path.
        if os.path.isfile(suite.parent / text):  # noqa: PTH113
            files.add(suite.parent / text)
    return sorted(files)
