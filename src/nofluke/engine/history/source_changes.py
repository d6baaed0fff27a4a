"""Which of a target's files changed since its last run, and how its prompts did.

A fingerprint shows only that the code, the prompt or the sources changed. So a run's end also keeps a digest
of each of those files, and the text of each prompt. Code itself is never stored.
"""

import dataclasses
from collections.abc import Iterable
from pathlib import Path

from nofluke.core.limits import LONGEST_KEPT_PROMPT, MOST_FILES_READ, MOST_KEPT_PROMPTS
from nofluke.core.run import LastRun, Run
from nofluke.core.run_end import Sources
from nofluke.core.units import counted
from nofluke.core.values import fingerprint, shorten
from nofluke.core.workspace import Workspace
from nofluke.engine.history.file_changes import named_files
from nofluke.engine.history.prompt_texts import prompts_in_code, prompts_in_files, safe_to_keep
from nofluke.engine.prepare.prepared_suite import Prepared
from nofluke.readers.code.file_reads import content_digest, is_credentials_file
from nofluke.readers.code.fingerprints import source_files
from nofluke.render.difference import changed_lines
from nofluke.store.store import Store
from nofluke.targets.target_files import relative_name

_MOST_CHANGED_LINES = 30  # of one prompt
_LONGEST_LINE = 400  # characters


def sources_of_targets(run: Run, prepared: Prepared, workspace: Workspace) -> dict[str, Sources]:
    """What to keep of each target that the run called. A git baseline's files are not in the project."""
    from_git = prepared.merge_base.name if prepared.merge_base else None
    return {
        target.name: _sources_of(target.name, prepared, workspace)
        for target in run.targets
        if target.live and target.name in prepared.targets and target.name != from_git
    }


def _sources_of(name: str, prepared: Prepared, workspace: Workspace, also: Iterable[str] = ()) -> Sources:
    """The target's files and prompts as they are now. `also` names further files that may hold a prompt."""
    executor, root = prepared.executors[name], workspace.root
    code = sorted(executor.files.code_files)
    listed_files = [file for source in executor.target.sources for file in source_files(root / source)]
    listed_files = [file for file in sorted(listed_files) if not is_credentials_file(file)][:MOST_FILES_READ]
    read = [executor.files.path_of(file) for file, digest in executor.files.digests().items() if digest]

    own_prompts = executor.traits.templates
    held_back = [case for case in prepared.every_case if case.holdout]
    files = [*(root / label for label in also), *read, *listed_files]
    prompts = {
        **own_prompts,
        **dict(prompts_in_code(code, root)),
        # Any other text may be the document of a held-back case.
        **dict(prompts_in_files(files, root, only_by_name=bool(held_back))),
    }
    kept = [(label, text) for label, text in prompts.items() if len(text) <= LONGEST_KEPT_PROMPT]
    hide = workspace.secrets.hide
    digests = {
        "code": _digests(code, root),
        "sources": _digests(listed_files, root),
        "prompt": {label: fingerprint(hide(text)) for label, text in own_prompts.items()},
    }
    return Sources(
        digests={part: files for part, files in digests.items() if files},
        prompts={label: safe_to_keep(hide(text), held_back) for label, text in kept[:MOST_KEPT_PROMPTS]},
    )


def _digests(files: Iterable[Path], root: Path) -> dict[str, str]:
    return {relative_name(file, root): content_digest(file) or "" for file in files}


def with_source_changes(run: Run, prepared: Prepared, store: Store, workspace: Workspace) -> Run:
    """The run, with the files and the prompts' differences added to what changed since each last run."""
    last_runs = dict(run.past.last)
    for name, last in run.past.last.items():
        before = store.end_of_id(last.run).sources.get(name) if last.changed else None
        if before is not None:
            # The target has not yet read the files that it reads in its trials.
            now = _sources_of(name, prepared, workspace, also=before.prompts)
            last_runs[name] = _with_details(last, before, now)
    return dataclasses.replace(run, past=dataclasses.replace(run.past, last=last_runs))


def changed_part_phrase(part: str, before: Sources, now: Sources) -> str:
    """A part of a fingerprint with those of its files that differ, such as "the code (bot.py)"."""
    old, new = before.digests.get(part, {}), now.digests.get(part, {})
    files = sorted(name for name in {*old, *new} if old.get(name) != new.get(name))
    if not files or files == [part]:  # "the prompt (prompt)" would add nothing
        return f"the {part}"
    return f"the {part} ({', '.join(named_files(files))})"


def _with_details(last: LastRun, before: Sources, now: Sources) -> LastRun:
    parts = {*before.digests, *now.digests}
    phrases = {f"the {part}": changed_part_phrase(part, before, now) for part in parts}
    differences = {
        label: _shortened(lines)
        for label, text in now.prompts.items()
        if label in before.prompts and (lines := changed_lines(before.prompts[label], text))
    }
    changed = [phrases.get(phrase, phrase) for phrase in last.changed]
    return last._replace(changed=changed, prompt_changes=differences or None)


def _shortened(lines: list[str]) -> list[str]:
    kept = [shorten(line, _LONGEST_LINE) for line in lines[:_MOST_CHANGED_LINES]]
    if len(lines) > len(kept):
        kept.append(f"and {counted(len(lines) - len(kept), 'more line')}")
    return kept
