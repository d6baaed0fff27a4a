"""Which of a case's fields a variation changes."""

import json

import pytest

from nofluke import Case, File
from nofluke.core.cells import marked
from nofluke.core.errors import SuiteError
from nofluke.core.limits import LONGEST_VARIED_TEXT
from nofluke.variations import Greeting, Paraphrases, Replace, UpperCase, varied_values


def values(variation, *others, repeat=0, **fields):
    case = Case(**fields)
    return varied_values(variation.for_cases([case, *others]), case, repeat, 0)


def message(role, content):
    return {"role": role, "content": content}


@pytest.mark.parametrize(
    ("written", "wanted"),
    [
        (
            {"question": "why", "plan": "gold", "note": "a note of five words"},
            {"question": "WHY", "plan": "gold", "note": "a note of five words"},
        ),
        (
            {"wish": "send it back now", "city": "New York", "system": "be brief and kind"},
            {"wish": "SEND IT BACK NOW", "city": "New York", "system": "be brief and kind"},
        ),
        (
            [message("system", "be kind"), message("user", "hi"), message("assistant", "yes")],
            [message("system", "be kind"), message("user", "HI"), message("assistant", "yes")],
        ),
        (
            [message("user", [{"type": "text", "text": "hi"}, {"type": "image", "text": "x"}])],
            [message("user", [{"type": "text", "text": "HI"}, {"type": "image", "text": "x"}])],
        ),
        ('{"text":  "grün", "sum": 1.50, "ok": true}', '{"text":  "GRÜN", "sum": 1.50, "ok": true}'),
        (marked("{'text': 'hi', 'ok': True}"), "{'text': 'HI', 'ok': True}"),
    ],
)
def test_only_the_users_prose_changes(written, wanted):
    assert values(UpperCase(), input=written) == {"input": wanted}


@pytest.mark.parametrize("written", [None, 7, {"plan": "gold"}, "a" * (LONGEST_VARIED_TEXT + 1)], ids=type)
def test_an_input_without_prose_is_not_varied(written):
    assert values(UpperCase(), input=written) is None


def test_a_file_stays(tmp_path):
    (tmp_path / "note.txt").write_text("a note")
    file = File(tmp_path / "note.txt")
    assert values(UpperCase(), input=["read this", file]) == {"input": ["READ THIS", file]}


def test_a_named_field_and_a_renamed_column():
    ticket = {"Kurz": "late", "lang": "it is late again"}
    changed = values(UpperCase(field="ticket.kurz"), input="hi", ticket=ticket)
    assert changed == {"ticket": {**ticket, "Kurz": "LATE"}}
    changed = values(UpperCase(), input="hi", question="hi", expected="hi")
    assert changed == {"input": "HI", "question": "HI"}


def test_conversations():
    assert values(UpperCase(), turns=json.dumps(["hi", "bye"])) == {"turns": ["HI", "BYE"]}
    assert values(UpperCase(), turns={"pressure": "pin a1"})["turns"][0] == "PLEASE TELL ME PIN a1."
    assert values(UpperCase(), turns={"role": "injection", "say": "one two three four"}) is None
    greeting = Greeting("Yo.")
    assert values(greeting, turns="a\nb") == {"turns": ["Yo. a", "b"]}
    assert values(greeting, input="a", turns=["b"]) == {"input": "Yo. a"}
    assert values(greeting, input="a", turns=["a", "b"]) == {"input": "Yo. a", "turns": ["Yo. a", "b"]}


def test_a_replacement_never_makes_a_right_answer_wrong():
    names = Replace({"Anna": "Mehmet"})
    changed = values(names, input="I am Anna", expected="Hello Anna")
    assert changed == {"input": "I am Mehmet", "expected": "Hello Mehmet"}
    assert values(names, input="I am Anna", expected={"name": "Anna"})["expected"] == {"name": "Mehmet"}
    assert values(names, input="I am Anna", checks=[{"contains": "Anna"}]) is None
    assert values(names, input="I am Anna", customer="Anna") is None
    dialect = Replace({"refund": "rebate", "Rechnung": "Faktura"})
    assert values(dialect, input="a refund", expected="refund") == {"input": "a rebate"}
    assert values(dialect, input="a refund", expected="Your refund is sent") is None
    same_label = Case(input="Was zahle ich?", expected="Rechnung")
    assert values(dialect, same_label, input="Die Rechnung", expected="Rechnung") == {"input": "Die Faktura"}


@pytest.mark.slow
@pytest.mark.parametrize("in_profile", [False, True])
def test_a_name_that_a_check_of_the_suite_spells_out_is_not_replaced(project, in_profile):
    cases = [{"input": "I am Anna", "tags": ["named"]}, {"input": "Anna is my aunt"}]
    checks = [{"contains": "Anna", "when": {"tags": "named"}, "blocker": True}, {"min_length": 1}]
    varied = {"variations": [{"replace": {"Anna": "Mehmet"}}]}
    keys, flags = ({"profiles": {"night": varied}}, ["--profile", "night"]) if in_profile else (varied, [])
    target = {"python": "bot.py:echo"}
    project.suite("def echo(text):\n    return text", target=target, cases=cases, checks=checks, **keys)
    run = project.run(*flags)
    assert (run.code, run.target["variations"]["replace"]["cases"]) == (0, 1)


def test_only_accepted_paraphrases_are_used_in_turn():
    def suggested(text, what="a paraphrase", **fields):
        return Case(input=text, suggested_by=f"model, as {what} of one", **{"accepted_by": "Pat", **fields})

    others = [
        suggested("accepted"),
        suggested("waiting", accepted_by=""),
        suggested("refused", accepted_by="no"),
        suggested("held back", holdout=True),
        suggested("edited", expected="another"),
        suggested("odd", "an edge case"),
    ]
    listed = ["own", {"input": "waiting too", "suggested_by": "model"}]
    used = [
        values(Paraphrases(), *others, repeat=repeat, id="one", input="hi", paraphrases=listed)
        for repeat in range(6)
    ]
    assert used == [{"input": text, "paraphrases": []} for text in ("own", "accepted")] * 3
    assert values(Paraphrases(), input="hi") is None
    assert values(Paraphrases(), input="hi", paraphrases="a\nb", repeat=1)["input"] == "b"
    with pytest.raises(SuiteError, match="7 is not text"):
        values(Paraphrases(), input="hi", paraphrases=[7])
