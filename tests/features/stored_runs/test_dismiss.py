import pytest

from tests.support import scripted_cases


@pytest.mark.parametrize(
    ("words", "dismissed"),
    [([], ["c0", "c1"]), (["RUN"], ["c0", "c1"]), (["c1"], ["c1"]), (["RUN", "c0"], ["c0"])],
)
def test_its_words_are_a_run_a_case_both_or_neither(project, words, dismissed):
    run = project.suite(cases=scripted_cases([1, 1], blocker=True), gates=None, repeats=1).run().report["run"]
    words = [run if word == "RUN" else word for word in words]
    out = project.cli("dismiss", *words, "--by", "QA lead", "--reason", "a bad fixture").out
    assert [case for case in ("c0", "c1") if f" on {case}," in out] == dismissed
