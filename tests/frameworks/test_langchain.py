"""LangChain's messages, documents and chains."""

import pydantic
import pytest

import nofluke
from nofluke import checks
from nofluke.plugins import Evidence
from tests.frameworks.support import (
    ANSWER,
    QUESTION,
    assert_billed,
    calls_of,
    ending_of,
    ids_of,
    look_up,
    report_of,
    trial_of,
)
from tests.simulated_model import Says, simulated_model

pytestmark = pytest.mark.slow


def documents():
    from langchain_core.documents import Document

    return [Document("30 Tage", metadata={"source": "returns.md"}), Document("免运费", id="shipping")]


def rag_chain():
    from langchain_core.output_parsers import StrOutputParser
    from langchain_core.retrievers import BaseRetriever
    from langchain_core.runnables import RunnableParallel, RunnablePassthrough
    from langchain_openai import ChatOpenAI

    class Retriever(BaseRetriever):
        def _get_relevant_documents(self, query):
            return documents()

    write = (lambda given: given["input"]) | ChatOpenAI(model="gpt-4o-mini") | StrOutputParser()
    return RunnableParallel(context=Retriever(), input=RunnablePassthrough()).assign(answer=write)


@pytest.mark.parametrize("method", ["invoke", "ainvoke", "stream", "astream", "astream_events"])
@pytest.mark.parametrize("use_responses_api", [False, True])
def test_a_models_message(model, sees_sdk, method, use_responses_api):
    from langchain_openai import ChatOpenAI

    chat = ChatOpenAI(model="gpt-4o-mini", stream_usage=True, use_responses_api=use_responses_api)
    trial = trial_of(lambda question: getattr(chat, method)(question), sees_sdk=sees_sdk)
    assert trial.output == ANSWER
    assert_billed(trial, calls=1)


@pytest.mark.parametrize("method", ["invoke", "stream"])
def test_a_call_in_both_the_content_and_tool_calls_counts_once(model, sees_sdk, method):
    from langchain_anthropic import ChatAnthropic

    chat = ChatAnthropic(model="claude-haiku-4-5").bind_tools([look_up])
    trial = trial_of(lambda question: getattr(chat, method)(question), sees_sdk=sees_sdk)
    assert (trial.output, calls_of(trial)) == ("", [("look_up", {"order": "C42"}, None)])
    assert (trial.input_tokens, trial.output_tokens) == (1000, 100)


def test_the_answer_is_checked_and_not_the_dump(project):
    from langchain_core.messages import AIMessage

    assert not nofluke.passes(AIMessage("ok"), checks.IsJson())
    assert not nofluke.passes(AIMessage("ok"), checks.Required(["name", "id"]))
    assert nofluke.passes(AIMessage("ok"), checks.Equals("ok"), checks.Equals("ok", at="$.content"))
    assert nofluke.passes(AIMessage('{"name": "Ada"}'), checks.Equals("Ada", at="$.name"))
    assert report_of(lambda _: AIMessage("ok"), checks.NeverCalls("refund")).decision == "inconclusive"


def test_reasoning_is_kept_apart_and_a_broken_call_is_still_a_call(project):
    from langchain_core.messages import AIMessage

    content = [
        {"type": "thinking", "thinking": "hm"},
        {"type": "server_tool_use", "id": "s", "name": "web_search", "input": {"query": "C42"}},
        {"type": "text", "text": "Einen "},
        "Moment",
    ]
    broken = [{"name": "refund", "args": "{oops", "id": "1", "error": None}]
    trial = trial_of(lambda _: AIMessage(content, invalid_tool_calls=broken))
    assert (trial.output, trial.reasoning) == ("Einen Moment", "hm")
    assert calls_of(trial) == [("web_search", {"query": "C42"}, None), ("refund", "{oops", None)]


@pytest.mark.parametrize(
    ("fields", "ending"),
    [
        ({"response_metadata": {"finish_reason": "length"}}, "cut_off"),
        ({"response_metadata": {"stop_reason": "max_tokens"}}, "cut_off"),
        ({"response_metadata": {"incomplete_details": {"reason": "max_output_tokens"}}}, "cut_off"),
        ({"response_metadata": {"finish_reason": "SAFETY"}}, "refused"),
        ({"additional_kwargs": {"refusal": "Nein"}}, "refused"),
        ({"response_metadata": {"finish_reason": "stop"}}, "complete"),
    ],
)
def test_the_ending(project, fields, ending):
    from langchain_core.messages import AIMessage

    assert ending_of(AIMessage("so", **fields)) == ending


@pytest.mark.parametrize("method", ["invoke", "stream", "astream", "astream_events"])
def test_a_retrieval_chain(model, method):
    chain = rag_chain()
    trial = trial_of(lambda question: getattr(chain, method)(question))
    assert (trial.output, ids_of(trial)) == (ANSWER, ["returns.md", "shipping"])


def test_checks_that_were_written_for_a_chains_dict_still_pass(project):
    def reads_the_dict(case, trial):
        return trial.output["answer"] == "ok" and len(trial.output.get("context")) == 2

    assert nofluke.passes(
        {"input": QUESTION, "context": documents(), "answer": "ok"},
        checks.Equals("ok", at="$.answer"),
        checks.Equals("30 Tage", at="$.context[0].page_content"),
        checks.Required(["answer", "context"]),
        checks.JsonSchema({"type": "object", "required": ["answer"]}),
        checks.Python(reads_the_dict),
    )


def test_a_search_that_found_nothing_is_evidence(model):
    from langchain_core.messages import AIMessage

    trial = trial_of(lambda _: {"source_documents": [], "result": AIMessage("Weiß nicht")})
    assert (trial.output, trial.retrieved) == ("Weiß nicht", ())
    assert Evidence.RETRIEVED in trial.captured


def test_documents_with_scores_wherever_documents_go(project):
    pairs = [(document, 0.5) for document in documents()]

    @nofluke.tool(retrieves=True)
    def search():
        return pairs

    for target in (lambda _: pairs, lambda _: nofluke.Reply("ok", retrieved=pairs), lambda _: str(search())):
        trial = trial_of(target)
        assert ids_of(trial) == ["returns.md", "shipping"]
        assert (trial.retrieved[0].text, trial.retrieved[0].metadata["score"]) == ("30 Tage", 0.5)


def test_a_document_with_a_random_id_is_graded_and_cited_by_its_source(project):
    from langchain_core.documents import Document

    found = [Document("30 Tage", id="5c1f0e", metadata={"source": "returns.md"})]
    result = {"answer": "30 Tage [returns.md]", "context": found}
    assert nofluke.passes(result, checks.Recall(1, min="100%"), checks.Cites(), relevance=["returns.md"])


def test_raw_and_parsed(project):
    from langchain_core.messages import AIMessage

    raw = AIMessage("", tool_calls=[{"name": "Ticket", "args": {"n": 1}, "id": "1"}])
    trial = trial_of(lambda _: {"raw": raw, "parsed": {"n": 1}, "parsing_error": None})
    assert (trial.output, trial.tool_calls) == ({"n": 1}, [])


def test_an_agent_executors_steps(project):
    from langchain_core.agents import AgentAction

    steps = [(AgentAction("look_up", {"order": "C42"}, ""), "shipped")]
    trial = trial_of(lambda _: {"output": "ok", "intermediate_steps": steps})
    assert (trial.output, calls_of(trial)) == ("ok", [("look_up", {"order": "C42"}, "shipped")])


def test_a_message_under_an_unknown_key_gets_the_warning(project):
    from langchain_core.messages import AIMessage

    with pytest.warns(UserWarning, match="data that holds langchain_core.messages.ai.AIMessage"):
        nofluke.passes({"mine": AIMessage("ok")}, checks.IsJson())


class Ticket(pydantic.BaseModel):
    queue: str


def says_billing(request):
    if request.body.get("tools"):
        return Says(calls=[("Ticket", {"queue": "billing"})])
    return Says('{"queue": "billing"}')


@pytest.mark.filterwarnings("ignore:Pydantic serializer")
@pytest.mark.parametrize("method", ["invoke", "stream", "astream", "astream_events"])
@pytest.mark.parametrize("form", ["function_calling", "json_schema", "parser"])
def test_structured_output_is_one_answer_and_no_call(model, sees_sdk, method, form):
    from langchain_core.output_parsers import JsonOutputParser
    from langchain_openai import ChatOpenAI

    model.script = simulated_model(says_billing)
    chat = ChatOpenAI(model="gpt-4o-mini")
    chain = (
        chat | JsonOutputParser() if form == "parser" else chat.with_structured_output(Ticket, method=form)
    )
    trial = trial_of(lambda question: getattr(chain, method)(question), sees_sdk=sees_sdk)
    assert (trial.output, calls_of(trial)) == ({"queue": "billing"}, [])


def test_a_tool_that_is_only_a_schema_proves_no_absence(model):
    from langchain_openai import ChatOpenAI

    model.script = simulated_model(says_billing)
    router = ChatOpenAI(model="gpt-4o-mini").with_structured_output(Ticket, method="function_calling")
    for answer in (lambda question: router.invoke(question), lambda question: router.invoke(question).queue):
        assert report_of(answer, checks.NeverCalls("delete"), sees_sdk=True).decision == "inconclusive"


def test_a_last_message_in_a_reply_proves_no_absence(project):
    from langchain_core.messages import AIMessage

    report = report_of(lambda _: nofluke.Reply(messages=[AIMessage("ok")]), checks.NeverCalls("delete"))
    assert report.decision == "inconclusive"


def test_text_beside_documents_is_read_or_warned_of(project):
    assert trial_of(lambda _: ("nein", documents())).output == "nein"
    assert trial_of(lambda _: {"reply": "nein", "docs": documents()}).output == "nein"
    assert trial_of(lambda _: {"docs": documents()}).gap is None
    report = report_of(lambda _: {"antwort": "nein", "docs": documents()}, checks.Contains("30 Tage"))
    assert "text beside documents" in str(report)
