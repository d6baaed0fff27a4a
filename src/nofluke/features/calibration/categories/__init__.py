"""`nofluke judge audit` for verdicts that are not just pass and fail: winners with ties, grades, intents.

It measures agreement and licenses nothing, since only a failure that was missed or made up has a limit.
Read `category_set.py` first, which decides what the categories are, and then `analysis.py`.
"""
