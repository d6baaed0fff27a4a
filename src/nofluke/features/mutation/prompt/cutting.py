"""Cuts a rule out of a prompt, and leaves all the rest as it was written."""

from collections.abc import Iterable

from nofluke.core.templates import has_template
from nofluke.features.mutation.prompt.examples import Span
from nofluke.features.mutation.prompt.rules import tag_spans, without_spans
from nofluke.readers.prompt_blocks import LIST_MARK

_EMPTY_EXPRESSION = '{{ "" }}'


def without_rule(prompt: str, places: Iterable[Span]) -> str:
    """The prompt without a rule, which may stand in several places."""
    cut = prompt
    for place in sorted(places, reverse=True):  # from the end, so that the earlier places stay where they are
        cut = _without(cut, place)
    if has_template(prompt) and not has_template(cut) and "{#" in cut:
        return _EMPTY_EXPRESSION + cut  # only a template drops its comments
    return cut


def _without(prompt: str, place: Span) -> str:
    tags = [tag for tag in tag_spans(prompt) if place.start <= tag.start < place.end]
    if not tags:
        return without_spans(prompt, [_with_its_space(prompt, place)])
    # A tag's other half may stand outside the rule, so the tags stay and only the words go.
    kept = "".join(prompt[tag.start : tag.end] for tag in tags)
    return prompt[: place.start] + kept + prompt[place.end :]


def _with_its_space(prompt: str, place: Span) -> Span:
    """The rule with what would be left over without it: a space, the mark of its item, or its empty line."""
    line_start = prompt.rfind("\n", 0, place.start) + 1
    line_end = _end_of_line(prompt, place.end)
    before, after = prompt[line_start : place.start], prompt[place.end : line_end]
    if after.strip():
        return Span(place.start, line_end - len(after.lstrip()))
    if before.strip() and not LIST_MARK.fullmatch(before):
        return Span(line_start + len(before.rstrip()), place.end)

    previous_start = prompt.rfind("\n", 0, max(0, line_start - 1)) + 1
    next_end = _end_of_line(prompt, line_end)
    is_a_paragraph = not prompt[previous_start:line_start].strip() and not prompt[line_end:next_end].strip()
    if not is_a_paragraph:
        return Span(line_start, line_end)
    is_the_last = line_end == len(prompt)
    return Span(previous_start, line_end) if is_the_last else Span(line_start, next_end)


def _end_of_line(text: str, position: int) -> int:
    """The place after the line's break."""
    return text.find("\n", position) + 1 or len(text)
