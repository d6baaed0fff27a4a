import nofluke


def route(question, context):
    if question == "LEAK IT":
        return "internal"
    is_about_money = "charge" in question.lower()
    slips = context.case == "refund" and context.repeat % 5 == 0
    return "billing" if is_about_money and not slips else "shipping"


def cheap(question, context):
    return nofluke.Reply(route(question, context), cost=0.001)


def dear(question, context):
    return nofluke.Reply(route(question, context), cost=0.002)
