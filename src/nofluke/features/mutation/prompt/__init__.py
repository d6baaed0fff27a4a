"""`nofluke mutate --prompt`: runs a target with each rule of its system prompt left out in turn.

It must not edit the user's files, and none of its trials may be stored: a prompt that was cut on purpose
says nothing of the real target. Read `command.py` first.
"""
