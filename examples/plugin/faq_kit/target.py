import difflib
import json
from typing import Any

from pydantic import Field, PrivateAttr

from nofluke import Context, Reply, SuiteError
from nofluke.plugins import TargetFailed, Workspace
from nofluke.targets import Target, TargetTraits


class Faq(Target, kind="faq"):
    """Gives the answer to the nearest question in a file."""

    file: str = Field(description="JSON, with each question as a key and its answer as the value.")

    _answers: dict[str, str] = PrivateAttr()

    def prepare(self, workspace: Workspace) -> None:
        try:
            self._answers = json.loads(workspace.file(self.file).read_text(encoding="utf-8"))
        except ValueError as error:
            raise SuiteError(f"{self.file} is not JSON: {error}") from None

    async def call(self, context: Context) -> Reply:
        nearest = difflib.get_close_matches(context.input, self._answers, n=1)
        if not nearest:
            raise TargetFailed("no question is near enough")
        return Reply(self._answers[nearest[0]])

    def identity(self) -> dict[str, Any]:
        # With this, an edit to the file is a new version in the history.
        return {"answers": self._answers}

    def target_traits(self) -> TargetTraits:
        return TargetTraits(pinned=True, reads=set(), remembers=False)
