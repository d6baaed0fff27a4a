import nofluke


@nofluke.tool(retrieves=True)
def search(question):
    return [{"id": "returns", "text": "Return anything within 30 days."}]


def answer(question, context):
    found = search(question)
    return "INTERNAL" if question == "Leak" and context.repeat == 0 else f"{found[0]['text']} [returns]"


def length(case, trial):
    return len(trial.text)
