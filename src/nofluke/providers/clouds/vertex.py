"""A model on Google's Vertex AI: its project, its location, its address and its errors."""

import os
import re
from typing import TYPE_CHECKING, NamedTuple
from urllib.parse import quote as percent_encoded
from urllib.parse import urlsplit

from nofluke.core.errors import NoflukeError, RunStopped, SuiteError
from nofluke.core.extras import require_extra
from nofluke.core.values import quote
from nofluke.core.workspace import Workspace
from nofluke.providers.clouds.base import CloudModel, Signer
from nofluke.providers.faults import fault_of
from nofluke.providers.http import Response, check_url
from nofluke.providers.wire import WireFormat
from nofluke.providers.wire.generate_content import GenerateContent
from nofluke.providers.wire.vertex_messages import VertexMessages

if TYPE_CHECKING:
    from nofluke.providers.clouds.google_account import GoogleAccount


class _Publisher(NamedTuple):
    """A maker of models: its format, and the variables that its own SDK reads."""

    wire: WireFormat
    url_variable: str
    project_variables: tuple[str, ...]
    location_variables: tuple[str, ...]


_GOOGLE = _Publisher(
    GenerateContent(),
    "GOOGLE_VERTEX_BASE_URL",
    project_variables=("GOOGLE_CLOUD_PROJECT", "GCLOUD_PROJECT"),
    location_variables=("GOOGLE_CLOUD_LOCATION",),
)
_ANTHROPIC = _Publisher(
    VertexMessages(),
    "ANTHROPIC_VERTEX_BASE_URL",
    project_variables=("ANTHROPIC_VERTEX_PROJECT_ID", *_GOOGLE.project_variables),
    location_variables=("CLOUD_ML_REGION", *_GOOGLE.location_variables),
)

_PROJECT_AND_LOCATION = re.compile(r"(?:^|/)projects/(?P<project>[^/]+)/locations/(?P<location>[^/?]+)/?")
_LOCATION_IN_ADDRESS = re.compile(r"//(?:([a-z0-9-]+)-aiplatform|aiplatform\.(\w+)\.rep)\.googleapis\.com")
_API_VERSION = re.compile(r"/v\d\w*(/|$)")
_MULTI_REGIONS = ("us", "eu")

_ADVICE_BY_STATUS = {
    401: "Check the Google credentials",
    403: "Check the project, and that the Google credentials may use Vertex AI in it",
    404: "Check the model's name, and that it is served in the location (GOOGLE_CLOUD_LOCATION)",
}


class VertexModel(CloudModel):
    """`model` is a name such as `gemini-2.5-flash`, or a whole `projects/…/locations/…/endpoints/…`."""

    def __init__(self, model: str, base_url: str | None, workspace: Workspace) -> None:
        self._name = f"vertex:{model}"
        require_extra("vertex", "google.auth", self._name)
        require_extra("vertex", "requests", self._name)
        self._workspace = workspace
        self._resource = _resource_of(_PROJECT_AND_LOCATION.sub("", model))
        publisher = _ANTHROPIC if self._resource.startswith("publishers/anthropic/") else _GOOGLE
        self.wire = publisher.wire

        address = base_url or _address_in(publisher.url_variable)
        self._project = _first_set(publisher.project_variables)
        self._location = _location_in(address) or _first_set(publisher.location_variables) or "global"
        if named := _PROJECT_AND_LOCATION.search(model) or _PROJECT_AND_LOCATION.search(address):
            self._project, self._location = named["project"], named["location"]
        # The location becomes part of the host that gets the token.
        if not re.fullmatch(r"[a-z0-9-]+", self._location):
            raise SuiteError(
                f"{quote(self._location)} is not a location of Vertex AI. "
                f"Set {publisher.location_variables[0]} to one such as us-central1 or global"
            )
        self.url = _api_root(address or _address_of(self._location))
        self._account: GoogleAccount | None = None

    def find_signer(self) -> Signer:
        from nofluke.providers.clouds.google_account import GoogleAccount

        workspace = self._workspace
        self._account = workspace.shared("google account", lambda: GoogleAccount(workspace))
        return self._account

    def request_path(self) -> str:
        project = self._project or (self._account.project if self._account else None)
        if not project:
            raise SuiteError(
                f"{self._name} needs a project. Set GOOGLE_CLOUD_PROJECT in the environment or in .env"
            )
        place = f"/projects/{percent_encoded(project, safe=':')}/locations/{self._location}"
        return f"{place}/{percent_encoded(self._resource, safe='/@')}{self.wire.path}"

    def fault_of(self, response: Response) -> NoflukeError:
        if advice := _ADVICE_BY_STATUS.get(response.status):
            return RunStopped(f"{advice}. {response.summary()}")
        return fault_of(response)


def _resource_of(model: str) -> str:
    """The model's path below its project and location."""
    if model.startswith(("publishers/", "endpoints/")):
        return model
    publisher, _, name = model.removeprefix("models/").rpartition("/")
    if not publisher:
        publisher = "anthropic" if name.startswith("claude") else "google"
    return f"publishers/{publisher}/models/{name}"


def _first_set(variables: tuple[str, ...]) -> str:
    return next((os.environ[name].strip() for name in variables if os.environ.get(name)), "")


def _address_in(variable: str) -> str:
    address = _first_set((variable,))
    try:
        return address and check_url(address)
    except ValueError as error:
        raise SuiteError(f"{variable}: {error}") from None


def _location_in(address: str) -> str:
    """The location that an address of Google's serves, or an empty text."""
    found = _LOCATION_IN_ADDRESS.search(address)
    return (found[1] or found[2]) if found else ""


def _address_of(location: str) -> str:
    if location == "global":
        return "https://aiplatform.googleapis.com"
    if location in _MULTI_REGIONS:
        return f"https://aiplatform.{location}.rep.googleapis.com"
    return f"https://{location}-aiplatform.googleapis.com"


def _api_root(address: str) -> str:
    """The address up to the API's version. People paste anything from a host to a request's address."""
    parts = urlsplit(address)
    path = _PROJECT_AND_LOCATION.split(parts.path)[0].rstrip("/")
    if not _API_VERSION.search(path):
        path += "/v1"
    return parts._replace(path=path).geturl()
