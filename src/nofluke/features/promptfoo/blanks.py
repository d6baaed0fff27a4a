"""The lines of a converted suite that the user must fill in: one for each provider that is unknown here.

What stands there is no model's name, so loading the suite refuses it with the number of its line.
"""

import secrets

from nofluke.render.printable import one_line

FILL_IN = "FILL_IN"


class Blanks:
    """Gives out markers while the suite is data, and turns them into the marked lines once it is text."""

    def __init__(self) -> None:
        self._markers: dict[str, str] = {}  # by the provider's id

    def marker_for(self, provider_id: str) -> str:
        """What to put in place of the model's name. It is random, so that no text of the user's holds it."""
        return self._markers.setdefault(provider_id, f"{FILL_IN}_{secrets.token_hex(16)}")

    def marked(self, text: str) -> tuple[str, dict[int, str]]:
        """The suite's text with its lines marked, and the provider that each stands for, by its number."""
        providers_by_line = {}
        for number, (provider_id, marker) in enumerate(self._markers.items(), 1):
            before, found, after = text.partition(marker)
            if not found:
                continue
            # Other uses are aliases of the first, so that there is one line to change.
            anchor = f"&model-{number} " if marker in after else ""
            comment = f"# write provider:model here, in place of {one_line(provider_id)}"
            text = f"{before}{anchor}{FILL_IN}  {comment}{after.replace(marker, f'*model-{number}')}"
            providers_by_line[before.count("\n") + 1] = provider_id
        return text, dict(sorted(providers_by_line.items()))
