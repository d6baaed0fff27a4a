from pydantic import Field

from nofluke.checks import JudgeCheck, Material
from nofluke.plugins import Label


class Tone(JudgeCheck, kind="tone"):
    """A model finds that the output has this tone."""

    mood: Label = Field(description="Such as friendly or formal.")

    @property
    def criteria(self) -> dict[str, str]:
        return {"fits": f"The output sounds {self.mood}"}

    def prompt(self, material: Material) -> str:
        return "Judge the tone alone, and not the facts.\n" + super().prompt(material)
