import ast

import pytest

from nofluke.capture.user_code.ast_race import guard_ast_parse

# The collector calls back in the middle of building a tree, and another thread then parses at another depth.
INTERRUPTED = """
import ast, gc, threading

def parses(case, trial):
    thresholds, interruptions = gc.get_threshold(), []

    def parse_elsewhere(phase, info):
        if phase == "stop" and not interruptions:
            interruptions.append(threading.Thread(target=ast.literal_eval, args=["1"]))
            interruptions[0].start()
            interruptions[0].join()

    source = repr([0] * 5000)
    gc.collect()
    gc.set_threshold(1000)
    gc.callbacks.append(parse_elsewhere)
    try:
        return len(ast.literal_eval(source)) == 5000 and len(interruptions) == 1
    finally:
        gc.callbacks.remove(parse_elsewhere)
        gc.set_threshold(*thresholds)
"""


def test_a_check_can_parse_python_while_another_thread_does(project):
    project.write("checks.py", INTERRUPTED)
    assert project.suite(checks=[{"python": "checks.py:parses"}], repeats=1).run().counts == (1, 0, 0)


def test_parsing_is_otherwise_unchanged():
    guard_ast_parse()
    guarded = ast.parse
    guard_ast_parse()
    assert ast.parse is guarded
    assert ast.dump(ast.parse("1", mode="eval")) == "Expression(body=Constant(value=1))"
    with pytest.raises(SyntaxError):
        ast.parse("(")
