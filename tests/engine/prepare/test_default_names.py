from nofluke import checks, gates
from nofluke.engine.prepare.default_names import check_names, goes_by, named_gates


def names_of(*declared, held_back=()):
    names = check_names(dict(enumerate(declared)), lambda text: text.replace("s3cret", "…"), held_back)
    return [names[index] for index in range(len(declared))]


def test_a_check_gets_the_shortest_name_that_is_its_own():
    assert names_of(checks.IsJson(), checks.Contains("a"), checks.Contains("b")) == [
        "is_json",
        "contains:a",
        "contains:b",
    ]


def test_checks_that_no_detail_tells_apart_are_numbered():
    assert names_of(checks.Contains("a"), checks.Contains("a", ignore_case=True)) == [
        "contains:a (1)",
        "contains:a (2)",
    ]


def test_a_name_shows_neither_a_secret_nor_a_held_back_answer():
    names = names_of(checks.Equals("s3cret"), checks.Equals("the answer"), held_back={1})
    assert names[0] == "equals:…"
    assert "answer" not in names[1]


def test_a_score_goes_by_its_kind_and_its_function():
    score = checks.Python("scores.py:relevance")
    assert [goes_by(score, word) for word in ("python", "relevance", "scores")] == [True, True, False]


def test_gates_are_told_apart_by_what_they_select():
    named = named_gates([gates.PassRate("90%", tags=["a"]), gates.PassRate("90%", tags=["b"])])
    assert [gate.name for gate in named] == ["pass_rate:a", "pass_rate:b"]
