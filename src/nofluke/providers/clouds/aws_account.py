"""The user's AWS settings and credentials, as botocore finds them. This needs the extra `bedrock`."""

# mypy: disable-error-code="import-untyped"

import asyncio
import functools
import os
import ssl
from collections.abc import Mapping
from typing import Any

import botocore.session
from botocore import UNSIGNED, exceptions
from botocore.auth import SigV4Auth
from botocore.awsrequest import AWSRequest
from botocore.config import Config
from botocore.credentials import RefreshableCredentials
from botocore.utils import validate_region_name

from nofluke.core.errors import NoflukeError, RunStopped, SuiteError, Unavailable, describe
from nofluke.core.workspace import Workspace
from nofluke.providers.clouds.base import Signer
from nofluke.providers.sdk_errors import fault_of_sdk


class AwsAccount:
    """One botocore session for a run, so that its targets and judges sign in once."""

    def __init__(self, workspace: Workspace) -> None:
        self._secrets = workspace.secrets
        self._refreshing = asyncio.Lock()
        self._session = botocore.session.Session()
        # botocore makes calls of its own to get temporary credentials. The runner retries those too.
        self._session.set_default_client_config(
            Config(
                retries={"total_max_attempts": 1},
                connect_timeout=workspace.timeout,
                read_timeout=workspace.timeout,
            )
        )
        try:
            self.region: str | None = self._session.get_config_variable("region")
            self._trust_the_systems_certificates()
        except exceptions.BotoCoreError as error:
            raise _unreadable_settings(error) from None

    def _trust_the_systems_certificates(self) -> None:
        """botocore would use a bundle of its own. It takes only a file, so it cannot ask a keychain."""
        has_a_bundle = self._session.get_config_variable("ca_bundle") or os.environ.get("REQUESTS_CA_BUNDLE")
        system_file = ssl.get_default_verify_paths().cafile  # or SSL_CERT_FILE
        if system_file and not has_a_bundle:
            self._session.set_config_variable("ca_bundle", system_file)

    def bedrock_address(self, region: str) -> str:
        """Where botocore would call Bedrock, which AWS_ENDPOINT_URL and a profile can change."""
        unsigned = Config(signature_version=UNSIGNED)  # so that it looks for no credentials
        try:
            client = self._session.create_client("bedrock-runtime", region, config=unsigned)
        except (exceptions.BotoCoreError, ValueError) as error:
            raise _unreadable_settings(error) from None
        client.close()
        return str(client.meta.endpoint_url)

    def signer(self, region: str) -> Signer:
        """Raises SuiteError if there are no credentials."""
        try:
            validate_region_name(region)
            credentials = self._credentials
        except Exception as error:  # a profile's `credential_process` can fail in any way
            raise _unreadable_settings(error) from None
        if credentials is None:
            raise SuiteError(
                "bedrock needs AWS credentials. Set AWS_PROFILE, AWS_BEARER_TOKEN_BEDROCK, or "
                "AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, in the environment or in .env"
            )
        return _SigV4Signer(self, region)

    @functools.cached_property
    def _credentials(self) -> Any:
        return self._session.get_credentials()

    async def keys(self) -> Any:
        """The access key, secret key and session token to use now."""
        async with self._refreshing:
            if isinstance(self._credentials, RefreshableCredentials) and self._credentials.refresh_needed():
                return await asyncio.to_thread(self._current_keys)
            return self._current_keys()

    def _current_keys(self) -> Any:
        try:
            keys = self._credentials.get_frozen_credentials()
        except Exception as error:
            raise _fault_of_refresh(error) from None
        # AWS quotes the signed headers in some of its errors.
        self._secrets.add("AWS_ACCESS_KEY_ID", keys.access_key)
        self._secrets.add("AWS_SECRET_ACCESS_KEY", keys.secret_key)
        self._secrets.add("AWS_SESSION_TOKEN", keys.token or "")
        if not f"{keys.access_key}{keys.token}".isprintable():
            raise RunStopped("Check the AWS credentials: one of them holds a line break")
        return keys


class _SigV4Signer(Signer):
    def __init__(self, account: AwsAccount, region: str) -> None:
        self._account = account
        self._region = region

    async def headers_for(self, url: str, body: bytes) -> Mapping[str, str]:
        request = AWSRequest("POST", url, {"Content-Type": "application/json"}, body)
        SigV4Auth(await self._account.keys(), "bedrock", self._region).add_auth(request)
        return dict(request.headers)


def _unreadable_settings(error: Exception) -> SuiteError:
    return SuiteError(
        f"bedrock cannot use the AWS settings ({error}). Check AWS_PROFILE and the AWS_ variables"
    )


def _fault_of_refresh(error: Exception) -> NoflukeError:
    message = f"the AWS credentials could not be renewed: {describe(error)}"
    fault = fault_of_sdk(error, message)
    if isinstance(fault, Unavailable):
        return fault
    return RunStopped(f"Sign in again, as with `aws sso login`, or check the profile: {message}")
