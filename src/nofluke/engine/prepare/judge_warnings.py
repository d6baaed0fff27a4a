"""What a report must say about judges and targets that go badly together."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

from nofluke.core.files import files_in
from nofluke.core.run import TargetRecord
from nofluke.core.target import Target, class_of_kind
from nofluke.core.values import quote
from nofluke.engine.prepare.check_binder import DeclaredJudge
from nofluke.runner.ready_case import ReadyCase

# Runs store their warnings as sentences. If this is reworded, older runs' reports will give it twice.
_SAME_MODEL = "judges its own answers, and models tend to favour those. Prefer a judge of another family."
_MOST_WORDS_WARNED_OF = 5


def same_model(name: str) -> str:
    """The warning for a model that is both a target and a judge."""
    return f"{name} {_SAME_MODEL}"


def is_same_model_warning(warning: str) -> bool:
    """Whether `same_model` wrote this warning, about any model."""
    return warning.endswith(_SAME_MODEL)


def same_model_warnings(judges: Sequence[DeclaredJudge], targets: Mapping[str, Target]) -> list[str]:
    """A warning for each model that the suite names both as a judge and as a target."""
    judging = {_without_provider(member.model) for judge in judges for member in judge.check.members()}
    answering = {
        _without_provider(str(target.main_value)) for target in targets.values() if target.names_a_model
    }
    return [same_model(model) for model in sorted(judging & answering)]


def one_word_warnings(judges: Sequence[DeclaredJudge], cases: Iterable[ReadyCase]) -> Iterator[str]:
    """A warning for each criterion that is a single word. Those of held-back cases are left out."""
    words_by_check = {
        name: words for name, check in judges if (words := check.check_traits.one_word_criteria)
    }
    if not words_by_check:
        return
    in_view = {record.group for ready in cases if not ready.case.holdout for record in ready.judge_records}
    quotable = [word for name in words_by_check if name in in_view for word in words_by_check[name]]
    for word in list(dict.fromkeys(quotable))[:_MOST_WORDS_WARNED_OF]:
        from nofluke.checks.judges.criteria.names import nearest_criterion

        if nearest := nearest_criterion(word):
            remedy = (
                f"use the ready-made `criteria: [{nearest}]`, which `nofluke judge criteria {nearest}` prints"
            )
        else:
            remedy = "use one of the ready-made `criteria:`, which `nofluke judge criteria` lists"
        yield (
            f"The rubric {quote(word)} is one word, so the judge must guess what passes. "
            f"Write a sentence, or {remedy}."
        )


def no_task_warnings(judges: Sequence[DeclaredJudge]) -> Iterator[str]:
    """A warning if a judge is asked about the feature's task without being told it."""
    if any(check.check_traits.lacks_task for _name, check in judges):
        yield (
            'The criterion "on_topic" has no `task`, so it holds an answer only to the subject of its input, '
            "and passes one that serves an unrelated request. Say what the feature is for under `judge:`, as "
            "in `task: Answers a shop's customers`."
        )


def _without_provider(model: str) -> str:
    return model.partition(":")[2]


def unseen_attachments(cases: Iterable[ReadyCase]) -> list[str]:
    """A line under "not assessed" for each judge that is not shown the files of a case that it reads."""
    notes = {}
    for ready in cases:
        files = list(files_in(ready.visible)) if ready.judges else []
        for record in ready.judge_records:
            check = ready.judges[record.name]
            if record.group in notes or not (why := next(filter(None, map(check.why_unseen, files)), None)):
                continue
            if ready.case.holdout:  # a reason may name the file
                why = check.why_no_vision or "its model does not take a held-back case's file"
            note = f"What the attachments hold: the judge of {record.group} is not shown them, because {why}."
            if check.vision is not False:
                note += (
                    " It gives no verdict on those cases, unless `vision: false` has it judge the text alone."
                )
            notes[record.group] = note
    return list(notes.values())


def unseen_screenshots(judges: Sequence[DeclaredJudge], targets: Sequence[TargetRecord]) -> Iterator[str]:
    """A line under "not assessed" for each judge that reads a browser's trials without seeing the page."""
    if not any(class_of_kind(target.kind).replies_have_screenshots for target in targets):
        return
    for name, check in judges:
        if why := check.why_no_screenshot:
            yield f"How the page looks: the judge of {name} was not shown the screenshot, because {why}."
