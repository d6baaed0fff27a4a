"""Subclasses of a built-in judge, with which release f712741 wrote the other files of this folder."""

from nofluke.checks import Rubric


class Audience(Rubric, kind="audience"):
    reader: str = "adults"


class Strict(Rubric, kind="strict"):
    def prompt(self, material):
        return "Be strict.\n" + super().prompt(material)
