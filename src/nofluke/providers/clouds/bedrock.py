"""A model on Amazon Bedrock: its region, its address and its errors."""

import os
import re
from urllib.parse import quote

from nofluke.core.errors import NoflukeError, RunStopped, SuiteError
from nofluke.core.extras import require_extra
from nofluke.core.workspace import Workspace
from nofluke.providers.clouds.base import CloudModel, Signer
from nofluke.providers.faults import fault_of, status_for_aws_code
from nofluke.providers.http import Response
from nofluke.providers.wire.converse import Converse

_REGION_IN_ARN = re.compile(r"^arn:[\w-]+:[\w-]+:([a-z0-9-]+):")
_REGION_IN_ADDRESS = re.compile(r"bedrock-runtime(?:-fips)?\.([a-z0-9-]+)\.(?:vpce\.)?amazonaws\.com")

_MODEL_FAILED = 424  # Bedrock's ModelErrorException
_ADVICE_BY_STATUS = {
    401: "Check the AWS credentials",
    403: "Check the AWS credentials, and that they may call this model (bedrock:InvokeModel)",
    404: "Check the model's id and the region",
}


class BedrockModel(CloudModel):
    """`model` is a model's id, an inference profile's id or an ARN."""

    wire = Converse()

    def __init__(self, model: str, base_url: str | None, workspace: Workspace) -> None:
        require_extra("bedrock", "botocore", f"bedrock:{model}")
        from nofluke.providers.clouds.aws_account import AwsAccount

        self._model = model
        self._account: AwsAccount = workspace.shared("aws account", lambda: AwsAccount(workspace))
        # An ARN or an address of AWS works in one region only, which comes before the user's usual one.
        named = _REGION_IN_ADDRESS.search(base_url or "") or _REGION_IN_ARN.search(model)
        self._known_region = named[1] if named else os.environ.get("AWS_REGION") or self._account.region
        self.url = base_url or self._account.bedrock_address(self._region())

    def _region(self) -> str:
        if not self._known_region:
            raise SuiteError(
                f"bedrock:{self._model} needs a region. Set AWS_REGION, or `region` in your AWS profile"
            )
        return self._known_region

    def find_signer(self) -> Signer:
        return self._account.signer(self._region())

    def request_path(self) -> str:
        return f"/model/{quote(self._model, safe='')}{self.wire.path}"

    def fault_of(self, response: Response) -> NoflukeError:
        # The kind of error is only in a header, as in "ThrottlingException:http://…".
        if code := response.headers.get("x-amzn-errortype", "").partition(":")[0]:
            response = response._replace(text=f"{code} {response.text}")
        summary = response.summary()
        status = status_for_aws_code(code) or response.status
        if status == _MODEL_FAILED:
            return response.unavailable()
        if advice := _ADVICE_BY_STATUS.get(status):
            return RunStopped(f"{advice}. {summary}")
        if "on-demand throughput" in response.text:
            return RunStopped(f"Name an inference profile, such as bedrock:us.{self._model}. {summary}")
        return fault_of(response._replace(status=status, described_as=summary))
