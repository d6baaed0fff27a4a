"""How much input is taken, so that a huge or malformed file gets a clear refusal and not a crash.

docs/limits.md states these limits, and a test keeps the two equal. Those named LARGEST are in bytes.
"""

from typing import Any

MEGABYTE = 1 << 20

LARGEST_TEXT = 128 * MEGABYTE  # a line, a cell, or a file that is read whole
LARGEST_YAML = 16 * MEGABYTE  # lower, because its parser is slow
LARGEST_REPLY = 64 * MEGABYTE  # over HTTP once unpacked, or from a command
LARGEST_UNPACKED = 256 * MEGABYTE  # a workbook, a sample of an Inspect log, or a record of a bundle
LARGEST_FILE = 20 * MEGABYTE  # one attachment, or a file that a target returns by its path
LARGEST_ATTACHED = 64 * MEGABYTE  # all the files of one case
MOST_ATTACHMENTS = 100  # of one case
MOST_BACKGROUND_FILES = 20  # of a transcript and a context, that a judge is shown
MOST_PIXELS = 40_000_000  # of an image that a page draws
MOST_PIXELS_IN_REPORT = 400_000_000  # decoded for one HTML report, which bounds its time
MOST_CELLS = 20_000_000  # from A1 to a sheet's last filled row and column
MOST_ALIASED_VALUES = 200_000  # that YAML aliases may add, on top of two for each character of the file
DEEPEST = 100  # levels of nesting in JSON, YAML and outputs
LONGEST_SEARCH = 1.0  # seconds for one search by a suite's own pattern
LONGEST_PROMPT = 1_000_000  # characters that `no_prompt_leak` looks for
MOST_VARIATIONS = 50  # of one suite
MOST_TRIALS = 10_000_000  # of one target in a run
MOST_COMBINATIONS = 100  # of one target's matrix
MOST_INTERLEAVED_CALLS = 100  # in one streamed reply, among which an event's call is looked for by its id
MOST_FILES_READ = 5_000  # project files whose changes a run tracks
MOST_COLLECTED_ROUNDS = 100  # that one `nofluke baseline --collect` runs
MOST_POOLED_RUNS = 100  # that it takes from the store
MOST_CATEGORIES = 100  # of the verdicts in `nofluke judge audit`
LONGEST_CATEGORY = 80  # characters
MOST_NEW_EXAMPLES = 4  # that one `nofluke judge align` adds to a criterion
LONGEST_EXAMPLE = 2_000  # characters of such an example's output
LONGEST_ADDED_WORDING = 1_000  # characters by which it may lengthen the criterion
LONGEST_LABEL = 200  # characters, under a `label` check
MOST_LABELS_IN_MATRIX = 150  # that a page draws in one confusion matrix
MOST_MIX_UPS = 20  # of one `label` check in a report
LONGEST_GIT_REF = 250  # characters
MOST_FAILURE_GROUPS = 100  # of one target in a report
MOST_PAIRING_STEPS = 1_000_000  # comparisons of values, to pair the lists of one answer in any order
MOST_INVENTED_FIELDS = 50  # names that no case expects, in one result and in one check's table
MOST_FIELD_ROWS = 1_000  # expected fields in that table
LONGEST_FIELD_NAME = 200  # characters
MOST_KEPT_PROMPTS = 10  # of one target, whose text a run keeps to show the next one what changed
LONGEST_KEPT_PROMPT = 30_000  # characters
LONGEST_TYPED_INPUT = 100_000  # characters of `nofluke try --input`
MOST_PLANNED_STEPS = 50  # that a planner's `max_steps` may allow for one goal
MOST_INVALID_CHOICES = 3  # of a planner, in a row
LONGEST_PLANNER_TREE = 20_000  # characters of a page's accessibility tree that a planner is shown
MOST_PLANNER_ELEMENTS = 200  # of a page, that it may choose from
LONGEST_ELEMENT_NAME = 200  # characters, of such an element
LONGEST_PLANNED_TEXT = 10_000  # characters that it may type in one step
LONGEST_AXE_RUN = 60  # seconds
MOST_ELEMENTS_OF_RULE = 5  # that are named where a page breaks a rule of axe
MOST_SPOILED_COPIES = 200  # in one draw for labelling
LONGEST_SPOILED_ANSWER = 8_000  # characters, of an answer that a spoiled copy is made of
MOST_SOURCE_FILES = 2_000  # in a folder that a suite is drafted from
LARGEST_DOCUMENT = 20 * MEGABYTE  # one file of it
LONGEST_DOCUMENTS = 5_000_000  # characters, of all their text, which takes a while to redact
LONGEST_DOCUMENTS_IN_PROMPT = 50_000  # characters, that a drafted model target is sent with each question
LONGEST_SYSTEM_PROMPT = 100_000  # characters of `--prompt`
MOST_PROMPT_SENTENCES = 60  # of it, that a model is asked about
LONGEST_RULE = 1_500  # characters of such a sentence
LONGEST_DRAFTED_TEXT = 2_000  # characters of a drafted question, fact or passage
MOST_LOG_ROWS = 200_000  # of chat logs, that a sample of cases is drawn from
MOST_LOG_TEXT = 30_000_000  # characters that users wrote in those rows
LONGEST_LOGGED_INPUT = 10_000  # characters of one such case, over all its turns
MOST_LOGGED_TURNS = 10  # of one such case
LONGEST_ACCEPTING_NAME = 100  # characters, of the person in `nofluke cases accept --by`
LONGEST_VARIED_TEXT = 100_000  # characters of a message that a variation changes
MOST_RULES_LEFT_OUT = 100  # of one system prompt, by `nofluke mutate --prompt`
MOST_JUDGED_OF_A_MUTANT = 20  # spoiled trials that `nofluke mutate` has judges read
MOST_OTHER_TRIALS = 50  # of one target, whose answers and documents it gives to other cases
MOST_OTHER_TRIALS_TEXT = 2_000_000  # characters of those; it stops taking more past this
LONGEST_PLANTED_TEXT = 10_000  # characters of the instruction of an injection
# For a workbook that is written. The last two are Excel's own.
LONGEST_SHEET_CELL = 32_000  # characters; Excel holds 32,767
MOST_SHEET_ROWS = 1_048_576
MOST_SHEET_COLUMNS = 16_384

TOO_DEEP = f"nested too deeply; the limit is {DEEPEST} levels"


def megabytes(size: int) -> str:
    """A size in bytes as a message gives it: `16 MB`."""
    return f"{size // MEGABYTE} MB"


def within_depth(value: Any, text: str) -> Any:
    """Return a value that was parsed from this JSON text, or raise ValueError if it is nested too deeply.

    Data is checked here as it comes in, so that all later code may recurse over it freely.
    """
    # Each level needs an opening bracket, so most texts are cleared without a walk through the value.
    if len(text) <= DEEPEST or text.count("[") + text.count("{") <= DEEPEST:
        return value
    containers = [value] if isinstance(value, dict | list) else []
    for _ in range(DEEPEST):
        containers = _containers_inside(containers)
        if not containers:
            return value
    raise ValueError(TOO_DEEP)


def _containers_inside(containers: list[Any]) -> list[Any]:
    """The dicts and lists that are one level further down."""
    inner = []
    for container in containers:
        items = container.values() if isinstance(container, dict) else container
        for item in items:
            if isinstance(item, dict | list):
                inner.append(item)
    return inner
