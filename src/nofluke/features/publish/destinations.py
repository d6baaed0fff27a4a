"""Takes a CI run's reports to people: the job's summary, one comment, and an alert on drift."""

import asyncio
import json
import os
import re
from pathlib import Path

from nofluke.core.errors import NoflukeError, describe
from nofluke.core.units import listed
from nofluke.core.values import fingerprint
from nofluke.core.workspace import Workspace
from nofluke.providers.http import Client, Response
from nofluke.readers.text import read_text

_LONGEST_COMMENT = 65_000
_LONGEST_SUMMARY = 250_000  # characters, of up to four bytes each
_MOST_PAGES = 100
_PATIENCE = 60
_NO_REPORT = "## No decision\n\nThe suite did not run to a report. See the job's log.\n"


async def publish(markdown: Path | None, report: Path | None, name: str) -> list[str]:
    """What was done. A missing report still replaces the comment, so that an old SHIP does not stand."""
    workspace, done = Workspace(Path()), []
    workspace.secrets.add("webhook", os.environ.get("NOFLUKE_WEBHOOK", ""))
    async with workspace.cleanup:
        client = Client.of(workspace)
        jobs = [_on_github(_text(markdown) or _NO_REPORT, name, client)] if markdown else []
        jobs += (
            [_alert(_text(report), os.environ["NOFLUKE_WEBHOOK"], client)]
            if os.environ.get("NOFLUKE_WEBHOOK")
            else []
        )
        for outcome in await asyncio.gather(
            *(asyncio.wait_for(job, _PATIENCE) for job in jobs), return_exceptions=True
        ):
            if isinstance(outcome, BaseException):  # the decision, not its delivery, sets the job's result
                outcome = f"Warning: not published: {describe(outcome)}"
            done.append(workspace.secrets.hide(outcome))
    return done


def _text(path: Path | None) -> str:
    return read_text(path) if path and path.is_file() else ""


def _cut(text: str, most: int) -> str:
    return (
        text
        if len(text) <= most
        else text[:most].rpartition("\n")[0] + "\n\nThe rest is in the HTML report.\n"
    )


def _pull_request(text: str) -> int | None:
    """Its number, if this job has one, once the job's summary is written."""
    if summary := os.environ.get("GITHUB_STEP_SUMMARY"):
        with Path(summary).open("a", encoding="utf-8") as file:
            file.write(_cut(text, _LONGEST_SUMMARY))
    event = json.loads(_text(Path(os.environ.get("GITHUB_EVENT_PATH", ""))) or "{}")
    return int(event["pull_request"]["number"]) if "pull_request" in event else None


async def _on_github(text: str, name: str, client: Client) -> str:
    if (number := _pull_request(text)) is None:
        return "This job has no pull request to comment on."
    api, repository = os.environ["GITHUB_API_URL"], os.environ["GITHUB_REPOSITORY"]
    headers = {
        "Authorization": f"Bearer {os.environ['GITHUB_TOKEN']}",
        "Accept": "application/vnd.github+json",
        "X-GitHub-Api-Version": "2022-11-28",
    }
    issues, mark = f"{api}/repos/{repository}/issues", f"<!-- nofluke {fingerprint(name)} -->\n"
    job = [os.environ.get(f"GITHUB_{part}") for part in ("SERVER_URL", "RUN_ID")]
    body = {
        "body": mark
        + _cut(text, _LONGEST_COMMENT)
        + f"\n[The job, with its HTML report]({job[0]}/{repository}/actions/runs/{job[1]})\n" * all(job)
    }
    page: str | None = f"{issues}/{number}/comments?per_page=100"
    for _ in range(_MOST_PAGES):
        if page is None or not page.startswith(f"{api}/"):  # the token goes nowhere else
            break
        listing = _unless_refused(await client.send("GET", page, headers, None))
        for comment in (
            found for found in json.loads(listing.text) if (found.get("body") or "").startswith(mark)
        ):
            if (
                await client.send("PATCH", f"{issues}/comments/{int(comment['id'])}", headers, body)
            ).status == 200:
                return "Updated the comment."
        page = (
            found[1]
            if (found := re.search(r'<([^>]+)>;\s*rel="next"', listing.headers.get("link", "")))
            else None
        )
    _unless_refused(await client.send("POST", f"{issues}/{number}/comments", headers, body))
    return "Added a comment."


def _unless_refused(response: Response) -> Response:
    if response.status >= 300:
        hint = " A comment needs `pull-requests: write`, which a fork's job lacks." * (response.status == 403)
        raise NoflukeError(f"{response.summary()}.{hint}")
    return response


async def _alert(text: str, webhook: str, client: Client) -> str:
    report = json.loads(text or '{"targets": {}}')
    drift = [
        {"target": name, **found}
        for name, own in report["targets"].items()
        for found in own["drift"]
        if found["confirmed"]
    ]
    if not drift:
        return "No drift was confirmed, so there is no alert."
    words = f"Drift in {report['suite']}, run {report['run']}: {listed([found['case'] for found in drift])}."
    plain_words = re.sub(r"[<@]", lambda sign: f"{sign[0]}\u200b", words)  # no case's id may ping a channel
    _unless_refused(
        await client.send("POST", webhook, {}, {"text": plain_words, "run": report["run"], "drift": drift})
    )
    return "Sent an alert on drift."
