"""What `nofluke cases add` did, and the sentences that tell the user."""

from dataclasses import dataclass
from pathlib import Path

from nofluke.core.units import counted, listed
from nofluke.core.workspace import shown


@dataclass(frozen=True, slots=True)
class AddedCases:
    """The cases that were added to a file, and how many were left out."""

    path: Path
    ids: list[str]
    duplicates: int
    without_input: int
    is_listed: bool  # the suite reads this file
    lacking: list[str]  # fields that the suite's checks use, and that some new case lacks

    @property
    def described(self) -> str:
        """The outcome, and what the user has yet to do."""
        if self.duplicates and not self.ids and not self.without_input:
            cases = "this case" if self.duplicates == 1 else "these cases"
            return f"Added nothing: the suite already has {cases}."
        sentences = [f"Added {counted(len(self.ids), 'case')} to {shown(self.path)}."]
        if self.duplicates:
            duplicates = counted(self.duplicates, "duplicate")
            sentences.append(f"Left out {duplicates}, and changed no case that was there.")
        if self.without_input:
            sentences.append(f"Left out {self.without_input:,} with no input.")
        if self.lacking:
            sentences.append(f"Fill in their {listed(self.lacking)}, which the checks use.")
        if self.ids and not self.is_listed:
            sentences.append("List the file under `cases:`.")
        return " ".join(sentences)
