from pydantic import Field

from nofluke.variations import Source, Variation


class Signed(Variation, kind="signed"):
    """The message ends with a phone's signature."""

    signature: str = Field("Sent from my phone", description="What the phone adds.")

    opening_only = True

    def vary(self, text: str, source: Source) -> str:
        return f"{text}\n\n{self.signature}"
