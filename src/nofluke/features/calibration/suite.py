"""Opens a suite for the commands that work on its judges."""

import contextlib
from collections.abc import AsyncIterator
from dataclasses import dataclass

from nofluke.core.errors import SuiteError
from nofluke.core.run_flags import RunFlags
from nofluke.core.workspace import Workspace
from nofluke.engine.prepare.judge_warnings import same_model_warnings
from nofluke.engine.prepare.open_suite import OpenSuite, open_suite
from nofluke.engine.prepare.prepared_suite import Prepared, prepare
from nofluke.engine.request import Listener, PathLike
from nofluke.readers.labels import Labels, Record, append_labels


@dataclass(frozen=True, slots=True)
class JudgedSuite:
    """A suite that has at least one judge. Its checks are prepared, but its targets cannot be called."""

    opened: OpenSuite
    prepared: Prepared
    profile: str | None

    @property
    def workspace(self) -> Workspace:
        return self.opened.workspace

    @property
    def labels(self) -> Labels:
        """The labels file, which all the suites of a folder share."""
        return self.prepared.judges.labels

    def add_to_labels(self, records: list[Record]) -> None:
        """Appends records to the labels file, and to `labels`."""
        append_labels(self.workspace.root, records)
        for record in records:
            self.labels.apply(record)

    def same_model_warnings(self) -> list[str]:
        """A warning for each model that is both a judge and a target."""
        return same_model_warnings(self.prepared.judges.declared, self.prepared.suite.named_targets())


@contextlib.asynccontextmanager
async def judged_suite(
    suite: PathLike | None, store: PathLike | None, profile: str | None, listener: Listener, *, calls: bool
) -> AsyncIterator[JudgedSuite]:
    """Opens and prepares a suite. `calls` says whether its judges will be asked, and so need their keys."""
    async with open_suite(suite, store, listener) as opened:
        opened.workspace.will_call = calls
        flags = RunFlags(profile=profile or None)
        prepared = prepare(opened.load(flags), opened.workspace, flags, calling=False)
        if not prepared.judges.declared:
            raise SuiteError("this suite has no judge. Add a check such as `rubric: Stays polite`")
        yield JudgedSuite(opened, prepared, profile)
