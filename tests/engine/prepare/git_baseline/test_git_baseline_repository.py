"""What the repository may look like, what is refused, and that nothing is changed or left behind."""

import os
import shutil
import signal
import subprocess
import sys
import tempfile

import pytest

from nofluke.engine.prepare.git_baseline.checkout import Checkout, write_commit
from nofluke.engine.prepare.git_baseline.shared_files import link_shared_files
from nofluke.engine.prepare.git_baseline.temporary_folder import PREFIX, temporary_folder
from tests.git_project import BROKEN_PROMPT, COMPARING, commit, git, prompted_branch, rates, start_branch
from tests.support import finish, wait_until

pytestmark = pytest.mark.slow


@pytest.fixture
def temporary(tmp_path_factory, monkeypatch):
    """The folder in which this test's runs keep their temporary files."""
    folder = tmp_path_factory.mktemp("temporary")
    monkeypatch.setenv("TMPDIR", str(folder))
    monkeypatch.setattr(tempfile, "tempdir", None)
    return folder


def refusal(project, *arguments):
    refused = project.run(*arguments)
    assert refused.code == 2, refused.err
    assert not (project.folder / ".nofluke").exists()
    return refused.err


@pytest.mark.parametrize(
    ("baseline", "advice"),
    [
        ({"git": "origin/trunk"}, "git fetch origin trunk:refs/remotes/origin/trunk"),
        ({"git": "origin/main"}, 'write "main"'),
        ({"git": "main:bot.py"}, "no branch, tag or commit"),
        ({"git": "main..feature"}, "no branch, tag or commit"),
        ({"git": "^main"}, "no branch, tag or commit"),
        ({"git": "--all"}, "Write one like origin/main"),
        ({"git": "a\nb"}, "Write one like origin/main"),
        ({"git": "a" * 251}, "Write one like origin/main"),
        ({"git": ""}, "git:"),
        ({"git": "main", "file": "baseline.json"}, 'unknown key "file"'),
        ({"git": "main", "target": "other"}, 'no target "other"'),
        ({"git": "main", "share": "prompt.txt"}, "the commit has its own prompt.txt"),
        ({"git": "main", "share": ".."}, "outside the repository"),
        ({"git": "main", "share": "missing"}, 'no file "missing"'),
    ],
)
def test_a_wrong_setting_is_refused_at_its_line(project, baseline, advice):
    prompted_branch(project, baseline=baseline)
    message = refusal(project)
    assert message.startswith("nofluke.yaml:")
    assert advice in message


@pytest.mark.parametrize("written", ["1.10", "20260101", "007", '"${BASE_REF:-发布/größe}"'])
def test_a_ref_keeps_its_spelling(project, written):
    prompted_branch(project, baseline={"git": "REF"})
    for tag in ("1.10", "20260101", "007", "发布/größe"):
        git(project.folder, "tag", tag)
    suite = project.folder / "nofluke.yaml"
    project.write(suite, suite.read_text("utf-8").replace('"REF"', written))
    assert project.cli("plan").code == 0


def test_a_folder_without_a_repository_a_commit_or_git(project, monkeypatch):
    project.suite(**COMPARING)
    monkeypatch.setenv("GIT_CEILING_DIRECTORIES", str(project.folder.parent))
    assert "not in a git repository" in refusal(project)
    git(project.folder, "init")
    assert "no commit yet" in refusal(project)
    monkeypatch.setenv("PATH", str(project.folder))
    assert "Install git" in refusal(project)


def test_histories_with_nothing_in_common(project):
    prompted_branch(project)
    git(project.folder, "checkout", "--orphan", "apart")
    project.write("other", "")
    commit(project.folder)
    assert "no commit in common" in refusal(project)


def test_a_suite_that_is_new_on_the_branch(project, temporary):
    start_branch(project)
    project.suite(**COMPARING)
    assert "nofluke.yaml did not exist yet" in refusal(project)
    assert not any(temporary.iterdir())


@pytest.mark.parametrize(
    ("code", "problem"),
    [("import gone_since", "No module named 'gone_since' (bot.py:1)"), ("import os\nos._exit(0)", "ended")],
)
def test_a_commit_whose_target_cannot_be_imported(project, code, problem):
    project.suite(code, **COMPARING)
    base = start_branch(project)
    project.write("bot.py", "answer = lambda text: 'good'")
    message = refusal(project)
    assert problem in message
    assert base[:12] in message


@pytest.mark.parametrize("branches", ["--single-branch", "--no-single-branch"])
def test_a_shallow_clone_is_told_a_command_that_works(project, tmp_path_factory, branches):
    prompted_branch(project, baseline={"git": "origin/main"})
    commit(project.folder)
    clone = tmp_path_factory.mktemp("clone")
    git(clone, "clone", "--depth=1", branches, project.folder.as_uri(), ".")
    message = refusal(project, clone)
    assert "shallow clone" in message
    assert "fetch-depth: 0" in message
    git(clone, *message.split("`")[1].split()[1:])
    assert project.run(clone).code == 0


def test_the_repository_is_left_as_it_was_and_no_hook_runs(project, temporary, monkeypatch):
    prompted_branch(project)
    project.write("prompt.txt", "stashed")
    git(project.folder, "stash")
    git(project.folder, "config", "core.splitIndex", "true")
    project.write("prompt.txt", "staged")
    git(project.folder, "add", "prompt.txt")
    project.write("prompt.txt", BROKEN_PROMPT)
    for hook in ("post-checkout", "post-index-change", "reference-transaction"):
        project.write(f".git/hooks/{hook}", f"#!/bin/sh\ntouch '{project.folder}/ran'\n").chmod(0o755)
    monkeypatch.setenv("GIT_INDEX_FILE", str(project.folder / ".git/index"))  # as inside a hook
    monkeypatch.setenv("GIT_DIR", str(project.folder / ".git"))

    def contents():
        files = (path for path in project.folder.rglob("*") if ".nofluke" not in path.parts)
        return {path: path.read_bytes() for path in files if path.is_file()}

    before = contents()
    assert rates(project.run()) == (1, 0)
    assert contents() == before
    assert not any(temporary.iterdir())


def test_a_linked_worktree_with_a_sparse_checkout(project, tmp_path_factory):
    project.write("unused/file", "")
    prompted_branch(project)
    linked = tmp_path_factory.mktemp("linked")
    git(project.folder, "worktree", "add", "-b", "other", linked)
    git(linked, "sparse-checkout", "set", "nothing")
    (linked / "prompt.txt").write_text(BROKEN_PROMPT, "utf-8")
    assert rates(project.run(linked)) == (1, 0)


def checked_out(project, folder):
    checkout = Checkout(project.folder, folder / "checkout")
    write_commit(checkout, git(project.folder, "rev-parse", "main"))
    link_shared_files(checkout, [])
    return checkout.folder


def test_links_submodules_and_files_left_out_of_archives_are_the_commits(project, temporary):
    library = temporary / "library"
    project.write(library / "word", "old")
    git(library, "init")
    commit(library)
    project.write("packages/ours/word", "old")
    project.write(".gitattributes", "packages export-ignore\n")
    project.write(".gitignore", "node_modules\n")
    project.write("node_modules/theirs/word", "installed")
    (project.folder / "node_modules/@shop").mkdir()
    links = {
        "relative": "packages/ours",
        "absolute": project.folder / "packages/ours",
        "outside": os.path.relpath(library, project.folder),
        "node_modules/@shop/ours": "../../packages/ours",
    }
    for name, destination in links.items():
        (project.folder / name).symlink_to(destination)
    git(project.folder, "init", "--initial-branch=main")
    git(project.folder, "submodule", "add", library, "vendor/library")
    start_branch(project)
    project.write("packages/ours/word", "new")
    project.write("vendor/library/word", "new")
    commit(project.folder / "vendor/library")

    folder = checked_out(project, temporary)
    assert {(folder / name / "word").read_text() for name in [*links, "vendor/library"]} == {"old"}
    assert (folder / "node_modules/theirs/word").read_text() == "installed"
    assert git(folder, "rev-parse", "HEAD") == git(project.folder, "rev-parse", "main")


def test_an_lfs_pointer_in_place_of_a_file_is_refused(project):
    project.write("index.bin", "version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 4\n")
    prompted_branch(project)
    project.write("index.bin", "data")
    assert "git lfs fetch" in refusal(project)


# Only the checkout has no `today` file. There it notes its process and waits, at one stage.
WAITS_IN_CHECKOUT = """
import os, pathlib, time

def wait_if(stage):
    if os.environ["STAGE"] == stage and not pathlib.Path("today").exists():
        pathlib.Path(os.environ["PIDS"], str(os.getpid())).touch()
        time.sleep(600)

def answer(text):
    wait_if("call")
    return "good"

wait_if("import")
if __name__ == "__main__":
    wait_if("program")
"""


def is_running(pid):
    state = subprocess.run(["ps", "-o", "stat=", "-p", pid], capture_output=True, text=True, check=False)
    return state.stdout.strip()[:1] not in ("", "Z")


@pytest.mark.skipif(sys.platform == "win32" or not shutil.which("ps"), reason="it needs signals and ps")
@pytest.mark.parametrize("stage", ["import", "call", "program"])
@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM", "SIGKILL"])
def test_a_signal_leaves_no_checkout_and_no_process(
    project, temporary, tmp_path_factory, monkeypatch, name, stage
):
    pids = tmp_path_factory.mktemp("pids")
    monkeypatch.setenv("PIDS", str(pids))
    monkeypatch.setenv("STAGE", stage)
    target = {"command": [sys.executable, "bot.py"]} if stage == "program" else {"python": "bot.py:answer"}
    project.suite(WAITS_IN_CHECKOUT, target=target, concurrency=2, **COMPARING)
    start_branch(project)
    project.write("today", "")
    run = project.spawn("run")
    wait_until(lambda: any(pids.iterdir()))
    assert any(temporary.glob(f"{PREFIX}*"))
    run.send_signal(getattr(signal, name))
    assert finish(run).code == (-signal.SIGKILL if name == "SIGKILL" else 5)
    wait_until(lambda: not any(temporary.iterdir()))
    wait_until(lambda: not any(is_running(pid.name) for pid in pids.iterdir()))


@pytest.mark.skipif(sys.platform == "win32", reason="folders cannot be locked there")
def test_the_next_run_removes_an_abandoned_checkout_and_not_one_in_use(project, temporary):
    abandoned = project.write(temporary / f"{PREFIX}abandoned" / "file", "")
    with temporary_folder() as in_use:
        project.write(in_use / "file", "")
        with temporary_folder():
            assert (in_use / "file").exists()
    assert not abandoned.parent.exists()
