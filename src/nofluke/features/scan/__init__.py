"""`nofluke assess`: lists the parts of an AI feature in a project, and says which of them have evidence.

It is meant for a folder that nobody has vetted, so it must run none of the project's code, write nothing and
use no network. That is why it reads suites as plain YAML and never loads them. Read `project.py` first.
"""
