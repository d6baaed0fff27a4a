import json
import os
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl

import pytest

from tests.support import Answer


@pytest.fixture
def no_cloud_account(tmp_path, monkeypatch):
    """Hides the files in which the AWS and Google libraries would find the developer's own credentials."""
    for variable in ("AWS_CONFIG_FILE", "AWS_SHARED_CREDENTIALS_FILE", "BOTO_CONFIG", "CLOUDSDK_CONFIG"):
        monkeypatch.setenv(variable, os.fspath(tmp_path / variable.lower()))


class _TokenHandler(BaseHTTPRequestHandler):
    def do_POST(self):
        self.server.forms.append(
            dict(parse_qsl(self.rfile.read(int(self.headers["content-length"])).decode()))
        )
        answer = self.server.script(len(self.server.forms))
        answer = answer if isinstance(answer, Answer) else Answer(answer)
        content = (answer.body if isinstance(answer.body, str) else json.dumps(answer.body)).encode()
        self.send_response(answer.status)
        self.send_header("content-length", str(len(content)))
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *_):
        pass


@pytest.fixture
def token_service():
    """A server that takes forms, and answers the nth with `script(n)`."""
    with ThreadingHTTPServer(("127.0.0.1", 0), _TokenHandler) as service:
        service.url, service.forms = f"http://127.0.0.1:{service.server_port}", []
        threading.Thread(target=service.serve_forever, args=(0.01,), daemon=True).start()
        yield service
        service.shutdown()
