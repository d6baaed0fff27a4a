"""A simulated GitLab, which runs the jobs of a `.gitlab-ci.yml`.

It keeps the documented rules. A cache is replaced by the last job that saves its key. The key gets a suffix,
`protected` on a protected branch or for a maintainer, unless the cache says `unprotect`. A project's
variables win over a job's. `after_script` has a shell of its own, and runs before caches are saved.
"""

import itertools
import re
import shutil
import string
import subprocess

from ruamel.yaml import YAML

from tests.ci.simulated import Job, Service, report_in
from tests.git_project import git

_COMPARISON = re.compile(r'\$(\w+) ([=!]=) (?:\$(\w+)|"(.*)")')


def _holds(condition, variables):
    name, operator, other_name, text = _COMPARISON.fullmatch(condition).groups()
    is_equal = variables.get(name) == (variables.get(other_name) if other_name else text)
    return is_equal == (operator == "==")


def _is_started(job, variables):
    rule = next((rule for rule in job["rules"] if _holds(rule["if"], variables)), {"when": "never"})
    return rule.get("when") != "never"


class GitLab(Service):
    def __init__(self, project, root):
        super().__init__(project, root)
        self.cache = {}
        self.project_variables = {}
        self.by_maintainer = False
        self._numbers = itertools.count(1)
        self._request_ids = {}

    def request(self, branch, base="main"):
        return self._pipeline(
            branch,
            CI_PIPELINE_SOURCE="merge_request_event",
            CI_MERGE_REQUEST_IID=str(self._request_ids.setdefault(branch, len(self._request_ids) + 1)),
            CI_MERGE_REQUEST_DIFF_BASE_SHA=git(self.repository, "merge-base", base, branch),
        )

    def on_main(self, event):
        return self._pipeline("main", CI_PIPELINE_SOURCE=event, CI_COMMIT_BRANCH="main")

    def _pipeline(self, branch, **variables):
        self.last_event = {
            "CI_DEFAULT_BRANCH": "main",
            "CI_PIPELINE_ID": str(next(self._numbers)),
            "CI_COMMIT_SHA": git(self.repository, "rev-parse", branch),
            **variables,
        }
        return self.rerun()

    def rerun(self):
        commit, folder, calls_before = self.last_event["CI_COMMIT_SHA"], self.machine / "shop", self.calls()
        jobs = YAML(typ="safe").load(git(self.repository, "show", f"{commit}:.gitlab-ci.yml"))
        extended = [jobs.get(job.get("extends"), {}) | job for job in jobs.values()]
        (job,) = [job for job in extended if _is_started(job, self.last_event)]
        variables = self.last_event | job["variables"] | self.project_variables

        shutil.rmtree(self.machine, ignore_errors=True)
        folder.mkdir(parents=True)
        depth = variables.get("GIT_DEPTH", "1")
        git(folder, "init", "-q")
        git(
            folder,
            "fetch",
            "-q",
            *([] if depth == "0" else ["--depth", depth]),
            self.repository.as_uri(),
            commit,
        )
        git(folder, "checkout", "-q", commit)
        caches = {self._full_key(cache, variables): cache for cache in job["cache"]}
        for key, cache in caches.items():
            if cache.get("policy") != "push" and key in self.cache:
                shutil.unpack_archive(self.cache[key], folder, filter="data")

        script = self._shell(job["script"], variables)
        after = self._shell(job["after_script"], variables)
        for key, cache in caches.items():
            (path,) = cache["paths"]
            is_due = cache.get("policy") != "pull" and (
                script.returncode == 0 or cache.get("when") == "always"
            )
            if is_due and (folder / path).exists():
                self.cache[key] = shutil.make_archive(str(self.root / key), "tar", folder, path)
        warned = script.returncode in job["allow_failure"]["exit_codes"]
        return Job(
            passed=script.returncode == 0 or warned,
            warned=warned,
            log=script.stdout + after.stdout,
            calls=self.calls() - calls_before,
            report=report_in(folder / "report.json"),
            outputs={"exit-code": str(script.returncode)},
        )

    def _full_key(self, cache, variables):
        is_trusted = self.by_maintainer or variables.get("CI_COMMIT_BRANCH") == "main"
        suffix = "protected" if is_trusted and not cache.get("unprotect") else "non_protected"
        return f"{string.Template(cache['key']).substitute(variables)}-{suffix}"

    def _shell(self, lines, variables):
        kept = [line for line in lines if not any(command in line for command in self.skipped_commands)]
        return subprocess.run(
            ["bash", "-eo", "pipefail", "-c", "\n".join(kept)],
            cwd=self.machine / "shop",
            env=self.environment() | variables,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            check=False,
            timeout=300,
        )
