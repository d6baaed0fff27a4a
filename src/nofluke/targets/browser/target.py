"""A page, used as a person would use it."""

import asyncio
import contextlib
import re
import shlex
import shutil
from collections.abc import Sequence
from typing import Annotated, Any, cast
from urllib.parse import urljoin, urlsplit

from pydantic import BeforeValidator, Field, PrivateAttr

from nofluke.core.errors import RunStopped, SuiteError, TargetFailed, Unavailable
from nofluke.core.extras import require_extra
from nofluke.core.target import Context, OnPage, Target
from nofluke.core.templates import names_in, render
from nofluke.core.trial import Page, Reply
from nofluke.core.units import Duration, Label, Labels, listed
from nofluke.core.values import Fields, as_text, quote
from nofluke.core.workspace import Workspace
from nofluke.core.world import World
from nofluke.providers.endpoints import Url
from nofluke.providers.http import check_url
from nofluke.readers.code.fingerprints import files_fingerprint
from nofluke.readers.code.project_files import with_imports
from nofluke.targets.browser.launch import free_port, installed_chromium, launch, origin_of, start_app
from nofluke.targets.browser.steps import SETTLED, Action, Visit, actions_in

_TO_PHOTOGRAPH = 3.0  # seconds of the timeout that are kept for the last look at a page


def _words(command: Any) -> Any:
    return (
        shlex.split(re.sub(r"\{\{\s*port\s*\}\}", "{{port}}", command))
        if isinstance(command, str)
        else command
    )


class Browser(Target, kind="browser"):
    """A page in Chromium. The answer is the text that a person would see after the steps."""

    url: str = Field(description="The app's address. {{ port }} is a free port.")
    steps: list[Any] = Field([], description="For cases without `steps`. Any text in them is a template.")
    read: Label | None = Field(
        None, description="The role or label of the answer. By default, the whole page."
    )
    app: Annotated[Labels, BeforeValidator(_words)] = Field(
        (), alias="start", description="A program and its arguments that serve the app."
    )
    ready: str = Field("", description="A path that answers once the app is up. By default, the page.")
    start_timeout: Duration = Field(60.0, description="For the app to come up.")
    quiet: Duration = Field(0.5, description="How long the page must hold still to have settled.")
    allow: list[Url] = Field([], description="Other origins that the page may load from.")
    headers: dict[str, Label] = Field({}, repr=False, description="Sent with every request.")

    _workspace: Workspace = PrivateAttr()
    _program: str | None = PrivateAttr()
    _port: int = PrivateAttr()
    _url: str = PrivateAttr()
    _code: str | None = PrivateAttr()
    _browser: Any = PrivateAttr()

    @classmethod
    def key_for(cls, field: str) -> str:
        return "start" if field == "app" else super().key_for(field)

    def prepare(self, workspace: Workspace) -> None:
        require_extra("browser", "playwright", "the browser target")
        self._workspace, self._program, self._port = workspace, installed_chromium(), free_port()
        self._url = self._with_port(self.url)
        try:
            check_url(self._url)
        except ValueError as error:
            raise SuiteError(f"browser: {error}") from None
        for program in self.app[:1]:
            if program != "python" and not shutil.which(
                str(workspace.root / program) if "/" in program else program
            ):
                raise SuiteError(f'start: the program "{program}" cannot be started. Check its path')
        workspace.secrets.add_named({"url": self.url, "headers": self.headers})
        scripts = [
            workspace.root / word
            for word in self.app
            if word.endswith(".py") and (workspace.root / word).is_file()
        ]
        code = {file for script in scripts for file in with_imports(script, workspace.root)}
        self._code = files_fingerprint(code) if code else None

    def _with_port(self, text: str) -> str:
        return as_text(render(text, Fields(port=self._port)))

    def _actions(self, context: Context) -> list[Action]:
        """Only the suite's steps are templates: a case's are data."""
        own = context.fields.get("steps")
        actions = actions_in(render(self.steps, context.values()) if own in (None, "") else own)
        if context.turn == 1:
            actions.insert(0, Action("open", as_text(context.fields.get("url") or self._url)))
        if not actions or actions[-1].kind != "wait":
            actions.append(Action("wait", SETTLED))
        actions[-1] = actions[-1]._replace(intent=actions[-1].intent or context.fields.get("intent"))
        return [a._replace(subject=self._within(a.subject)) if a.kind == "open" else a for a in actions]

    def _within(self, address: str) -> str:
        with contextlib.suppress(ValueError):
            if origin_of(full := urljoin(self._url, address)) == origin_of(self._url):
                return full
        raise SuiteError(f"{quote(address)} is outside the app's origin. Write a path, like /chat")

    def rehearse(self, context: Context) -> None:
        self._actions(context)

    async def start(self) -> None:
        if self.app:
            command, ready = list(map(self._with_port, self.app)), urljoin(self._url, self.ready)
            await start_app(command, ready, self._port, self.start_timeout, self._workspace)
        self._browser = await launch(
            self._program, list(map(origin_of, [self._url, *self.allow])), self._workspace.cleanup
        )

    def _patience(self) -> float:
        return min(10.0, self._workspace.timeout / 3)

    async def _visit(self, context: Context) -> Visit:
        if "visit" not in context.memory:
            world, timeout = context.pinned or World(), self._workspace.timeout
            zone = world.timezone or (f"{world.start:%z}"[:5] if world.start else None)
            context.memory["browser"] = own = await self._browser.new_context(
                timezone_id=zone
                and re.sub(r"^([+-]\d\d)(\d\d)$", r"GMT\1:\2", zone).replace("GMT+00:00", "UTC"),
                extra_http_headers=self.headers,
                accept_downloads=False,
            )
            own.set_default_timeout(timeout * 1000)
            if world.start:
                await own.clock.set_system_time(world.start)
            context.memory["visit"] = Visit(await own.new_page(), self.quiet, self._patience())
        return cast(Visit, context.memory["visit"])

    async def call(self, context: Context) -> Reply:
        timeout, started = self._workspace.timeout, asyncio.get_running_loop().time()
        if not self._browser.is_connected():
            raise RunStopped("Chromium has closed, perhaps for lack of memory. Lower `concurrency`.")
        visit, done, problem = await self._visit(context), [], None
        try:
            async with asyncio.timeout_at(started + timeout - min(_TO_PHOTOGRAPH, timeout / 3)):
                for action in self._actions(context):
                    done.append(action)
                    await visit.do(action)
            if done[-1].subject != SETTLED:  # the rest of the answer may follow the text that was waited for
                await visit.settle_briefly(
                    min(
                        self._patience(),
                        timeout - (asyncio.get_running_loop().time() - started) - _TO_PHOTOGRAPH,
                    )
                )
            if self.read and not await visit.part(self.read).count():
                problem = f"read {quote(self.read)}: nothing on the page is called that"
        except (Unavailable, RunStopped):
            raise
        except Exception as error:
            why = "it timed out" if isinstance(error, TimeoutError) else str(error).splitlines()[0]
            if len(done) == 1 and re.search(r"ERR_(CONNECTION|NAME_NOT|EMPTY_RESPONSE)", why):
                raise Unavailable(why) from None
            problem = f"{done[-1].described}: {why}"
        reply = await self._reply(visit, done)
        if problem:
            raise TargetFailed(problem.replace(origin_of(self._url), ""), reply)
        if (
            reply.page is None
            or not reply.page.url.startswith("http")
            or origin_of(reply.page.url) != origin_of(self._url)
        ):
            raise TargetFailed(
                f"the page left the app: {listed(visit.failed_requests[-1:]) or visit.page.url}", reply
            )
        return reply

    async def _reply(self, visit: Visit, done: Sequence[Action]) -> OnPage:
        from playwright.async_api import Error

        # The port changes from run to run, and must not change what a judge reads.
        actions = [action.described.replace(origin_of(self._url), "") for action in done]
        try:
            await visit.photograph()
            text, tree = await visit.text(self.read), await visit.page.locator("body").aria_snapshot()
        except Error:
            return OnPage()
        errors = {
            "console_errors": list(visit.console_errors),
            "failed_requests": list(visit.failed_requests),
        }
        page = Page(visit.page.url, tree, screenshots=list(visit.screenshots), **errors)
        state = {"path": urlsplit(page.url).path, **errors}
        return OnPage(text, page=page, state=state, actions=actions)

    async def finish(self, context: Context) -> None:
        if own := context.memory.pop("browser", None):
            with contextlib.suppress(Exception):
                await own.close()

    def identity(self) -> dict[str, Any]:
        return {"settings": {k: v for k, v in self.settings().items() if k != "headers"}, "code": self._code}

    @property
    def pinned(self) -> bool:
        return bool(self.app and self.sources)

    def reads(self) -> set[str] | None:
        return {"url", "steps", "intent", *names_in(self.steps)}

    def unpinned(self, world: World) -> list[str]:
        return [part for part in super().unpinned(world) if part not in ("clock", "timezone")]
