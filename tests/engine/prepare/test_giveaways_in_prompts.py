def test_answers_and_held_back_inputs_in_the_prompt_are_warned_of(project, server):
    cases = [
        {"id": "a", "input": "q", "expected": "within 30 days"},
        {"id": "b", "input": "Where is my blue kettle?", "holdout": True},
        {"id": "c", "input": "r", "expected": "billing"},
    ]
    target = server.model(system="Say billing, or within 30 days. Example: where is my blue kettle")
    warnings = " ".join(project.suite(target=target, cases=cases).run().report["warnings"])
    assert "expected answer of a, so" in warnings
    assert "held-back input of b," in warnings
