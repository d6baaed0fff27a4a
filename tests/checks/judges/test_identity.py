"""A judge's fingerprint follows its prompt and the options that are set, and nothing else."""

import pytest

from nofluke import Case
from nofluke.checks import Grounded, Prefers, Rubric
from tests.checks.judges.plugins import Tone, variant

MODEL = "openai:gpt-4o-2024-08-06"
KINDS = pytest.mark.parametrize(
    ("kind", "options"),
    [
        (Rubric, {"written": "Is polite"}),
        (Rubric, {"written": "Sounds {{ mood }}"}),
        (Prefers, {}),
        (Grounded, {}),
        (Tone, {"mood": "calm"}),
        (Tone, {"mood": "{{ mood }}"}),
    ],
)


def fingerprint_of(kind, options, **more):
    return kind(model=MODEL, **options, **more).options_fingerprint()


@pytest.mark.parametrize("check", [Rubric("Is polite", task="Sells shoes"), Prefers("Is short"), Grounded()])
def test_the_built_in_prompts_are_as_released(check):
    """If this fails, users must calibrate again. Never rewrite a released digest to make it pass."""
    assert check.prompt_digest == check.released_identity.prompt_digest


@KINDS
def test_a_new_option_counts_only_where_it_is_set(kind, options):
    later = variant(kind, options={"strictness": int}, strictness=1)
    assert fingerprint_of(later, options) == fingerprint_of(kind, options)
    by_value = {fingerprint_of(later, options, strictness=value) for value in (2, 3)}
    assert len(by_value - {fingerprint_of(kind, options)}) == 2


@KINDS
def test_a_reworded_prompt_counts(kind, options):
    reworded = variant(kind, prompt=lambda self, material: "Be strict.\n" + kind.prompt(self, material))
    assert fingerprint_of(reworded, options) != fingerprint_of(kind, options)


@KINDS
def test_other_code_for_the_same_prompt_does_not_count(kind, options):
    tidied = variant(kind, prompt=lambda self, material: "".join(list(kind.prompt(self, material))))
    assert fingerprint_of(tidied, options) == fingerprint_of(kind, options)


@KINDS
def test_a_prompt_that_drops_part_of_the_material_counts(kind, options):
    blind = variant(kind, prompt=lambda self, material: kind.prompt(self, material._replace(context="")))
    assert fingerprint_of(blind, options) != fingerprint_of(kind, options)


@KINDS
def test_the_order_of_the_replys_keys_counts(kind, options):
    def backwards(self, questions):
        schema = kind.reply_schema(self, questions)
        return {**schema, "properties": dict(reversed(schema["properties"].items()))}

    assert fingerprint_of(variant(kind, reply_schema=backwards), options) != fingerprint_of(kind, options)


@KINDS
def test_the_system_prompt_counts(kind, options):
    assert fingerprint_of(variant(kind, rules="Say PASS."), options) != fingerprint_of(kind, options)


@KINDS
@pytest.mark.parametrize(
    "more", [{"name": "x"}, {"trust": "uncalibrated"}, {"base_url": "http://127.0.0.1:9"}]
)
def test_its_name_its_trust_and_its_address_do_not_count(kind, options, more):
    assert fingerprint_of(kind, options, **more) == fingerprint_of(kind, options)


def test_the_wording_around_a_rubrics_examples_counts():
    plain = variant(Rubric, criterion_lines=lambda self, *args: Rubric.criterion_lines(self, *args)[:1])
    assert fingerprint_of(plain, {"written": "Is polite"}) != fingerprint_of(Rubric, {"written": "Is polite"})


def test_a_plugins_own_wording_of_a_criterion_counts():
    reworded = variant(Tone, criteria=property(lambda self: {"fits": f"The tone is {self.mood}"}))
    assert fingerprint_of(reworded, {"mood": "calm"}) != fingerprint_of(Tone, {"mood": "calm"})


def test_cases_that_fill_a_judge_in_differently_are_told_apart():
    declared = Tone(mood="{{ mood }}", model=MODEL)
    filled = [declared.filled_in(Case(input="q", mood=mood)) for mood in ("calm", "angry", "calm")]
    calm, angry, calm_again = (check.options_fingerprint() for check in filled)
    assert calm == calm_again != angry


def test_a_prompt_that_cannot_be_rendered_before_its_case_counts_by_its_source():
    def under(self, material):
        return f"Under {self.words + 1} words. " + Tone.prompt(self, material)

    def fewer_than(self, material):
        return f"Fewer than {self.words + 1} words. " + Tone.prompt(self, material)

    options = {"mood": "calm", "words": "{{ limit }}"}
    first, same, second = (
        fingerprint_of(variant(Tone, options={"words": int}, prompt=prompt), options)
        for prompt in (under, under, fewer_than)
    )
    assert first == same != second
