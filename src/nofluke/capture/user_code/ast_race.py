"""Works around a race in `ast.parse` on Python 3.11.0 to 3.11.7 (CPython's gh-106905).

Those versions count the depth of the tree being built in one place for all threads. If the garbage collector
lets another thread parse meanwhile, a sound call raises SystemError. A plain program never sees it, but a
run calls users' functions in several threads, where it would make a trial crash or a check give no evidence.
Parsing has no effects, so it is done again. A lock could deadlock with a finalizer that the collector runs.
"""

import ast
import functools
import sys
from typing import Any

_FIXED_IN = (3, 11, 8)
_WORDING = "AST constructor recursion depth mismatch"
_MOST_RETRIES = 20


@functools.cache  # so that it wraps only once
def guard_ast_parse() -> None:
    """Makes `ast.parse`, and so `ast.literal_eval`, safe in threads. Later Pythons are left alone."""
    if sys.version_info >= _FIXED_IN:
        return
    parse = ast.parse

    @functools.wraps(parse)
    def parse_with_retries(*args: Any, **kwargs: Any) -> Any:
        for _ in range(_MOST_RETRIES):
            try:
                return parse(*args, **kwargs)
            except SystemError as error:
                if _WORDING not in str(error):
                    raise
        return parse(*args, **kwargs)

    ast.parse = parse_with_retries
