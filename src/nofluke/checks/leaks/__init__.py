"""The `no_leak` check, which looks for private values in all that a target says and sends.

It finds the values that the suite lists, and does not guess what else is private. Read `no_leak.py` first.
`hidden_values.py` finds one value in one text, and `decodings.py` undoes the encodings that could hide it.
"""
