"""Where `return` goes in a JavaScript assertion of one line."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from nofluke.features.promptfoo.one_line_scripts import assertion_body


@pytest.mark.parametrize(
    "body",
    [
        "const o = output; return /a;b/.test(o)",
        "const m = output.match(/'/); return m !== null",
        "const m = /[/;(]/; return m.test(output);;",
        "const w = [1]; return w.every(x => { const n = x; return n > 0 })",
        "let n = output.length / 2; n++ / 2; return n / 2 > 1",
        "const n = output.in / 2; return n / 2 > 1",
        "const 长 = 4; const b = 长 / 2; return b / 2",
        "const a = 1; /* it's; so */ return a > 0; // one; two",
        "var s = `;${output}`; return {pass: s === ';', score: 1, reason: \"a;b\"}",
    ],
)
def test_the_last_statement_is_returned(body):
    assert assertion_body(body.replace("return ", "", 1)) == body
    assert assertion_body(body) == body


@given(st.text(";/*'\"`\\[](){}a ", max_size=30))
def test_nothing_in_a_string_ends_a_statement(text):
    literal = "'" + text.replace("\\", "\\\\").replace("'", "\\'") + "'"
    assert (
        assertion_body(f"let s = {literal}; s === {literal}") == f"let s = {literal}; return s === {literal}"
    )
