"""Make cases of what went wrong."""

import contextlib
import shutil
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, NamedTuple

from nofluke.core.case import SCRIPT_FIELDS, Case, id_for
from nofluke.core.errors import SuiteError
from nofluke.core.secrets import map_texts
from nofluke.core.suite import CaseFile, Suite
from nofluke.core.templates import names_in
from nofluke.core.trial import Outcome
from nofluke.core.units import counted, listed
from nofluke.core.values import Fields, as_text
from nofluke.core.workspace import Workspace, shown
from nofluke.engine.history.stored_runs import case_named, intended_suite
from nofluke.engine.prepare.open_suite import open_suite
from nofluke.engine.request import Listener, PathLike
from nofluke.readers.append_rows import with_rows
from nofluke.readers.cases import names_a_file, read_cases, tags_in
from nofluke.readers.messages import data_in
from nofluke.readers.names import CASE_NAMES, Names
from nofluke.readers.rows import NoRows, read_rows
from nofluke.readers.text import encoding_of, read_text
from nofluke.readers.yaml import parse_yaml
from nofluke.store.location import Location
from nofluke.store.store import Store
from nofluke.suitefile.load import load_suite

_NEW_FILE = "cases.yaml"
_ALWAYS_KEPT = ("input", "expected", "tags", *SCRIPT_FIELDS)


class Wanted(NamedTuple):
    input: str | None = None
    expected: str | None = None
    run: str | None = None
    case: str | None = None
    canary: bool = False
    tags: Sequence[str] = ()
    blocker: bool = False
    holdout: bool = False
    to: Path | None = None
    rollout: str | None = None  # of the canary; by default the latest


class Added(NamedTuple):
    path: Path
    ids: list[str]
    duplicates: int
    without_input: int
    is_listed: bool  # under the suite's `cases:`
    lacking: list[str]  # fields that the suite's checks use

    @property
    def described(self) -> str:
        if self.duplicates and not self.ids and not self.without_input:
            return (
                "Added nothing: the suite already has "
                f"{'this case' if self.duplicates == 1 else 'these cases'}."
            )
        parts = [f"Added {counted(len(self.ids), 'case')} to {shown(self.path)}."]
        parts += [
            f"Left out {counted(self.duplicates, 'duplicate')}, and changed no case that was there."
        ] * bool(self.duplicates)
        parts += [f"Left out {self.without_input:,} with no input."] * bool(self.without_input)
        parts += [f"Fill in their {listed(self.lacking)}, which the checks use."] * bool(self.lacking)
        return " ".join(parts + ["List the file under `cases:`."] * (bool(self.ids) and not self.is_listed))


async def add_cases(
    suite: PathLike | None, store: PathLike | None, wanted: Wanted, listener: Listener
) -> Added:
    if (wanted.input is not None) + bool(wanted.run or wanted.case) + wanted.canary != 1:
        raise SuiteError(
            "give an input, --run for a run's failures, --case for one of its trials, or --canary"
        )
    async with open_suite(suite, store, listener) as found:
        assert isinstance(found.source, Path)
        loaded, workspace = load_suite(found.source, with_targets=False), found.workspace
        path, source = _destination(loaded, found.source, wanted.to, workspace)
        known = (
            []
            if loaded.cases is None
            else read_cases(loaded.cases, workspace, loaded.place_of("cases"), may_be_empty=True)
        )
        is_listed = source is not None or path == found.source.resolve()
        known += _cases_in(path, workspace) if not is_listed else []
        used = names_in([check.given() for check in loaded.checks])
        kept = {*_ALWAYS_KEPT, *used, *(name for case in known for name in case.fields)}
        kept |= {name for check in loaded.checks for name in check.when or ()}
        seen, ids, rows, skipped = (
            {_sameness(case.values()) for case in known},
            {case.id for case in known},
            [],
            Counter[bool](),
        )
        for values, origin in _candidates(wanted, found.store, found.source):
            row = _row(
                workspace.secrets.hide_in(dict(values)), kept - {"id", "origin", "live"}, origin, wanted
            )
            if (key := _sameness(row)) is None or key in seen or row["id"] in ids:
                skipped[key is None] += 1
                continue
            seen.add(key)
            rows.append(workspace.secrets.hide_in(row))
        if rows:
            _append(path, rows, source, workspace)
        lacking = sorted(name for name in used - {"tags"} if any(name not in Fields(row) for row in rows))
        return Added(path, [row["id"] for row in rows], skipped[False], skipped[True], is_listed, lacking)


def _destination(
    suite: Suite, file: Path, chosen: Path | None, workspace: Workspace
) -> tuple[Path, CaseFile | None]:
    entries = suite.cases if isinstance(suite.cases, list) else [] if suite.cases is None else [suite.cases]
    sources = [
        CaseFile.build(e if isinstance(e, Mapping) else {"file": e}) for e in entries if names_a_file(e)
    ]
    files = {(workspace.root / source.file).resolve(): source for source in sources}
    path = (chosen or next(iter(files), file if entries else workspace.root / _NEW_FILE)).resolve()
    return path, files.get(path)


def _cases_in(path: Path, workspace: Workspace) -> list[Case]:
    return read_cases(path, workspace, None, may_be_empty=True) if path.is_file() else []


def _candidates(wanted: Wanted, store: Location, suite: Path) -> Iterator[tuple[Mapping[str, Any], str]]:
    if wanted.input is not None:
        yield {"input": wanted.input}, f"typed in on {datetime.now(UTC):%Y-%m-%d}"
        return
    with Store(store) as opened_store:
        meant = intended_suite(suite if store.url else None, opened_store)
        if wanted.canary:
            if not (
                latest := [
                    stored
                    for stored in opened_store.rollouts.latest(None if wanted.rollout else meant)
                    if wanted.rollout in (None, stored.rollout["id"])
                ]
            ):
                raise SuiteError("no canary has run here. Start with `nofluke canary --events FILE`")
            rollout = latest[0].rollout
            for failure in opened_store.rollouts.failures(rollout["id"]):
                where = failure["case"].get("id", failure["place"])
                yield failure["case"], f"canary {rollout['id']} of {rollout['candidate']}, request {where}"
            return
        run = opened_store.run(wanted.run, meant)
        checks = {case.id: [check.name for check in case.checks] for case in run.cases}
        observed = opened_store.ledger(run).observations.items()
        failed = {
            s.case
            for s, t in observed
            if s.target != run.baseline and t.as_shown().outcome(checks[s.case]) is Outcome.FAIL
        }
        for case in (
            [case_named(run, wanted.case)] if wanted.case else [c for c in run.cases if c.id in failed]
        ):
            yield {**case.values, "holdout": case.holdout}, f"run {run.id}, case {case.label}"


def _row(values: Mapping[str, Any], kept: Collection[str], origin: str, wanted: Wanted) -> dict[str, Any]:
    row = {name: value for name, value in values.items() if name in kept and value not in (None, "", [])}
    row.update({} if wanted.expected is None else {"expected": wanted.expected})
    tags = list(dict.fromkeys([*tags_in(row.pop("tags", None)), *wanted.tags]))
    marks = {"tags": tags, "blocker": wanted.blocker, "holdout": wanted.holdout or values.get("holdout")}
    id_ = id_for(row.get("input", row.get("turns")))
    return {"id": id_, **row, **{name: mark for name, mark in marks.items() if mark}, "origin": origin}


def _sameness(values: Mapping[str, Any]) -> str | None:
    asked = [data_in(values.get(name)) for name in ("input", "turns")]
    return (
        None
        if asked == [None, None]
        else " ".join(
            unicodedata.normalize("NFKC", as_text(map_texts(asked, lambda t: " ".join(t.split()))))
            .casefold()
            .split()
        )
    )


def _append(path: Path, rows: list[dict[str, Any]], source: CaseFile | None, workspace: Workspace) -> None:
    old = path.read_bytes() if path.is_file() else b""
    partial, mapped = path.with_name(f".part-{path.name}"), source.fields if source else {}
    try:
        if path.suffix.lower() in (".xlsx", ".xlsm", ".xls", ".ods") or any(
            "." in name for name in mapped.values()
        ):
            raise ValueError("a workbook, or a file with nested fields, cannot be added to")
        encoding = (source and source.encoding) or (encoding_of(path) if old else "utf-8")
        text, spellings = old.decode(encoding), dict(mapped)
        if old and path.name != workspace.suite_file:
            with contextlib.suppress(NoRows):
                spellings.update(next(read_rows(path, Names(CASE_NAMES, mapped), None, encoding)).renamed)
        renamed = [{spellings.get(name, name): value for name, value in row.items()} for row in rows]
        new = with_rows(text.replace("\r\n", "\n"), path.suffix.lower(), renamed)
        partial.parent.mkdir(parents=True, exist_ok=True)
        partial.write_bytes((new.replace("\n", "\r\n") if "\r\n" in text else new).encode(encoding))
        _confirm_readable(partial, rows, source, workspace, is_suite=path.name == workspace.suite_file)
        if old:
            shutil.copymode(path, partial)
        partial.replace(path)
    except (ValueError, OSError, SuiteError) as error:
        raise SuiteError(f"nothing was added: {error}. Name a YAML file with --to", shown(path)) from None
    finally:
        partial.unlink(missing_ok=True)


def _confirm_readable(
    path: Path, rows: list[dict[str, Any]], source: CaseFile | None, workspace: Workspace, *, is_suite: bool
) -> None:
    declared = (
        parse_yaml(read_text(path), shown(path))["cases"]
        if is_suite
        else {**(source.given() if source else {}), "file": path}
    )
    found = {case.id: case for case in read_cases(declared, workspace, None)}
    if not all(row["id"] in found and _sameness(found[row["id"]].values()) == _sameness(row) for row in rows):
        raise ValueError("the new cases would not be read back as they are")
