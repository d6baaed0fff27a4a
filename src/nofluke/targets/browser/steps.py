"""Steps in a user's terms, and how they are done on a page."""

import asyncio
import base64
import contextlib
import functools
import re
import time
from importlib.resources import files
from typing import Any, NamedTuple

from nofluke.core.errors import RunStopped, SuiteError, TargetFailed, Unavailable
from nofluke.core.places import suggest
from nofluke.core.values import as_text, quote
from nofluke.readers.messages import data_in

_ACTIONS = ("open", "fill", "select", "check", "click", "press", "wait")
_CLICKABLE = ("button", "link", "tab", "menuitem", "option", "checkbox", "radio", "switch")
SETTLED = "settled"
_LOOK_EVERY = 0.05


class Action(NamedTuple):
    kind: str
    subject: str
    value: str | None = None
    intent: str | None = None

    @property
    def described(self) -> str:
        value = "" if self.value is None else f" with {quote(self.value, 2000)}"
        return f"{self.kind} {quote(self.subject)}{value}" + (
            f", so that {self.intent}" if self.intent else ""
        )


def actions_in(steps: Any) -> list[Action]:
    steps = data_in(steps)
    if not isinstance(steps, list):
        raise SuiteError(f"steps: write a list, like [click: Send], not {quote(steps)}")
    return list(map(_action, steps))


def _action(step: Any) -> Action:
    step = {"wait": SETTLED} if step == "wait" else step
    keys = list(step) if isinstance(step, dict) else [step]
    for key in (key for key in keys if key not in (*_ACTIONS, "with", "intent")):
        raise SuiteError(f"unknown step {quote(key)}. {suggest(key, [*_ACTIONS, 'with', 'intent'])}")
    kinds = [key for key in keys if key in _ACTIONS]
    if (
        len(kinds) != 1
        or not isinstance(step, dict)
        or step[kinds[0]] in (None, "")
        or isinstance(step[kinds[0]], dict)
    ):
        raise SuiteError(f"{quote(step)} is not one step. Write it like {{fill: Message, with: Hello}}")
    if (kinds[0] in ("fill", "select")) != ("with" in step):
        raise SuiteError(f"{quote(step)}: fill and select take `with:`, and no other step does")
    value = as_text(step["with"]) if "with" in step else None
    return Action(kinds[0], as_text(step[kinds[0]]), value, step.get("intent"))


@functools.cache
def _visible_text() -> str:
    return (files("nofluke.targets.browser") / "visible.js").read_text("utf-8")


class Visit:
    """One trial's page."""

    def __init__(self, page: Any, quiet: float, patience: float) -> None:
        self.page, self._quiet, self._patience = page, quiet, patience
        self.console_errors: list[str] = []
        self.failed_requests: list[str] = []
        self.screenshots: list[str] = []
        self._open: set[Any] = set()
        self._has_acted = False
        page.on("dialog", lambda dialog: dialog.accept())
        page.on("console", self._logged)
        page.on("pageerror", lambda error: self.console_errors.append(str(error)))
        page.on("request", self._sent)
        page.on("requestfinished", lambda request: self._open.discard(request))
        page.on("requestfailed", lambda request: self._failed(request, request.failure))
        page.on("response", self._answered)

    def _logged(self, message: Any) -> None:
        if message.type == "error" and not message.location.get("url", "").endswith("/favicon.ico"):
            self.console_errors.append(message.text)

    def _sent(self, request: Any) -> None:
        # A stream that the page opens by itself may never end. One that a step opens carries the answer.
        if request.resource_type != "media" and (request.resource_type != "eventsource" or self._has_acted):
            self._open.add(request)

    def _answered(self, response: Any) -> None:
        if response.status >= 400:
            self._failed(response.request, f"HTTP {response.status}")

    def _failed(self, request: Any, why: str) -> None:
        self._open.discard(request)
        why = "outside the app's origin" if "PROXY" in why else why
        self.failed_requests.append(f"{request.method} {request.url}: {why}")

    def part(self, name: str) -> Any:
        found = self.page.get_by_label(name, exact=True)
        return found.or_(self.page.get_by_role(name)) if re.fullmatch("[a-z]+", name) else found

    async def settle_briefly(self, most: float) -> None:
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(most):
                await self._wait(SETTLED)

    async def text(self, part: str | None = None) -> str:
        """Of the page, or of the last element with this role or label."""
        found = self.part(part) if part else self.page.locator("body")
        return str(await found.last.evaluate(_visible_text())) if await found.count() else ""

    async def photograph(self) -> None:
        image = base64.b64encode(await self.page.screenshot(full_page=True)).decode()
        self.screenshots += [image] * (image not in self.screenshots[-1:])

    async def do(self, action: Action) -> None:
        kind, subject, value, _ = action
        self._has_acted |= kind not in ("open", "wait")
        if kind == "open":
            response = await self.page.goto(subject, wait_until="domcontentloaded")
            self._refuse_an_error_page(response)
            deadline = time.monotonic() + self._patience
            while time.monotonic() < deadline:  # a click is lost on a page whose scripts are still loading
                await asyncio.sleep(_LOOK_EVERY)
                if not any(request.resource_type == "script" for request in self._open):
                    break
        elif kind == "press":
            await self.page.keyboard.press(
                "+".join(key[:1].upper() + key[1:] if len(key) > 1 else key for key in subject.split("+"))
            )
        elif kind == "wait":
            await self._wait(subject)
            await self.photograph()
        else:
            element = await self._find(kind, subject)
            doing = {
                "fill": element.fill,
                "select": element.select_option,
                "check": element.check,
                "click": element.click,
            }
            await doing[kind](*([] if value is None else [value]), timeout=self._patience * 1000)

    def _refuse_an_error_page(self, response: Any) -> None:
        status = response.status if response else 200
        if status in (401, 403):
            raise RunStopped(f"HTTP {status} from {response.url}. Check the credentials in `headers:`")
        if status in (429, 502, 503, 504):
            raise Unavailable(f"HTTP {status} from {response.url}", rate_limited=status == 429)
        if status >= 400:
            raise TargetFailed(f"the page gave HTTP {status}")

    async def _find(self, kind: str, name: str) -> Any:
        """By role, label or text. The exact name wins over a part of one."""
        page, deadline = self.page, time.monotonic() + self._patience
        while True:
            for exact in (True, False):
                ways = [page.get_by_label(name, exact=exact), page.get_by_placeholder(name, exact=exact)]
                if kind == "click":
                    roles = [page.get_by_role(role, name=name, exact=exact) for role in _CLICKABLE]
                    ways = [
                        functools.reduce(lambda a, b: a.or_(b), roles),
                        ways[0],
                        page.get_by_text(name, exact=exact),
                    ]
                elif kind == "fill":
                    ways.insert(0, page.get_by_role("textbox", name=name, exact=exact))
                for way in (way.filter(visible=True) for way in ways):
                    if (count := await way.count()) > 1:
                        raise TargetFailed(f"{count} things on the page are called that")
                    if count:
                        return way
            if time.monotonic() > deadline:
                raise TargetFailed("nothing on the page is called that")
            await asyncio.sleep(_LOOK_EVERY)

    async def _wait(self, wanted: str) -> None:
        """For some text, or until no request is open, nothing is marked busy and the text holds still."""
        last, since = None, time.monotonic()
        while True:
            try:
                text, busy = await self.text(), await self.page.locator('[aria-busy="true"]').count()
            except Exception as error:
                if "context was destroyed" not in str(error):  # the page is moving on
                    raise
                text, busy = "", True
            if wanted != SETTLED and wanted in text:
                return
            if text != last or busy or self._open:
                last, since = text, time.monotonic()
            elif wanted == SETTLED and time.monotonic() - since >= self._quiet:
                return
            await asyncio.sleep(_LOOK_EVERY)
