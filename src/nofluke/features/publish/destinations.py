"""Sends a run's reports to each destination that the job has, side by side."""

import asyncio
import os
from pathlib import Path

from nofluke.core.errors import describe
from nofluke.core.workspace import Workspace
from nofluke.features.publish.drift_alert import alert_on_drift
from nofluke.features.publish.github import publish_on_github
from nofluke.providers.http import Client
from nofluke.readers.text import read_text

_TIMEOUT = 60  # seconds, for each destination
_NO_REPORT = "## No decision\n\nThe suite did not run to a report. See the job's log.\n"


async def publish(markdown_report: Path | None, json_report: Path | None, comment_name: str) -> list[str]:
    """Publishes the reports, and returns a sentence for each destination on what became of it."""
    webhook = os.environ.get("NOFLUKE_WEBHOOK", "")
    workspace = Workspace(Path())
    workspace.secrets.add("webhook", webhook)  # its address is its password, and errors may quote it
    async with workspace.cleanup:
        client = Client.of(workspace)
        deliveries = []
        if markdown_report:
            # A missing report still replaces the comment, so that an old SHIP does not stand.
            markdown = _text_if_any(markdown_report) or _NO_REPORT
            deliveries.append(publish_on_github(markdown, comment_name, client))
        if webhook:
            deliveries.append(alert_on_drift(_text_if_any(json_report), webhook, client))
        outcomes = await asyncio.gather(
            *(asyncio.wait_for(delivery, _TIMEOUT) for delivery in deliveries), return_exceptions=True
        )
    return [workspace.secrets.hide(_sentence(outcome)) for outcome in outcomes]


def _sentence(outcome: str | BaseException) -> str:
    return f"Warning: not published: {describe(outcome)}" if isinstance(outcome, BaseException) else outcome


def _text_if_any(path: Path | None) -> str:
    return read_text(path) if path and path.is_file() else ""
