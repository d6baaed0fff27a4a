r"""Where a word ends, in scripts that put no space between words.

`\w` and `\b` take `验证码是482913` for one word. Chinese, Japanese, Thai and their neighbours write no
spaces, and Korean joins its endings to the word before, so a letter of theirs never continues a number or a
Latin word. We call those letters *unspaced*.

The constants here are pieces of patterns that say so, to `re` and `regex` alike. They are slow to compile, so
compile a pattern that holds them where it is first needed.
"""

import re

# The inside of a character class. Each script's own digits are left out.
UNSPACED = (
    "\u0e01-\u0e4e"  # Thai
    "\u0e81-\u0ece\u0edc-\u0edf"  # Lao
    "\u0f40-\u0fbc"  # Tibetan
    "\u1000-\u103f\u1050-\u108f"  # Myanmar
    "\u1780-\u17d3"  # Khmer
    "\u1100-\u11ff\u3131-\u318e\uac00-\ud7a3\uffa0-\uffdc"  # Korean
    "\u3041-\u30fa\u30fc-\u30ff\u31f0-\u31ff\uff66-\uff9f"  # Japanese kana
    "\u3105-\u312f"  # Bopomofo
    "\u3005-\u3007\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U000323af"  # Chinese characters
)

# (?-i:…) keeps these classes as they are inside a pattern that ignores case.
UNSPACED_LETTER = f"(?-i:[{UNSPACED}])"
WORD_CHARACTER = rf"(?-i:[^\W{UNSPACED}])"  # \w, without the unspaced letters
# In place of \b, before and after a number or a word of a spaced script.
WORD_START = f"(?<!{WORD_CHARACTER})"
WORD_END = f"(?!{WORD_CHARACTER})"

_CHANGE_OF_SCRIPT = f"(?<={UNSPACED_LETTER})(?={WORD_CHARACTER})|(?<={WORD_CHARACTER})(?={UNSPACED_LETTER})"
_UNSPACED_LETTERS_IN_A_WORD = 2


def count_words(text: str) -> int:
    """About how many words a text has. Two unspaced letters count as one."""
    if text.isascii():
        return len(text.split())
    spaced_words, unspaced_letters = re.subn(UNSPACED_LETTER, " ", text)
    return len(spaced_words.split()) + unspaced_letters // _UNSPACED_LETTERS_IN_A_WORD


def with_words_apart(text: str) -> str:
    """The text with a space wherever an unspaced letter touches a number or another script's word."""
    if text.isascii():
        return text
    return re.sub(_CHANGE_OF_SCRIPT, " ", text)
