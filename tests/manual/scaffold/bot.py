import nofluke


@nofluke.tool(read_only=True)
def lookup(order):
    return {"status": "good"}


@nofluke.tool
def refund(order):
    return "paid"


def answer(text, context):
    return lookup("A42")["status"]


answer_v2 = answer
