"""The command line: arguments in, a report out."""

from nofluke.cli.process import main

__all__ = ["main"]
