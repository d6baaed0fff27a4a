"""Checks out the merge base, and loads its target as one more target of the suite."""

import contextlib
import copy
import os
from collections.abc import Iterator
from pathlib import Path

from nofluke.capture.touches import is_watching
from nofluke.core.errors import SuiteError
from nofluke.core.suite import Suite
from nofluke.core.suite_sections import GitBaseline
from nofluke.core.target import Target
from nofluke.core.units import listed
from nofluke.core.workspace import Workspace
from nofluke.engine.prepare.git_baseline.checkout import Checkout, write_commit
from nofluke.engine.prepare.git_baseline.definition import read_definition
from nofluke.engine.prepare.git_baseline.environment import committed_variables, environment_in
from nofluke.engine.prepare.git_baseline.loader import Loader, LoadRequest
from nofluke.engine.prepare.git_baseline.repository import find_merge_base
from nofluke.engine.prepare.git_baseline.shared_files import ignored_files_left_out, link_shared_files
from nofluke.engine.prepare.git_baseline.stand_in import StandIn, StandInExecutor
from nofluke.engine.prepare.git_baseline.temporary_folder import temporary_folder
from nofluke.runner.remote.packed_targets import pack_target
from nofluke.runner.workers.channel import WorkerSetup
from nofluke.runner.workers.pool import WorkerPool
from nofluke.targets.pinned_world import variables_set
from nofluke.targets.trial_executor import TrialExecutor

_NAME = "merge-base"
_MOST_FILES_NAMED = 3


class MergeBaseTarget:
    """The baseline of one run. Its checkout and its processes last until the workspace closes."""

    def __init__(self, suite: Suite, profile: str | None, workspace: Workspace) -> None:
        """Checks out the commit and reads its target. Call this before any of today's code is imported."""
        self._suite = suite
        self._workspace = workspace
        self._loader: Loader | None = None
        self.name = _NAME
        while self.name in suite.declared_names:
            self.name += "_"

        declared: GitBaseline = suite.baseline
        try:
            self._merge_base = find_merge_base(workspace.root, declared.git)
            shared = [workspace.file(name) for name in declared.share]
        except SuiteError as error:
            raise SuiteError(f"baseline: {error.problem}", suite.place_of("baseline")) from None

        working_tree = self._merge_base.working_tree
        folder = workspace.cleanup.enter_context(temporary_folder())
        # Under the repository's own name, which its code may go by.
        self._checkout = checkout = Checkout(working_tree, folder / (working_tree.name or "repository"))
        with self.explaining():
            self._warnings = write_commit(checkout, self._merge_base.commit)
            link_shared_files(checkout, shared)
            self._left_out = ignored_files_left_out(checkout)
            with variables_set(committed_variables(checkout, workspace)):
                self._definition = read_definition(suite, profile, workspace, checkout)
                self._environment = environment_in(checkout, workspace)
        self._warnings += [*self._definition.warnings, *self._environment.warnings]

    @property
    def commit(self) -> str:
        return self._merge_base.commit

    @property
    def folder(self) -> Path:
        """The suite's folder in the checkout."""
        return self._checkout.counterpart(self._workspace.root)

    def declared_target(self) -> tuple[str, Target]:
        """The target's name in the commit's suite, and the target as it is written there."""
        return self._definition.name, self._definition.target

    def added_to(self, suite: Suite) -> Suite:
        """The suite as it would be with this target among its own, and named as its baseline."""
        targets = {self.name: self._definition.target, **suite.named_targets()}
        changed = suite.model_copy(update={"target": None, "targets": targets, "baseline": self.name})
        return changed.chosen_from([self.name, *suite.declared_names])

    def load(self) -> TrialExecutor:
        """The executor of the loaded target. Raises SuiteError if the commit's target cannot be loaded."""
        target = self._definition.target
        fix = "If that commit is broken, name another under `git:`"
        if self._left_out:
            fix += f". If it needs an ignored file, such as {self._left_out[0]}, list that under `share:`"
        with self.explaining(fix):
            return self._load_live(target) if target.live else self._load_recorded(target)

    def end_loader(self) -> None:
        """Frees what the loaded code holds, once the suite is prepared. Workers load it for themselves."""
        if self._loader:
            self._loader.close()

    def origin(self) -> dict[str, str]:
        """What the run's `origin` holds of its baseline."""
        return {
            "baseline_commit": self.commit,
            "baseline_ref": self._merge_base.ref,
            "baseline_target": self._definition.name,
        }

    def warnings(self) -> list[str]:
        """The ways in which the baseline may differ from the commit's target as it really ran."""
        return [f"{self.name}: {self._without_folder(warning)}" for warning in self._warnings]

    def not_assessed(self) -> Iterator[str]:
        if self._left_out and self._definition.target.live:
            files = listed(self._left_out, _MOST_FILES_NAMED)
            yield f"{self.name} runs without the ignored {files}. List any that it needs under `share:`."

    def _load_recorded(self, target: Target) -> TrialExecutor:
        """Recorded answers run no code, so this process reads the commit's file."""
        in_checkout = copy.copy(self._workspace)  # it shares the run's secrets, warnings and clean-up
        in_checkout.root = self._checkout.counterpart(self._workspace.root)
        target.prepare(in_checkout)
        return TrialExecutor(target, in_checkout, self._suite.timeout)

    def _load_live(self, target: Target) -> TrialExecutor:
        workspace, environment, suite = self._workspace, self._environment, self._suite
        root = self._checkout.counterpart(workspace.root)
        root.mkdir(parents=True, exist_ok=True)
        setup = WorkerSetup(pack_target(target), root, environment.import_path, suite.timeout, is_watching())
        request = LoadRequest(setup, suite.world.env if suite.world else {}, workspace.will_call)
        self._loader = loader = Loader(request, environment)
        workspace.cleanup.callback(loader.close)

        description = loader.describe()
        workspace.secrets.add_from_worker(description.secrets)
        self._warnings += description.warnings
        stand_in = StandIn.of(target, loader, description, self.explaining)
        pool = WorkerPool(workspace, environment.folder, environment.variables)
        return StandInExecutor(stand_in, description, setup, pool, workspace)

    @contextlib.contextmanager
    def explaining(self, fix: str = "") -> Iterator[None]:
        """Makes an error say that it is about the commit, and not about the files that the user sees."""
        try:
            yield
        except (SuiteError, OSError) as error:
            problem = f"baseline: at {self._merge_base}, {self._without_folder(str(error))}"
            if fix:
                problem += f" {fix}" if problem.endswith((".", "?")) else f". {fix}"
            raise SuiteError(problem, self._suite.place_of("baseline")) from None

    def _without_folder(self, text: str) -> str:
        return text.replace(f"{self._checkout.folder}{os.sep}", "")
