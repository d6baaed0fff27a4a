"""A service that is already running."""

import re
from typing import Any, Literal
from urllib.parse import quote as url_quote

from pydantic import Field, PrivateAttr

from nofluke.core.credentials import looks_secret
from nofluke.core.errors import SuiteError, TargetFailed, Unavailable
from nofluke.core.places import plain
from nofluke.core.target import Context, Target
from nofluke.core.templates import names_in, render
from nofluke.core.trial import Reply
from nofluke.core.units import Label
from nofluke.core.values import as_text, quote
from nofluke.core.workspace import Workspace
from nofluke.providers.http import Client, Response, check_url
from nofluke.providers.streams import Event, confirm_whole, events_of, is_cut_json
from nofluke.targets.error_replies import fault_in_data, fault_in_event, fault_of_page, fault_of_status
from nofluke.targets.reply_paths import Mapped, data_of, found_at, tells_conversations_apart

# An `output:` that takes the whole reply, or a field that marks an error, says that errors are answers here.
_READS_ERRORS = re.compile(r"\$|\W*(errors?|status|success|ok)\b.*")


def _in_url(text: str) -> str:
    return url_quote(text, safe="", errors="replace")


class Http(Mapped, Target, kind="http"):
    """A JSON request to a service. The reply may be JSON, text, server-sent events or JSON lines."""

    resumes = True

    url: str = Field(description="The address; a template.")
    method: Literal["GET", "POST", "PUT", "PATCH"] = Field("POST", description="GET sends no body.")
    headers: dict[str, Label] = Field({}, repr=False, description="Templates.")
    body: Any = Field({"input": "{{ input }}"}, description="JSON in which any text is a template.")

    event: str | None = Field(None, description="In a stream, the name of the events that carry the answer.")

    _client: Client = PrivateAttr()

    def prepare(self, workspace: Workspace) -> None:
        self._client = Client.of(workspace)
        workspace.secrets.add_named({"url": self.url, "headers": self.headers, "body": self.body})
        self.reads()  # refuses a broken template

    def _request(self, context: Context) -> tuple[str, dict[str, str], Any]:
        values = context.values()
        headers = {name: as_text(value) for name, value in render(self.headers, values).items()}
        body = None if self.method == "GET" else render(self.body, values)
        return as_text(render(self.url, values, _in_url)), headers, body

    def rehearse(self, context: Context) -> None:
        url, headers, _ = self._request(context)
        try:
            check_url(url)
        except ValueError as error:
            raise SuiteError(f"http: {error}") from None
        for name, value in headers.items():
            if not (name + value).replace("\t", "").isprintable():
                raise SuiteError(f"the header {name} would hold a line break. Send that text in the body")

    async def call(self, context: Context) -> Reply:
        response = await self._client.send(self.method, *self._request(context))
        if response.status >= 400:
            raise fault_of_status(response)
        events = events_of(response)
        return self._whole(response) if events is None else self._streamed(events, response)

    def _whole(self, response: Response) -> Reply:
        is_json = "json" in response.content_type
        if is_json and response.ends_by_closing and is_cut_json(response.text):
            raise Unavailable(f"the reply was cut: {quote(response.text[-100:])}")
        if self.output != "$" and (page := fault_of_page(response)):
            raise page
        fault = fault_in_data(response, data_of(response.text), has_path=self.output is not None)
        if fault and not _READS_ERRORS.fullmatch(self.output or ""):
            raise fault
        return self.reply_in(response.text, is_json=is_json)

    def _streamed(self, events: list[Event], response: Response) -> Reply:
        values = [data_of(event.data) for event in events]
        for event, value in zip(events, values, strict=True):
            if fault := fault_in_event(response, event.name, value):
                raise fault
        confirm_whole(response, events, values)
        extras = self.extras_in(values)
        unnamed = self.output is None and any(event.name == "message" for event in events)
        if wanted := self.event or (unnamed and "message"):
            events = [event for event in events if event.name == wanted]
            values = [data_of(event.data) for event in events]
        if self.output is not None:
            pieces = [piece for piece in found_at(self.output, values) if piece is not None]
        elif any(isinstance(value, dict) for value in values):
            raise TargetFailed(
                f"the stream holds JSON. Add `output:`, the path to its text: {quote(values[0])}"
            )
        else:
            quoted = all(event.data.startswith('"') for event in events)
            pieces = values if quoted else [event.data for event in events]
        if not pieces:
            raise TargetFailed(f"the stream has nothing at {self.output or '$'}: {quote(response.text, 300)}")
        return Reply(_joined(pieces), **extras)

    @property
    def remembers(self) -> bool:
        return tells_conversations_apart(self.reads() or set())

    def identity(self) -> dict[str, Any]:
        headers = {name: value for name, value in self.headers.items() if not looks_secret(name)}
        return {"request": plain({**self.settings(), "headers": headers})}

    def reads(self) -> set[str] | None:
        return names_in([self.url, self.headers, self.body])


def _joined(pieces: list[Any]) -> Any:
    if len(pieces) == 1 and isinstance(pieces[0], dict):
        return pieces[0]
    parts = (part for piece in pieces for part in (piece if isinstance(piece, list) else [piece]))
    return "".join(as_text(part) for part in parts if part is not None)
