"""The command line: arguments in, a report out.

A command parses its arguments, calls the engine or one feature, and prints the result. It decides
nothing itself, so that the Python API and the MCP server behave the same. Read `app.py` first, for the
list of commands, and then `commands/run.py`. `process.py` turns errors and signals into exit codes.
"""

from nofluke.cli.process import main

__all__ = ["main"]
