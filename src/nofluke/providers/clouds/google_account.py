"""The user's Application Default Credentials, as google-auth finds them. This needs the extra `vertex`."""

import asyncio
from collections.abc import Mapping
from typing import Any

import google.auth
import requests
from google.auth import exceptions
from google.auth.transport.requests import Request
from requests.adapters import HTTPAdapter

from nofluke.core.errors import RunStopped, SuiteError, Unavailable
from nofluke.core.workspace import Workspace
from nofluke.providers.certificates import tls_context
from nofluke.providers.clouds.base import Signer
from nofluke.providers.faults import is_retried
from nofluke.providers.http import Response

_SCOPE = "https://www.googleapis.com/auth/cloud-platform"
_SIGN_IN = "Run `gcloud auth application-default login`, or set GOOGLE_APPLICATION_CREDENTIALS to a key file"


class GoogleAccount(Signer):
    """One access token for a run's targets and judges, which is renewed before it expires."""

    def __init__(self, workspace: Workspace) -> None:
        """Raises SuiteError if there are no credentials."""
        self._secrets = workspace.secrets
        self._refreshing = asyncio.Lock()
        session = requests.Session()
        workspace.cleanup.callback(session.close)
        for scheme in ("http://", "https://"):
            session.mount(scheme, _SingleTry(workspace.timeout))
        self._transport = Request(session)
        try:
            credentials, project = google.auth.default([_SCOPE], self._transport)
        except Exception as error:  # a key file can be wrong in any way
            reason = str(error.args[0] if error.args else error).partition(" To set up")[0]
            raise SuiteError(f"vertex needs Google credentials ({reason.rstrip('.')}). {_SIGN_IN}") from None
        self._credentials: Any = credentials
        self.project: str | None = project

    async def headers_for(self, url: str, body: bytes) -> Mapping[str, str]:
        async with self._refreshing:
            if not self._credentials.valid:
                await asyncio.to_thread(self._refresh)
        headers: dict[str, str] = {}
        self._credentials.apply(headers)  # the token, and the project that pays for a user's quota
        return headers

    def _refresh(self) -> None:
        try:
            self._credentials.refresh(self._transport)
        except Exception as error:
            reason = str(error.args[0] if error.args else error)
            if _is_outage(error):
                raise Unavailable(f"Google's token service failed: {reason}") from None
            raise RunStopped(f"Google refused the credentials ({reason}). {_SIGN_IN}") from None
        self._secrets.add("GOOGLE_ACCESS_TOKEN", self._credentials.token)


def _is_outage(error: Exception) -> bool:
    broke_off = any(isinstance(cause, exceptions.TransportError) for cause in (error, error.__cause__))
    return broke_off or bool(getattr(error, "retryable", False))


class _SingleTry(HTTPAdapter):
    """How google-auth reaches its token service: with our certificates, our timeout and no retries."""

    def __init__(self, timeout: float) -> None:
        super().__init__()
        self._timeout = timeout

    def build_connection_pool_key_attributes(self, *args: Any, **kwargs: Any) -> Any:
        host, pool = super().build_connection_pool_key_attributes(*args, **kwargs)
        if host["scheme"] == "https":
            pool["ssl_context"] = tls_context()
        return host, pool

    def send(self, request: requests.PreparedRequest, *args: Any, **kwargs: Any) -> requests.Response:
        kwargs["timeout"] = min(kwargs.get("timeout") or self._timeout, self._timeout)
        response = super().send(request, *args, **kwargs)
        # google-auth would retry this response by itself. It passes an exception on.
        if is_retried(Response(response.status_code, {}, content_type="", text="")):
            response.close()
            response.raise_for_status()
        return response
