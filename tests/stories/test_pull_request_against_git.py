"""A pull request in a real repository is compared with the commit that its branch started from."""

import pytest

from tests.git_project import BROKEN_PROMPT, commit, git, prompted_branch, rates

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("repeats", [3, "auto"])
def test_an_untouched_branch_ships_and_a_broken_prompt_is_held(project, repeats):
    base = prompted_branch(project, repeats=repeats)
    project.write("README.md", "Only the manual changes.")
    commit(project.folder)
    untouched = project.run_apart()
    assert (untouched.code, rates(untouched)) == (0, (1, 1))
    assert base[:12] in untouched.err
    assert "installed packages are today's" in " ".join(untouched.err.split())

    project.write("prompt.txt", BROKEN_PROMPT)
    commit(project.folder)
    broken = project.run_apart()
    assert (broken.code, rates(broken)) == (1, (1, 0))
    assert broken.gate("max_drop")["status"] == "fail"


def test_what_main_did_after_the_branch_began_is_not_the_baseline(project):
    prompted_branch(project)
    git(project.folder, "switch", "main")
    project.write("prompt.txt", BROKEN_PROMPT)
    commit(project.folder)
    git(project.folder, "switch", "feature")
    project.write("prompt.txt", BROKEN_PROMPT)  # not committed
    assert rates(project.run()) == (1, 0)
