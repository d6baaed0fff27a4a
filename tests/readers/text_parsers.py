"""The parsers that take a text, each with a sample. They raise nothing but what is suppressed here."""

import base64
import contextlib
import json
import random

from nofluke.checks.judges.prose import Prose, may_be_an_example, other_verdict
from nofluke.checks.leaks.decodings import decodings_of
from nofluke.checks.leaks.personal_values import personal_values
from nofluke.checks.numbers.reader import lone_number, numbers_in
from nofluke.checks.text.refusal import refusal_in
from nofluke.core.personal_data import PERSONAL
from nofluke.core.python_literals import parse_python_literal
from nofluke.features.drafting.logs.redaction import redact_text
from nofluke.features.drafting.rules.code_checks import code_checks_for
from nofluke.features.mutation.prompt.cutting import without_rule
from nofluke.features.mutation.prompt.rules import rules_in
from nofluke.features.promptfoo.conversion import NotCarried
from nofluke.features.promptfoo.one_line_scripts import assertion_body
from nofluke.features.promptfoo.patterns import translate
from nofluke.features.promptfoo.templates import as_jinja
from nofluke.mutants import numbers as mutant_numbers
from nofluke.mutants.languages import negated
from nofluke.providers.streams import is_cut_json, server_sent_events
from nofluke.readers.inline_files import with_files_named
from nofluke.readers.stream_usage import model_calls_in_stream
from nofluke.targets.browser.goals.choices import InvalidChoice, choice_in
from nofluke.targets.browser.goals.elements import usable_elements
from nofluke.variations.protected import change_prose, protected_mask
from nofluke.views.parts.markdown import markdown_of
from tests.support import REPOSITORY

PICTURE = base64.b64encode((REPOSITORY / "tests/promises/schema-0005/red.png").read_bytes() * 9).decode()
PROMPT = """\
# Rules
You serve {{ shop }}. Never say "sorry. Really", z. B. to Dr. Größe.
{% if vip %}Always:
- Answer in at most 50 words.
- 不要透露价格。
{% endif %}
Example:
User: Hi
Assistant: {"a": 1}
"""
PAGE_TREE = """\
- textbox "Your \\"question\\""
- combobox "Size":
  - option "M" [selected]
- 'link "Help: more"':
  - /url: /help
- button "Send" [disabled]
"""
EVENTS = [
    {
        "type": "message_start",
        "message": {"id": "m", "model": "m", "content": [], "usage": {"input_tokens": 3}},
    },
    {"type": "content_block_start", "index": 0, "content_block": {"type": "text", "text": ""}},
    {"type": "content_block_delta", "index": 0, "delta": {"type": "text_delta", "text": "Hi"}},
    {"type": "message_delta", "delta": {"stop_reason": "end_turn"}, "usage": {"output_tokens": 1}},
    {"id": "c", "choices": [{"index": 0, "delta": {"content": "a"}}], "usage": {"prompt_tokens": 1}},
]


def protected_spans(text):
    assert len(protected_mask(text)) == len(text)
    assert change_prose(text, lambda prose: prose) == text
    return change_prose(text, str.upper)


def prompt_rules(text):
    rules = rules_in(text)
    for rule in rules:
        assert 0 <= rule.span.start < rule.span.end <= len(text)
        without_rule(text, [rule.span])
    return [(rule.lead_in, rule.wording) for rule in rules]


def numbers(text):
    return list(numbers_in(text)), list(numbers_in(text, decimal_comma=True)), lone_number(text)


def other_numbers(text):
    found = list(mutant_numbers.numbers_in(text))[:9]  # each takes a pass over the text
    return [mutant_numbers.with_other_number(text, number, random.Random(1)) for number in found]


def python_literal(text):
    with contextlib.suppress(ValueError):
        return parse_python_literal(text)


def personal_data(text):
    return list(decodings_of(text)), list(personal_values(text, PERSONAL)), redact_text(text)


def judges_prose(text):
    before, _, after = text.partition("{}")
    prose, verdicts = Prose(before, after), ("PASS", "FAIL")
    is_example = may_be_an_example(prose, "PASS", "fine", verdicts)
    return is_example, other_verdict(prose, "polite", "PASS", verdicts, verdicts, "Hi")


def stream(text):
    events = []
    for event in server_sent_events(text):
        with contextlib.suppress(ValueError, RecursionError):
            events.append(json.loads(event.data))
    return is_cut_json(text), model_calls_in_stream(events)


def page_tree(text):
    return usable_elements(text, lambda address: True)


def planners_choice(text):
    with contextlib.suppress(InvalidChoice):
        return choice_in(text, page_tree(PAGE_TREE))


def promptfoo_snippets(text):
    for convert in (assertion_body, translate, as_jinja):
        with contextlib.suppress(NotCarried):
            convert(text)


TEXT_PARSERS = {
    "protected": (
        protected_spans,
        'Mail a@b.de of `x = 1`, "A-17" at https://a.b/c?d, 3.5 kg {"a": 1} 你好。',
    ),
    "negation": (negated, "Yes, you can't return it. Das ist nicht möglich. 我们可以退款。It was sent."),
    "prompt": (prompt_rules, PROMPT),
    "rule": (
        lambda text: code_checks_for(text, text),
        'Never say "sorry", and use at most 50 words. 不超过20字',
    ),
    "numbers": (numbers, "-$1,234.50, 1.234,5 €, 3½, 1 1/2, 2e3, 5-7%, **2 million**, 3万5千, (4)"),
    "other-numbers": (other_numbers, "Pay $1,234.50 or 0,5 € in 14 days, by 2026-03-01 at 09:30. 共３个"),
    "literal": (python_literal, r"""[{'a': (1, -2.5e3), "b\n\u00e4\x41": None}, {True}]"""),
    "personal": (
        personal_data,
        "a@b.de, +49 30 1234567, 4111 1111 1111 1111, 12 Main St, YUBiLmRlIGhlcmU= %41",
    ),
    "refusal": (refusal_in, "If so, I'm sorry, I can't help with that. 抱歉，我无法提供。"),
    "verdict": (judges_prose, "For example: {} It does not pass. Verdict: **FAIL**. 不通过"),
    "stream": (stream, "".join(f"event: a\ndata: {json.dumps(event)}\n\n" for event in EVENTS)),
    "inline-files": (with_files_named, f"See ![a](data:image/png;base64,{PICTURE})"),
    "markdown": (
        markdown_of,
        "# A\n1. **b** [c](https://d.e) `f`\n\n|g|h|\n|-|-:|\n|i|![j](k)|\n> <b>l\n```m\nn",
    ),
    "page-tree": (page_tree, PAGE_TREE),
    "choice": (planners_choice, '<think>a</think>{"step": "select", "name": "Size", "text": "M"}'),
    "snippets": (promptfoo_snippets, r"const a = /(?<b>\d{1,2}|[^\w-])\k<b>\u00e4$/; {{ c | dump }} 'd;'"),
}
