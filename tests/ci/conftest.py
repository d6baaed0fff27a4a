import pytest

from tests.ci.simulated import BOT
from tests.ci.simulated_github import GitHub
from tests.ci.simulated_gitlab import GitLab

SERVICES = {"github": GitHub, "gitlab": GitLab}


@pytest.fixture
def host(project, tmp_path_factory):
    """Makes an empty repository on a simulated service, and has `init` write the workflow for this suite.

    The suite is written as JSON, which `init` never edits, so its profiles change nothing.
    """

    def make(name, /, **keys):
        service = SERVICES[name](project, tmp_path_factory.mktemp(name))
        project.write("prompt.txt", "Antworte höflich. 请礼貌回答。")
        cases = [{"id": f"c{number}", "input": "Grüße"} for number in range(4)]
        project.suite(BOT, **{"cases": cases, "profiles": {"pr": {}, "nightly": {}}, **keys})
        assert project.cli("init", "--ci", name).code == 0
        service.commit()
        return service

    return make


@pytest.fixture(params=SERVICES)
def service_name(request):
    return request.param
