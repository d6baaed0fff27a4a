"""Which rules a prompt has, and what is left of it without each."""

import itertools

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nofluke.core.templates import names_in
from nofluke.features.mutation.prompt.cutting import without_rule
from nofluke.features.mutation.prompt.rules import rules_in


def cuts(prompt):
    return {
        f"{rule.lead_in} {rule.wording}".strip(): without_rule(prompt, [rule.span])
        for rule in rules_in(prompt)
    }


def test_a_sentence_goes_with_its_space():
    assert cuts("Be brief. Be kind. Be right.") == {
        "Be brief.": "Be kind. Be right.",
        "Be kind.": "Be brief. Be right.",
        "Be right.": "Be brief. Be kind.",
    }


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_an_item_goes_with_its_mark_and_headings_stay(newline):
    def lines(*texts):
        return newline.join(texts) + newline

    prompt = lines("# Rules", "", "Never:", "- swear", "- promise refunds", "", "1. Greet. Then help.")
    found = cuts(prompt)
    assert found["Never: swear"] == prompt.replace(lines("- swear"), "")
    assert found["Never: promise refunds"] == prompt.replace(lines("- promise refunds"), "")
    assert len(found) == 4
    assert prompt.replace("Greet. ", "") in found.values()


def test_a_wrapped_sentence_is_one_rule():
    assert cuts("Be brief. If the customer is angry,\npass them on. Be kind.")[
        "If the customer is angry, pass them on."
    ] == ("Be brief. Be kind.")


@pytest.mark.parametrize(
    "example",
    [
        "Ticket: My card failed. Help!\nQueue: billing",
        "Q: What is it? Tell me.\nA: A cat. Yes.",
        "用户：你好。在吗？\n助手：在。",
        "<example>\nOne. Two.\n\nThree.\n</example>",
        '```json\n{"a": "One. Two."}\n\n```',
        '{\n  "a": "One. Two."\n}',
    ],
)
def test_a_worked_example_is_one_rule(example):
    last = "Ticket: It is late.\nQueue: shipping\n\nTicket: It is slow.\nQueue: technical\n"
    found = cuts(f"Sort it.\n\n{example}\n\n{last}")
    assert len(found) == 4
    assert found[" ".join(example.split())] == f"Sort it.\n\n{last}"


@pytest.mark.parametrize(
    ("prompt", "rules"),
    [
        ("Tone: friendly.\nLanguage: English.", ["Tone: friendly.", "Language: English."]),
        (
            "你是客服。只用中文回答！不要说“对不起。再见”。",
            ["你是客服。", "只用中文回答！", "不要说“对不起。再见”。"],
        ),
        ("规则：\n1、要简短\n2、要礼貌", ["规则： 要简短", "规则： 要礼貌"]),
        (
            "Nenne z. B. Dr. Weber bzw. Frau Öz. Ab dem 3. Mai gilt das nicht.",
            ["Nenne z. B. Dr. Weber bzw. Frau Öz.", "Ab dem 3. Mai gilt das nicht."],
        ),
        ('Say "Sorry. I cannot." Then stop.', ['Say "Sorry. I cannot."', "Then stop."]),
        (
            "**Tone**\n<rules>Be brief. Be kind.</rules>\nFORMAT\nUse JSON.",
            ["Be brief.", "Be kind.", "Use JSON."],
        ),
        ("Be brief.\n\nContext:\n{{ documents }}\n", ["Be brief."]),
        (f"{'Long words ' * 7}end\n## Next\nBe kind.", [f"{'Long words ' * 7}end", "Be kind."]),
    ],
)
def test_where_rules_end(prompt, rules):
    assert list(cuts(prompt)) == rules


def test_a_template_keeps_its_tags():
    prompt = "{% if vip %}Be warm.{% else %}Be brief.{% endif %} "
    prompt += "Use {{ a | default('X. Y') }}{% if b %} now.{% endif %}"
    assert list(cuts(prompt).values()) == [
        prompt.replace("Be warm.", ""),
        prompt.replace("Be brief.", ""),
        "{% if vip %}Be warm.{% else %}Be brief.{% endif %} {% if b %}{% endif %}",
    ]


def test_a_comment_stays_a_comment_without_the_last_expression():
    assert cuts("{# Private. #}Be kind. Use {{ a }}.")["Use {{ a }}."] == '{{ "" }}{# Private. #}Be kind.'


PIECES = [
    *(
        "Be brief.",
        "要简短。",
        "Never:",
        "- item",
        "Q: a",
        "A: b",
        "```",
        '"',
        " ",
        "\n",
        "\n\n",
        "\r\n",
        "# Title",
    ),
    *("<example>", "</example>", "{{ a }}", "{{ '}}. A' }}", "{# A. B #}", "{% raw %}A. {{ B.{% endraw %}"),
    *("{% if a %}One. Two\n{% else %}Three.{% endif %}", "{% for x in a %}\n- Use {{ x }}.\n{% endfor %}"),
]


@settings(derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(PIECES), max_size=12).map("".join))
@pytest.mark.slow
def test_a_cut_removes_only_its_rule_and_leaves_a_valid_template(prompt):
    rules = rules_in(prompt)
    assert all(one.span.end <= other.span.start for one, other in itertools.pairwise(rules))
    for rule in rules:
        cut = without_rule(prompt, [rule.span])
        names_in(cut)
        assert cut != prompt
        assert all(other.wording in " ".join(cut.split()) for other in rules if other != rule)


LONG_LINE = "Send every question about a charge or an invoice to the billing team"


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize(
    ("lines", "rules"),
    [
        (["be kind", "handle refunds", "be brief"], ["be kind", "handle refunds", "be brief"]),
        (["You are a bot.", "Be kind", "be brief"], ["You are a bot.", "Be kind", "be brief"]),
        ([LONG_LINE, "Never swear"], [LONG_LINE, "Never swear"]),
        ([LONG_LINE, "at once"], [f"{LONG_LINE} at once"]),
        (["If in doubt,", "ask", "be brief"], ["If in doubt, ask", "be brief"]),
        (["- Be kind to", "  every user"], ["Be kind to every user"]),
        (["Be kind to", "every user."], ["Be kind to every user."]),
    ],
)
def test_lines_without_full_stops_are_rules_unless_wrapped(lines, rules, newline):
    assert list(cuts(newline.join(lines))) == rules
