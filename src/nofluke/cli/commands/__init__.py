"""The commands, in one file for each feature, named like its folder under `features/`.

Each file has a Typer called `app`, which `cli/app.py` mounts. A command's docstring is its text in
`--help` and in the manual's reference. Read `plan.py` first: it is the smallest complete example.

Every file here is imported on each start. So a command imports the rest of nofluke inside its
function, and `nofluke --help` never waits for pydantic or SQLAlchemy.
"""
