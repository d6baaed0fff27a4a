"""`nofluke judge audit` on verdicts that are not just pass and fail."""

import pytest
from rich.cells import cell_len

from nofluke.core.limits import LONGEST_CATEGORY, MOST_CATEGORIES


def audit(project, rows, *flags, people="person"):
    """`rows` are CSV lines with spaces between them, or a list of lines."""
    lines = rows.split(" ") if isinstance(rows, str) else rows
    extra = {"--swapped": ",swapped", "--by": ",topic"}.get(flags[0] if flags else "", "")
    project.write("v.csv", "\n".join([f"{people},model{extra}", *lines]) + "\n")
    return project.cli(
        "judge", "audit", "v.csv", "--human", people, "--judge", "model", *flags, "--json", "-"
    )


def judge_of(finished):
    return finished.report["judges"]["model"]


def test_a_tie_is_a_third_category(project):
    finished = audit(project, "1,1 2,2 0,0 2,1")
    judge = judge_of(finished)
    assert (judge["items"], judge["agreement"], judge["may_gate"]) == (4, 0.75, False)
    assert judge["kappa"] == pytest.approx((3 / 4 - 5 / 16) / (1 - 5 / 16), abs=1e-4)
    assert judge["confusion"]["2"] == {"0": 0, "1": 1, "2": 1}
    assert [(found["id"], found["people"], found["judge"]) for found in judge["disagreements"]] == [
        ("v.csv:5", "2", "1")
    ]
    assert "people 2         0         1         1" in finished.err
    assert finished.report["notes"] == []


def test_categories_in_any_script_line_up(project):
    finished = audit(project, "正面,正面 负面,中立 中立,中立 负面,负面 GRÖSSER,größer")
    assert judge_of(finished)["agreement"] == 0.8
    table = finished.err.splitlines()[1:6]
    assert len(set(map(cell_len, table))) == 1


@pytest.mark.parametrize(
    ("rows", "categories"),
    [
        (["Not Sure,not_sure", "ja,Ja.", "２,2.0"], ["2", "ja", "Not Sure"]),
        ("-1,-1 1,1 10,10 2,2", ["-1", "1", "2", "10"]),
        ("A,A A-,A- A+,A+", ["A", "A+", "A-"]),
        ("+,+ 0,0 -,-", ["0", "+", "-"]),
        ("none,none minor,minor major,major", ["major", "minor", "none"]),
        ("excellent,excellent good,good ok,ok", ["excellent", "good", "ok"]),
    ],
)
def test_spellings_are_merged_and_different_values_are_not(project, rows, categories):
    judge = judge_of(audit(project, rows))
    assert (judge["categories"], judge["agreement"], judge["blank"]) == (categories, 1, 0)


def test_people_are_combined_by_most_votes(project):
    report = audit(project, "a,a,b,a a,b,c,a c,,,b b,b,b,", people="p,q,r").report
    judge = report["judges"]["model"]
    assert (judge["items"], judge["blank"], judge["agreement"], report["disputed"]) == (
        2,
        2,
        0.5,
        ["v.csv:3"],
    )
    assert [(pair["people"], pair["items"]) for pair in report["people"]] == [
        (["p", "q"], 3),
        (["p", "r"], 3),
        (["q", "r"], 3),
    ]
    assert report["people"][0]["agreement"] == pytest.approx(2 / 3, abs=1e-4)


def test_slices(project):
    slices = judge_of(audit(project, "a,a,de b,a,de c,c,zh b,b,ZH", "--by", "topic"))["slices"]
    assert [(part["name"], part["items"], part["agreement"]) for part in slices] == [
        ("de", 2, 0.5),
        ("zh", 2, 1),
    ]


def test_both_orders_keep_their_ties_once_the_categories_are_listed(project):
    rows = "1,1,1 0,0,0 2,2,0 0,1,2"
    assert judge_of(audit(project, rows, "--swapped", "swapped"))["items"] == 2
    judge = judge_of(audit(project, rows, "--swapped", "swapped", "--categories", "1,2,0"))
    assert (judge["items"], judge["agreement"], judge["order_consistency"]) == (4, 5 / 8, 0.5)
    assert judge["categories"] == ["1", "2", "0"]


def test_words_for_pass_and_fail_stay_two_verdicts_unless_listed(project):
    rows = "good,ok bad,bad ok,ok good,unsure"
    judge = judge_of(audit(project, rows))
    assert (judge["both_pass"], judge["blank"], "confusion" in judge) == (2, 1, False)
    assert judge_of(audit(project, rows, "--categories", "good,ok,bad"))["confusion"]["good"]["ok"] == 1


def test_good_and_ok_are_two_grades_where_both_sides_use_both(project):
    judge = judge_of(audit(project, "good,good bad,bad ok,ok ok,good ok,good good,ok"))
    assert (judge["categories"], judge["agreement"]) == (["bad", "good", "ok"], 0.5)


def test_each_sides_own_words_for_pass_and_fail_agree_beside_a_third_category(project):
    judge = judge_of(audit(project, "yes,true no,false partial,partial yes,1"))
    assert (judge["categories"], judge["agreement"]) == (["no", "partial", "yes"], 1)


@pytest.mark.parametrize(
    ("rows", "named"),
    [
        ("yes,yes no,no unsure,unsure", '"unsure" is read as no verdict, in 2 cells'),
        ("good,ok ok,ok bad,bad", '"good", "ok" are read as one verdict'),
        ("yes,true no,no partial,partial", '"yes", "true" are read as one verdict'),
        ("pass,pass fail,fail pass,tie", 'Only model says "tie" (v.csv:4)'),
        ("1,1 0,0 1,11", 'Only model says "11" (v.csv:4)'),
        ("正面,正面 负面,负面 负面,负而", 'Only model says "负而"'),
        ("relevant,relevant partly,partly irrelevant,partly", 'Only person says "irrelevant"'),
        ("model_a,model_a model_b,model_b model_a,model_c", 'Only model says "model_c"'),
        ("a,a b,b a,error", '"error" is read as no verdict, in 1 cell'),
    ],
)
def test_an_odd_value_is_named(project, rows, named):
    finished = audit(project, rows)
    (note,) = finished.report["notes"]
    assert named in note and note in finished.err


@pytest.mark.parametrize(
    ("rows", "flags", "problem"),
    [
        ("pass,pass fail,fail pass,pas", (), 'v.csv:4: model: "pas" is not a verdict. Did you mean "pass"?'),
        ("pass,pass fail,fail banana,pass", (), 'v.csv:4: person: "banana" is not a verdict'),
        ("negativ,negativ neutral,neutral neutral,nuetral", (), 'Did you mean "neutral"?'),
        ("x,x ,x x,", (), '"x" is the only verdict'),
        ("pass,5 fail,2 pass,4", (), 'model says "5", "2", "4", but the people say "pass", "fail"'),
        ([f"yes,because of {n}" for n in range(11)], (), "model looks like free text"),
        ([f"1,0.{n}1" for n in range(20)] + ["1,1"], (), "model looks like free text or scores"),
        (["a,a", "b," + "好" * (LONGEST_CATEGORY + 1)], (), f"at most {LONGEST_CATEGORY} characters"),
        ([f"c{n},c{n}" for n in range(MOST_CATEGORIES + 1)] * 2, (), f"the limit is {MOST_CATEGORIES}"),
        ("a,a b,c", ("--categories", "a,b"), 'v.csv:3: model: "c" is not among --categories'),
        ("a,a", ("--categories", "a,A"), "different names"),
        ("a,a", ("--categories", ""), "different names"),
    ],
)
def test_what_is_likely_a_mistake_is_refused(project, rows, flags, problem):
    finished = audit(project, rows, *flags)
    assert (finished.code, finished.out) == (2, "")
    assert problem in finished.err


def test_a_listed_category_is_never_taken_for_a_slip(project):
    judge = judge_of(audit(project, "pass,pass fail,fail pass,past", "--categories", "pass,fail,past"))
    assert judge["confusion"]["pass"] == {"pass": 1, "fail": 0, "past": 1}


def test_many_categories_are_listed_and_not_drawn(project):
    rows = [f"intent{n},intent{n}" for n in range(MOST_CATEGORIES)] * 2 + ["intent7,intent8"]
    assert "  people intent7: judge intent7 (2), intent8 (1)\n" in audit(project, rows).err


def test_a_category_cannot_steer_the_terminal(project):
    assert "\x1b" not in audit(project, "a,a \x1b[2Jb,\x1b[2Jb").err
