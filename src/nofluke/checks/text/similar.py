"""The score for closeness in meaning, which compares the embeddings of two texts."""

import math
from collections.abc import Awaitable, Callable, Sequence
from typing import Any

from pydantic import Field, PrivateAttr

from nofluke.capture.user_code.calls import Raised, user_calls_of
from nofluke.core.case import Case
from nofluke.core.errors import SuiteError, describe
from nofluke.core.option_types import Label
from nofluke.core.score import Score
from nofluke.core.trial import Result, Trial
from nofluke.core.values import quote
from nofluke.core.workspace import Workspace
from nofluke.providers.clouds.base import CloudProvider
from nofluke.providers.embeddings import DEFAULT_MODEL, LocalEmbedder
from nofluke.providers.endpoints import Endpoint, Url
from nofluke.providers.registry import find_provider, find_registered_provider

# Gives one vector for each text.
Embed = Callable[[list[str]], Awaitable[list[Any]]]


class Similar(Score, kind="similar"):
    """A score for closeness in meaning to this text. It misses negation, so add a stricter check too.

    Example:
        Similar("{{ expected }}", min=0.8)
    """

    text: Label = Field(description="The text to compare with.")
    model: str = Field(DEFAULT_MODEL, description="A Hugging Face name, a folder, or provider:model.")
    base_url: Url | None = Field(None, description="The address of an OpenAI-compatible embeddings API.")

    _embed: Embed = PrivateAttr()
    _reference_vector: Any = PrivateAttr(None)  # of `text`; the first trial makes it, and the rest reuse it

    @property
    def score_range(self) -> tuple[float, float]:
        return 0.0, 1.0

    def prepare(self, workspace: Workspace) -> None:
        super().prepare(workspace)
        # With a template there is one check for each case, and they must not each load the model.
        key = ("embed", self.model, self.base_url)
        self._embed = workspace.shared(key, lambda: self._new_embedder(workspace))

    def _new_embedder(self, workspace: Workspace) -> Embed:
        provider = self.model.partition(":")[0]
        # At an address of the user's, a name such as Ollama's `mistral:7b` is a whole model name.
        find = find_registered_provider if self.base_url else find_provider
        found = find(provider)
        if isinstance(found, CloudProvider):
            raise SuiteError(f"{provider} has no OpenAI-compatible embeddings API. Choose another `model:`")
        if found:
            return Endpoint(self.model, workspace, self.base_url).embed
        if self.base_url:
            return Endpoint(f"openai:{self.model}", workspace, self.base_url).embed
        embedder = LocalEmbedder(self.model, workspace)
        # A local model blocks while it computes, so it runs as users' functions do, off the event loop.
        return lambda texts: user_calls_of(workspace).call(embedder.embed, texts)

    async def judge(self, case: Case, trial: Trial) -> Result:
        if not trial.text.strip():
            return self.result(0.0, "the output is empty, so its similarity is")
        try:
            if self._reference_vector is None:
                vector, self._reference_vector = await self._embed([trial.text, self.text])
            else:
                (vector,) = await self._embed([trial.text])
        except Raised as raised:
            reason = f"the embedding model raised {describe(raised.error)}"
            return Result.error(reason, code="embedding_failed")
        return self.result(_cosine(vector, self._reference_vector), f"similarity to {quote(self.text)} is")


def _cosine(left: Sequence[float], right: Sequence[float]) -> float:
    """The cosine of two vectors, cut to [0, 1]. It is rounded, so that a text is exactly like itself."""
    dot_product = math.fsum(float(a) * float(b) for a, b in zip(left, right, strict=True))
    cosine = dot_product / (math.hypot(*left) * math.hypot(*right))
    if math.isnan(cosine):  # `max` below would hide it as a score of 0
        raise ValueError("an embedding holds NaN")
    return round(min(1.0, max(0.0, cosine)), 6)
