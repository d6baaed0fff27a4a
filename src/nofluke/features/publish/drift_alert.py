"""Posts to a webhook when a run has confirmed drift."""

import json
import re

from nofluke.core.units import listed
from nofluke.features.publish.responses import raise_if_refused
from nofluke.providers.http import Client

_ZERO_WIDTH_SPACE = "\u200b"


async def alert_on_drift(report_json: str, webhook: str, client: Client) -> str:
    """Sends `{text, run, drift}` if the JSON report, which may be empty, has drift. Says what was done."""
    report = json.loads(report_json) if report_json else {"targets": {}}
    confirmed = [
        {"target": name, **drift}
        for name, target in report["targets"].items()
        for drift in target["drift"]
        if drift["confirmed"]
    ]
    if not confirmed:
        return "No drift was confirmed, so there is no alert."
    cases = listed([drift["case"] for drift in confirmed])
    text = _without_mentions(f"Drift in {report['suite']}, run {report['run']}: {cases}.")
    alert = {"text": text, "run": report["run"], "drift": confirmed}
    raise_if_refused(await client.send("POST", webhook, {}, alert))
    return "Sent an alert on drift."


def _without_mentions(text: str) -> str:
    """Breaks up `@everyone` and `<!channel>`, so that no case's id can ping a chat channel."""
    return re.sub(r"[<@]", lambda sign: sign[0] + _ZERO_WIDTH_SPACE, text)
