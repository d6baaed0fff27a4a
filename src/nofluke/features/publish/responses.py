"""Turns a destination's refusal into an error that `publish` shows as a warning."""

from http import HTTPStatus

from nofluke.core.errors import NoflukeError
from nofluke.providers.http import Response


def raise_if_refused(response: Response) -> None:
    """Raises NoflukeError unless the status is a success. A redirect delivered nothing either."""
    if response.status < HTTPStatus.MULTIPLE_CHOICES:
        return
    message = f"{response.summary()}."
    if response.status == HTTPStatus.FORBIDDEN:
        message += " A comment needs `pull-requests: write`, which a fork's job lacks."
    raise NoflukeError(message)
