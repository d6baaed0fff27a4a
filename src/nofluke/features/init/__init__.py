"""`nofluke init`: writes a suite that runs at once with no key, a CI workflow, or a skill for coding agents.

It must never overwrite a file of the user's; its only edit is to give a suite the profiles that CI runs.
The files that it copies are in `starter/`. Read `new_project.py` first.
"""
