"""A simulated GitHub, which runs a workflow's steps and the Action's.

Its cache keeps the documented rules. An entry is never replaced, and belongs to the ref that saved it. A job
looks in its own ref, then its base branch, then the default branch. In each it takes the exact key, or else
the newest with a prefix, and only among entries that were saved from the same path.
"""

import itertools
import re
import shutil
import signal
import subprocess
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from ruamel.yaml import YAML

from tests.ci.simulated import Job, Service, report_in
from tests.git_project import git
from tests.support import REPOSITORY, wait_until

_TOKEN = re.compile(r"'[^']*'|&&|\|\||always\(\)|[a-z][\w.-]*")
_OPERATORS = {"&&": " and ", "||": " or ", "always()": "True"}


def evaluate(expression, context):
    """An expression's value. Those in use mean the same in Python, once names and operators are replaced."""

    def in_python(token):
        if token[0].startswith("'"):
            return token[0]
        return _OPERATORS.get(token[0]) or repr(context.get(token[0], ""))

    return eval(_TOKEN.sub(in_python, expression).strip())


def filled(text, context):
    return re.sub(r"\$\{\{(.*?)}}", lambda found: str(evaluate(found[1], context)), str(text))


@dataclass(frozen=True)
class Event:
    name: str
    ref: str
    commit: str
    run_id: int
    base: str = ""
    attempt: int = 1


class CacheEntry(NamedTuple):
    ref: str
    key: str
    path: str
    archive: str


class GitHub(Service):
    def __init__(self, project, root):
        super().__init__(project, root)
        self.cache = []
        self.inputs = {}  # laid over those that the workflow gives the Action
        self.action = YAML(typ="safe").load(REPOSITORY / "action.yml")
        self.cancels = False  # once the bot has paused
        self._numbers = itertools.count(1)

    def request(self, branch, base="main"):
        """Opens or updates a pull request. Its merge commit is made anew each time."""
        number = next(self._numbers)
        tree = git(self.repository, "merge-tree", "--write-tree", base, branch)
        merge = git(self.repository, "commit-tree", tree, "-p", base, "-p", branch, "-m", f"Merge {number}")
        git(self.repository, "update-ref", f"refs/pull/{number}/merge", merge)
        return self._run(Event("pull_request", f"pull/{branch}", merge, number, base))

    def on_main(self, event):
        return self._run(Event(event, "main", git(self.repository, "rev-parse", "main"), next(self._numbers)))

    def rerun(self):
        return self._run(replace(self.last_event, attempt=self.last_event.attempt + 1))

    def _run(self, event):
        self.last_event, self._job, calls_before = event, Job(), self.calls()
        shutil.rmtree(self.machine, ignore_errors=True)
        for folder in ("temp", "shop"):
            (self.machine / folder).mkdir(parents=True)
        self._context = {
            "github.event_name": event.name,
            "github.ref_name": event.ref,
            "github.base_ref": event.base,
            "github.run_id": event.run_id,
            "github.run_attempt": event.attempt,
            "runner.temp": str(self.machine / "temp"),
        }
        workflow = git(self.repository, "show", f"{event.commit}:.github/workflows/nofluke.yml")
        (job,) = YAML(typ="safe").load(workflow)["jobs"].values()
        variables = {name: filled(value, self._context) for name, value in job.get("env", {}).items()}
        self._steps(job["steps"], dict(self._context), {**self.environment(), **variables})
        self._job.calls = self.calls() - calls_before
        self._job.report = report_in(self.machine / "temp" / "nofluke.json")
        self._job.warned = "::warning" in self._job.log
        return self._job

    def _steps(self, steps, context, environment):
        for step in steps:
            condition = step.get("if", "'yes'")
            if not (self._job.passed or "always()" in condition) or not evaluate(condition, context):
                continue
            variables = environment | {name: filled(v, context) for name, v in step.get("env", {}).items()}
            options = {name: filled(value, context) for name, value in step.get("with", {}).items()}
            match step.get("uses", "").partition("@")[0]:
                case "":
                    if not any(command in step["run"] for command in self.skipped_commands):
                        outputs = self._shell(step, variables)
                        context |= {f"steps.{step.get('id')}.outputs.{name}": v for name, v in outputs}
                case "actions/checkout":
                    self._check_out(options.get("fetch-depth", "1"))
                case "actions/cache/restore":
                    self._restore(options["path"], options["key"], options["restore-keys"])
                case "actions/cache/save":
                    self._save(options["path"], options["key"])
                case "actions/setup-python" | "actions/upload-artifact":
                    pass
                case _:
                    self._use_action(options | self.inputs, variables)

    def _use_action(self, given, environment):
        declared = self.action["inputs"]
        assert given.keys() <= declared.keys()
        inputs = {name: filled(spec["default"], self._context) for name, spec in declared.items()} | given
        context = self._context | {f"inputs.{name}": value for name, value in inputs.items()}
        self._steps(self.action["runs"]["steps"], context, environment)
        self._job.outputs = {name: filled(o["value"], context) for name, o in self.action["outputs"].items()}

    def _shell(self, step, environment):
        assert "${{" not in step["run"]  # a branch's name must never become part of a script
        script, outputs, log = (self.machine / name for name in ("step.sh", "outputs", "log"))
        script.write_text(step["run"])
        outputs.write_text("")
        with log.open("w") as file:
            shell = subprocess.Popen(
                ["bash", "--noprofile", "--norc", "-eo", "pipefail", script],
                cwd=self.machine / "shop",
                env={**environment, "GITHUB_OUTPUT": str(outputs)},
                stdout=file,
                stderr=subprocess.STDOUT,
                preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # pytest's may be ignored
            )
            if self.cancels and step.get("id") == "run":
                wait_until((self.outside / "paused").exists)
                shell.send_signal(signal.SIGINT)  # to the shell alone, as the runner does
            if shell.wait(timeout=300):
                self._job.passed = False
        self._job.log += log.read_text()
        return [line.split("=", 1) for line in outputs.read_text().splitlines()]

    def _check_out(self, depth):
        folder, commit = self.machine / "shop", self.last_event.commit
        wanted = ["+refs/heads/*:refs/remotes/origin/*"] if depth == "0" else [f"--depth={depth}"]
        git(folder, "init", "-q")
        git(folder, "fetch", "-q", self.repository.as_uri(), commit, *wanted)
        git(folder, "checkout", "-q", commit)

    def _restore(self, path, key, prefix):
        for ref, start in itertools.product(
            (self.last_event.ref, self.last_event.base, "main"), (key, prefix)
        ):
            for entry in reversed(self.cache):
                if (entry.ref, entry.path) == (ref, path) and entry.key.startswith(start):
                    shutil.unpack_archive(entry.archive, Path(path).parent, filter="data")
                    return

    def _save(self, path, key):
        is_taken = any(entry[:3] == (self.last_event.ref, key, path) for entry in self.cache)
        if Path(path).exists() and not is_taken:
            name = str(self.root / f"cache-{next(self._numbers)}")
            archive = shutil.make_archive(name, "tar", Path(path).parent, Path(path).name)
            self.cache.append(CacheEntry(self.last_event.ref, key, path, archive))
