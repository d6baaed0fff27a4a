"""The built-in targets. Subclass `Target` to add one."""

from nofluke.core.target import Target
from nofluke.targets.browser.target import Browser
from nofluke.targets.command import Command
from nofluke.targets.http import Http
from nofluke.targets.model import Model
from nofluke.targets.python import Python
from nofluke.targets.recorded import Recorded

__all__ = ["Browser", "Command", "Http", "Model", "Python", "Recorded", "Target"]
