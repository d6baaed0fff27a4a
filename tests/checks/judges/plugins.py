"""Judges as a third party would write them."""

from nofluke.checks.judges.base import JudgeCheck


def variant(base, **members):
    """A subclass with the kind's name, as a later release of it would be. It is not registered."""
    annotations = members.pop("options", {})
    namespace = {"__module__": __name__, "__annotations__": annotations, **members}
    return type(base)(base.__name__, (base,), namespace)


class Tone(JudgeCheck):
    mood: str

    @property
    def criteria(self):
        return {"fits": f"The output sounds {self.mood}"}
