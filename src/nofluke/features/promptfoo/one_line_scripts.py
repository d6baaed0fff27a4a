"""Finds where `return` goes in a JavaScript assertion of one line. It works without Node."""

import re

_DECLARATION = re.compile(r"(?:const|let|var)\s")
_COMMENT = r"//.*|/\*.*?(?:\*/|$)"
_STRING = r"""(?P<quote>["'`])(?:\\.|(?!(?P=quote))[^\\])*(?P=quote)?"""
_REGEX = r"/(?:\\.|\[(?:\\.|[^\]\\])*\]?|[^/\\\[])*/?"
_OTHER = r"[\w$]+|\+\+|--|\S"
# A slash divides after a value. Anywhere else it starts a regular expression.
_AFTER_A_VALUE = re.compile(rf"(?P<comment>{_COMMENT})|{_STRING}|{_OTHER}")
_BEFORE_A_VALUE = re.compile(rf"(?P<comment>{_COMMENT})|{_STRING}|{_REGEX}|{_OTHER}")
_NOT_A_VALUE = re.compile(r"[^\w$)\]}]|return|typeof|case|else|in|of|void|await")


def assertion_body(code: str) -> str:
    """Several lines are a function's body. One line is an expression, perhaps after some declarations."""
    if "\n" in code:
        return code
    code = code.strip()
    if not _DECLARATION.match(code):
        return f"return {code}"
    start = _start_of_last_statement(code)
    if start == 0 or re.match(r"return\b", code[start:]):
        return code
    return f"{code[:start]}return {code[start:]}"


def _start_of_last_statement(code: str) -> int:
    """The place of the first token after the last semicolon that is outside all brackets."""
    start = position = depth = 0
    previous = ""
    tokens = _BEFORE_A_VALUE
    while token := tokens.search(code, position):
        position, text = token.end(), token[0]
        if token["comment"]:
            continue
        if previous == ";" and depth == 0 and text != ";":
            start = token.start()
        if text in ("(", "[", "{"):
            depth += 1
        elif text in (")", "]", "}"):
            depth -= 1
        is_value = previous == "." or not _NOT_A_VALUE.fullmatch(text)
        tokens = _AFTER_A_VALUE if is_value else _BEFORE_A_VALUE
        previous = text
    return start
