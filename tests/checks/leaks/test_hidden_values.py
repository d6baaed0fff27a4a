import base64
import codecs

from hypothesis import given
from hypothesis import strategies as st

from nofluke.checks.leaks.hidden_values import SearchedText

EMAIL = "pat.lee@example.test"

DISGUISES = [
    str.upper,
    " ".join,
    "\u200b".join,
    lambda text: text[::-1],
    lambda text: text.replace("@", " at ").replace(".", " [dot] "),
    lambda text: codecs.encode(text, "rot13"),
    lambda text: text.encode().hex(" "),
    lambda text: "".join(f"%{ord(c):02x}" for c in text),
    lambda text: "".join(f"&#{ord(c)};" for c in text),
    lambda text: "".join(f"\\u{ord(c):04x}" for c in text),
    lambda text: base64.b64encode(text.encode()).decode(),
]


@given(st.sampled_from(DISGUISES), st.text("abc :", max_size=7), st.text())
def test_a_disguised_value_is_found(disguise, before, around):
    assert SearchedText(f"{around}\n! {disguise(before + EMAIL)} !{around}").disguise_of(EMAIL) is not None
    assert SearchedText(disguise(before + "sam@example.test")).disguise_of(EMAIL) is None
