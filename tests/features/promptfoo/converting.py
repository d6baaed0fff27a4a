"""Converts a configuration in the project's folder."""

import json


def convert(project, tests, **more):
    """What `nofluke convert` did. Unless `more` says otherwise, the variable `text` is the output."""
    config = {"prompts": ["{{text}}"], "providers": ["echo"], "tests": tests, **more}
    done = project.cli("convert", project.write("promptfooconfig.yaml", json.dumps(config)))
    assert done.code == 0, done.err
    return done
