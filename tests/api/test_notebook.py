"""The example notebook, executed by a real kernel."""

import pytest

from tests.support import REPOSITORY

pytestmark = pytest.mark.slow


def test_the_example_runs_and_draws_its_reports(tmp_path, monkeypatch):
    import nbclient
    import nbformat

    for variable in ("IPYTHONDIR", "JUPYTER_RUNTIME_DIR"):
        monkeypatch.setenv(variable, str(tmp_path / variable))
    notebook = nbformat.read(REPOSITORY / "examples/notebook/router.ipynb", as_version=4)
    nbclient.NotebookClient(notebook, timeout=300, resources={"metadata": {"path": tmp_path}}).execute()

    outputs = [output for cell in notebook.cells for output in cell.get("outputs", ())]
    held, by_language, shipped, loaded = [output.data for output in outputs if "data" in output]
    assert held["text/plain"].startswith("HOLD")
    assert ">HOLD</span>" in held["text/html"]
    assert "Die Rechnung für März" in held["text/html"]
    assert by_language["text/plain"].split()[1:7] == ["de", "0.0", "en", "1.0", "zh", "1.0"]
    assert ">SHIP</span>" in shipped["text/html"]
    assert "the same code" not in shipped["text/plain"], "it has another version"
    assert loaded["text/plain"] == "(<Decision.HOLD: 'hold'>, <Decision.SHIP: 'ship'>)"
