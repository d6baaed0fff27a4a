"""The `http` target: a service that is already running."""

import re
from typing import Any, Literal, NamedTuple
from urllib.parse import quote as url_quote

from pydantic import Field, PrivateAttr

from nofluke.core.credentials import looks_secret
from nofluke.core.errors import SuiteError, TargetFailed, Unavailable
from nofluke.core.files import File, files_in, map_files
from nofluke.core.message_parts import FileList, is_list_with_files
from nofluke.core.option_types import Label
from nofluke.core.places import plain
from nofluke.core.target import Context, Target, TargetTraits, uses_input
from nofluke.core.templates import lone_name_in, names_in, names_passed_on
from nofluke.core.trial import Reply
from nofluke.core.values import as_text, loose, quote
from nofluke.core.workspace import Workspace
from nofluke.providers.forms import Form
from nofluke.providers.http import Client, Response, check_url
from nofluke.providers.streams import QUOTED_TAIL, UNNAMED_EVENT, Event, confirm_whole, events_of, is_cut_json
from nofluke.targets.error_replies import fault_in_data, fault_in_event, fault_of_page, fault_of_status
from nofluke.targets.file_templates import Filling, original_of, request_filling
from nofluke.targets.reply_paths import ReplyPaths, json_or_text, non_null_values_at

# An `output:` that takes the whole reply, or a field that marks an error, says that errors are answers here.
_OUTPUT_THAT_READS_ERRORS = re.compile(r"\$|\W*(errors?|status|success|ok)\b.*")
# A request that holds one of these lets the service tell which conversation a turn belongs to.
_CONVERSATION_NAMES = {"session", "history", "messages", "world"}
_FILES_ADVICE = "Put {{ attachments }} or their field in `body:` or `multipart:`."


class _Request(NamedTuple):
    url: str
    headers: dict[str, str]
    body: Any


class Http(ReplyPaths, Target, kind="http"):
    """A JSON request or an upload. The reply may be JSON, text, a stream, an image or a PDF.

    Example:
        Http("http://localhost:8000/chat", body={"message": "{{ input }}"}, output="$.reply")
    """

    resumes = True
    opens_few_files = True

    url: str = Field(description="The address; a template.")
    method: Literal["GET", "POST", "PUT", "PATCH"] = Field("POST", description="GET sends no body.")
    headers: dict[str, Label] = Field({}, repr=False, description="Templates.")
    body: Any = Field({"input": "{{ input }}"}, description="JSON in which any text is a template.")
    event: str | None = Field(None, description="In a stream, the name of the events that carry the answer.")
    multipart: dict[str, Any] | None = Field(
        None, description="In place of `body`, the fields of an upload. Each is a template of text or files."
    )

    _client: Client = PrivateAttr()
    _attachment_fields: set[str] = PrivateAttr()

    def prepare(self, workspace: Workspace) -> None:
        self._client = Client.of(workspace)
        self._attachment_fields = set(map(loose, workspace.attachments.fields))
        if self.multipart is not None and "body" in self.model_fields_set:
            raise SuiteError("a request has one body. Move the fields of `body:` into `multipart:`")
        if self.multipart is not None and self.method == "GET":
            raise SuiteError("GET sends no body, so it cannot upload. Remove `method:`")
        workspace.secrets.add_named({"url": self.url, "headers": self.headers, "body": self._body_template()})
        self._template_names()  # refuses a broken template

    def _body_template(self) -> Any:
        return self.body if self.multipart is None else self.multipart

    def _templates(self) -> list[Any]:
        return [self.url, self.headers, self._body_template()]

    def _template_names(self) -> set[str]:
        return names_in(self._templates())

    def _request(self, context: Context, *, reads: bool) -> _Request:
        filling = request_filling(context, self._templates(), _refuse_file_in_text, reads=reads)
        headers = {name: as_text(value) for name, value in filling.render(self.headers).items()}
        body: Any = None
        if self.multipart is not None:
            body = _form_of(filling.render(self._uploaded(self.multipart, filling, is_rehearsal=not reads)))
        elif self.method != "GET":
            body = filling.render(self.body)
            if filling.has_files:
                body = map_files(body, lambda file: file.data_url)
        url = as_text(filling.render(self.url, _percent_encoded))
        return _Request(url, headers, body)

    def _uploaded(self, multipart: dict[str, Any], filling: Filling, *, is_rehearsal: bool) -> dict[str, Any]:
        """The templates of an upload, without each `{{ photo }}` for which the case has no such field.

        The rehearsal refuses a missing field that is not an attachment. A call does not ask again, since
        a worker on a cluster does not know the suite's `attachments`.
        """

        def is_left_out(template: Any) -> bool:
            name = lone_name_in(template)
            if name is None or not filling.lacks(name):
                return False
            return loose(name) in self._attachment_fields or not is_rehearsal

        return {key: template for key, template in multipart.items() if not is_left_out(template)}

    def rehearse(self, context: Context) -> None:
        request = self._request(context, reads=False)
        try:
            check_url(request.url)
        except ValueError as error:
            raise SuiteError(f"http: {error}") from None
        for name, value in request.headers.items():
            if not (name + value).replace("\t", "").isprintable():
                raise SuiteError(f"the header {name} would hold a line break. Send that text in the body")

    async def call(self, context: Context) -> Reply:
        url, headers, body = self._request(context, reads=True)
        response = await self._client.send(self.method, url, headers, body)
        if response.status >= 400:
            raise fault_of_status(response)
        if response.file:
            return self.reply_of_file(response.file)
        events = events_of(response)
        if events is None:
            return self._reply_in_body(response)
        return self._reply_in_stream(response, events)

    def _reply_in_body(self, response: Response) -> Reply:
        is_json = "json" in response.content_type
        # A body with no stated length ends when the connection does, so only its JSON can show a cut.
        if is_json and response.ends_by_closing and is_cut_json(response.text):
            raise Unavailable(f"the reply was cut: {quote(response.text[-QUOTED_TAIL:])}")
        if self.output != "$" and (page_fault := fault_of_page(response)):
            raise page_fault
        fault = fault_in_data(response, json_or_text(response.text), has_path=self.output is not None)
        if fault and not _OUTPUT_THAT_READS_ERRORS.fullmatch(self.output or ""):
            raise fault
        return self.reply_in(response.text, is_json=is_json)

    def _reply_in_stream(self, response: Response, events: list[Event]) -> Reply:
        payloads = [json_or_text(event.data) for event in events]
        for event, payload in zip(events, payloads, strict=True):
            if fault := fault_in_event(response, event.name, payload):
                raise fault
        confirm_whole(response, events, payloads)
        # Documents and state may come in events of any name, so they are read before any is dropped.
        extras = self.extras_in(payloads)
        if answer_event := self._name_of_answer_events(events):
            events = [event for event in events if event.name == answer_event]
            payloads = [json_or_text(event.data) for event in events]
        pieces = self._pieces_of_answer(events, payloads)
        if not pieces:
            raise TargetFailed(f"the stream has nothing at {self.output or '$'}: {quote(response.text, 300)}")
        return Reply(_joined(pieces), **extras)

    def _name_of_answer_events(self, events: list[Event]) -> str | None:
        """The name of the events that carry the answer, or None if any event may."""
        if self.event:
            return self.event
        if self.output is None and any(event.name == UNNAMED_EVENT for event in events):
            return UNNAMED_EVENT
        return None

    def _pieces_of_answer(self, events: list[Event], payloads: list[Any]) -> list[Any]:
        if self.output is not None:
            return non_null_values_at(self.output, payloads)
        if any(isinstance(payload, dict) for payload in payloads):
            raise TargetFailed(
                f"the stream holds JSON. Add `output:`, the path to its text: {quote(payloads[0])}"
            )
        # Plain text is taken as it was sent, since a piece such as " 1.50" would also parse as JSON.
        are_json_strings = all(event.data.startswith('"') for event in events)
        return payloads if are_json_strings else [event.data for event in events]

    def identity(self) -> dict[str, Any]:
        headers = {name: value for name, value in self.headers.items() if not looks_secret(name)}
        return {"request": plain({**self.settings(), "headers": headers})}

    def target_traits(self) -> TargetTraits:
        names = self._template_names()
        return TargetTraits(
            reads=names,
            reads_input=uses_input(names),
            remembers=not names.isdisjoint(_CONVERSATION_NAMES),
            takes_files=names_passed_on(
                [self.url, self.headers] if self.method == "GET" else self._templates()
            ),
            files_advice=_FILES_ADVICE,
        )


def _refuse_file_in_text(file: File) -> str:
    raise SuiteError(
        f'the file "{file.name}" cannot stand inside a text. '
        "Name its field with .data_url, .base64, .path or .name"
    )


def _form_of(fields: Any) -> Form:
    """A list of files gives a part for each. A field that is null is left out, and other data is JSON."""
    parts: list[tuple[str, str | File]] = []
    for name, value in fields.items():
        is_several = isinstance(value, FileList) or (isinstance(value, list) and any(files_in(value)))
        items = value if is_several else [value]
        for item in items:
            if isinstance(item, File) or is_list_with_files(item):
                parts += [(name, original_of(file)) for file in files_in(item)]
            elif item is not None:
                parts.append((name, as_text(item)))
    return Form(parts)


def _percent_encoded(text: str) -> str:
    return url_quote(text, safe="", errors="replace")


def _joined(pieces: list[Any]) -> Any:
    """The answer that a stream's pieces make: a lone JSON object as it is, and otherwise their text."""
    if len(pieces) == 1 and isinstance(pieces[0], dict):
        return pieces[0]
    texts = []
    for piece in pieces:
        parts = piece if isinstance(piece, list) else [piece]
        texts += [as_text(part) for part in parts if part is not None]
    return "".join(texts)
