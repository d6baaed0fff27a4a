import pytest

pytestmark = pytest.mark.public_data

# Each trial is one of the five that were recorded for the case, drawn with replacement.
REPLAY = """
import collections, json, random, nofluke

ROWS = collections.defaultdict(list)
for line in open({path!r}):
    row = json.loads(line)
    ROWS[row["id"]].append(row)

def answer(text, context):
    row = random.Random(f"{{context.seed}} {name}").choice(ROWS[text])
    return nofluke.Reply("good" if row["passed"] else "bad", cost=row["cost"])
"""


@pytest.fixture
def files(data):
    return {file.stem: str(file) for file in sorted((data / "humaneval-models").glob("*.jsonl"))}


@pytest.mark.parametrize(
    ("flags", "choice", "good_enough"),
    [
        (["--margin", "20%"], "gpt-3.5-turbo-0613", "gpt-3.5-turbo-0613"),
        (["--margin", "10%"], "gpt-4-1106-preview", "gpt-4-1106-preview"),
        (["--margin", "10%", "--by", "latency"], "gpt-4-0613", "gpt-4-0613"),
        (["--margin", "5%"], None, "gpt-4-turbo-2024-04-09"),
    ],
)
def test_humaneval_as_recorded_targets(project, files, flags, choice, good_enough):
    targets = {name: {"recorded": path} for name, path in files.items()}
    project.suite(target=None, targets=targets, cases=None, checks=[{"recorded": "passed"}], gates=None)
    found = project.cli("choose", "--json", "-", *flags).report
    assert (found["choice"], found["good_enough"], found["calls"] <= 3300) == (choice, good_enough, True)


def test_humaneval_replayed_by_python_targets(project, files):
    targets = {}
    for number, (name, path) in enumerate(files.items()):
        project.write(f"model{number}.py", REPLAY.format(name=name, path=path))
        targets[name] = {"python": f"model{number}.py:answer"}
    cases = [{"id": f"c{number}", "input": f"HumanEval/{number}"} for number in range(164)]
    project.suite(target=None, targets=targets, cases=cases, gates=None)
    runs = [
        project.cli("choose", "--json", "-", "--margin", "10%", "--seed", seed).report for seed in range(3)
    ]
    assert {(run["choice"], run["most_calls"]) for run in runs} == {("gpt-4-1106-preview", 9840)}
    assert sum(run["calls"] for run in runs) / len(runs) <= 3300
