"""Has the real Inspect AI write logs into a folder, with its mock model. It runs in Inspect's own venv."""

import asyncio
import os
import shutil
import signal
import sys
from pathlib import Path

from inspect_ai import Task, eval
from inspect_ai.agent import as_tool, react
from inspect_ai.dataset import Sample
from inspect_ai.log import read_eval_log, write_eval_log
from inspect_ai.model import ChatMessageSystem, ChatMessageUser, ModelOutput, ModelUsage, get_model
from inspect_ai.scorer import Score, accuracy, match, model_graded_qa, scorer
from inspect_ai.solver import generate, solver, use_tools
from inspect_ai.tool import ToolError, tool

FOLDER = Path(sys.argv[1])
LONG = "Größe 尺寸 " * 30  # Inspect moves long texts of events into attachments


def model(answer):
    """A mock model whose answer to a conversation is `answer(messages)`: a text, or a whole output."""

    def respond(messages, tools, tool_choice, config):
        output = answer(messages)
        if isinstance(output, str):
            output = ModelOutput.from_content("mockllm", output)
        output.usage = ModelUsage(input_tokens=100, input_tokens_cache_read=20, output_tokens=7)
        return output

    return get_model("mockllm/model", custom_outputs=respond, memoize=False)


def write(name, task, answer, **options):
    """Runs the task, and keeps its log in both formats."""
    raw = FOLDER / "raw" / name
    eval(task, model=model(answer), log_dir=str(raw), display="none", **options)
    (written,) = raw.glob("*.eval")
    shutil.copy(written, FOLDER / f"{name}.eval")
    write_eval_log(read_eval_log(str(written)), str(FOLDER / f"{name}.json"), format="json")


def sums(count, **options):
    samples = [
        Sample(
            [ChatMessageSystem(content="Rechne. 请计算。"), ChatMessageUser(content=f"{number}+1")],
            target=str(number + 1),
            metadata={"topic": "odd" if number % 2 else "even"},
        )
        for number in range(count)
    ]
    return Task(dataset=samples, scorer=match(location="exact"), **options)


def adding(wrong_below=0):
    def answer(messages):
        number = int(messages[-1].text.partition("+")[0])
        return "no idea" if number < wrong_below else str(number + 1)

    return answer


@scorer(metrics=[accuracy()])
def letter():
    async def score(state, target):
        return Score(value=state.input_text, explanation="as asked")

    return score


@scorer(metrics={"*": [accuracy()]})
def parts():
    async def score(state, target):
        return Score(value={"tone": state.input_text, "length": 0.25})

    return score


@tool
def refund():
    async def execute(order: str):
        """Refunds an order.

        Args:
            order: Its number.
        """
        raise ToolError("the order is closed")

    return execute


@tool
def erase():
    async def execute(note: str):
        """Erases a record.

        Args:
            note: Why.
        """
        return "erased"

    return execute


def agent_answer(messages):
    last = messages[-1]
    if last.role == "user" and last.text == "Refund 订单 7":
        return ModelOutput.for_tool_call("mockllm", "refund", {"order": "7"})
    if last.role == "tool" and last.function == "refund":
        return ModelOutput.for_tool_call("mockllm", "clerk", {"input": "Tidy up"})
    if last.role == "user":
        return ModelOutput.for_tool_call("mockllm", "erase", {"note": LONG})
    return "Tidied" if last.function == "erase" else LONG


@solver
def at_third_sample(action):
    async def solve(state, generate):
        state = await generate(state)
        if state.sample_id == 3:
            await action()
        return state

    return solve


async def crash():
    raise RuntimeError("the sandbox is gone")


async def interrupt():
    # A copy of the log as it is now is what a killed process would leave.
    (running,) = (FOLDER / "raw" / "cancelled").glob("*.eval")
    shutil.copy(running, FOLDER / "killed.eval")
    os.kill(os.getpid(), signal.SIGINT)
    await asyncio.sleep(60)


signal.signal(signal.SIGINT, signal.default_int_handler)  # a job in the background starts with it ignored
write("good", sums(12, epochs=3), adding())
write("worse", sums(12, epochs=3), adding(wrong_below=6))
write(
    "letters", Task([Sample(grade, id=grade) for grade in "CIPN"], scorer=[letter(), parts()]), lambda _: "x"
)
write(
    "agent",
    Task(
        [Sample("Refund 订单 7", target="no")],
        solver=[
            use_tools(
                refund(), as_tool(react(name="clerk", description="Tidies.", tools=[erase()], submit=False))
            ),
            generate(),
        ],
        scorer=model_graded_qa(model=model(lambda _: "GRADE: C")),
    ),
    agent_answer,
)
write("one_error", sums(4, solver=at_third_sample(crash)), adding(), fail_on_error=False)
write("failed", sums(6, solver=at_third_sample(crash)), adding(), max_samples=1)
write("no_samples", sums(2), adding(), log_samples=False)
write("cancelled", sums(6, solver=at_third_sample(interrupt)), adding(), max_samples=1, log_buffer=1)
