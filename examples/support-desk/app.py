"""Serves the chat page, and streams the desk's answers to it: python app.py PORT [PAGE] [VERSION]"""

import json
import random
import sys
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import bot

PORT, PAGE, VERSION = [*sys.argv[1:], *["8000", "chat.html", "sound"][len(sys.argv) - 1 :]]


class Handler(BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        self.start("text/html; charset=utf-8")
        self.wfile.write((Path(__file__).parent / PAGE).read_bytes())

    def do_POST(self) -> None:
        asked = json.loads(self.rfile.read(int(self.headers["content-length"])))
        reply = getattr(bot, VERSION).reply(asked["message"], asked["turn"], random.getrandbits(31))
        self.start("application/x-ndjson")
        for word in reply.split():
            self.wfile.write(json.dumps({"text": f"{word} "}).encode() + b"\n")
            time.sleep(0.02)

    def start(self, content_type: str) -> None:
        self.send_response(200)
        self.send_header("content-type", content_type)
        self.end_headers()


ThreadingHTTPServer(("127.0.0.1", int(PORT)), Handler).serve_forever()
