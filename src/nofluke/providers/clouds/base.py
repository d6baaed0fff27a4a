"""What an `Endpoint` asks of a cloud platform."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass

from nofluke.core.errors import NoflukeError
from nofluke.core.workspace import Workspace
from nofluke.providers.http import Response
from nofluke.providers.provider import Provider
from nofluke.providers.wire import WireFormat


class Signer(ABC):
    """A platform's credentials."""

    @abstractmethod
    async def headers_for(self, url: str, body: bytes) -> Mapping[str, str]:
        """The headers that authorise one POST of JSON.

        Raises RunStopped if the credentials are refused, and Unavailable if their service is down.
        """


class CloudModel(ABC):
    """One model on a platform. Making one needs no credentials, and raises SuiteError for what is missing."""

    wire: WireFormat
    url: str  # the service's address. It is part of fingerprints, so it must not depend on the credentials

    @abstractmethod
    def __init__(self, model: str, base_url: str | None, workspace: Workspace) -> None: ...

    @abstractmethod
    def find_signer(self) -> Signer:
        """The user's credentials. Raises SuiteError if there are none."""

    @abstractmethod
    def request_path(self) -> str:
        """Where requests are posted, below `url`, percent-encoded. It may need the credentials."""

    @abstractmethod
    def fault_of(self, response: Response) -> NoflukeError:
        """The exception for a response that has an error status."""


@dataclass(frozen=True, slots=True, kw_only=True)
class CloudProvider(Provider):
    """A provider whose address and wire format come from its `CloudModel`. A key replaces the `Signer`."""

    model_class: type[CloudModel]
