"""Puts the Markdown report in a GitHub job's summary, and in one comment on its pull request.

The comment starts with a hidden marker. A later job finds it by that and edits it, so that a pull request
has one current report and not a comment for each push.
"""

import json
import os
import re
from collections.abc import AsyncIterator
from http import HTTPStatus
from pathlib import Path

from nofluke.core.values import fingerprint
from nofluke.features.publish.responses import raise_if_refused
from nofluke.providers.http import Client
from nofluke.readers.text import read_text

_LONGEST_COMMENT = 65_000  # characters; GitHub takes 65,536, and the marker and the link need room
_LONGEST_SUMMARY = 250_000  # characters, of up to four bytes each; GitHub takes 1 MiB
_MOST_PAGES = 100  # of comments
_NEXT_PAGE = re.compile(r'<(?P<url>[^>]+)>;\s*rel="next"')


async def publish_on_github(markdown: str, comment_name: str, client: Client) -> str:
    """Writes the summary and the comment, and says what was done. Each name keeps a comment of its own."""
    _append_to_job_summary(markdown)  # first, since it needs no permission
    number = _pull_request_number()
    if number is None:
        return "This job has no pull request to comment on."
    comments = _PullRequestComments(client, number)
    marker = f"<!-- nofluke {fingerprint(comment_name)} -->\n"
    body = marker + _shortened(markdown, _LONGEST_COMMENT) + _link_to_job()
    async for comment_id in comments.ids_starting_with(marker):
        # Anyone can copy the marker into a comment, which this job may then not be allowed to edit.
        if await comments.edit(comment_id, body):
            return "Updated the comment."
    await comments.add(body)
    return "Added a comment."


class _PullRequestComments:
    """GitHub's API for the comments of one pull request, with the job's own token."""

    def __init__(self, client: Client, number: int) -> None:
        self._client, self._api = client, os.environ["GITHUB_API_URL"]
        self._issues = f"{self._api}/repos/{os.environ['GITHUB_REPOSITORY']}/issues"
        self._comments = f"{self._issues}/{number}/comments"
        self._headers = {
            "Authorization": f"Bearer {os.environ['GITHUB_TOKEN']}",
            "Accept": "application/vnd.github+json",
            "X-GitHub-Api-Version": "2022-11-28",
        }

    async def ids_starting_with(self, marker: str) -> AsyncIterator[int]:
        url = f"{self._comments}?per_page=100"
        for _ in range(_MOST_PAGES):
            page = await self._client.send("GET", url, self._headers, None)
            raise_if_refused(page)
            for comment in json.loads(page.text):
                if (comment.get("body") or "").startswith(marker):
                    yield int(comment["id"])
            link = _NEXT_PAGE.search(page.headers.get("link", ""))
            if link is None or not link["url"].startswith(f"{self._api}/"):  # the token goes nowhere else
                return
            url = link["url"]

    async def edit(self, comment_id: int, body: str) -> bool:
        """Replaces a comment's text, and returns whether that was allowed."""
        url = f"{self._issues}/comments/{comment_id}"
        response = await self._client.send("PATCH", url, self._headers, {"body": body})
        return response.status == HTTPStatus.OK

    async def add(self, body: str) -> None:
        raise_if_refused(await self._client.send("POST", self._comments, self._headers, {"body": body}))


def _append_to_job_summary(markdown: str) -> None:
    if summary_file := os.environ.get("GITHUB_STEP_SUMMARY"):
        with Path(summary_file).open("a", encoding="utf-8") as file:
            file.write(_shortened(markdown, _LONGEST_SUMMARY))


def _pull_request_number() -> int | None:
    """The number of the pull request that started the job, or None for a push or a schedule."""
    event_file = Path(os.environ.get("GITHUB_EVENT_PATH", ""))
    if not event_file.is_file():
        return None
    event = json.loads(read_text(event_file) or "{}")
    return int(event["pull_request"]["number"]) if "pull_request" in event else None


def _link_to_job() -> str:
    server, run_id = os.environ.get("GITHUB_SERVER_URL"), os.environ.get("GITHUB_RUN_ID")
    if not server or not run_id:
        return ""
    url = f"{server}/{os.environ['GITHUB_REPOSITORY']}/actions/runs/{run_id}"
    return f"\n[The job, with its HTML report]({url})\n"


def _shortened(markdown: str, longest: int) -> str:
    if len(markdown) <= longest:
        return markdown
    whole_lines = markdown[:longest].rpartition("\n")[0]
    return whole_lines + "\n\nThe rest is in the HTML report.\n"
