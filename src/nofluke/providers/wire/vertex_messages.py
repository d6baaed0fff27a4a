"""Anthropic's Messages format, as Vertex AI takes it for Claude."""

import re

from nofluke.providers.wire.base import Json, without_nulls
from nofluke.providers.wire.messages import Messages

_ABOUT_THE_SCHEMA = re.compile(r"output_config|structured.output", re.IGNORECASE)


class VertexMessages(Messages):
    """The model is named in the address, and the API's version in the body."""

    path = ":rawPredict"

    def request(self, model: str, system: str | None, messages: list[Json], params: Json) -> Json:
        body = without_nulls(super().request(model, system, messages, params))
        del body["model"]
        return {"anthropic_version": "vertex-2023-10-16", **body}

    def params_if_schema_rejected(self, error: str) -> Json | None:
        # Older models take no schema, and an organisation's policy can forbid one.
        return {"output_config": None} if _ABOUT_THE_SCHEMA.search(error) else None
