"""Fuzzes one parser with atheris: python -m tests.readers.fuzz cases.csv -max_total_time=60"""

import sys
import tempfile
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["nofluke"]):
    from tests.readers.parsers import PARSERS, parse

    for name, (_, sample) in PARSERS.items():  # what a parser imports only when it runs must be watched too
        parse(name, sample.encode(), tempfile.mkdtemp())

if __name__ == "__main__":
    name, *flags = sys.argv[1:]
    folder, corpus = tempfile.mkdtemp(), tempfile.mkdtemp()
    Path(corpus, "sample").write_text(PARSERS[name][1])
    arguments = [sys.argv[0], corpus, "-seed=1", "-timeout=10", f"-artifact_prefix={folder}/", *flags]
    atheris.Setup(arguments, lambda content: parse(name, content, folder))
    atheris.Fuzz()
